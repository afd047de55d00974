import { Chart, createSwatch } from "web/common/chart.js";
import { createHtml, getElement, setOptions } from "web/common/dom.js";
import { decodeValues } from "web/common/numbers.js";
import { getPointsOnAxis } from "web/report/sweep.js";

/**
 * @import { Curves, Report } from "web/report/data.js"
 * @import { Line } from "web/common/chart.js"
 * @typedef {{name: string, style: number, curves: Curves}} LegendEntry
 */

/** A sweep axis can be overlaid only if that gives at most this many curves. */
const MAX_OVERLAID_CURVES = 16;

/** @param {string} selector */
const getInput = (selector) => getElement(selector, HTMLInputElement);

/** @type {(control: Element, isVisible: boolean) => void} */
function setControlVisible(control, isVisible) {
  control.closest("label")?.toggleAttribute("hidden", !isVisible);
}

/**
 * Returns the lines of `entry` that the checkboxes enable: trials, mean and predictions.
 * @type {(entry: LegendEntry, xColumn: string, yColumn: string) => Line[]}
 */
function makeLines({ name, style, curves }, xColumn, yColumn) {
  /** @type {Line[]} */
  const lines = [];
  for (const trial of getInput("#trials").checked ? curves.trials : []) {
    const [x, y] = [trial[xColumn], trial[yColumn]].map(decodeValues);
    lines.push({ kind: "trial", name, style, x, y });
  }
  const x = decodeValues(curves.mean[xColumn]);
  const margin = getInput("#intervals").checked ? decodeValues(curves.margins[yColumn]) : [];
  lines.push({ kind: "curve", name, style, x, y: decodeValues(curves.mean[yColumn]), margin });
  for (const theory of getInput("#theory").checked ? curves.theory : []) {
    if (theory.column !== yColumn) continue;
    const y = decodeValues(theory.values);
    lines.push({ kind: "theory", name: `${name}: ${theory.name}`, style, x, y });
  }
  return lines.filter((line) => line.x.length > 0 && line.y.length > 0);
}

/** One chart per metric, for one sweep point or overlaid for all values of one sweep axis. */
export class CurvesView {
  #report;
  #point = 0;
  #panels;
  #overlaySelect = getElement("#overlay", HTMLSelectElement);
  /** @type {Set<number>} */
  #hiddenStyles = new Set();

