import { createHtml, getElement, setText } from "web/common/dom.js";
import { SpanKind } from "web/lab/run.js";

/**
 * Shows the source of the rule's update. Returns a function that highlights the lines that agents
 * execute at a given time.
 * @type {(container: HTMLElement, run: import("web/lab/run.js").Run) => (time: number) => void}
 */
export function mountRule(container, run) {
  const texts = (run.data.update || "# an asynchronous method has no rule").trimEnd().split("\n");
  const lines = texts.map((text) => createHtml("div", {}, text || " "));
  container.replaceChildren(...lines);
  return (time) => {
    /** @type {Map<number, string>} */
    const lineColors = new Map();
    for (const span of run.findActiveSpans(time)) {
      if (span.kind === SpanKind.awaitingBarrier) continue;
      for (const j of run.data.sources[span.source].lines)
        lineColors.set(j, run.getSpanColor(span));
    }
    lines.forEach((line, j) => {
      if (lineColors.has(j) && !line.classList.contains("active"))
        container.scrollTop = line.offsetTop - (container.clientHeight - line.offsetHeight) / 2;
      line.classList.toggle("active", lineColors.has(j));
      line.style.background = lineColors.get(j) ?? "";
    });
  };
}

/**
 * Opens a modal editor, which closes when the server accepts the rule.
 * @param {string} ruleYaml
 * @param {(ruleYaml: string) => Promise<string>} onSubmit resolves to an error message or ""
 */
export function openRuleEditor(ruleYaml, onSubmit) {
  const dialog = getElement("#editor", HTMLDialogElement);
  const textArea = getElement("textarea", HTMLTextAreaElement, dialog);
  const errorOutput = getElement("#editor-error");
  const submitRule = async () => {
    setText(errorOutput, await onSubmit(textArea.value));
    if (!errorOutput.textContent) dialog.close();
  };
  textArea.value = ruleYaml;
  setText(errorOutput, "");
  textArea.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void submitRule();
  };
  getElement("#apply").onclick = submitRule;
  dialog.showModal();
}
