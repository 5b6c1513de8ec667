// Builds and updates elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | ContentList} Content */
/**
 * Attributes by name. "on…" is a handler, "--…" a CSS variable, and "data-key" tells `patch` which element is which.
 * @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes
 */

/** @param {Content[]} content @returns {Node[]} */
function nodes(content) {
  return /** @type {Leaf[]} */ (/** @type {unknown[]} */ (content).flat(Infinity))
    .filter((leaf) => leaf !== false && leaf != null && leaf !== "")
    .map((leaf) => (leaf instanceof Node ? leaf : document.createTextNode(String(leaf))));
}

/** @template {HTMLElement | SVGElement} E @param {E} element @param {Attributes} attributes @param {Content[]} content */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(content));
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Content[]} content */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Content[]} content */
export function svg(tag, attributes = {}, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const handlers = /** @type {const} */ (["onclick", "onchange", "onkeydown", "onpointerdown", "onpointermove", "onpointerup"]);

/** @param {Node} node */
const keyOf = (node) => node.nodeName + " " + (node instanceof Element ? node.getAttribute("data-key") ?? "" : "");

/**
 * Gives parent this content, reusing its elements, so that a live update keeps focus and selections.
 * @param {Element} parent @param {Content[]} content
 */
export function patch(parent, ...content) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), keyOf);
  const wanted = nodes(content).map((node) => update(spare.get(keyOf(node))?.pop(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  const focused = document.activeElement;
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
  if ((focused instanceof HTMLElement || focused instanceof SVGElement) && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {Node | undefined} old @param {Node} next */
function update(old, next) {
  if (!old) return next;
  if (!(old instanceof HTMLElement || old instanceof SVGElement)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return old;
  }
  const model = /** @type {HTMLElement} */ (next);
  for (const name of old.getAttributeNames()) if (!model.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The content security policy forbids the attribute, but not the property.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  for (const name of handlers) Object.assign(old, { [name]: model[name] });
  patch(old, [...model.childNodes]);
  return old;
}
