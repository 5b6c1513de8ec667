// The first view: how large the corpus is, how fast it grows, and a glance at the other views.
import { link } from "./address.js";
import { history } from "./chart.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { card, note, panel } from "./panel.js";
import { bars, documentItem, remainder, tile } from "./parts.js";
import { termBars } from "./terms.js";
import { trendSummary } from "./trends.js";

/** @import {Corpus} from "./api.js" */
/** @import {Categories, Rejections, Stats, Status} from "./messages.js" */

const glance = 10;

/** Turns readings of a growing total into recent rates. */
export class Meter {
  /** @type {{at: number, total: number}[]} */
  #readings = [];
  static intervals = 40;

  /** @param {number} total */
  read(total) {
    const last = this.#readings.at(-1), at = performance.now() / 1000;
    if (last && total < last.total) this.#readings = [];
    if (!last || at - last.at > 0.9) this.#readings = [...this.#readings.slice(-Meter.intervals), { at, total }];
  }

  /**
   * The rate over the last few readings, since commits do not keep step with them.
   * @param {number} end
   */
  #rate(end) {
    const smoothing = 3, first = this.#readings[Math.max(0, end - smoothing)], last = this.#readings[end];
    return end > 0 ? (last.total - first.total) / (last.at - first.at) : 0;
  }

  get rates() {
    return Array.from({ length: Meter.intervals }, (_, i) => this.#rate(this.#readings.length - Meter.intervals + i));
  }
}

/** @param {Stats} stats */
export const sizeTiles = (stats) => [
  tile("Documents", format.count(stats.documents), "in " + format.counted(stats.categories, "category", "categories")),
  tile("Terms", format.count(stats.terms), "from " + format.counted(stats.tokens, "word")),
];

/** @param {Stats} stats */
export const rejectedTile = (stats) =>
  tile("Rejected", format.count(stats.rejected), `${format.count(stats.late)} late, ${format.counted(stats.duplicates, "duplicate")}`);

/** @param {Stats} stats @param {Status} status @param {Meter} meter */
export function tiles(stats, status, { rates }) {
  const waiting = Math.max(0, status.confirmed - status.as_of);
  const seconds = Math.max(0, ...status.lag.map((lag) => lag.seconds));
  const rate = rates[rates.length - 1];
  return [
    ...sizeTiles(stats),
    tile("Documents a second", (rate < 100 ? format.decimal : format.count)(rate), history(rates, rates.length, "The recent rate")),
    tile("Lag", format.decimal(seconds) + " s", waiting > 0 ? format.counted(waiting, "message") + " waiting" : "all counted"),
    rejectedTile(stats),
  ];
}

/** @param {Categories} reply */
function categorySizes({ categories }) {
  if (categories.length === 0) return note("No document has a label yet");
  const rows = categories.slice(0, glance).map(({ label, documents }) =>
    ({ key: label, name: link("terms", { category: label }, label), size: documents, figures: [format.count(documents)] }));
  return [bars(["Category", "Documents"], rows), remainder(glance, categories.length, "categories")];
}

/** @param {Rejections} reply */
function rejections({ rejected }) {
  if (rejected.length === 0) return note("No line has been refused");
  return h("ul", { class: "items" }, rejected.toReversed().map((r) => h("li", {},
    h("p", { class: "problem" }, r.reason),
    h("code", { class: "excerpt" }, r.excerpt.slice(0, 300)),
    h("p", { class: "facts" }, `${r.file ?? "message " + r.as_of}, line ${r.line}`))));
}

/** @param {Corpus} corpus */
const rejectionsPanel = (corpus) =>
  panel({ title: "Latest rejections", size: "third", short: true }, () => corpus.ask("rejected", { top: 5 }), rejections);

/** @param {Corpus} corpus */
const glances = (corpus) => [
  panel({ title: "Representative terms", size: "third" }, () => corpus.ask("terms", { top: glance + 1 }), (reply) => termBars(reply, false)),
  panel({ title: "Trending", size: "third" }, () => corpus.ask("trends", { top: 7 }), trendSummary),
  panel({ title: "Categories", size: "third" }, () => corpus.ask("categories", { top: 1 }), categorySizes),
  panel({ title: "Newest documents", size: "most", always: true, held: true }, () => corpus.ask("predictions", { top: 5 }), ({ predictions }) =>
    predictions.length === 0 ? note("Documents appear here as they arrive") :
      h("ul", { class: "items" }, predictions.toReversed().map((p) => documentItem(p, link("search", { similar: p.id }, "Similar"))))),
  rejectionsPanel(corpus),
];

/** @param {Corpus} corpus @param {HTMLElement} tileRow holds the [tiles], which are kept current in every view */
export function overview(corpus, tileRow) {
  const panels = glances(corpus);
  return { content: [tileRow, panels.map((p) => p.element)], panels };
}

/**
 * What an empty corpus shows in place of any view.
 * @param {Corpus} corpus @param {boolean} guarded
 */
export function feedingHelp(corpus, guarded) {
  const url = new URL(`v1/corpora/${corpus.name}/docs`, location.href).href;
  const curl = "curl " + (guarded ? `-H "Authorization: Bearer $FQSTREAM_TOKEN" ` : "") + url;
  /** @param {string} title @param {string} command */
  const way = (title, command) => [h("h3", {}, title), h("pre", {}, command)];
  const help = card({ title: "This corpus is empty", hint: "Send it some documents, and this page fills as they are counted.", size: "most" },
    way("One document", `${curl} \\\n  -d '{"text": "Ferry fares rise in May", "labels": ["transport"]}'`),
    way("A file of JSON Lines", `${curl} --data-binary @documents.jsonl`),
    way("Any file or folder, from where the server was started", `fqstream feed --corpus ${corpus.name} documents.csv`),
    way("Or watch an example", "fqstream serve --demo"));
  const refused = rejectionsPanel(corpus);
  return { content: [help, refused.element], panels: [refused] };
}
