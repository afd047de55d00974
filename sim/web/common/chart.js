import { makeAxis } from "web/common/axes.js";
import { createHtml, createSvg, updateElement } from "web/common/dom.js";
import { clamp, findNearestIndex, formatNumber } from "web/common/numbers.js";

/**
 * @import { Scale } from "web/common/axes.js"
 *
 * @typedef {object} Line
 * @property {"curve" | "points" | "trial" | "theory"} kind
 * @property {string} name
 * @property {number} style index into SeriesStyles, or negative for gray
 * @property {number[]} x
 * @property {number[]} y
 * @property {number[]} [margin] half-width of the confidence interval of each y
 *
 * @typedef {{x: Scale, y: Scale, lines: Line[]}} ChartSpec
 */

/** Longer lines get no markers. On a short curve they tell samples from interpolation. */
const MAX_MARKER_COUNT = { points: 40, curve: 8, trial: 0, theory: 0 };
const MAX_TOOLTIP_ROWS = 12;

/**
 * @param {SeriesStyles} styles
 * @param {Pick<Line, "kind" | "style">} line
 */
function getLineStyle({ colors, dashes, markers }, { kind, style }) {
  const color = style < 0 ? "#566072" : colors[style % colors.length];
  const marker = markers[style % markers.length];
  if (kind === "trial") return { color: `${color}55`, width: 1, dash: [], marker };
  if (kind === "theory") return { color, width: 1.5, dash: [2, 4], marker };
  const pattern = dashes[style % dashes.length].split(" ").filter(Boolean);
  return { color, width: 2.4, dash: pattern.map((length) => 1.3 * +length), marker };
}

/** @type {(styles: SeriesStyles, line: Pick<Line, "kind" | "style">) => SVGElement} */
export function createSwatch(styles, line) {
  const { color, width, dash, marker } = getLineStyle(styles, line);
  const stroke = { stroke: color, "stroke-width": width + 0.6, "stroke-dasharray": dash.join(" ") };
  const transform = "translate(16.5 5.5) scale(1.35)";
  return createSvg(
    "svg",
    { class: "swatch", viewBox: "0 0 33 11", "aria-hidden": "true" },
    createSvg("path", { d: "M0 5.5h33", ...stroke }),
    line.kind === "points" ? createSvg("path", { d: marker, fill: color, transform }) : "",
  );
}

/**
 * Converts `value` to an axis coordinate, or to null if it cannot be plotted.
 * @param {Scale} scale
 * @param {number} value
 */
function toCoordinate(scale, value) {
  const coordinate = scale.isLog ? Math.log10(value) : value;
  return Number.isFinite(coordinate) ? coordinate : null;
}

/**
 * The range is capped, so that a diverging run or a loose bound does not flatten the other lines.
 * @param {ChartSpec} spec
 * @returns {[number, number]}
 */
function computeYRange({ y, lines }) {
  const initialValues = lines.map((line) =>
    line.kind === "points" ? Infinity : line.kind === "curve" ? line.y[0] || 1 : 1,
  );
  const cap = Math.max(1, ...initialValues) * (y.isLog ? 1e6 : 10);
  let [min, max] = [Infinity, -Infinity];
  for (const value of lines.flatMap((line) => line.y)) {
    const coordinate = toCoordinate(y, Math.min(value, cap));
    if (coordinate !== null) [min, max] = [Math.min(min, coordinate), Math.max(max, coordinate)];
  }
  if (min > max) return [0, 1];
  // A logarithmic axis spans at least 1.3 decades, or noise would look like a trend.
  const minPadding = y.isLog ? (1.3 - (max - min)) / 2 : 0;
  const padding = Math.max(0.05 * (max - min), minPadding) || 0.1 * Math.abs(max) || 1;
  return [min - padding, max + padding];
}

/** A uPlot line chart that fills its container. Each line has its own x values. */
export class Chart {
  #container;
  #styles;
  /** @type {ChartSpec | undefined} */
  #spec;
  /** @type {uPlot | undefined} */
  #plot;
  #tooltip = createHtml("div", { class: "tooltip", hidden: true });

