import { createSwatch } from "web/common/chart.js";
import { createHtml, getElement } from "web/common/dom.js";
import { decodeValues, formatNumber } from "web/common/numbers.js";

/** @import { Point, Report } from "web/report/data.js" */

/**
 * Builds a table from the sweep series, for a point that the report's size limit excluded.
 * @type {(report: Report, point: number) => Pick<Point, "header" | "rows" | "verdict" | "winner">}
 */
function makeFallbackTable({ sweep, points }, point) {
  return {
    header: ["algorithm", ...sweep.series.map(({ column }) => column)],
    rows: sweep.algorithmLabels.map((label, j) => [
      label,
      ...sweep.series.map(({ means }) => formatNumber(decodeValues(means[j])[point])),
    ]),
    verdict:
      `To limit its size, this report has full tables and curves for ` +
      `${Object.keys(points).length} of ${sweep.pointCount} points. comparison.md has every ` +
      `table, and “meshgrad report DIR --point ${point}” adds this point.`,
  };
}

/** @type {(report: Report, point: number) => void} */
export function renderComparison(report, point) {
  const { header, rows, winner, verdict } =
    report.points[point] ?? makeFallbackTable(report, point);
  const headerCells = header.map((name) => createHtml("th", { scope: "col" }, name));
  const bodyRows = rows.map(([label, ...cells], j) =>
    createHtml(
      "tr",
      { class: j === winner && "winner" },
      createHtml("th", { scope: "row" }, createSwatch(report, { kind: "curve", style: j }), label),
      ...cells.map((cell) => createHtml("td", {}, cell)),
    ),
  );
  getElement("#comparison thead tr").replaceChildren(...headerCells);
  getElement("#comparison tbody").replaceChildren(...bodyRows);
  getElement("#verdict").textContent = verdict;
  getElement("#interval-legend").hidden = !report.points[point]?.hasIntervals;
}
