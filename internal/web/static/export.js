// Saves the listed documents as a file.
import { h, patch } from "./dom.js";
import * as format from "./format.js";

/** `fqstream export documents` has no such bound, and gives whole texts. */
const most = 10_000;

/**
 * A spreadsheet would run a cell that begins like a formula.
 * @param {string} text
 */
const cell = (text) => `"${text.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;

/** @type {Record<string, (hits: API.Hit[]) => string[]>} */
const layouts = {
  csv: (hits) => ["\ufeffid,time,labels,tags,preview,meta\r\n", ...hits.map(({ id, time, labels = [], tags, preview, meta }) =>
    [id, time, labels.join("|"), tags.join("|"), preview, JSON.stringify(meta) ?? ""].map(cell).join() + "\r\n")],
  jsonl: (hits) => hits.map(({ id, time, labels = [], tags, preview, meta }) => JSON.stringify({ id, time, labels, tags, preview, meta }) + "\n"),
};

/** @param {Corpus} corpus @param {() => API.SearchQuery} request */
export function exportButtons(corpus, request) {
  const outcome = h("span", { role: "status" });

  /** @param {string} extension */
  async function save(extension) {
    patch(outcome, "Working…");
    try {
      const pages = await corpus.pages("search", { ...request(), top: most, passages: false }), hits = pages.flatMap((page) => page.hits ?? []);
      const href = URL.createObjectURL(new Blob(layouts[extension](hits)));
      h("a", { href, download: `${corpus.name}.${extension}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      patch(outcome, hits.length === most && pages[0].total > most ?
        `Saved the first ${format.count(most)}; “fqstream export documents” saves all.` : `Saved ${format.counted(hits.length, "document")}.`);
    } catch (error) {
      patch(outcome, "Not saved: " + /** @type {Error} */ (error).message);
    }
  }

  const title = "Each document’s id, time, labels, tags, preview and meta";
  return [outcome, ...[["csv", "Export CSV"], ["jsonl", "JSON Lines"]].map(([extension, text]) => h("button", { class: "action", title, onclick: () => save(extension) }, text))];
}
