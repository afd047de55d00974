/** @param {EncodedValues | undefined} encoded an empty field decodes to NaN */
export function decodeValues(encoded) {
  return encoded ? encoded.split(",").map(parseFloat) : [];
}

/** @param {number} exponent */
export function formatPowerOfTen(exponent) {
  return `10${String(exponent).replace(/./g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[+digit] ?? "⁻")}`;
}

/**
 * Rounds to `digits` significant digits, in scientific notation outside [1e-3, 1e6).
 * @param {number} value
 * @returns {string}
 */
export function formatNumber(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const magnitude = Math.abs(value);
  if (magnitude === 0 || (magnitude >= 1e-3 && magnitude < 1e6)) {
    const rounded = magnitude >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits);
    return String(rounded).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${formatNumber(+mantissa, digits)}·${formatPowerOfTen(+exponent)}`;
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
  const time = nanoseconds / 1e9;
  if (time === 0 || time >= 1) return `${time.toFixed(time < 100 ? 2 : 0)} s`;
  return time >= 1e-3 ? `${formatNumber(time * 1e3)} ms` : `${formatNumber(time * 1e6)} µs`;
}

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.max(min, Math.min(max, value));

/**
 * Returns the first index of the value that is nearest to `target`.
 * @param {number[]} values
 * @param {number} target
 */
export function findNearestIndex(values, target) {
  const distances = values.map((value) => Math.abs(value - target));
  return distances.reduce((best, distance, j) => (distance < distances[best] ? j : best), 0);
}

/**
 * Returns the index of the first element greater than `limit`, like std::upper_bound.
 * @param {number[]} sortedValues
 * @param {number} limit
 */
export function findUpperBound(sortedValues, limit) {
  let [low, high] = [0, sortedValues.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sortedValues[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
