// The filter and the time range that every view shares.
import { amended, filter, isFiltered, param } from "./address.js";
import { Refusal } from "./api.js";
import { byID, h, patch } from "./dom.js";
import * as format from "./format.js";
import { prose } from "./panel.js";
import { setOptions } from "./parts.js";

/** @type {[string, string][]} */
const spans = [["", "All time"], ["15m", "Last 15 minutes"], ["1h", "Last hour"], ["24h", "Last 24 hours"], ["7d", "Last 7 days"], ["30d", "Last 30 days"], ["custom", "Between…"]];
const pauseMilliseconds = 250;

const box = h("input", {
  type: "search", name: "where", dir: "auto", autocomplete: "off", spellcheck: "false", autocapitalize: "off", "aria-label": "Filter", "aria-describedby": "verdict",
  placeholder: `Filter, such as: storm "flood warning" -label:sport`,
});
const span = h("select", { name: "span", "aria-label": "Time range", title: "Measured back from the newest document" });
const [since, until] = ["From", "To"].map((name) => h("input", { type: "datetime-local", step: 1, name: name.toLowerCase(), "aria-label": name }));
const ends = h("span", { class: "ends" }, since, "to", until);
const clear = h("a", { class: "action" }, "Clear");
const verdict = h("p", { id: "verdict", role: "status" });
const form = h("form", { class: "frame", role: "search" }, box, span, ends, h("button", { class: "primary" }, "Apply"), clear, verdict);

/** @type {Corpus | undefined} */
let corpus;
let timer = 0, checks = 0;

/**
 * An end that was not edited stays as the address has it, which may be finer than the control, or a span.
 * @param {HTMLInputElement} input @param {string} name
 */
const endOf = (input, name) => input.value === input.dataset.shown ? param(name) || undefined : input.value ? format.instant(new Date(input.value)) : undefined;

/** @returns {Filter} */
function typed() {
  const where = box.value.trim() || undefined;
  return span.value === "custom" ? { where, since: endOf(since, "since"), until: endOf(until, "until") } : { where, since: span.value || undefined, until: undefined };
}

/** @param {string} text @param {"" | "slip" | "wrong"} kind */
function say(text, kind = "") {
  verdict.className = kind && "problem";
  box.setAttribute("aria-invalid", String(kind === "wrong"));
  patch(verdict, text && prose(text));
}

/**
 * Says what the server makes of the filter as it stands, and returns false if it cannot be read.
 * @param {boolean} counting whether to say how many documents it chooses
 */
async function check(counting) {
  const asked = typed(), turn = ++checks;
  clearTimeout(timer);
  if (!corpus || !Object.values(asked).some(Boolean)) return say(""), true;
  try {
    const { total, warning } = await corpus.ask("search", { ...asked, top: 1, passages: false });
    if (turn === checks) say(warning || (counting ? `${format.counted(total, "document")}. Enter applies the filter` : ""), warning ? "slip" : "");
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "bad_request")) return true; // The header reports a lost server.
    if (turn === checks) say(error.message, "wrong");
    return false;
  }
  return true;
}

async function apply() {
  const asked = typed();
  if (await check(false)) location.hash = amended({ ...asked, offset: "", doc: "", id: "" });
}

box.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(() => check(true), pauseMilliseconds);
};
span.onchange = () => {
  ends.hidden = span.value !== "custom";
  if (ends.hidden) apply();
};
form.onsubmit = (/** @type {Event} */ event) => {
  event.preventDefault();
  apply();
};
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || !isShortcut(event)) return;
  event.preventDefault();
  box.focus();
});

/**
 * Reports whether a key is meant for the page, and not for a box, an open document or the browser.
 * @param {KeyboardEvent} event
 */
export const isShortcut = (event) => !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat &&
  !(event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog[open]"));

/**
 * Makes the bar show the address's filter.
 * @param {Corpus} current
 */
export function showFilter(current) {
  const chosen = filter(), custom = Boolean(chosen.until) || !/^(\d+[a-z]+)*$/.test(chosen.since ?? "");
  corpus = current;
  box.value = chosen.where ?? "";
  setOptions(span, spans, custom ? "custom" : chosen.since ?? "");
  for (const [input, value] of /** @type {const} */ ([[since, chosen.since], [until, chosen.until]])) {
    input.value = custom ? format.local(value ?? "") : "";
    input.dataset.shown = custom ? input.value : "none";
  }
  ends.hidden = !custom;
  Object.assign(clear, { hidden: !isFiltered(), href: amended({ where: "", since: "", until: "", offset: "", doc: "" }) });
  if (!form.isConnected) byID("filter").append(form);
  byID("filter").hidden = false;
  check(false);
}
