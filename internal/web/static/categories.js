// Categories and their terms, a classifier to try, and predictions to correct.
import { link, param } from "./address.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { note, panel, sentence } from "./panel.js";
import { badge, bars, preview, remainder, tile, words } from "./parts.js";

/** @import {Corpus} from "./api.js" */
/** @import {Categories, Classifications, Prediction, RunningAccuracy} from "./messages.js" */

const shownCategories = 12;
/** Further labels are in a menu. */
const labelButtons = 6;

/** @param {RunningAccuracy} running */
function accuracy(running) {
  const exact = format.percent(running.accuracy), best = format.percent(running.best_label_accuracy);
  return [
    h("dl", { class: "accuracy" }, tile("Running accuracy", exact, "exactly the right labels"),
      best !== exact && tile("Best label right", best, "the first is among them")),
    h("p", { class: "lead" }, `Over the last ${format.counted(running.documents, "labelled document")}, each predicted before it was learnt.`),
  ];
}

/** @param {Categories} reply @param {number} limit */
export function categoryList({ categories, running_accuracy: running }, limit) {
  if (categories.length === 0) return note("No document has a label yet: give some a “labels” list, and they teach the classifier");
  return [
    ...(running ? accuracy(running) : []),
    h("ul", { class: "items" }, categories.slice(0, limit).map(({ label, documents, terms }) => h("li", { class: "category", "data-key": label },
      h("p", {}, h("strong", {}, link("terms", { category: label }, label)), h("span", { class: "facts" }, format.counted(documents, "document"))),
      words(terms.slice(0, 8))))),
    remainder(limit, categories.length, "categories"),
  ];
}

/** @param {Classifications | null} reply */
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
    evidence.length > 0 && bars([explanation?.rival ? `Why “${predicted[0]}” ranks above “${explanation.rival}”` : "Why", "Weight"], evidence),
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

/**
 * On a closed menu an arrow or a letter chooses at once, which here would relabel a document.
 * @param {Event} event
 */
function openFirst(event) {
  const { key, ctrlKey, metaKey, altKey } = /** @type {KeyboardEvent} */ (event), select = /** @type {HTMLSelectElement} */ (event.target);
  if (ctrlKey || metaKey || altKey || !/^(Arrow.*|Page.*|Home|End|\S)$/u.test(key) || !select.showPicker) return;
  event.preventDefault();
  select.showPicker();
}

/** @param {Prediction} prediction @param {string[]} own its labels @param {string[]} labels all of them @param {(label: string) => void} choose */
function labelChoice(prediction, own, labels, choose) {
  const offered = new Set([...prediction.predicted, ...prediction.labels, ...labels]);
  const buttons = [...new Set([...[...offered].slice(0, labelButtons), ...own])];
  const others = labels.filter((label) => !buttons.includes(label));
  const order = (/** @type {string} */ a, /** @type {string} */ b) => a.localeCompare(b);
  return h("div", { class: "choices", role: "group", "aria-label": `The label of ${prediction.id}` },
    buttons.sort(order).map((label) =>
      h("button", {
        "data-key": label, dir: "auto", class: prediction.predicted.includes(label) && "predicted",
        "aria-pressed": String(own.includes(label)), onclick: () => choose(label),
      }, label)),
    others.length > 0 && h("select", {
      "aria-label": "Another label", "data-key": own.join(), onkeydown: openFirst,
      onchange: (event) => choose(/** @type {HTMLSelectElement} */ (event.target).value),
    }, h("option", { value: "", hidden: true }, "Other…"), others.sort(order).map((label) => h("option", { value: label }, label))));
}

/** @param {Corpus} corpus @param {() => string[]} labels */
function predictions(corpus, labels) {
  /**
   * What was chosen here, by id. A prediction up to asOf is from before that.
   * @type {Map<string, {own?: string[], asOf: number, outcome: string}>}
   */
  const corrections = new Map();

  /** @param {string} id @param {string} label */
  async function correct(id, label) {
    try {
      const receipt = await corpus.relabel(id, [label]);
      if (receipt.last_unknown_relabel === id) throw new Error("the document is no longer in the corpus");
      corrections.set(id, { own: [label], asOf: receipt.as_of, outcome: "Saved" });
    } catch (error) {
      corrections.set(id, { asOf: Infinity, outcome: "Not saved: " + /** @type {Error} */ (error).message });
    }
    list.redraw();
  }

  /** @param {Prediction} p */
  function item(p) {
    const correction = corrections.get(p.id);
    const own = (correction && p.seq <= correction.asOf && correction.own) || p.labels;
    const wrong = own.length > 0 && p.predicted.length > 0 && !own.includes(p.predicted[0]);
    return h("li", { "data-key": p.id }, preview(p.preview),
      h("p", { class: "facts" }, h("bdi", { class: "id" }, p.id),
        p.predicted.length === 0 ? p.message ?? "No prediction" :
          h("span", { class: wrong && "problem" }, "Predicted ", h("strong", { dir: "auto" }, p.predicted.join(", ")), `, ${format.percent(p.confidence)}`),
        h("span", { role: "status", class: correction?.own ? "saved" : "problem" }, correction?.outcome)),
      labelChoice(p, own, labels(), (label) => correct(p.id, label)));
  }

  const list = panel({
    title: "Newest predictions", short: true, always: true, held: true,
    hint: "Click a label to make it the document’s own, and the classifier learns from it. The list holds still under your pointer.",
  }, () => corpus.ask("predictions", { top: 10 }), (reply) => {
    const newest = [...new Map(reply.predictions.map((p) => [p.id, p])).values()].reverse();
    return newest.length === 0 ? note("Each document that arrives from now on is predicted here") : h("ul", { class: "items" }, newest.map(item));
  });
  return list;
}

/** @param {Corpus} corpus @returns {import("./panel.js").View} */
export function categories(corpus) {
  /** @type {string[]} */
  let labels = [];
  const newest = predictions(corpus, () => labels), box = classifier(corpus);
  const known = panel({ title: "Categories" }, async () => {
    const reply = await corpus.ask("categories", { top: 6 });
    labels = reply.categories.map((category) => category.label);
    newest.redraw();
    return reply;
  }, (reply) => categoryList(reply, param("all") ? Infinity : shownCategories));
  return { content: [h("div", { class: "stack half" }, box.element, known.element), newest.element], panels: [known, newest, box] };
}
