// DOM helpers. They insert strings as text nodes, so that user input is never parsed as HTML.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes a value of `false` or `undefined` removes the attribute
 * @param {(Node | string)[]} children are appended
 */
export function updateElement(element, attributes, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function createHtml(tag, attributes = {}, ...children) {
  return updateElement(document.createElement(tag), attributes, ...children);
}

/** @type {(tag: string, attributes?: Attributes, ...children: (Node | string)[]) => SVGElement} */
export function createSvg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return updateElement(element, attributes, ...children);
}

/**
 * Like querySelector, but throws unless the element exists and is an instance of `type`.
 * @template {Element} [E=HTMLElement]
 * @param {string} selector
 * @param {new () => E} [type]
 * @param {ParentNode} root
 */
export function getElement(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`no element ${selector}`);
  return /** @type {E} */ (element);
}

/**
 * Skips the assignment if `text` is unchanged, which preserves a selection during an animation.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLSelectElement} select
 * @param {(string | [value: string | number, text: string])[]} options a string is value and text
 * @param {string | number} selectedValue
 */
export function setOptions(select, options, selectedValue) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  select.replaceChildren(...pairs.map(([value, text]) => new Option(`${text}`, `${value}`)));
  select.value = String(selectedValue);
}

/** @param {string} markup an SVG document from sim/figures, which escapes user input */
export function parseSvg(markup) {
  return new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
}

/** @returns {unknown} the JSON that `make_page` embedded in this page */
export function readPageData() {
  return JSON.parse(getElement("#data").textContent);
}
