import { createSvg, setText, updateElement } from "web/common/dom.js";
import { clamp } from "web/common/numbers.js";
import { Color } from "web/lab/canvas.js";
import { findActiveCut } from "web/lab/fault_injection.js";
import {
  DeliveryStatus,
  formatComponent,
  getVector,
  LOSS_MARKER_END,
  LOSS_PROGRESS,
  SpanKind,
} from "web/lab/run.js";

/**
 * @typedef {object} ClickHandlers
 * @property {(agent: number) => void} onAgentClick
 * @property {(edge: [number, number]) => void} onEdgeClick
 * @property {(index: number) => void} onMessageClick
 */

const VIEW_BOX_SIZE = 400;
/** More messages would be unreadable and slow to draw. */
const MAX_VISIBLE_MESSAGES = 300;

/**
 * Makes `element` an accessible button. `key` identifies it, to restore the focus after a rerun.
 * @type {(element: SVGElement, key: string, label: string, onClick: () => void) => SVGElement}
 */
function makeButton(element, key, label, onClick) {
  updateElement(element, { role: "button", tabindex: 0, "aria-label": label, "data-key": key });
  element.addEventListener("pointerdown", (event) => event.button === 0 && onClick());
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    onClick();
  });
  return element;
}

/** The graph as an SVG, with the agents' iterates and the messages in transit. */
export class NetworkView {
  #run;
  #graph;
  #handlers;
  #agentRadius;
  #messageRadius;
  #positions;
  #edgeKeys;
  #edgeElements;
  #agentElements;
  #messageLayer = createSvg("g");
  /** @type {Map<number, SVGElement>} by message index */
  #messageElements = new Map();

  /**
   * @param {SVGSVGElement} container
   * @param {import("web/lab/data.js").Replay} replay
   * @param {import("web/lab/run.js").Run} run
   * @param {ClickHandlers} handlers
   */
  constructor(container, { graph, controls, dimension }, run, handlers) {
    this.#run = run;
    this.#graph = graph;
    this.#handlers = handlers;
    const { positions, edges } = graph;
    // Sizes scale with the 20th percentile of the distance to the nearest earlier agent.
    const distances = positions.map(([x, y], i) =>
      Math.min(1, ...positions.slice(0, i).map(([u, v]) => Math.hypot(x - u, y - v))),
    );
    const spacing =
      VIEW_BOX_SIZE * distances.sort((a, b) => a - b)[Math.floor(distances.length / 5)];
    this.#agentRadius = clamp(0.215 * spacing, 7, 37);
    this.#messageRadius = clamp(0.075 * spacing, 4, edges.length > 20 ? 6 : 11);
    const margin = this.#agentRadius + 18;
    const scale = VIEW_BOX_SIZE - 2 * margin;
    this.#positions = positions.map(([x, y]) => [margin + x * scale, margin + y * scale]);
    this.#edgeKeys = new Set(edges.map((edge) => edge.join(" ")));
    this.#edgeElements = edges.map((edge) => this.#createEdge(edge));
    this.#agentElements = positions.map((_, agent) =>
      this.#createAgent(agent, controls.stragglers.includes(agent), dimension),
    );
    const agentGroups = this.#agentElements.map(({ group }) => group);
    container.setAttribute("viewBox", `0 0 ${VIEW_BOX_SIZE} ${VIEW_BOX_SIZE}`);
    container.replaceChildren(...this.#edgeElements, ...agentGroups, this.#messageLayer);
  }