  /** @param {Report} report */
  constructor(report) {
    this.#report = report;
    this.#panels = report.metrics.map((metric) => {
      const container = createHtml("div", { class: "chart", "data-column": metric.column });
      const figure = createHtml(
        "figure",
        {},
        createHtml("figcaption", {}, metric.title),
        container,
      );
      getElement(metric.isObjective ? "#objective-charts" : "#consensus-charts").append(figure);
      return { metric, figure, chart: new Chart(container, report) };
    });
    report.progressAxes.forEach(({ name }, j) => {
      const radio = createHtml("input", { type: "radio", name: "x", value: j, checked: j === 0 });
      getElement("#x-axis").append(createHtml("label", {}, radio, name));
    });
    const { axes, algorithmLabels } = report.sweep;
    /** @type {[number, string][]} */
    const options = [[-1, "none"]];
    axes.forEach(({ name, labels }, j) => {
      if (labels.length * algorithmLabels.length <= MAX_OVERLAID_CURVES) options.push([j, name]);
    });
    const [defaultAxis] = options[algorithmLabels.length === 1 ? options.length - 1 : 0];
    setOptions(this.#overlaySelect, options, defaultAxis);
    setControlVisible(this.#overlaySelect, options.length > 1);
    this.#overlaySelect.addEventListener("change", () => this.#hiddenStyles.clear());
    getElement("#curves .controls").addEventListener("change", () => this.render(this.#point));
  }

  /** @param {number} point */
  render(point) {
    this.#point = point;
    getElement("#curves").hidden = !this.#report.points[point];
    const entries = this.#collectEntries();
    if (entries.length === 0) return;
    this.#updateControls(entries.map(({ curves }) => curves));
    const buttons = entries.map((entry) => this.#createLegendButton(entry, entries));
    getElement("#curve-legend").replaceChildren(...buttons);
    this.#renderCharts(entries);
  }

  /** @returns {LegendEntry[]} */
  #collectEntries() {
    const { points, sweep } = this.#report;
    const axis =
      +this.#overlaySelect.value < 0 ? undefined : sweep.axes[+this.#overlaySelect.value];
    const showsAlgorithm = !axis || sweep.algorithmLabels.length > 1;
    return (axis ? getPointsOnAxis(axis, this.#point) : [this.#point])
      .flatMap((point, j) =>
        (points[point]?.curves ?? []).map((curves) => ({
          name: [showsAlgorithm && curves.label, axis?.labels[j]].filter(Boolean).join(", "),
          curves,
        })),
      )
      .map((entry, style) => ({ ...entry, style }));
  }

  /** @param {Curves[]} curves controls that have no effect on these are hidden */
  #updateControls(curves) {
    this.#report.progressAxes.forEach(({ column }, j) => {
      const radio = getInput(`#x-axis [value="${j}"]`);
      const hasData = j === 0 || curves.some(({ mean }) => mean[column]);
      setControlVisible(radio, hasData);
      if (radio.checked && !hasData) getInput("#x-axis input").checked = true;
    });
    const { trialCount, trials } = curves[0];
    const hasTheory = curves.some(({ theory }) => theory.length > 0);
    setControlVisible(getInput("#intervals"), trialCount > 1);
    setControlVisible(getInput("#trials"), trialCount > 1);
    setControlVisible(getInput("#theory"), hasTheory);
    getElement("#trial-count").textContent =
      trials.length < trialCount ? `(${trials.length} of ${trialCount})` : "";
  }

  /**
   * @param {LegendEntry} entry a click on the button hides or shows it
   * @param {LegendEntry[]} entries
   */
  #createLegendButton({ name, style, curves }, entries) {
    const swatch = createSwatch(this.#report, { kind: "curve", style });
    const button = createHtml("button", { type: "button" }, swatch, name);
    if (getInput("#theory").checked && curves.theory.length > 0) {
      const theorySwatch = createSwatch(this.#report, { kind: "theory", style });
      const names = [...new Set(curves.theory.map((theory) => theory.name))].join(", ");
      button.append(" ", createHtml("span", { class: "muted" }, theorySwatch, names));
    }
    button.ariaPressed = String(!this.#hiddenStyles.has(style));
    button.addEventListener("click", () => {
      if (!this.#hiddenStyles.delete(style)) this.#hiddenStyles.add(style);
      button.ariaPressed = String(!this.#hiddenStyles.has(style));
      this.#renderCharts(entries);
    });
    return button;
  }

  /** @param {LegendEntry[]} entries */
  #renderCharts(entries) {
    const xAxis = this.#report.progressAxes[+getInput("#x-axis :checked").value];
    /** @param {string} column */
    const hasColumn = (column) => entries.some(({ curves }) => curves.mean[column]);
    // The gap is the loss minus its minimum, so it makes a chart of the loss redundant.
    const panels = this.#panels.filter(
      ({ metric }) => hasColumn(metric.column) && !(metric.column === "loss" && hasColumn("gap")),
    );
    for (const panel of this.#panels) {
      panel.figure.hidden = !panels.includes(panel);
      panel.figure.classList.toggle("primary", panel === panels[0]);
    }
    getElement("#consensus").hidden = panels.every(({ metric }) => metric.isObjective);
    const visibleEntries = entries.filter(({ style }) => !this.#hiddenStyles.has(style));
    const target = this.#report.points[this.#point]?.target;
    for (const { metric, chart } of panels) {
      const lines = visibleEntries.flatMap((entry) =>
        makeLines(entry, xAxis.column, metric.column),
      );
      if (target?.column === metric.column && lines.length > 0) {
        const x = [...new Set(lines.flatMap((line) => line.x))];
        const y = x.map(() => target.threshold);
        lines.push({ kind: "theory", name: "target", style: -1, x, y });
      }
      chart.render({
        x: { title: xAxis.title, isLog: getInput("#log-x").checked },
        y: { title: metric.column, isLog: metric.isLog },
        lines,
      });
    }
  }
}
