// The first view: how the corpus grows, what happened, what it is about, and what has just been noticed.
import { filter, link, toView } from "./address.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { sparkline, volumePanel } from "./histogram.js";
import { eventList } from "./monitors.js";
import { card, note, panel } from "./panel.js";
import { documentItems, tile } from "./parts.js";
import { storyList } from "./stories.js";
import { askThemes, themeList } from "./themes.js";
import { alertsPanel } from "./trends.js";

const glance = 6;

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

/** @param {API.Stats} stats */
export const sizeTiles = (stats) => [
  tile("Documents", format.count(stats.documents), "in " + format.counted(stats.categories, "category", "categories")),
  tile("Terms", format.count(stats.terms), "from " + format.counted(stats.tokens, "word")),
];

/** @param {API.Stats} stats */
export const rejectedTile = (stats) =>
  tile("Rejected", format.count(stats.rejected), `${format.count(stats.late)} late, ${format.counted(stats.duplicates, "duplicate")}`);

/** @param {API.Stats} stats @param {API.Status} status @param {Meter} meter */
export function tiles(stats, status, { rates }) {
  const waiting = Math.max(0, status.confirmed - status.as_of);
  const seconds = Math.max(0, ...status.lag.map((lag) => lag.seconds));
  const rate = rates[rates.length - 1];
  return [
    ...sizeTiles(stats),
    tile("Documents a second", (rate < 100 ? format.decimal : format.count)(rate), sparkline(rates, { description: "The recent rate" })),
    tile("Lag", format.decimal(seconds) + " s", waiting > 0 ? format.counted(waiting, "message") + " waiting" : "all counted"),
    rejectedTile(stats),
  ];
}

/** @param {API.Rejections} reply */
function rejections({ rejected }) {
  return h("ul", { class: "items" }, rejected.toReversed().map((r) => h("li", {},
    h("p", { class: "problem" }, r.reason),
    h("code", { class: "excerpt" }, r.excerpt.slice(0, 300)),
    h("p", { class: "facts" }, `${r.file ?? "message " + r.as_of}, line ${r.line}`))));
}

/** @param {Corpus} corpus */
const rejectionsPanel = (corpus) =>
  panel({ title: "Latest rejections", size: "full", when: (reply) => reply.rejected.length > 0 }, () => corpus.ask("rejected", { top: 5 }), rejections);

/** @param {string} view */
const seeAll = (view) => link(toView(view), "See all", { class: "action", "aria-label": `See all in ${view}` });

/** @param {Corpus} corpus @param {HTMLElement} tileRow holds the [tiles], which are kept current in every view @returns {View} */
export function overview(corpus, tileRow) {
  const above = [
    volumePanel(corpus),
    panel({ title: "Top stories", held: true, actions: seeAll("stories") }, () => corpus.ask("stories", { ...filter(), top: glance, examples: 0 }), (reply) => storyList(reply, false)),
    panel({ title: "Themes", held: true, actions: seeAll("themes") }, () => askThemes(corpus, 0, 0), (reply) => themeList(reply, false, glance)),
  ];
  const latest = [
    alertsPanel(corpus, 5),
    panel({ title: "Latest matches", hint: "Of your monitors, whatever the filter.", always: true, held: true, actions: seeAll("monitors"), when: (reply) => reply.events.length > 0 },
      () => corpus.ask("monitor-events", { top: 5 }), eventList),
    panel({ title: "Newest documents", held: true, actions: seeAll("explore") },
      () => corpus.ask("search", { ...filter(), where: filter().where ?? "*", top: 5, passages: false }),
      ({ hits = [] }) => (hits.length === 0 ? note("No document is chosen") : h("ul", { class: "items tight" }, documentItems(hits)))),
  ];
  const refused = rejectionsPanel(corpus);
  return {
    content: [tileRow, above.map((p) => p.element), h("div", { class: "abreast full" }, latest.map((p) => p.element)), refused.element],
    panels: [...above, ...latest, refused],
  };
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
  const help = card({ title: "This corpus is empty", hint: "Send it some documents, and this page fills as they are counted.", size: "full" },
    way("One document", `${curl} \\\n  -d '{"text": "Ferry fares rise in May", "labels": ["transport"]}'`),
    way("A file of JSON Lines", `${curl} --data-binary @documents.jsonl`),
    way("Any file or folder, from where the server was started", `fqstream feed --corpus ${corpus.name} documents.csv`),
    way("Or watch an example", "fqstream serve --demo"));
  const refused = rejectionsPanel(corpus);
  return { content: [help, refused.element], panels: [refused] };
}
