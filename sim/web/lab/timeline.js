import { clamp, findUpperBound } from "web/common/numbers.js";
import { Color, resetCanvas, strokePolyline } from "web/lab/canvas.js";
import { DeliveryStatus, LOSS_PROGRESS, SpanKind } from "web/lab/run.js";

/** @import { Run } from "web/lab/run.js" */

/** Position of the current time, as a fraction of the timeline's width. */
const PLAYHEAD_POSITION = 0.6;

/**
 * Draws one row per agent. A wait is a bar in the awaited message's color, labeled with its sender.
 * @type {(canvas: HTMLCanvasElement, run: Run, time: number, visibleDuration: number) => void}
 */
export function drawTimeline(canvas, run, time, visibleDuration) {
  const { context, width, height, em } = resetCanvas(canvas);
  const [gutter, rowHeight] = [1.3 * em, height / run.agents.length];
  const minTime = Math.max(0, time - PLAYHEAD_POSITION * visibleDuration);
  const maxTime = minTime + visibleDuration;
  /** @param {number} t */
  const toPixelX = (t) => gutter + clamp((t - minTime) / visibleDuration, 0, 1) * (width - gutter);
  const labelStride = Math.ceil((0.72 * em) / rowHeight);

  run.agents.forEach(({ spans }, agent) => {
    const centerY = (agent + 0.5) * rowHeight;
    context.fillStyle = Color.text;
    if (agent % labelStride === 0) context.fillText(String(agent), gutter / 2, centerY);
    const endIndex = findUpperBound(spans.start, maxTime);
    for (let j = Math.max(0, findUpperBound(spans.start, minTime) - 3); j < endIndex; ++j) {
      const [left, right] = [toPixelX(spans.start[j]), toPixelX(spans.end[j])];
      if (right <= left) continue;
      const [kind, source, peer] = [spans.kind[j], spans.source[j], spans.peer[j]];
      // Computation has a thinner bar, so that it differs from a wait in more than color.
      const barHeight = (kind === SpanKind.computing ? 0.45 : 0.88) * rowHeight;
      const barWidth = Math.max(0.5, right - left - 1);
      context.fillStyle = run.getSpanColor({ kind, source });
      context.fillRect(left, centerY - barHeight / 2, barWidth, barHeight);
      if (kind === SpanKind.awaitingInput && run.getMessageColors(source).length > 1) {
        context.fillStyle = Color.y;
        context.fillRect(left, centerY, barWidth, barHeight / 2);
      }
      if (kind === SpanKind.computing || labelStride > 1) continue;
      const isBarrier = kind === SpanKind.awaitingBarrier;
      const name = isBarrier ? "barrier" : run.data.sources[source].names.join(", ");
      const labels =
        peer < 0 ? [name] : [`${name} ${isBarrier ? "for" : "from"} ${peer}`, `${peer}`];
      const label = labels.find((text) => context.measureText(text).width < right - left - 3);
      context.fillStyle = isBarrier ? Color.text : "#fff";
      context.fillText(label ?? "", (left + right) / 2, centerY + 0.04 * em);
    }
  });

  const { start, arrival, status, to } = run.messages;
  const r = Math.min(0.35 * em, 0.45 * rowHeight);
  for (let j = findUpperBound(start, minTime - run.maxTransitTime - 1); start[j] < maxTime; ++j) {
    const lossTime = start[j] + LOSS_PROGRESS * (arrival[j] - start[j]);
    if (status[j] !== DeliveryStatus.lost || lossTime < minTime || lossTime > maxTime) continue;
    const [x, y] = [toPixelX(lossTime), (to[j] + 0.5) * rowHeight];
    for (const dy of [r, -r])
      strokePolyline(context, "#fff", 0.38 * em, [x - r, y - dy], [x + r, y + dy]);
    for (const dy of [r, -r])
      strokePolyline(context, Color.lost, 0.17 * em, [x - r, y - dy], [x + r, y + dy]);
  }
  context.fillStyle = "#ffffff99";
  context.fillRect(toPixelX(time), 0, width, height);
  strokePolyline(context, Color.text, 2, [toPixelX(time), 0], [toPixelX(time), height]);
}

/** @type {(run: Run, time: number) => string} */
export function describeActivity(run, time) {
  if (!run.data.rule) return "asynchronous: no agent waits, and only losses are marked";
  const spans = run.findActiveSpans(time);
  if (spans.length === 0 && run.agents.some((_, agent) => run.hasCrashed(time, agent)))
    return "the surviving agents reconfigure";
  const computing = spans.filter(({ kind }) => kind === SpanKind.computing);
  const waiting = spans.filter(({ kind }) => kind === SpanKind.awaitingInput);
  const barrierCount = spans.length - computing.length - waiting.length;
  const clauses = [];
  if (computing.length === 1) clauses.push(`agent ${computing[0].agent} computes`);
  if (computing.length > 1) clauses.push(`${computing.length} agents compute`);
  if (waiting.length === 1) {
    const { agent, peer, source } = waiting[0];
    const names = run.data.sources[source].names.join(" and ");
    clauses.push(`agent ${agent} waits for ${names}${peer === -1 ? "" : ` from agent ${peer}`}`);
  }
  if (waiting.length > 1) clauses.push(`${waiting.length} agents wait for messages`);
  if (barrierCount > 0) clauses.push(`${barrierCount} at the barrier`);
  return clauses.join(" · ");
}