  /**
   * Returns "x y" at `fraction` of the segment between the circles of two agents, shortened by
   * `clearance` at both ends and shifted by `offset` to the right.
   * @param {number[]} edge
   * @param {number} fraction
   */
  #getEdgePoint([from, to], fraction, clearance = 0, offset = 0) {
    const [[x, y], [u, v]] = [this.#positions[from], this.#positions[to]];
    const length = Math.hypot(u - x, v - y) || 1;
    const [dx, dy] = [(u - x) / length, (v - y) / length];
    const inset = Math.min(this.#agentRadius + clearance, length / 2);
    const distance = inset + fraction * (length - 2 * inset);
    const point = [x + distance * dx - offset * dy, y + distance * dy + offset * dx];
    return point.map((coordinate) => coordinate.toFixed(1)).join(" ");
  }

  /** @param {[number, number]} edge */
  #createEdge(edge) {
    const d = `M${this.#getEdgePoint(edge, 0)}L${this.#getEdgePoint(edge, 1)}`;
    const paths = ["hit-area", "line"].map((name) => createSvg("path", { class: name, d }));
    if (this.#graph.directed) {
      const base = [4.5, -4.5].map((offset) => this.#getEdgePoint(edge, 1, 13, offset));
      const vertices = [this.#getEdgePoint(edge, 1, 2), ...base];
      paths.push(createSvg("path", { class: "arrowhead", d: `M${vertices.join("L")}` }));
    }
    const transform = `translate(${this.#getEdgePoint(edge, 0.5)})`;
    const cutIcon = createSvg("text", { class: "cut-icon", transform }, "✂");
    const group = createSvg("g", { class: "edge" }, ...paths, cutIcon);
    const label = `Cut or restore the link from agent ${edge[0]} to agent ${edge[1]}`;
    return makeButton(group, `edge-${edge}`, label, () => this.#handlers.onEdgeClick(edge));
  }

  /**
   * @param {number} agent
   * @param {boolean} isStraggler
   * @param {number} dimension
   */
  #createAgent(agent, isStraggler, dimension) {
    const r = this.#agentRadius;
    const [x, y] = this.#positions[agent];
    const showsTracker = dimension === 1 && this.#run.agents[agent].tracker.length > 0 && r >= 24;
    const lineCount = r < 15 ? 0 : dimension > 1 || showsTracker ? 2 : 1;
    const fontSize = r * (lineCount === 2 ? 0.52 : 0.64);
    const valueLabels = Array.from({ length: lineCount }, (_, line) =>
      createSvg("text", {
        y: (line - (lineCount - 1) / 2) * 1.1 * fontSize,
        "font-size": fontSize,
        fill: showsTracker && line === 1 ? "#b84f00" : Color.x,
      }),
    );
    // The index badge faces away from the center of the graph, where it covers no edges.
    const angle = Math.atan2(y - VIEW_BOX_SIZE / 2, x - VIEW_BOX_SIZE / 2);
    const distance = lineCount > 0 ? r + 9 : 0;
    const transform = `translate(${distance * Math.cos(angle)} ${distance * Math.sin(angle)})`;
    const badge = createSvg("g", { class: "badge", transform });
    badge.append(createSvg("circle", { r: Math.min(r, 11) }), createSvg("text", {}, `${agent}`));

    const node = createSvg("circle", { r, class: "node" });
    const group = createSvg("g", { class: "agent", transform: `translate(${x} ${y})` });
    group.append(createSvg("title", {}, this.#graph.names[agent]), node, ...valueLabels, badge);
    group.classList.toggle("straggler", isStraggler);
    if (isStraggler) group.append(createSvg("text", { class: "annotation", y: r + 1 }, "slow"));
    const label = `${isStraggler ? "Speed up" : "Slow down"} agent ${agent}`;
    makeButton(group, `agent-${agent}`, label, () => this.#handlers.onAgentClick(agent));
    return { group, node, valueLabels, showsTracker };
  }

  /** @param {number} index */
  #createMessage(index) {
    const { data, messages } = this.#run;
    const [from, to, status] = [messages.from[index], messages.to[index], messages.status[index]];
    const { names } = data.sources[messages.source[index]];
    const colors =
      names.length > 0 ? this.#run.getMessageColors(messages.source[index]) : [Color.x];
    const r = this.#messageRadius;
    /** @param {string} text */
    const createAnnotation = (text) => createSvg("text", { class: "annotation", y: -r - 9 }, text);

    const packet = createSvg("g", { class: "packet" });
    colors.forEach((fill, j) => {
      const x = (2 * j + 1 - colors.length) * 0.8 * r;
      // The tracker is a square and other variables are discs, for color-blind users.
      const isTracker = fill === Color.y;
      const square = { x: x - r, y: -r, width: 2 * r, height: 2 * r };
      packet.append(createSvg("rect", { ...square, rx: isTracker ? 2 : r, fill }));
      const initial = names.find((name) => (name === data.tracker) === isTracker)?.[0] ?? "";
      if (r > 8) packet.append(createSvg("text", { x, y: -2 }, initial));
    });
    const isRetransmission = messages.attempt[index] > 0;
    if (isRetransmission) packet.append(createAnnotation("retry"));
    else if (status === DeliveryStatus.late) packet.append(createAnnotation("late"));

    const cross = createSvg("path", { d: `M${-r} ${-r}L${r} ${r}M${-r} ${r}L${r} ${-r}` });
    const lossMarker = createSvg("g", { class: "loss-marker" }, cross);
    lossMarker.append(createAnnotation(`${names[0] ?? ""} lost`));
    const group = createSvg("g", { class: `message ${colors[0] === Color.y ? "y" : "x"}` });
    group.classList.toggle("retransmission", isRetransmission);
    group.append(createSvg("circle", { class: "hit-area", r: 1.4 * r }), packet, lossMarker);
    const verb = status === DeliveryStatus.lost ? "Restore" : "Drop";
    const label = `${verb} ${names.join(" and ")} from agent ${from} to agent ${to}`;
    const onClick = () => this.#handlers.onMessageClick(index);
    return this.#messageLayer.appendChild(
      makeButton(group, `message-${from}-${to}`, label, onClick),
    );
  }

  /**
   * @param {number} playerTime not limited to this run's end time, so a cut shows after a stall
   * @param {import("web/lab/data.js").Cut[] | undefined} cuts
   */
  drawCuts(playerTime, cuts) {
    this.#graph.edges.forEach((edge, j) =>
      this.#edgeElements[j].classList.toggle("cut", Boolean(findActiveCut(cuts, edge, playerTime))),
    );
  }

  /** @param {number} time */
  draw(time) {
    const run = this.#run;
    const computing = run.findActiveSpans(time).filter(({ kind }) => kind === SpanKind.computing);
    const computingAgents = new Set(computing.map(({ agent }) => agent));
    this.#agentElements.forEach(({ group, node, valueLabels, showsTracker }, agent) => {
      const { x, tracker } = run.agents[agent];
      const values = getVector(
        showsTracker ? [...x, ...tracker] : x,
        run.getIteration(time, agent),
      );
      valueLabels.forEach((label, line) => setText(label, formatComponent(values[line] ?? NaN)));
      node.classList.toggle("computing", computingAgents.has(agent));
      group.classList.toggle("crashed", run.hasCrashed(time, agent));
    });

    const staleElements = this.#messageElements;
    this.#messageElements = new Map();
    for (const { index, progress } of run
      .findVisibleMessages(time)
      .slice(0, MAX_VISIBLE_MESSAGES)) {
      const element = staleElements.get(index) ?? this.#createMessage(index);
      this.#messageElements.set(index, element);
      staleElements.delete(index);
      const [from, to] = [run.messages.from[index], run.messages.to[index]];
      const isLost =
        run.messages.status[index] === DeliveryStatus.lost && progress >= LOSS_PROGRESS;
      // On a bidirectional link each direction is offset, so that messages do not overlap.
      const isBidirectional = !this.#graph.directed || this.#edgeKeys.has(`${to} ${from}`);
      const offset = isBidirectional ? 1.6 * this.#messageRadius : 0;
      const fraction = isLost ? LOSS_PROGRESS : progress;
      const point = this.#getEdgePoint([from, to], fraction, 0.5 * this.#messageRadius, offset);
      const opacity = Math.min(1, 2 * (LOSS_MARKER_END - progress));
      updateElement(element, { transform: `translate(${point})`, opacity });
      element.classList.toggle("lost", isLost);
    }
    for (const element of staleElements.values()) element.remove();
  }
}
