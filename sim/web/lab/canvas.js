export const Color = {
  x: "#0072b2",
  y: "#d55e00",
  computing: "#009e73",
  barrier: "#c9cfd8",
  lost: "#c3201f",
  text: "#1c2330",
  muted: "#566072",
};

/**
 * Clears `canvas` and sets its context to CSS pixels and centered text in the page's font.
 * @param {HTMLCanvasElement} canvas
 */
export function resetCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const size = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const em = parseFloat(style.fontSize);
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `${0.8 * em}px ${style.fontFamily}`;
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  return { context, width, height, em };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} strokeStyle
 * @param {number} lineWidth
 * @param {number[][]} points
 */
export function strokePolyline(context, strokeStyle, lineWidth, ...points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}
