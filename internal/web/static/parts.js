// Small pieces that several views share.
import { isLive, link, param, remember } from "./address.js";
import { h, patch } from "./dom.js";
import * as format from "./format.js";

/** @import {Content} from "./dom.js" */
/** @import {Hit} from "./messages.js" */

/** @param {string} name @param {string} value @param {Content} detail */
export const tile = (name, value, detail) =>
  h("div", { class: "tile", "data-key": name }, h("dt", {}, name), h("dd", { class: "figure" }, value), h("dd", { class: "detail" }, detail));

/**
 * A ranking as a table of bars.
 * @param {string[]} columns the headings of the name and of each figure
 * @param {{key: string, name: Content, size: number, figures: string[]}[]} rows
 */
export function bars([name, ...figures], rows) {
  const largest = Math.max(...rows.map((row) => Math.abs(row.size))) || 1;
  return h("table", { class: "bars" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col", colspan: 2 }, name), figures.map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", {}, rows.map((row) => h("tr", { "data-key": row.key },
      h("th", { scope: "row" }, row.name),
      h("td", { class: "track" }, h("span", { class: row.size < 0 ? "bar against" : "bar", "--share": Math.abs(row.size) / largest })),
      row.figures.map((figure) => h("td", {}, figure))))));
}

/** @param {{display: string}} term */
export const termLink = (term) => link("search", { q: term.display }, term.display);

/** @param {{term: string, display: string}[]} terms */
export const words = (terms) => h("ul", { class: "words" }, terms.map((term) => h("li", { "data-key": term.term }, termLink(term))));

/** @param {string} label */
export const badge = (label) => h("span", { class: "badge", dir: "auto" }, label);

/** @param {string} text */
export const preview = (text) => h("p", { class: "preview", dir: "auto" }, text || "(no text)");

/** @param {Pick<Hit, "id" | "preview" | "labels">} hit @param {Content[]} more */
export const documentItem = (hit, ...more) =>
  h("li", { "data-key": hit.id }, preview(hit.preview),
    h("p", { class: "facts" }, h("bdi", { class: "id" }, hit.id), hit.labels?.slice(0, 5).map(badge), ...more));

/** @param {string} text @param {HTMLElement} control */
export const field = (text, control) => h("label", { class: "field" }, h("span", {}, text), control);

/**
 * A menu whose value is kept in the address.
 * @param {string} name @param {[value: string, text: string][]} options @param {() => void} changed
 */
export function menu(name, options, changed) {
  const select = h("select", { name, onchange: () => { remember(name, select.value); changed(); } });
  setOptions(select, options, param(name));
  return select;
}

/** @param {HTMLSelectElement} select @param {[value: string, text: string][]} options @param {string} chosen */
export function setOptions(select, options, chosen) {
  const listed = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  patch(select, listed.map(([value, text]) => h("option", { value, "data-key": value }, text)));
  if (select.value !== chosen) select.value = chosen;
}

/** @param {number} shown @param {number} all @param {"categories" | "topics"} view which lists them all */
export const remainder = (shown, all, view) => all > shown &&
  h("p", { class: "foot" }, `The first ${format.count(shown)} of ${format.count(all)} ${view}. `, isLive() && link(view, { all: "1" }, "Show all"));