  /**
   * @param {HTMLElement} container
   * @param {SeriesStyles} styles
   */
  constructor(container, styles) {
    this.#container = container;
    this.#styles = styles;
    new ResizeObserver(() => {
      const { width, height } = this.#plot ?? {};
      const isResized = width !== container.clientWidth || height !== container.clientHeight;
      if (this.#spec && isResized) this.render(this.#spec);
    }).observe(container);
  }

  /** @param {ChartSpec} spec */
  render(spec) {
    this.#spec = spec;
    this.#plot?.destroy();
    const { x, y, lines } = spec;
    const names = lines.filter((line) => line.kind !== "trial").map((line) => line.name);
    const label = `${y.title} over ${x.title}: ${names.join(", ")}`;
    updateElement(this.#container, {
      role: "img",
      "aria-label": label,
      "data-lines": lines.length,
    });

    const range = computeYRange(spec);
    const textStyle = getComputedStyle(this.#container);
    const em = parseFloat(textStyle.fontSize);
    const { series, tables, bands } = this.#buildSeries(spec, range);
    /** @type {uPlot.Options} */
    const options = {
      width: this.#container.clientWidth,
      height: this.#container.clientHeight,
      padding: [0.6 * em, 1.4 * em, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      scales: {
        x: { time: false, ...(x.categories && { range: [-0.5, x.categories.length - 0.5] }) },
        y: { range },
      },
      axes: [makeAxis(x, "x", textStyle), makeAxis(y, "y", textStyle)],
      series,
      bands,
      hooks: {
        setCursor: [(plot) => this.#updateTooltip(plot, spec)],
        draw: [(plot) => this.#drawMarkers(plot, spec)],
      },
    };
    this.#plot = new uPlot(options, tables.length > 0 ? uPlot.join(tables) : [[]], this.#container);
    this.#plot.over.append(this.#tooltip);
  }

  /** The element that covers the area inside the axes, and the visible range of x. */
  get plotArea() {
    const { min, max } = this.#plot?.scales.x ?? {};
    return { element: this.#plot?.over, minX: min ?? 0, maxX: max ?? 1 };
  }

  /**
   * uPlot fills a band between two series, so each confidence band adds two invisible series.
   * @param {ChartSpec} spec
   * @param {[number, number]} yRange
   */
  #buildSeries({ x, y, lines }, [min, max]) {
    /** @type {[uPlot.Series[], uPlot.AlignedData[], uPlot.Band[]]} */
    const [series, tables, bands] = [[{}], [], []];
    const overshoot = 10 * (max - min);
    for (const line of lines) {
      const rows = [...line.y.keys()].filter((j) => toCoordinate(x, line.x[j]) !== null);
      rows.sort((a, b) => line.x[a] - line.x[b]);
      /** @param {number} sign 0 for the mean, 1 for the upper bound and -1 for the lower bound */
      const computeColumn = (sign) =>
        rows.map((j) => {
          const mean = toCoordinate(y, line.y[j]);
          if (mean === null || (sign !== 0 && mean > max)) return null;
          const bound = toCoordinate(y, line.y[j] + sign * (line.margin?.[j] || 0)) ?? mean;
          return clamp(bound, min - overshoot, max + overshoot);
        });
      const hasBand = line.kind === "curve" && Boolean(line.margin?.length);
      const columns = (hasBand ? [0, 1, -1] : [0]).map(computeColumn);
      tables.push([rows.map((j) => toCoordinate(x, line.x[j]) ?? 0), ...columns]);

      const { color, width, dash } = getLineStyle(this.#styles, line);
      series.push({
        stroke: color,
        width,
        dash: dash.map((length) => length * uPlot.pxRatio),
        pxAlign: 0,
        ...(x.categories && { paths: () => null }),
        points: { show: false },
      });
      if (!hasBand) continue;
      bands.push({ series: [series.length, series.length + 1], fill: `${color}30` });
      series.push(...[0, 1].map(() => ({ stroke: "#0000", points: { show: false } })));
    }
    return { series, tables, bands };
  }

  /**
   * Draws markers, with error bars on lines of kind "points".
   * @param {uPlot} plot
   * @param {ChartSpec} spec
   */
  #drawMarkers(plot, { x, y, lines }) {
    const { ctx: context, bbox } = plot;
    const size = 1.4 * uPlot.pxRatio;
    /** @param {number} value */
    const toPixelY = (value) => plot.valToPos(toCoordinate(y, value) ?? -1e3, "y", true);
    context.save();
    context.beginPath();
    context.rect(bbox.left - 5 * size, bbox.top, bbox.width + 10 * size, bbox.height);
    context.clip();
    context.lineWidth = 1;
    context.setLineDash([]);
    for (const line of lines) {
      if (!x.categories && line.y.length > MAX_MARKER_COUNT[line.kind]) continue;
      const { color, marker } = getLineStyle(this.#styles, line);
      context.fillStyle = context.strokeStyle = color;
      line.y.forEach((value, j) => {
        const pixelX = plot.valToPos(toCoordinate(x, line.x[j]) ?? NaN, "x", true);
        if (toCoordinate(y, value) === null || Number.isNaN(pixelX)) return;
        const margin = (line.kind === "points" && line.margin?.[j]) || 0;
        const top = toPixelY(value + margin);
        const bottom = toPixelY(toCoordinate(y, value - margin) === null ? value : value - margin);
        context.fillRect(pixelX - size / 2, top, size, bottom - top);
        context.save();
        context.transform(size, 0, 0, size, pixelX, toPixelY(value));
        context[line.kind === "theory" ? "stroke" : "fill"](new Path2D(marker));
        context.restore();
      });
    }
    context.restore();
  }

  /**
   * Lists the sample of each line that is nearest to the cursor.
   * @param {uPlot} plot
   * @param {ChartSpec} spec
   */
  #updateTooltip(plot, { x, lines }) {
    const left = plot.cursor.left ?? -1;
    this.#tooltip.hidden = left < 0;
    if (left < 0) return;
    const cursorX = x.isLog ? 10 ** plot.posToVal(left, "x") : plot.posToVal(left, "x");
    const rows = lines.flatMap((line) => {
      const isPastEnd = line.kind === "curve" && cursorX > 1.02 * line.x[line.x.length - 1];
      if (line.kind === "trial" || line.style < 0 || isPastEnd) return [];
      const j = findNearestIndex(line.x, cursorX);
      const xLabel = x.categories?.[j] ?? formatNumber(line.x[j], 4);
      const margin = line.margin?.[j] ? ` ± ${formatNumber(line.margin[j], 2)}` : "";
      const text = `${line.name} at ${xLabel}: ${formatNumber(line.y[j])}${margin}`;
      return [createHtml("div", {}, createSwatch(this.#styles, line), text)];
    });
    this.#tooltip.replaceChildren(...rows.slice(0, MAX_TOOLTIP_ROWS));
    this.#tooltip.classList.toggle("right", left < plot.over.clientWidth / 2);
  }
}
