// Converts clicks in the network view to scenario overrides. A second click reverts the first.

/** @import { Controls, Cut, Drop, Overrides } from "web/lab/data.js" */

/** @type {(cut: Cut, edge: [number, number]) => boolean} */
const isOnEdge = ({ from, to }, [a, b]) => (from === a && to === b) || (from === b && to === a);

/** @type {(cuts: Cut[] | undefined, edge: [number, number], time: number) => Cut | undefined} */
export function findActiveCut(cuts, edge, time) {
  return cuts?.find((cut) => {
    const elapsed = time - parseInt(cut.at);
    return isOnEdge(cut, edge) && elapsed >= 0 && (!cut.for || elapsed < parseInt(cut.for));
  });
}

/**
 * Cuts `edge` from `time` on, or ends its active cut at `time`. Later cuts of `edge` are removed.
 * @type {(pending: Overrides, edge: [number, number], time: number) => Partial<Overrides>}
 */
export function toggleCut({ cuts = [] }, edge, time) {
  const activeCut = findActiveCut(cuts, edge, time);
  const result = cuts.filter((cut) => !isOnEdge(cut, edge) || parseInt(cut.at) < time);
  if (activeCut) activeCut.for = `${time - parseInt(activeCut.at)}ns`;
  else result.push({ from: edge[0], to: edge[1], at: `${time}ns` });
  return { cuts: result };
}

/**
 * @param {Drop[]} drops
 * @param {Omit<Drop, "vector">} message
 * @param {string[]} variableNames the variables that `message` carries
 * @param {boolean} isLost
 */
export function toggleDrop(drops, message, variableNames, isLost) {
  /** @param {Drop} drop */
  const matchesMessage = (drop) =>
    drop.iteration === message.iteration &&
    drop.from === message.from &&
    drop.to === message.to &&
    (drop.vector ? variableNames.includes(drop.vector) : isLost);
  if (drops.some(matchesMessage)) return { drops: drops.filter((drop) => !matchesMessage(drop)) };
  return { drops: [...drops, { ...message, vector: variableNames[0] }] };
}

/** @type {(current: Controls, pending: Overrides, agent: number) => Partial<Overrides>} */
export function toggleStraggler(current, pending, agent) {
  const stragglers = new Set(pending.stragglers ?? current.stragglers);
  if (!stragglers.delete(agent)) stragglers.add(agent);
  // A slowdown multiplies the compute time, so it has no effect if that is 0.
  return { stragglers: [...stragglers], compute: current.compute === 0 ? "20ms" : pending.compute };
}
