// A panel is a card that asks a question and keeps its answer current.
import { Refusal } from "./api.js";
import { h, patch } from "./dom.js";

/**
 * @typedef {object} Heading
 * @property {string} title
 * @property {string} [hint] one sentence on how to read the card
 * @property {Content} [controls]
 * @property {Content} [actions] links or buttons beside the title
 * @property {"third" | "half" | "most" | "full"} [size]
 * @property {boolean} [short] it keeps its own height beside a much longer card
 */

/**
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {(version: number) => void} tick asks again if the corpus has changed, and the last answer is not too recent
 * @property {() => void} reload asks again now, because a control has changed
 * @property {() => void} redraw draws the last answer again
 */

/** @typedef {{content: Content, panels: Pick<Panel, "tick">[]}} View */

/** @param {Heading} heading @param {Content[]} content */
export function card({ title, hint, controls, actions, size = "half", short }, ...content) {
  return h("section", { class: `card ${size}${short ? " short" : ""}`, "aria-label": title },
    h("header", {}, h("div", {}, h("h2", {}, title), hint && h("p", {}, hint)), actions && h("div", { class: "actions" }, actions)),
    controls && h("div", { class: "controls" }, controls),
    ...content);
}

/** @param {string} text */
export const note = (text) => h("p", { class: "note" }, prose(text));

/**
 * The server's messages put a command or a filter between backticks.
 * @param {string} text
 */
export const prose = (text) => sentence(text).split(/`([^`]+)`/).map((part, i) => (i % 2 === 1 ? h("code", {}, part) : part));

/** @param {string} text */
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.…?]$/.test(text) ? "" : ".");

/**
 * Returns an element that is drawn whenever its width changes.
 * @param {(width: number) => Content} draw
 */
export function sized(draw) {
  const element = h("div", { class: "body" });
  const redraw = () => element.clientWidth > 0 && patch(element, draw(element.clientWidth));
  let width = 0, frame = 0;
  /** Waits for the next frame, so that drawing one answer does not hold up the requests that follow from another. */
  function redrawSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(redraw);
  }
  new ResizeObserver(() => {
    if (width !== element.clientWidth) redrawSoon();
    width = element.clientWidth;
  }).observe(element);
  return { element, redraw, redrawSoon };
}

/**
 * @template T
 * @param {Heading & {always?: boolean, held?: boolean, when?: (answer: T) => boolean}} options
 *   always: the answer can change while the counts do not. held: it stands still under the pointer or the keyboard.
 *   when: the card is hidden unless this holds.
 * @param {() => Promise<T>} load
 * @param {(answer: T, width: number) => Content} draw
 * @returns {Panel}
 */
export function panel(options, load, draw) {
  /** A costly question takes no more than this share of a scorer's core. */
  const busyShare = 0.2;
  /** @type {(width: number) => Content} */
  let content = () => h("p", { class: "note loading" }, "Working…");
  const body = sized((width) => content(width));
  const element = card(options, body.element);
  element.hidden = Boolean(options.when);
  let loaded = -1, restUntil = 0, busy = false, wantedAgain = false;

  async function reload() {
    if (busy) return void (wantedAgain = true);
    busy = true;
    const began = performance.now();
    try {
      const answer = await load();
      content = (width) => draw(answer, width);
      element.hidden = options.when?.(answer) === false;
    } catch (error) {
      // While the server is away the last answer stays, and the header says so.
      const reason = error instanceof Refusal && error.code !== "unavailable" && error.message;
      if (reason) content = () => note(reason);
      loaded = -1;
    }
    restUntil = Math.min(began + (performance.now() - began) / busyShare, performance.now() + 10_000);
    busy = false;
    body.redrawSoon();
    if (wantedAgain) {
      wantedAgain = false;
      reload();
    }
  }

  /** @param {number} version */
  function tick(version) {
    const inUse = options.held && loaded >= 0 && body.element.querySelector("li:hover, .histogram:hover, :focus-visible");
    if (busy || inUse || performance.now() < restUntil || (version === loaded && !options.always)) return;
    loaded = version;
    reload();
  }

  return { element, tick, reload, redraw: body.redraw };
}

/** @param {Panel[]} panels @returns {View} */
export const viewOf = (...panels) => ({ content: panels.map((p) => p.element), panels });
