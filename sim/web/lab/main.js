import { createHtml, getElement, readPageData, setText } from "web/common/dom.js";
import { AlgorithmPanel } from "web/lab/algorithm_panel.js";
import { ComparisonChart } from "web/lab/comparison_chart.js";
import { mountControls } from "web/lab/controls.js";
import { CostSurface } from "web/lab/landscape.js";
import { Player } from "web/lab/player.js";
import { Run } from "web/lab/run.js";
import { Session } from "web/lab/session.js";

/** @import { LabConfig, Overrides, Replay } from "web/lab/data.js" */

const TIMELINE_ROUND_COUNT = 6;
const EASING_TIME_CONSTANT_MS = 90;

const config = /** @type {LabConfig} */ (readPageData());
// Blue and orange denote x and y in the lab, so the algorithms need other colors.
config.colors = ["#1c2330", "#a3278f"];
const session = new Session(config, onReplay);
const updateControls = mountControls(config, session);
const panels = [0, 1].map((index) => new AlgorithmPanel(index, config, session, showError));
const chart = new ComparisonChart(config);
const player = new Player(onFrame);
/** @type {string | undefined} selects the SVG element that had the focus before a rerun */
let focusSelector;

/** @param {string} message "" hides the error */
function showError(message) {
  setText(getElement("#error"), message);
}

/** @type {(elapsedMs: number) => boolean} */
function onFrame(elapsedMs) {
  chart.draw(player.time);
  const easing = 1 - Math.exp(-elapsedMs / EASING_TIME_CONSTANT_MS);
  const timelineDuration = TIMELINE_ROUND_COUNT * player.medianRoundDuration;
  const animatedPanels = panels.filter(
    (panel) => !panel.element.hidden && panel.draw(player.time, timelineDuration, easing),
  );
  const focusTarget = focusSelector && document.querySelector(focusSelector);
  if (focusTarget instanceof SVGElement) focusTarget.focus();
  focusSelector = undefined;
  return animatedPanels.length > 0;
}

/** @param {number} index */
function renderLesson(index) {
  const lesson = config.lessons[index];
  document.title = `${lesson.title} · meshgrad lab`;
  for (const [key, text] of Object.entries(lesson)) {
    setText(getElement(`#${key} > span`), text);
    getElement(`#${key}`).hidden = !text;
  }
  getElement("#answer", HTMLDetailsElement).open = false;
  [...getElement("#lessons").children].forEach((tab, j) => (tab.ariaCurrent = String(j === index)));
}

/** @type {(replay: Replay, previous: Overrides | undefined, error: string) => void} */
function onReplay(replay, previous, error) {
  const focused = document.activeElement;
  if (focused instanceof SVGElement) {
    const index = panels.findIndex(({ element }) => element.contains(focused));
    focusSelector = `.panel:nth-child(${index + 1}) [data-key="${focused.dataset.key}"]`;
  }
  if (!previous) renderLesson(session.recorded ? 0 : session.overrides.lesson);
  const isEditorOpen = getElement("#editor", HTMLDialogElement).open;
  showError(error && !isEditorOpen ? `Change rejected: ${error}` : "");
  updateControls(replay);

  const runs = replay.runs.map((data) => new Run(data));
  const surface = replay.costGrid && new CostSurface(replay.costGrid);
  getElement("#panels").dataset.count = String(runs.length);
  panels.forEach((panel, index) => {
    panel.element.hidden = index >= runs.length;
    if (runs[index]) panel.load(replay, runs[index], surface);
  });
  const runWarnings = replay.runs.flatMap((run) =>
    run.warnings.map((text) => `${run.label}: ${text}`),
  );
  const items = [...replay.warnings, ...runWarnings].map((text) => createHtml("p", {}, text));
  getElement("#warnings").replaceChildren(...items);
  chart.load(replay, runs);

  // A fault is injected at the current time, whereas a control can rescale the whole run.
  /** @param {Overrides} overrides */
  const serializeFaults = ({ drops, cuts, stragglers }) =>
    JSON.stringify([drops, cuts, stragglers]);
  const hasSameFaults =
    previous && serializeFaults(previous) === serializeFaults(session.overrides);
  player.load(runs, !previous ? "rewind" : hasSameFaults ? "keepFraction" : "keepTime");
}

/** @param {KeyboardEvent} event */
function onKeyDown(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.closest("dialog, select, input[type=text]")) return;
  // A focused button handles Space itself, and a focused slider the arrow keys, Home and End.
  const isSlider = target.matches("input");
  const action = {
    " ": !target.matches("button, summary") && (() => player.togglePlayback()),
    p: () => player.togglePlayback(),
    ArrowRight: !isSlider && (() => player.stepForward()),
    ArrowLeft: !isSlider && (() => player.stepBack()),
    Home: !isSlider && (() => player.seekTo(0)),
    End: !isSlider && (() => player.seekTo(player.endTime)),
  }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
  document.getElementById(`lesson-${event.key}`)?.click();
}

getElement("#panels").append(...panels.map(({ element }) => element));
getElement("#save-scenario").onclick = () => session.saveScenario();
getElement("#save-replay").onclick = () =>
  session.saveReplay().catch((error) => showError(String(error)));
addEventListener("keydown", onKeyDown);
// After a mouse click the button loses the focus, so that Space toggles playback.
addEventListener("click", ({ detail, target }) => {
  if (detail > 0 && target instanceof HTMLElement && target.matches("button, summary"))
    target.blur();
});
if (session.recorded) {
  document.body.classList.add("recorded");
  for (const fieldset of document.querySelectorAll("fieldset")) fieldset.disabled = true;
} else {
  config.lessons.forEach(({ title }, index) => {
    const shortcut = config.hasUserScenario ? index : index + 1;
    const attributes = { type: "button", id: `lesson-${shortcut}`, title, "aria-label": title };
    const tab = createHtml("button", attributes, shortcut > 0 ? String(shortcut) : "Yours");
    tab.onclick = () => session.openLesson(index);
    getElement("#lessons").append(tab);
  });
}
const startupError = await session.openLesson(0);
if (startupError) showError(`Cannot run the scenario: ${startupError}`);
