import { clamp, decodeValues, formatNumber } from "web/common/numbers.js";
import { Color, resetCanvas, strokePolyline } from "web/lab/canvas.js";
import { getVector } from "web/lab/run.js";

const MAX_TRAIL_LENGTH = 60;
const MAX_LABELED_AGENTS = 16;

/**
 * Interpolates linearly in one row of a grid, and extrapolates outside it.
 * @param {number[]} values
 * @param {number} index fractional index within the row
 * @param {number} maxIndex
 */
function interpolate(values, index, maxIndex, rowOffset = 0) {
  const j = clamp(Math.floor(index), 0, maxIndex - 1);
  return values[rowOffset + j] + (index - j) * (values[rowOffset + j + 1] - values[rowOffset + j]);
}

/**
 * Renders a filled contour plot, in which a higher cost is darker.
 * @param {number[]} heights row-major, in [0, 1]
 * @param {number} samplesPerSide
 */
function renderContours(heights, samplesPerSide) {
  const [size, levelCount, maxIndex] = [280, 9, samplesPerSide - 1];
  const image = new ImageData(size, size);
  for (let row = 0; row < size; ++row) {
    const gridY = (1 - (row + 0.5) / size) * maxIndex;
    const gridRow = Math.floor(gridY);
    for (let column = 0; column < size; ++column) {
      const gridX = ((column + 0.5) / size) * maxIndex;
      const lower = interpolate(heights, gridX, maxIndex, gridRow * samplesPerSide);
      const upper = interpolate(heights, gridX, maxIndex, (gridRow + 1) * samplesPerSide);
      const level = Math.floor(levelCount * Math.sqrt(lower + (gridY - gridRow) * (upper - lower)));
      const offset = 4 * (row * size + column);
      image.data[offset] = 255 - 10 * level;
      image.data[offset + 1] = 253 - 9 * level;
      image.data[offset + 2] = 246 - 6 * level;
      image.data[offset + 3] = 255;
    }
  }
  const canvas = new OffscreenCanvas(size, size);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** A cost grid normalized to heights in [0, 1], with its contour plot if x has two components. */
export class CostSurface {
  /** @param {import("web/lab/data.js").CostGrid} grid */
  constructor(grid) {
    this.grid = grid;
    const globalCost = decodeValues(grid.globalCost);
    const localCosts = grid.localCosts.map(decodeValues);
    const finiteCosts = globalCost.filter(Number.isFinite);
    const [globalMin, max] = [Math.min(...finiteCosts), Math.max(...finiteCosts)];
    // The range extends down to the local costs, but the global cost keeps at least half of it.
    const localMin = Math.min(...localCosts.flat().filter(Number.isFinite));
    const min = clamp(localMin, 2 * globalMin - max, globalMin);
    /** @param {number} cost */
    const toHeight = (cost) => (cost - min) / (max - min || 1);
    this.heights = globalCost.map(toHeight);
    this.localHeights = localCosts.map((costs) => costs.map(toHeight));
    this.contours = grid.origin.length === 2 && renderContours(this.heights, grid.samplesPerSide);
  }
}

/**
 * Returns a function that draws the iterates on the global cost. Iterates jump, so each call moves
 * the markers by the fraction `easing` of their remaining distance, and returns whether any moved.
 * @param {HTMLCanvasElement} canvas
 * @param {CostSurface} surface
 * @param {import("web/lab/run.js").Run} run
 * @returns {(time: number, easing: number) => boolean}
 */
export function mountLandscape(canvas, { grid, heights, localHeights, contours }, run) {
  /** @type {number[][]} by agent */
  const easedIterates = [];
  return (time, easing) => {
    const { context, width, height, em } = resetCanvas(canvas);
    const maxIndex = grid.samplesPerSide - 1;
    const axisY = height - 1.2 * em;
    /** @type {(u: number, level: number) => number[]} */
    const toCurvePixel = (u, level) => [u * width, axisY - 0.6 * em - level * (axisY - 1.4 * em)];
    /** @type {(x: number[], curve?: number[]) => number[]} */
    const toPixel = (x, curve = heights) => {
      const [u, v] = x.map((value, d) => clamp((value - grid.origin[d]) / grid.sideLength, -1, 2));
      if (contours) return [u * width, (1 - v) * height];
      return toCurvePixel(u, interpolate(curve, u * maxIndex, maxIndex));
    };
    /** @type {(center: number[], radius: number) => void} */
    const beginCircle = ([x, y], radius) => {
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
    };

    if (contours) context.drawImage(contours, 0, 0, width, height);
    else {
      for (const curve of [...localHeights, heights]) {
        const [color, lineWidth] = curve === heights ? [Color.text, 0.18 * em] : ["#b4bcc9", 1];
        const points = curve.map((level, j) => toCurvePixel(j / maxIndex, level));
        strokePolyline(context, color, lineWidth, ...points);
      }
      context.fillStyle = "#fff";
      context.fillRect(0, axisY, width, height);
      strokePolyline(context, Color.muted, 1, [0, axisY], [width, axisY]);
      context.fillStyle = Color.muted;
      for (const u of [0.1, 0.5, 0.9]) {
        const label = formatNumber(grid.origin[0] + u * grid.sideLength, 2);
        context.fillText(label, u * width, axisY + 0.65 * em);
      }
    }
    Object.assign(context, { strokeStyle: Color.muted, lineWidth: 0.11 * em });
    grid.localOptima.forEach((optimum, agent) => {
      beginCircle(toPixel(optimum, localHeights[agent]), 0.22 * em);
      context.stroke();
    });

    let isAnimating = false;
    const markers = run.agents.map(({ x }, agent) => {
      const iteration = run.getIteration(time, agent);
      const target = getVector(x, iteration);
      const previous = easedIterates[agent] ?? target;
      // A jump that is too small to see, or that ends far outside the grid, is not eased.
      const jumps = target.map((value, d) => Math.abs(value - previous[d]) / grid.sideLength);
      const isEased = jumps.some((jump) => jump > 1e-3 && jump < 9);
      isAnimating ||= isEased;
      easedIterates[agent] = target.map((value, d) =>
        isEased ? previous[d] + easing * (value - previous[d]) : value,
      );
      const marker = toPixel(easedIterates[agent]);
      const length = contours ? Math.min(iteration, MAX_TRAIL_LENGTH) : 0;
      const trail = Array.from({ length }, (_, j) => toPixel(getVector(x, iteration - length + j)));
      strokePolyline(context, `${Color.x}55`, 0.09 * em, ...trail, marker);
      return marker;
    });
    if (grid.optimum.length > 0) {
      const [x, y] = toPixel(grid.optimum);
      const starVertices = Array.from({ length: 11 }, (_, j) => {
        const [radius, angle] = [(j % 2 ? 0.38 : 0.9) * em, (j * Math.PI) / 5];
        return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
      });
      strokePolyline(context, Color.text, 0.12 * em, ...starVertices);
      context.fillStyle = "#f0e442";
      context.fill();
    }
    const hasLabels = markers.length <= MAX_LABELED_AGENTS;
    markers.forEach((marker, agent) => {
      beginCircle(marker, (hasLabels ? 0.5 : 0.25) * em);
      Object.assign(context, { fillStyle: Color.x, strokeStyle: "#fff", lineWidth: 1 }).fill();
      context.stroke();
      context.fillStyle = "#fff";
      if (hasLabels) context.fillText(String(agent), marker[0], marker[1] + 0.05 * em);
    });
    return isAnimating;
  };
}
