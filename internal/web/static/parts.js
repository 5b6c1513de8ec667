// Small pieces that several views share.
import { amended, isLive, link, narrowed, param, remember, termClause } from "./address.js";
import { h, patch } from "./dom.js";
import * as format from "./format.js";

/** @param {string} name @param {string} value @param {Content} detail */
export const tile = (name, value, detail) =>
  h("div", { class: "tile", "data-key": name }, h("dt", {}, name), h("dd", { class: "figure" }, value), h("dd", { class: "detail" }, detail));

/**
 * A ranking as a table of bars.
 * @param {Content[]} columns the headings of the name and of each figure
 * @param {{key: string, name: string, href?: string, size: number, figures: string[]}[]} rows
 */
export function bars([name, ...figures], rows) {
  const largest = Math.max(...rows.map((row) => Math.abs(row.size))) || 1;
  return h("table", { class: "bars" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col", colspan: 2 }, name), figures.map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", {}, rows.map((row) => {
      const bar = h("span", { class: row.size < 0 ? "bar against" : "bar", "--share": Math.abs(row.size) / largest });
      return h("tr", { "data-key": row.key },
        h("th", { scope: "row" }, row.href ? link(row.href, row.name) : row.name),
        h("td", { class: "track" }, row.href ? link(row.href, bar, { tabindex: -1, "aria-hidden": "true" }) : bar),
        row.figures.map((figure) => h("td", {}, figure)));
    })));
}

/** @param {{term: string, display: string}[]} terms @param {string} scope a clause that their documents also pass */
export const words = (terms, scope = "") => terms.length > 0 &&
  h("ul", { class: "words" }, terms.map((term) => h("li", { "data-key": term.term }, link(narrowed(`${scope} ${termClause(term)}`.trim()), term.display))));

/** @param {string} label */
export const badge = (label) => h("span", { class: "badge", dir: "auto" }, format.breakable(label));

/**
 * Some of a document's text, which opens the whole.
 * @param {string} id @param {Content} text
 */
export const preview = (id, text) => link(amended({ doc: id }), text || "(no text)", { class: "preview" });

/**
 * Feeds repeat themselves, and one preview of a text is enough.
 * @param {{id: string, preview: string}[]} documents @param {number} most
 */
export const examples = (documents, most) => documents.length > 0 &&
  h("ul", { class: "examples" }, [...Map.groupBy(documents, (d) => d.preview).values()].slice(0, most).map(([d]) => h("li", {}, preview(d.id, d.preview))));

/**
 * The first words of a document say what it is, when its passage is from further on. They stop where the passage begins.
 * @param {string} text the document's preview @param {string} passage
 */
function opening(text, passage) {
  const first = /^.{1,60}(?= |$)/su.exec(text)?.[0] ?? "", start = text.indexOf(passage.slice(0, 30));
  return start > 0 && start <= first.length + 1 ? text.slice(0, start) : first + " … ";
}

/** @param {Pick<API.Hit, "id" | "preview"> & Partial<API.Hit>} hit @param {string} key @param {Content} action */
export function documentItem({ id, time, labels = [], tags = [], passage = [], ...hit }, key = id, action = null) {
  const pieces = passage.map((piece) => (piece.match ? h("mark", {}, piece.text) : piece.text));
  const before = hit.cut_before && h("span", { class: "opening" }, opening(hit.preview, passage.map((piece) => piece.text).join("")));
  return h("li", { "data-key": key, class: pieces.length > 0 && "passage" },
    preview(id, pieces.length > 0 ? [before, pieces, hit.cut_after && " …"] : hit.preview),
    h("p", { class: "facts" }, time && h("time", {}, format.moment(time)), h("bdi", { class: "id" }, id),
      labels.slice(0, 5).map(badge), tags.slice(0, 3).map((tag) => h("span", { class: "badge tag", dir: "auto" }, tag)), action));
}

/** @param {API.Hit[]} hits */
export const documentItems = (hits) => hits.map((hit) => documentItem(hit));

/** @param {string} name @param {[href: string, text: string, current: boolean][]} entries */
export const tabs = (name, entries) =>
  h("nav", { class: "tabs full", "aria-label": name }, entries.map(([href, text, current]) => h("a", { href, "aria-current": current && "page" }, text)));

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

/** @param {import("./address.js").Params} params those of the longer list */
export const more = (params) => isLive() && h("p", { class: "foot" }, link(amended(params), "Show more", { class: "action" }));
