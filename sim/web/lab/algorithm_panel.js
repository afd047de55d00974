import { createSwatch } from "web/common/chart.js";
import { createHtml, getElement, setOptions, setText } from "web/common/dom.js";
import { findUpperBound, formatDuration, formatNumber } from "web/common/numbers.js";
import { toggleCut, toggleDrop, toggleStraggler } from "web/lab/fault_injection.js";
import { mountLandscape } from "web/lab/landscape.js";
import { NetworkView } from "web/lab/network.js";
import { mountRule, openRuleEditor } from "web/lab/rule.js";
import { DeliveryStatus, formatComponent } from "web/lab/run.js";
import { describeActivity, drawTimeline } from "web/lab/timeline.js";

/**
 * @import { LabConfig, PanelOverrides, Replay, RunData } from "web/lab/data.js"
 * @import { CostSurface } from "web/lab/landscape.js"
 * @import { Run } from "web/lab/run.js"
 * @import { Session } from "web/lab/session.js"
 * @typedef {{run: Run, network: NetworkView, drawRule(time: number): void,
 *   drawLandscape?: ReturnType<typeof mountLandscape>}} Views
 */

const TEMPLATE = getElement("#panel", HTMLTemplateElement).content.children[0];

/** The controls and views of one algorithm: network, landscape, rule and timeline. */
export class AlgorithmPanel {
  element = /** @type {HTMLElement} */ (TEMPLATE.cloneNode(true));
  #index;
  #config;
  #session;
  #onError;
  #playerTime = 0;
  /** @type {Views | undefined} */
  #views;
  #kindSelect = getElement(".kind", HTMLSelectElement, this.element);
  #stepInput = getElement(".step", HTMLInputElement, this.element);
  #stepSlider = getElement(".step-slider", HTMLInputElement, this.element);
  #recoverySelect = getElement(".recovery", HTMLSelectElement, this.element);

