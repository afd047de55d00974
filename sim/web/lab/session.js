import { createHtml } from "web/common/dom.js";

/**
 * @import { Controls, LabConfig, Overrides, PanelOverrides, Replay } from "web/lab/data.js"
 * @typedef {Overrides & {panels: PanelOverrides[]}} PendingOverrides
 */

/** @type {(path: string, overrides: Overrides) => Promise<Response>} */
async function postOverrides(path, overrides) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(overrides) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the lab server is not responding. Restart “meshgrad lab”.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {(fileName: string, contents: Blob) => void} */
function downloadFile(fileName, contents) {
  const link = createHtml("a", { href: URL.createObjectURL(contents), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** The client of the lab server: sends the user's overrides and holds the resulting replay. */
export class Session {
  /** @type {Overrides} the overrides that produced `replay` */
  overrides = { lesson: 0 };
  /** @type {Replay | undefined} */
  replay;
  #pending = this.overrides;
  #lastRequest = Promise.resolve("");
  #onReplay;

  /**
   * @param {LabConfig} config
   * @param {(replay: Replay, previous: Overrides | undefined, error: string) => void} onReplay
   *   `previous` is undefined if a lesson was opened. After an `error`, `replay` is unchanged.
   */
  constructor(config, onReplay) {
    this.#onReplay = onReplay;
    this.recorded = config.recorded;
  }

  get isBusy() {
    return this.#pending !== this.overrides;
  }

  /** @param {number} lesson */
  async openLesson(lesson) {
    if (!this.recorded) return this.#requestRun({ lesson });
    this.#pending = this.overrides = this.recorded.overrides;
    this.replay = this.recorded.replay;
    this.#onReplay(this.replay, undefined, "");
    return "";
  }

  /**
   * Merges the result of `getChanges` into the overrides, and reruns the scenario. Resolves to the
   * server's error message, or to "" on success.
   * @param {(current: Controls, pending: PendingOverrides) => Partial<Overrides>} getChanges
   */
  async update(getChanges) {
    if (this.recorded || !this.replay || this.#pending.lesson !== this.overrides.lesson) return "";
    const panels = this.replay.runs.map((_, entry) => ({ entry }));
    const pending = { panels, ...structuredClone(this.#pending) };
    return this.#requestRun({ ...pending, ...getChanges(this.replay.controls, pending) });
  }

  /**
   * Requests are sent one at a time, and a queued request is skipped if a newer one exists.
   * @param {Overrides} overrides
   */
  #requestRun(overrides) {
    this.#pending = overrides;
    document.body.ariaBusy = "true";
    return (this.#lastRequest = this.#lastRequest.then(async () => {
      if (overrides !== this.#pending) return "";
      const previous = this.replay && this.overrides;
      let error = "";
      try {
        this.replay = /** @type {Replay} */ (await (await postOverrides("/run", overrides)).json());
        this.overrides = overrides;
      } catch (exception) {
        error = exception instanceof Error ? exception.message : String(exception);
        if (overrides === this.#pending) this.#pending = this.overrides;
      }
      document.body.ariaBusy = String(this.isBusy);
      const isNewLesson = !overrides.panels && !error;
      if (this.replay) this.#onReplay(this.replay, isNewLesson ? undefined : previous, error);
      return error;
    }));
  }

  saveScenario() {
    if (!this.replay) return;
    const { name, scenario } = this.replay;
    downloadFile(`${name}.yaml`, new Blob([scenario], { type: "application/yaml" }));
  }

  async saveReplay() {
    const response = await postOverrides("/replay", this.overrides);
    downloadFile(`${this.replay?.name}.html`, await response.blob());
  }
}
