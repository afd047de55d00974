import { Chart, createSwatch } from "web/common/chart.js";
import { createHtml, getElement, parseSvg, setOptions, updateElement } from "web/common/dom.js";
import { decodeValues } from "web/common/numbers.js";

/**
 * @import { Axis, Heatmap, Report } from "web/report/data.js"
 * @import { Line } from "web/common/chart.js"
 */

/** @type {Partial<Record<string, [rowOffset: number, columnOffset: number]>>} */
const KEY_OFFSETS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * The index of a sweep point is a mixed-radix number with one digit per axis.
 * @type {(axis: Axis, point: number) => number}
 */
function getAxisIndex(axis, point) {
  return Math.floor(point / axis.stride) % axis.labels.length;
}

/**
 * Returns the points that differ from `point` only on `axis`, in the order of `axis.labels`.
 * @type {(axis: Axis, point: number) => number[]}
 */
export function getPointsOnAxis(axis, point) {
  return axis.labels.map((_, j) => point + (j - getAxisIndex(axis, point)) * axis.stride);
}

/**
 * Adds the heat map to the page, and returns a function that outlines the tile of a point.
 * @type {(heatmap: Heatmap, onSelect: (point: number) => void) => (point: number) => void}
 */
function mountHeatmap({ svg, left, top, tileWidth, tileHeight, rowCount, columnCount }, onSelect) {
  const container = getElement("#heatmap > div");
  const image = container.appendChild(parseSvg(svg));
  const outline = image.appendChild(document.createElementNS(image.namespaceURI, "rect"));
  let [selectedRow, selectedColumn] = [0, 0];
  /** @type {(row: number, column: number) => void} */
  const selectTile = (row, column) => {
    if (row >= 0 && row < rowCount && column >= 0 && column < columnCount)
      onSelect(row * columnCount + column);
  };
  container.addEventListener("click", (event) => {
    const box = image.getBoundingClientRect();
    const scale = Number(image.getAttribute("width")) / box.width;
    selectTile(
      Math.floor(((event.clientY - box.top) * scale - top) / tileHeight),
      Math.floor(((event.clientX - box.left) * scale - left) / tileWidth),
    );
  });
  container.addEventListener("keydown", (event) => {
    const offset = KEY_OFFSETS[event.key];
    if (!offset) return;
    event.preventDefault();
    selectTile(selectedRow + offset[0], selectedColumn + offset[1]);
  });
  return (point) => {
    [selectedRow, selectedColumn] = [Math.floor(point / columnCount), point % columnCount];
    const [x, y] = [left + selectedColumn * tileWidth, top + selectedRow * tileHeight];
    updateElement(outline, { class: "selection", x, y, width: tileWidth, height: tileHeight });
  };
}

/**
 * Adds the point selectors, the heat map, and a chart of one series over one axis. Returns a
 * function that updates them for the selected point.
 * @type {(report: Report, onSelect: (point: number) => void) => (point: number) => void}
 */
export function mountSweep(report, onSelect) {
  const { axes, algorithmLabels, series, heatmap } = report.sweep;
  let selectedPoint = 0;
  const pointSelects = axes.map((axis) => {
    const select = createHtml("select");
    setOptions(select, [...axis.labels.entries()], 0);
    select.onchange = () => onSelect(getPointsOnAxis(axis, selectedPoint)[+select.value]);
    getElement("#point").append(createHtml("label", {}, `${axis.name} `, select));
    return select;
  });
  getElement("#sweep").hidden = series.length === 0;
  getElement("#heatmap").hidden = !heatmap;
  const outlineTile = heatmap && mountHeatmap(heatmap, onSelect);
  const chart = new Chart(getElement("#sweep-chart"), report);
  const seriesSelect = getElement("#sweep-series", HTMLSelectElement);
  const axisSelect = getElement("#sweep-axis", HTMLSelectElement);
  const valueCounts = axes.map(({ labels }) => labels.length);
  const longestAxis = valueCounts.indexOf(Math.max(...valueCounts));
  setOptions(seriesSelect, [...series.map(({ title }) => title).entries()], 0);
  setOptions(axisSelect, [...axes.map(({ name }) => name).entries()], longestAxis);
  seriesSelect.onchange = axisSelect.onchange = renderChart;

  function renderChart() {
    const axis = axes[+axisSelect.value];
    const { title, isLog, means, margins, predicted } = series[+seriesSelect.value];
    const points = getPointsOnAxis(axis, selectedPoint);
    // On a categorical axis the algorithms are offset, so that their markers do not overlap.
    const spacing = axis.isCategorical ? Math.min(0.08, 0.7 / algorithmLabels.length) : 0;
    /** @type {Line[]} */
    const lines = [];
    algorithmLabels.forEach((label, style) => {
      const offset = (style - (algorithmLabels.length - 1) / 2) * spacing;
      const x = decodeValues(axis.x).map((value) => value + offset);
      const [y, margin, prediction] = [means[style], margins[style], predicted[style]]
        .map(decodeValues)
        .map((values) => points.map((point) => values[point] ?? NaN));
      const name = y.some(Number.isFinite) ? label : `${label} (no data)`;
      lines.push({ kind: "points", name, style, x, y, margin });
      if (prediction.some(Number.isFinite))
        lines.push({ kind: "theory", name: `${label}: predicted`, style, x, y: prediction });
    });
    const fixedValues = axes
      .filter((other) => other !== axis)
      .map((other) => `${other.name} = ${other.labels[getAxisIndex(other, selectedPoint)]}`);
    getElement("#fixed-values").textContent = axes.length > 1 ? `at ${fixedValues.join(", ")}` : "";
    getElement("#sweep-legend").replaceChildren(
      ...lines.map((line) => createHtml("span", {}, createSwatch(report, line), line.name)),
    );
    const categories = axis.isCategorical ? axis.labels : undefined;
    const xScale = { title: axis.title, isLog: axis.isLog, categories };
    chart.render({ x: xScale, y: { title, isLog }, lines });
  }

  return (point) => {
    selectedPoint = point;
    axes.forEach((axis, j) => (pointSelects[j].selectedIndex = getAxisIndex(axis, point)));
    outlineTile?.(point);
    if (series.length > 0) renderChart();
  };
}
