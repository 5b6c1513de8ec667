// Search, with similar documents and related words.
import { href, link, param } from "./address.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { card, note, panel, sentence } from "./panel.js";
import { documentItem, menu, words } from "./parts.js";

/** @import {Corpus} from "./api.js" */
/** @import {Hit} from "./messages.js" */

/** @param {{hits?: Hit[], reason?: string}} reply */
function hitList({ hits = [], reason }) {
  if (hits.length === 0) return note(reason || "Nothing was found");
  const items = hits.map((hit) => documentItem(hit,
    h("span", {}, "score " + format.score(hit.score)), link("search", { q: param("q"), mode: param("mode"), similar: hit.id }, "Similar")));
  return [reason && h("p", { class: "lead" }, sentence(reason)), h("ol", { class: "items" }, items)];
}

/** @param {Corpus} corpus @returns {import("./panel.js").View} */
export function search(corpus) {
  const text = param("q"), id = param("similar");
  const box = h("input", { type: "search", name: "q", value: text, dir: "auto", placeholder: "Words or a sentence", "aria-label": "Search", autofocus: !id && !text });
  const mode = menu("mode", [["", "Hybrid"], ["bm25", "BM25"], ["lsi", "LSI"], ["cosine", "Cosine"]], () => hits.reload());
  mode.ariaLabel = "Mode";
  const form = h("form", { class: "ask row", role: "search" }, box, mode, h("button", { class: "primary" }, "Search"));
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = href("search", { q: box.value.trim(), mode: mode.value });
  };

  const isWord = text !== "" && !/\s/.test(text);
  const hits = panel({ title: "Results", size: id ? "half" : isWord ? "most" : "full", held: true },
    () => corpus.ask("search", { text, mode: mode.value, top: 12 }), hitList);
  const panels = text ? [hits] : [];
  if (id) {
    hits.element.classList.add("last"); // In one column, what was just asked for comes first.
    panels.push(panel({ title: "Similar documents", hint: `The nearest to ${id} in the topics’ space.`, size: text ? "half" : "full", held: true },
      () => corpus.ask("similar", { id, top: 12 }), hitList));
  } else if (isWord) {
    panels.push(panel({ title: "Related words", size: "third", short: true }, () => corpus.ask("related", { term: text }),
      (reply) => (reply.terms.length === 0 ? note(reply.reason || "No word is related") : words(reply.terms))));
  } else if (!text) {
    panels.push(panel({ title: "Words to try", size: "full", held: true }, () => corpus.ask("terms", { top: 40, draws: 1000 }), (reply) => words(reply.terms)));
  }
  const hint = "Hybrid finds your words, and documents on the same subject that lack them.";
  return { content: [card({ title: "Search", hint, size: "full" }, form), panels.map((p) => p.element)], panels };
}
