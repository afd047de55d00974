import { getElement, setText } from "web/common/dom.js";
import { clamp, findUpperBound, formatDuration } from "web/common/numbers.js";

// Wall-clock duration of one round when playing at 1× speed, and when stepping forward.
const PLAY_MS_PER_ROUND = 1300;
const STEP_MS_PER_ROUND = 800;

/** The playback clock that all panels share. Times are simulated nanoseconds. */
export class Player {
  time = 0;
  endTime = 0;
  medianRoundDuration = 1;
  /** @type {number[]} the round boundaries of all runs, sorted */
  #stepTimes = [];
  #isPlaying = false;
  /** @type {{endTime: number, rate: number} | undefined} the animation of a step forward */
  #step;
  /** @type {number | undefined} undefined unless an animation frame has been requested */
  #lastFrameMs;
  #onFrame;
  #seekBar = getElement("#seek-bar", HTMLInputElement);
  #speedSelect = getElement("#speed", HTMLSelectElement);

  /** @param {(elapsedMs: number) => boolean} onFrame returns whether it needs another frame */
  constructor(onFrame) {
    this.#onFrame = onFrame;
    getElement("#play").onclick = () => this.togglePlayback();
    getElement("#forward").onclick = () => this.stepForward();
    getElement("#back").onclick = () => this.stepBack();
    getElement("#rewind").onclick = () => this.seekTo(0);
    this.#seekBar.oninput = () =>
      this.seekTo((+this.#seekBar.value / +this.#seekBar.max) * this.endTime);
    addEventListener("resize", () => this.#requestFrame());
  }

  /**
   * @param {import("web/lab/run.js").Run[]} runs
   * @param {"rewind" | "keepTime" | "keepFraction"} mode how the playback position carries over
   */
  load(runs, mode) {
    const fraction = this.endTime > 0 ? this.time / this.endTime : 0;
    this.endTime = Math.max(...runs.map(({ data }) => data.endTime));
    const endTimes = runs.map(({ roundEndTimes }) => roundEndTimes);
    this.#stepTimes = [...new Set([0, ...endTimes.flat(), this.endTime])].sort((a, b) => a - b);
    const durations = endTimes
      .flatMap((times) => times.map((time, j) => time - (times[j - 1] ?? 0)))
      .filter(Boolean)
      .sort((a, b) => a - b);
    this.medianRoundDuration = durations[durations.length >> 1] ?? (this.endTime || 1);
    const time = { rewind: 0, keepTime: this.time, keepFraction: fraction * this.endTime }[mode];
    this.seekTo(time, this.#isPlaying && mode !== "rewind");
  }

  togglePlayback() {
    this.seekTo(this.time < this.endTime ? this.time : 0, !this.#isPlaying);
  }

  /** Animates to the end of the round instead of seeking, so that its messages are visible. */
  stepForward() {
    const index = findUpperBound(this.#stepTimes, this.#step?.endTime ?? this.time);
    const endTime = this.#stepTimes[index] ?? this.endTime;
    this.seekTo(this.time);
    this.#step = { endTime, rate: (endTime - this.time) / STEP_MS_PER_ROUND };
  }

  stepBack() {
    this.seekTo(this.#stepTimes[findUpperBound(this.#stepTimes, this.time - 1) - 1] ?? 0);
  }

  /** @param {number} time */
  seekTo(time, isPlaying = false) {
    this.time = clamp(time, 0, this.endTime);
    this.#isPlaying = isPlaying;
    this.#step = undefined;
    this.#requestFrame();
  }

  #requestFrame() {
    if (this.#lastFrameMs !== undefined) return;
    this.#lastFrameMs = performance.now();
    requestAnimationFrame((frameMs) => this.#drawFrame(frameMs));
  }

  /** @param {number} frameMs */
  #drawFrame(frameMs) {
    const elapsedMs = clamp(frameMs - (this.#lastFrameMs ?? frameMs), 1, 100);
    if (this.#isPlaying || this.#step) {
      const playRate = (+this.#speedSelect.value * this.medianRoundDuration) / PLAY_MS_PER_ROUND;
      const { endTime, rate } = this.#step ?? { endTime: this.endTime, rate: playRate };
      this.time += rate * elapsedMs;
      if (this.time >= endTime) this.seekTo(endTime);
    }
    setText(getElement("#play"), this.#isPlaying ? "Pause" : "Play");
    setText(getElement("#time"), (this.#seekBar.ariaValueText = formatDuration(this.time)));
    this.#seekBar.value = String((this.time / (this.endTime || 1)) * +this.#seekBar.max);
    const isAnimating = this.#onFrame(elapsedMs) || this.#isPlaying || Boolean(this.#step);
    this.#lastFrameMs = isAnimating ? frameMs : undefined;
    if (isAnimating) requestAnimationFrame((nextFrameMs) => this.#drawFrame(nextFrameMs));
  }
}
