import { createHtml, getElement, setOptions, setText } from "web/common/dom.js";
import { findNearestIndex } from "web/common/numbers.js";

/**
 * @import { Controls, LabConfig, Overrides, Replay } from "web/lab/data.js"
 * @import { Session } from "web/lab/session.js"
 *
 * @typedef {object} Slider
 * @property {Exclude<keyof Controls, "topologyKind" | "sync" | "stragglers" | "drops">} key
 * @property {number[]} values
 * @property {(value: number) => string} [formatValue]
 * @property {(value: number, current: Controls, pending: Overrides) => Partial<Overrides>}
 *   [toOverrides] defaults to `{[key]: value}`
 */

/** @param {number} value */
const formatMilliseconds = (value) => `${+value.toPrecision(3)} ms`;

/**
 * Also clears the injected faults, because they refer to agents and links of the old topology.
 * @type {(kind: string, agents: number) => Partial<Overrides>}
 */
function makeTopologyOverrides(kind, agents) {
  return { graph: { kind, agents }, drops: undefined, cuts: undefined, stragglers: undefined };
}

/** @type {Slider[]} */
const SLIDERS = [
  {
    key: "agents",
    values: [2, 3, 4, 5, 6, 8, 9, 12, 16, 25, 32],
    toOverrides: (agents, current, pending) =>
      makeTopologyOverrides(pending.graph?.kind ?? current.topologyKind, agents),
  },
  { key: "heterogeneity", values: [0, 0.5, 1, 2, 3, 4, 6, 10] },
  { key: "noise", values: [0, 0.01, 0.03, 0.1, 0.3, 0.5, 1, 2, 3] },
  {
    key: "latency",
    values: [1, 2, 5, 10, 20, 50, 100, 200, 500],
    formatValue: formatMilliseconds,
    toOverrides: (latency, { jitter }) => ({ latency: { median: `${latency}ms`, jitter } }),
  },
  {
    key: "jitter",
    values: [0, 0.1, 0.25, 0.5, 1],
    toOverrides: (jitter, { latency }) => ({ latency: { median: `${latency || 50}ms`, jitter } }),
  },
  {
    key: "loss",
    values: [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5],
    formatValue: (value) => `${+(100 * value).toPrecision(3)}%`,
  },
  {
    key: "compute",
    values: [0, 5, 10, 20, 50, 100, 200, 500],
    formatValue: formatMilliseconds,
    toOverrides: (value) => ({ compute: `${value}ms` }),
  },
  { key: "iterations", values: [10, 20, 30, 40, 60, 100, 200, 500, 1000] },
  { key: "seed", values: [1, 2, 3, 4, 5, 6, 7, 8, 9] },
];

/**
 * Adds the controls that apply to both panels. Returns a function that sets them from a replay.
 * @type {(config: LabConfig, session: Session) => (replay: Replay) => void}
 */
export function mountControls({ topologyKinds }, session) {
  const topologySelect = getElement("#topology", HTMLSelectElement);
  const syncSelect = getElement("#sync", HTMLSelectElement);
  topologySelect.onchange = () =>
    session.update(({ agents }) =>
      makeTopologyOverrides(topologySelect.value, Math.max(2, agents)),
    );
  syncSelect.onchange = () => session.update(() => ({ sync: syncSelect.value }));
  const sliders = SLIDERS.map((slider) => {
    const { key, values, toOverrides = (value) => ({ [key]: value }) } = slider;
    const input = createHtml("input", { type: "range", id: key, min: 0, max: values.length - 1 });
    const output = createHtml("span", { "aria-hidden": "true" });
    input.oninput = () =>
      session.update((current, pending) => toOverrides(values[+input.value], current, pending));
    getElement("label[for=sync]").before(createHtml("label", { for: key }, key), input, output);
    return { ...slider, input, output };
  });

  return ({ controls, graph }) => {
    const kinds = [...new Set([controls.topologyKind, ...topologyKinds])].sort();
    /** @type {[string, string][]} */
    const options = kinds.map((kind) => [kind, kind.replaceAll("_", " ")]);
    setOptions(topologySelect, options, controls.topologyKind);
    setText(getElement("#lambda"), `λ = ${graph.lambda.toFixed(2)}`);
    syncSelect.value = controls.sync;
    for (const { key, values, formatValue = String, input, output } of sliders) {
      const value = controls[key];
      setText(output, (input.ariaValueText = value === null ? "custom" : formatValue(value)));
      input.disabled =
        (key === "heterogeneity" && value === null) ||
        (key === "agents" && !topologyKinds.includes(controls.topologyKind));
      // While a newer request is pending, the user may still be dragging the slider.
      if (!session.isBusy) input.value = String(findNearestIndex(values, value ?? 0));
    }
  };
}
