// One document, whole, in a dialog over any view.
import { address, amended, clause, link, param, quoted, remember, toView } from "./address.js";
import { byID, h, patch } from "./dom.js";
import * as format from "./format.js";
import { note } from "./panel.js";
import { documentItems } from "./parts.js";

const dialog = /** @type {HTMLDialogElement} */ (byID("reader"));
const shownRows = 100;

/**
 * Flattens meta to its values, each with the keys that lead to it.
 * @param {unknown} value @param {string[]} path @returns {{path: string[], text: string}[]}
 */
function leaves(value, path = []) {
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [{ path, text: String(value) }];
  return Object.entries(value).flatMap(([key, item]) => leaves(item, Array.isArray(value) ? path : [...path, key]));
}

/**
 * Any other scheme could run code or open a program.
 * @param {string} text
 */
function webAddress(text) {
  try {
    return /^https?:\/\/\S+$/i.test(text) ? new URL(text) : undefined;
  } catch {
    return undefined;
  }
}

/** @param {URL} url @param {string} text */
const outward = (url, text) => h("a", { class: "action", href: url.href, target: "_blank", rel: "noopener noreferrer" }, text);

/** @param {string} where @param {string} text @param {string} kind */
const choosing = (where, text, kind = "") => link(address("explore", { where }), format.breakable(text), { class: kind });

/** @param {API.StoredDocument[]} pages */
function whole(pages) {
  const { id, time, labels, tags, meta, keyphrases = [], reason, preview } = pages[0], rows = leaves(meta);
  const [title, text] = /** @type {const} */ (["title", "text"]).map((key) => pages.map((page) => page[key] ?? "").join(""));
  const source = rows.map((row) => webAddress(row.text)).find(Boolean);
  return [
    title && h("h2", { dir: "auto" }, title),
    h("p", { class: "facts" }, h("time", {}, format.moment(time)), h("bdi", { class: "id" }, id),
      labels.map((label) => choosing(clause("label", label), label, "badge")), tags.map((tag) => choosing(clause("tag", tag), tag, "badge tag")),
      link(toView("review", { id }), labels.length > 0 ? "Change label" : "Label it", { class: "action" }), source && outward(source, `Open at ${source.host} ↗`)),
    h("p", { class: "text", dir: "auto" }, format.reflowable(reason ? preview : text)),
    reason && note(reason),
    keyphrases.length > 0 && [h("h3", {}, "Keyphrases"), h("ul", { class: "words" }, keyphrases.map((phrase) => h("li", {}, choosing(quoted(phrase.text), phrase.text))))],
    rows.length > 0 && [h("h3", {}, "Meta"), h("dl", { class: "meta" }, rows.slice(0, shownRows).map(({ path, text }) => {
      const url = webAddress(text);
      return [h("dt", { dir: "auto" }, path.join(".")), h("dd", { dir: "auto" }, url ? outward(url, text) : text)];
    }))],
    rows.length > shownRows && h("p", { class: "foot" }, `The first ${shownRows} of ${format.count(rows.length)} values; “fqstream get” shows all.`),
  ];
}

/**
 * Opens the document that the address names, or closes the dialog if it names none.
 * @param {Corpus} corpus
 */
export function showDocument(corpus) {
  const id = param("doc");
  if (!id) return dialog.close();
  const [article, neighbours] = [h("article", {}, h("p", { class: "note loading" }, "Working…")), h("section", { "aria-label": "Similar documents" })];
  const close = h("button", { class: "close", "aria-label": "Close", onclick: () => dialog.close() }, "✕");
  const sheet = h("div", { tabindex: -1, autofocus: true }, close, article, neighbours);
  dialog.replaceChildren(sheet);
  if (!dialog.open) dialog.showModal();
  sheet.focus(); // On the button, the Enter that opened the document could close it again.
  corpus.pages("get", { id }).then((pages) => patch(article, whole(pages)), (error) => patch(article, note(error.message)));
  corpus.ask("similar", { id, top: 5 }).then(
    ({ hits }) => hits.length > 0 && patch(neighbours, h("h3", {}, "Similar documents"), h("ol", { class: "items" }, documentItems(hits))),
    () => {}); // The article reports the same failure.
}

dialog.onclick = (/** @type {Event} */ event) => void (event.target === dialog && dialog.close());
dialog.onclose = () => !dialog.open && location.hash !== amended({ doc: "" }) && remember("doc", "");
