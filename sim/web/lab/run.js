import { decodeValues, findUpperBound, formatNumber } from "web/common/numbers.js";
import { Color } from "web/lab/canvas.js";

// The values of Timeline::Span::Kind and Transmission::DeliveryStatus.
export const SpanKind = { computing: 0, awaitingInput: 1, awaitingBarrier: 2 };
export const DeliveryStatus = { delivered: 0, lost: 1, late: 2 };

// A message's progress is 0 when it is sent and 1 when it is due. A lost message turns into a
// marker at LOSS_PROGRESS, and the marker has faded out at LOSS_MARKER_END.
export const LOSS_PROGRESS = 0.6;
export const LOSS_MARKER_END = 2.5;

/** @type {<Key extends string>(table: Record<Key, EncodedValues>) => Record<Key, number[]>} */
function decodeColumns(table) {
  const columns = Object.entries(table).map(([key, encoded]) => [key, decodeValues(`${encoded}`)]);
  return Object.fromEntries(columns);
}

/** @type {(trajectory: number[][], iteration: number) => number[]} */
export function getVector(trajectory, iteration) {
  return trajectory.map((component) => component[iteration] ?? NaN);
}

/** @param {number} value a component of an iterate; fixed decimals keep its width constant */
export function formatComponent(value) {
  const fixed = value.toFixed(2).replace(/^-0\.00$/, "0.00");
  return Math.abs(value) < 99 ? fixed.replace("-", "−") : formatNumber(value, 2);
}

/** A decoded run, with lookups by simulated time. The page itself simulates nothing. */
export class Run {
  /** @param {import("web/lab/data.js").RunData} data */
  constructor(data) {
    this.data = data;
    this.times = decodeValues(data.time);
    this.hasRounds = Boolean(decodeValues(data.rounds).at(-1));
    this.errors = decodeValues(data.error);
    this.roundEndTimes = decodeValues(data.roundEndTimes);
    this.means = [
      { name: "x", trajectory: data.meanX.map(decodeValues) },
      { name: data.tracker, trajectory: data.meanTracker.map(decodeValues) },
      { name: "g", trajectory: data.meanTracked.map(decodeValues) },
    ];
    this.messages = decodeColumns(data.messages);
    this.agents = data.agents.map((agent) => ({
      x: agent.x.map(decodeValues),
      tracker: agent.tracker.map(decodeValues),
      iterationEndTimes: decodeValues(agent.iterationEndTimes),
      spans: decodeColumns(agent.spans),
    }));
    const { start, arrival } = this.messages;
    this.maxTransitTime = start.reduce((max, time, j) => Math.max(max, arrival[j] - time), 0);
  }

  /**
   * Returns the number of iterations completed at `time` by `agent`, or by all agents.
   * @type {(time: number, agent?: number) => number}
   */
  getIteration(time, agent) {
    const endTimes = agent === undefined ? this.times : this.agents[agent].iterationEndTimes;
    return Math.max(0, findUpperBound(endTimes, time) - 1);
  }

  /** @type {(time: number, agent: number) => boolean} */
  hasCrashed(time, agent) {
    const rowCount = this.agents[agent].iterationEndTimes.length;
    return rowCount < this.times.length && time >= this.times[rowCount - 1];
  }

  /** @param {number} time agents that neither compute nor wait at this time are omitted */
  findActiveSpans(time) {
    return this.agents.flatMap(({ spans: { kind, start, end, source, peer } }, agent) => {
      const last = findUpperBound(start, time) - 1;
      // With network.overlap, an earlier span can end after the last one that started.
      const j = [last, last - 1, last - 2].find((index) => end[index] > time);
      return j === undefined ? [] : [{ agent, kind: kind[j], source: source[j], peer: peer[j] }];
    });
  }

  /** @param {number} time the result has the messages in transit and those recently lost */
  findVisibleMessages(time) {
    const { start, arrival, status } = this.messages;
    const minStart = time - LOSS_MARKER_END * this.maxTransitTime;
    const messages = [];
    for (let index = findUpperBound(start, time) - 1; start[index] > minStart; --index) {
      const progress = (time - start[index]) / (arrival[index] - start[index]);
      const maxProgress = status[index] === DeliveryStatus.lost ? LOSS_MARKER_END : 1;
      if (progress < maxProgress) messages.push({ index, progress });
    }
    return messages;
  }

  /** @param {number} source the result has the distinct colors of its variables, tracker first */
  getMessageColors(source) {
    const { sources, tracker } = this.data;
    const colors = sources[source].names.map((name) => (name === tracker ? Color.y : Color.x));
    return [Color.y, Color.x].filter((color) => colors.includes(color));
  }

  /** @param {{kind: number, source: number}} span */
  getSpanColor({ kind, source }) {
    if (kind === SpanKind.computing) return Color.computing;
    if (kind === SpanKind.awaitingBarrier) return Color.barrier;
    return this.getMessageColors(source).at(-1) ?? Color.x;
  }
}
