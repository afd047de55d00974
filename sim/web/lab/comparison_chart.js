import { Chart } from "web/common/chart.js";
import { createHtml, getElement } from "web/common/dom.js";
import { clamp } from "web/common/numbers.js";

/** The error of each run over simulated time. The part after the current time is dimmed. */
export class ComparisonChart {
  #chart;
  #futureMask = createHtml("div", { class: "future-mask" });

  /** @param {SeriesStyles} styles */
  constructor(styles) {
    this.#chart = new Chart(getElement("#comparison-chart"), styles);
  }

  /**
   * @param {import("web/lab/data.js").Replay} replay
   * @param {import("web/lab/run.js").Run[]} runs
   */
  load({ metric, target = NaN }, runs) {
    /** @type {import("web/common/chart.js").Line[]} */
    const lines = runs.map(({ data, times, errors }, style) => {
      const x = times.map((time) => time / 1e9);
      return { kind: "curve", name: data.label, style, x, y: errors };
    });
    // Without a target this line is invisible, but it still extends the x axis to the end time.
    const endSeconds = Math.max(...runs.map(({ data }) => data.endTime)) / 1e9;
    lines.push({
      kind: "theory",
      name: "target",
      style: -1,
      x: [0, endSeconds],
      y: [target, target],
    });
    const isLog = !["loss", "accuracy"].includes(metric);
    this.#chart.render({ x: { title: "", isLog: false }, y: { title: "", isLog }, lines });
    getElement("#chart-title").textContent = `${metric.replace("_", " ")} over time (s)`;
  }

  /** @param {number} time */
  draw(time) {
    const { element, minX, maxX } = this.#chart.plotArea;
    if (element && this.#futureMask.parentElement !== element) element.prepend(this.#futureMask);
    this.#futureMask.style.left = `${100 * clamp((time / 1e9 - minX) / (maxX - minX), 0, 1)}%`;
  }
}