  /**
   * @param {number} index
   * @param {LabConfig} config
   * @param {Session} session
   * @param {(message: string) => void} onError
   */
  constructor(index, config, session, onError) {
    this.#index = index;
    this.#config = config;
    this.#session = session;
    this.#onError = onError;
    this.#getChild(".line-style").append(createSwatch(config, { kind: "curve", style: index }));
    /** @param {Partial<PanelOverrides>} changes */
    const updatePanel = (changes) =>
      session.update((_, { panels }) => ({
        panels: panels.with(index, { ...panels[index], ...changes }),
      }));
    this.#kindSelect.onchange = () => {
      const [kind, entry] = [this.#kindSelect.value, Number(this.#kindSelect.value)];
      if (Number.isNaN(entry)) void updatePanel({ kind, rule: undefined });
      else void session.update((_, { panels }) => ({ panels: panels.with(index, { entry }) }));
    };
    this.#stepInput.onchange = () => updatePanel({ step: this.#stepInput.value });
    this.#stepSlider.oninput = () =>
      updatePanel({ step: String(+(10 ** +this.#stepSlider.value).toPrecision(2)) });
    this.#recoverySelect.onchange = () => updatePanel({ recovery: this.#recoverySelect.value });
    this.#getChild(".edit").onclick = () => {
      const ruleYaml = session.overrides.panels?.[index].rule ?? this.#views?.run.data.rule ?? "";
      openRuleEditor(ruleYaml, (rule) => updatePanel({ rule }));
    };
    this.#getChild(".compare").onclick = () =>
      session.update((_, { panels }) => {
        if (panels.length > 1) return { panels: panels.toSpliced(index, 1) };
        const kind = this.#kindSelect.value === "dsgd" ? "gt_dsgd" : "dsgd";
        return { panels: [panels[0], { ...panels[0], kind, rule: undefined }] };
      });
  }

  /** @param {string} selector */
  #getChild(selector) {
    return getElement(selector, HTMLElement, this.element);
  }

  /** @type {(replay: Replay, run: Run, surface: CostSurface | undefined) => void} */
  load(replay, run, surface) {
    this.#updateControls(replay, run.data);
    const canvas = getElement(".landscape", HTMLCanvasElement, this.element);
    canvas.hidden = !surface;
    this.#getChild(".no-landscape").hidden = Boolean(surface);
    this.#getChild(".no-landscape").textContent =
      `x has dimension ${replay.dimension}, so agents show its first two components. ` +
      "The landscape requires dimension 1 or 2.";
    const svg = getElement(".network", SVGSVGElement, this.element);
    const network = new NetworkView(svg, replay, run, {
      onAgentClick: (agent) =>
        this.#session.update((current, pending) => toggleStraggler(current, pending, agent)),
      onEdgeClick: (edge) =>
        this.#session.update((_, pending) =>
          toggleCut(pending, edge, Math.floor(this.#playerTime)),
        ),
      onMessageClick: (index) => this.#toggleMessageDrop(run, index),
    });
    const drawRule = mountRule(this.#getChild(".source"), run);
    const drawLandscape = surface && mountLandscape(canvas, surface, run);
    this.#views = { run, network, drawRule, drawLandscape };
  }

  /**
   * @param {Replay} replay
   * @param {RunData} runData
   */
  #updateControls({ algorithmLabels, runs }, { label, name, step, recovery, rule: ruleYaml }) {
    const { algorithms, recoveryPolicies } = this.#config;
    const overrides = this.#session.overrides.panels?.[this.#index] ?? { entry: this.#index };
    const { entry, kind, rule, ...otherOverrides } = overrides;
    // The option value is a name for a built-in algorithm, and an index for other lesson entries.
    const customEntries = [...algorithmLabels.entries()].filter(
      ([, text]) => !algorithms.includes(text),
    );
    const isCustomEntry =
      !kind &&
      customEntries.some(([index]) => index === entry) &&
      (!algorithms.includes(name) || Object.keys(otherOverrides).length === 0);
    /** @type {[string, string][]} */
    const editedOption = rule ? [["edited", `${name || label} (edited)`]] : [];
    const selectedValue = rule ? "edited" : isCustomEntry ? entry : name;
    setOptions(this.#kindSelect, [...editedOption, ...customEntries, ...algorithms], selectedValue);
    this.element.ariaLabel = this.#kindSelect.title = label;
    setOptions(this.#recoverySelect, recoveryPolicies, recovery);
    this.#stepInput.value = step;
    if (+step > 0 && document.activeElement !== this.#stepSlider)
      this.#stepSlider.value = String(Math.log10(+step));
    this.#getChild(".edit").hidden = !ruleYaml || Boolean(this.#session.recorded);
    const button = this.#getChild(".compare");
    setText(button, runs.length > 1 ? "×" : "Compare");
    button.ariaLabel = button.title =
      runs.length > 1 ? `Remove ${label} from the comparison` : "Compare with another algorithm";
  }

  /**
   * @param {Run} run
   * @param {number} index
   */
  #toggleMessageDrop({ messages, data }, index) {
    const { iteration, from, to, attempt, source, status } = messages;
    if (attempt[index] > 0 || iteration[index] < 0 || !data.rule) {
      return this.#onError(
        "Only the first transmission of a message in an iteration can be dropped. " +
          "Cut the link to drop the others.",
      );
    }
    const message = { iteration: iteration[index], from: from[index], to: to[index] };
    const { names } = data.sources[source[index]];
    const isLost = status[index] === DeliveryStatus.lost;
    void this.#session.update((current, pending) =>
      toggleDrop(pending.drops ?? current.drops, message, names, isLost),
    );
  }

  /**
   * Returns whether an animation needs another frame.
   * @type {(playerTime: number, timelineDuration: number, easing: number) => boolean}
   */
  draw(playerTime, timelineDuration, easing) {
    if (!this.#views) return false;
    const { run, network, drawRule, drawLandscape } = this.#views;
    const { status, endTime } = run.data;
    const time = Math.min(playerTime, endTime);
    this.#playerTime = playerTime;
    network.draw(time);
    network.drawCuts(playerTime, this.#session.overrides.cuts);
    drawRule(time);
    const canvas = getElement(".timeline", HTMLCanvasElement, this.element);
    drawTimeline(canvas, run, time, timelineDuration);

    const hasEnded = playerTime >= endTime;
    const outcome = status === "reached" ? "reached the target" : status;
    const text = hasEnded
      ? `${outcome} at ${formatDuration(endTime)}`
      : describeActivity(run, time);
    setText(this.#getChild(".status"), text);
    this.#getChild(".status").dataset.status = hasEnded ? status : "";

    const iteration = run.getIteration(time);
    const statistics = [
      ["iterations", String(iteration)],
      ["rounds", String(run.hasRounds ? findUpperBound(run.roundEndTimes, time) : 0)],
      [this.#session.replay?.metric ?? "", formatNumber(run.errors[iteration], 2)],
    ];
    for (const { name, trajectory } of run.means) {
      if (trajectory.length !== 1) continue;
      statistics.push([`mean ${name}`, formatComponent(trajectory[0][iteration] ?? NaN)]);
    }
    const list = this.#getChild(".statistics");
    if (list.textContent !== statistics.flat().join("")) {
      const items = statistics.map(([name, value]) =>
        createHtml("div", {}, createHtml("dt", {}, name), createHtml("dd", {}, value)),
      );
      list.replaceChildren(...items);
    }
    return drawLandscape?.(time, easing) ?? false;
  }
}
