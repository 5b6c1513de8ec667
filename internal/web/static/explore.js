// Explore: the chosen documents, when they came, what they are made of and what sets them apart.
import { address, amended, clause, filter, isFiltered, link, narrowed, param, termClause, toView } from "./address.js";
import { h } from "./dom.js";
import { exportButtons } from "./export.js";
import { telling, withSpare } from "./filler.js";
import * as format from "./format.js";
import { volumePanel } from "./histogram.js";
import { note, panel, sentence } from "./panel.js";
import { documentItems, menu, words } from "./parts.js";
import { askThemes } from "./themes.js";

const page = 20, facetSize = 8, contrastSize = 6;

/** @param {API.Search} reply @param {number} offset */
function hitList({ hits = [], total, matches, mode, reason, suggestions }, offset) {
  const listed = mode === "newest", later = hits.length === page && offset + page < total;
  return [
    h("p", { class: "count" }, h("strong", {}, format.counted(matches ?? total, "document")),
      total > 0 && (listed ? "the newest first" : `of ${format.count(total)} have one of your words; the best come first`)),
    suggestions.length > 0 && h("p", { class: "lead" }, "Did you mean ",
      suggestions.map((word, i) => [i > 0 && " or ", link(amended({ [listed ? "where" : "q"]: word, offset: "" }), word, { class: "action" })]), "?"),
    hits.length === 0 ? note(reason || "Nothing was found") : reason && h("p", { class: "lead" }, sentence(reason)),
    h("ol", { class: "items" }, documentItems(hits)),
    (offset > 0 || later) && h("p", { class: "foot pages" },
      offset > 0 && link(amended({ offset: String(Math.max(0, offset - page) || "") }), "← Previous", { class: "action" }),
      hits.length > 0 && h("span", {}, `${format.count(offset + 1)} to ${format.count(offset + hits.length)}`),
      later && link(amended({ offset: String(offset + page) }), "Next →", { class: "action" })),
  ];
}

/** @param {Corpus} corpus */
function documents(corpus) {
  const offset = Math.max(0, Number(param("offset")) || 0);
  const box = h("input", { type: "search", name: "q", value: param("q"), dir: "auto", placeholder: "Words or a sentence", "aria-label": "Search" });
  const mode = menu("mode", [["", "Hybrid"], ["bm25", "BM25"], ["lsi", "LSI"], ["cosine", "Cosine"]], () => list.reload());
  Object.assign(mode, { ariaLabel: "Mode", hidden: !param("q") });
  const form = h("form", { class: "ask row" }, box, mode, h("button", {}, "Search"));
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = amended({ q: box.value.trim(), offset: "" });
  };
  const request = () => ({ ...filter(), ...(param("q") ? { text: param("q"), mode: mode.value } : { where: param("where") || "*" }) });
  const actions = [exportButtons(corpus, request), param("where") && link(toView("monitors"), "Monitor this", { class: "action" })];
  const list = panel({ title: "Documents", size: "most", short: true, held: true, controls: form, actions },
    () => corpus.ask("search", { ...request(), top: page, offset }), (reply) => hitList(reply, offset));
  return list;
}

/** @typedef {{name: string, href: string, size: number, figure: string, title?: string}} Facet */

/** @param {Facet[]} facets */
function facetList(facets) {
  const largest = Math.max(...facets.map((facet) => facet.size));
  return h("ul", { class: "facets" }, facets.map(({ name, href, size, figure, title }) => h("li", { "data-key": href, "--share": size / largest, title },
    link(href, [h("bdi", {}, format.breakable(name)), h("span", {}, figure)], { dir: "ltr" }))));
}

/** @param {string} title @param {() => Promise<{name: string, where: string, documents: number}[]>} load */
const facetPanel = (title, load) => panel({ title, held: true, when: (groups) => groups.length > 0 }, load, (groups) =>
  facetList(groups.map(({ name, where, documents }) => ({ name, href: narrowed(where), size: documents, figure: format.count(documents) }))));

/** @param {Corpus} corpus */
function facets(corpus) {
  const request = { ...filter(), top: facetSize };
  const values = (/** @type {string} */ by) => async () =>
    (await corpus.ask("timeline", { ...request, by, buckets: 2 })).groups?.map((group) => ({ ...group, where: clause(by, group.name) })) ?? [];
  return [
    facetPanel("Themes", async () => (await askThemes(corpus, facetSize, 0)).themes.map((theme) => ({ ...theme, where: clause("theme", theme.id) }))),
    facetPanel("Labels", values("label")),
    facetPanel("Tags", values("tag")),
  ];
}

/** @param {API.Contrast} reply @param {API.ContrastTerm[]} terms @param {(where: string) => string} target */
const contrastList = (reply, terms, target) => facetList(telling(terms, contrastSize).map((term) => ({
  name: term.display, href: target(termClause(term)), size: term.score,
  figure: `${format.share(term.documents / reply.documents)} against ${format.share(term.against_documents / reply.against_documents)}`,
  title: `In ${format.count(term.documents)} of ${format.count(reply.documents)} documents, against ${format.count(term.against_documents)} of ${format.count(reply.against_documents)}`,
})));

/** @param {Corpus} corpus */
function contrasts(corpus) {
  // That the filter's own words set its documents apart is no news.
  const ownWords = param("where").split(/[\s()"]+/).filter((word) => /^[\p{L}\p{N}]+$/u.test(word));
  const request = { ...filter(), top: withSpare(contrastSize), exclude_terms: ownWords }, text = param("q");
  const apart = () => panel({ title: "What sets them apart", hint: "How many have each term, against all others.", held: true, when: (reply) => reply.more.length > 0 },
    () => corpus.ask("contrast", request), (reply) => contrastList(reply, reply.more, narrowed));
  const changed = () => panel({ title: "Against the period before", held: true }, () => corpus.ask("contrast", { ...request, against: "previous" }), (reply) => [
    h("p", { class: "lead" }, `${format.counted(reply.documents, "document")}, against ${format.count(reply.against_documents)} in the same length of time before.`),
    reply.more.length > 0 && [h("h3", {}, "More often"), contrastList(reply, reply.more, narrowed)],
    reply.less.length > 0 && [h("h3", {}, "Less often"), contrastList(reply, reply.less, (where) => narrowed(where, { since: "", until: "" }))],
  ]);
  const related = () => panel({ title: "Related words", when: (reply) => reply.terms.length > 0 }, () => corpus.ask("related", { term: text }), (reply) => words(telling(reply.terms, 14)));
  return [...(/^\S+$/.test(text) ? [related()] : []), ...(isFiltered() ? [apart()] : []), ...(param("since") ? [changed()] : [])];
}

/** @param {Corpus} corpus @returns {View} */
export function explore(corpus) {
  const volume = volumePanel(corpus), list = documents(corpus), side = [...contrasts(corpus), ...facets(corpus)];
  return { content: [volume.element, list.element, h("div", { class: "stack third" }, side.map((p) => p.element))], panels: [list, volume, ...side] };
}

/** The first release's Search view lives on in bookmarks. */
export const fromSearch = () => address("explore", { q: param("q"), mode: param("mode"), doc: param("similar") });
