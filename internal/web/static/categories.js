// Categories and their terms, a classifier to try, and the newest predictions.
import { clause, filter, link, narrowed, param, toView } from "./address.js";
import { h } from "./dom.js";
import { telling } from "./filler.js";
import * as format from "./format.js";
import { note, panel, sentence } from "./panel.js";
import { badge, bars, more, preview, tile, words } from "./parts.js";

const shownCategories = 12, shownTerms = 7, leastForPercent = 10;

/** @param {API.RunningAccuracy} running */
export function accuracy(running) {
  // As a percentage, the first correction would read as a classifier that is never right.
  const shown = (/** @type {number} */ share) => running.documents < leastForPercent ? `${Math.round(share * running.documents)} of ${running.documents}` : format.finePercent(share);
  const exact = shown(running.accuracy), best = shown(running.best_label_accuracy);
  return [
    h("dl", { class: "accuracy" }, tile("Running accuracy", exact, "exactly the right labels"),
      best !== exact && tile("Best label right", best, "the first is among them")),
    h("p", { class: "lead" }, `Over the last ${format.counted(running.documents, "labelled document")}, each predicted before it was learnt.`),
  ];
}

/** @param {API.Category[]} categories */
export const categoryList = (categories) => h("ul", { class: "items" }, categories.map(({ label, documents, terms }) => h("li", { class: "category", "data-key": label },
  h("p", { class: "spread" }, link(narrowed(clause("label", label)), format.breakable(label), { class: "headline" }), h("span", { class: "facts" }, format.counted(documents, "document"))),
  words(telling(terms, shownTerms), clause("label", label)))));

/** @param {API.Classifications | null} reply */
function verdict(reply) {
  if (!reply) return null;
  const { predicted = [], confidence = 0, message, explanation } = reply;
  if (predicted.length === 0) return note(message || "No category fits");
  const weighed = explanation?.terms.slice(0, 8).map((term) => ({ key: term.term, name: term.display, size: term.weight - term.rival_weight })) ?? [];
  const weight = format.column(weighed.map((row) => row.size));
  const evidence = weighed.map((row) => ({ ...row, figures: [weight(row.size)] }));
  return [
    h("p", { class: "verdict", role: "status" }, predicted.map(badge), ` ${format.percent(confidence)} confident`),
    message && h("p", { class: "lead" }, sentence(message)),
    evidence.length > 0 && bars([explanation?.rival ? format.breakable(`Why “${predicted[0]}” ranks above “${explanation.rival}”`) : "Why", "Weight"], evidence),
  ];
}

/** @param {Corpus} corpus */
function classifier(corpus) {
  const text = h("textarea", { name: "text", rows: 3, dir: "auto", placeholder: "Paste a text…", "aria-label": "Text to classify", required: true });
  let asked = "";
  const form = h("form", { class: "ask" }, text, h("button", { class: "primary" }, "Classify"));
  const result = panel({ title: "Classify a text", hint: "The text is not stored.", controls: form },
    async () => (asked ? corpus.ask("classify", { text: asked, explain: true, top: 3 }) : null), verdict);
  form.onsubmit = (event) => {
    event.preventDefault();
    asked = text.value;
    result.reload();
  };
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  return result;
}

/** @param {API.Predictions} reply */
function predictionList({ predictions }) {
  const newest = [...new Map(predictions.map((p) => [p.id, p])).values()].reverse();
  if (newest.length === 0) return note("Each document that arrives from now on is predicted here");
  return h("ul", { class: "items" }, newest.map((p) => h("li", { "data-key": p.id }, preview(p.id, p.preview),
    h("p", { class: "facts" }, h("bdi", { class: "id" }, p.id), p.labels.slice(0, 5).map(badge),
      p.predicted.length === 0 ? p.message ?? "No prediction" : h("span", { class: p.labels.length > 0 && !p.labels.includes(p.predicted[0]) && "problem" },
        "Predicted ", h("strong", { dir: "auto" }, format.breakable(p.predicted.join(", "))), `, ${format.percent(p.confidence)}`),
      link(toView("review", { id: p.id }), "Correct", { class: "action last" })))));
}

/** @param {Corpus} corpus @returns {View} */
export function categories(corpus) {
  const count = Number(param("top")) || shownCategories, box = classifier(corpus);
  const known = panel({ title: "Categories", short: true }, () => corpus.ask("categories", { ...filter(), top: 3 * shownTerms }), (reply) =>
    reply.categories.length === 0 ? note("No document has a label yet: give some in Review, and they teach the classifier") : [
      reply.running_accuracy && accuracy(reply.running_accuracy),
      categoryList(reply.categories.slice(0, count)),
      reply.categories.length > count && more({ top: String(count + 5 * shownCategories) }),
    ]);
  const newest = panel({ title: "Newest predictions", hint: "Of all that arrives, whatever the filter.", always: true, held: true },
    () => corpus.ask("predictions", { top: 8 }), predictionList);
  return { content: [known.element, h("div", { class: "stack half" }, box.element, newest.element)], panels: [known, newest, box] };
}
