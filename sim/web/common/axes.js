// A logarithmic axis is a linear uPlot axis over log10 values, so it also handles 1e-300.
import { formatNumber, formatPowerOfTen } from "web/common/numbers.js";

/** @typedef {{title: string, isLog: boolean, categories?: string[]}} Scale */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** @param {number[]} ticks */
function formatLinearTicks(ticks) {
  const maxMagnitude = Math.max(...ticks.map(Math.abs));
  const isCompact = maxMagnitude >= 1e4 && maxMagnitude < 1e9;
  return ticks.map((tick) => (isCompact ? compact.format(tick) : formatNumber(tick, 6)));
}

/** @param {number[]} exponents */
function formatLogTicks(exponents) {
  if (exponents.every(Number.isInteger)) return exponents.map(formatPowerOfTen);
  return exponents.map((exponent) => formatNumber(10 ** exponent, 1));
}

/** @type {(minExponent: number, maxExponent: number, maxTickCount: number) => number[]} */
function computeLogTicks(minExponent, maxExponent, maxTickCount) {
  const decades = maxExponent - minExponent;
  const step = [1, 2, 5, 10, 20, 50, 100].find((size) => decades / size <= maxTickCount) ?? 200;
  let mantissas = decades < Math.min(2.5, maxTickCount / 3) ? [1, 2, 5] : [1];
  if (decades < 0.6) mantissas = [1, 2, 3, 4, 5, 6, 8];
  const ticks = [];
  for (let base = Math.floor(minExponent / step) * step; base <= maxExponent + 1e-9; base += step) {
    ticks.push(...mantissas.map((mantissa) => base + Math.log10(mantissa)));
  }
  return ticks.filter((tick) => tick >= minExponent - 1e-9 && tick <= maxExponent + 1e-9);
}

/**
 * @param {Scale} scale
 * @param {"x" | "y"} direction
 * @param {CSSStyleDeclaration} textStyle
 * @returns {uPlot.Axis}
 */
export function makeAxis({ title, isLog, categories }, direction, textStyle) {
  const em = 0.88 * parseFloat(textStyle.fontSize);
  const font = `${Math.round(em)}px ${textStyle.fontFamily}`;
  const tickSpacing = (direction === "x" ? 5 : 2.1) * em;
  /** @param {uPlot} plot */
  const getLength = (plot) => plot.bbox[direction === "x" ? "width" : "height"] / uPlot.pxRatio;
  /** @type {uPlot.Axis} */
  const axis = {
    ...(title ? { label: title } : {}),
    font,
    labelFont: font,
    labelSize: 1.5 * em,
    size: (direction === "x" ? 1.9 : 4) * em,
    gap: 0.2 * em,
    space: tickSpacing,
    stroke: textStyle.color,
    grid: { stroke: "#e6e9ee", width: 1 },
    ticks: { stroke: "#97a1b1", width: 1, size: 4 },
    values: (_, ticks) => (isLog ? formatLogTicks(ticks) : formatLinearTicks(ticks)),
  };
  if (categories) {
    axis.splits = (plot) => {
      const stride = Math.ceil((categories.length * tickSpacing * 0.9) / getLength(plot));
      return [...categories.keys()].filter((j) => j % stride === 0);
    };
    axis.values = (plot, ticks) => {
      const maxLength = Math.floor(getLength(plot) / ticks.length / (0.52 * em));
      const labels = ticks.map((j) => categories[j]);
      return labels.map((text) => (text[maxLength] ? `${text.slice(0, maxLength - 1)}…` : text));
    };
  } else if (isLog) {
    axis.splits = (plot, _, min, max) => computeLogTicks(min, max, getLength(plot) / tickSpacing);
  }
  return axis;
}
