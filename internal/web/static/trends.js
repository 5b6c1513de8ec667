// Rising terms with their evidence, alerts, and phrases.
import { history } from "./chart.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { note, panel } from "./panel.js";
import { bars, field, menu, preview, termLink } from "./parts.js";

/** @import {Corpus} from "./api.js" */
/** @import {Alerts, Phrases, Trend, Trends} from "./messages.js" */

/** @param {Trend} trend */
const rise = (trend) => `${format.count(trend.recent)} against ${format.decimal(trend.expected)} expected`;

/** @param {Trend} trend @param {Trends} reply */
const trendHead = (trend, { series }) => h("div", { class: "trend" },
  h("p", {}, h("strong", {}, termLink(trend)), h("span", { class: "facts" }, rise(trend))),
  series && trend.series && history(trend.series, series.recent, `Documents with “${trend.display}” since ${format.moment(series.start)}`));

/** @param {Trends} reply */
const noTrends = (reply) => note(reply.reason || "Nothing is rising");

/** @param {Trends} reply */
export const trendSummary = (reply) => reply.terms.length === 0 ? noTrends(reply) :
  h("ul", { class: "items tight" }, reply.terms.map((trend) => h("li", { "data-key": trend.term }, trendHead(trend, reply))));

/**
 * Feeds repeat their stories, and one preview is enough.
 * @param {Trend} trend
 */
const distinctExamples = (trend) => [...new Map(trend.examples.map((example) => [example.preview, example])).values()];

/** @param {Trends} reply */
function trendList(reply) {
  if (reply.terms.length === 0) return noTrends(reply);
  return [
    h("p", { class: "lead" }, `${format.counted(reply.recent_documents, "document")} in the ${format.span(reply.period)} to ` +
      `${format.moment(reply.watermark ?? "")}, against ${format.count(reply.past_documents)} before.` +
      (reply.series ? ` Each bar is ${format.span(reply.series.interval)}.` : "")),
    h("ul", { class: "items" }, reply.terms.map((trend) => h("li", { "data-key": trend.term }, trendHead(trend, reply),
      h("ul", { class: "examples" }, distinctExamples(trend).slice(0, 2).map((example) => h("li", { title: example.id }, preview(example.preview))))))),
  ];
}

/** @param {Alerts} reply */
const alertList = ({ alerts }) => alerts.length === 0 ? note("No term has started to trend while the service ran") :
  h("ul", { class: "items tight" }, alerts.toReversed().map((alert) => h("li", {},
    h("strong", {}, termLink(alert)), h("p", { class: "facts" }, `${format.moment(alert.time)} · ${rise(alert)}`))));

/** @param {Phrases} reply */
const phraseBars = ({ terms, reason }) => terms.length === 0 ? note(reason || "No two words keep company yet") :
  bars(["Phrase", "Count"], terms.map((phrase) =>
    ({ key: phrase.term, name: termLink(phrase), size: phrase.score, figures: [format.count(phrase.frequency)] })));

/** @param {Corpus} corpus @returns {import("./panel.js").View} */
export function trends(corpus) {
  const periods = /** @type {[string, string][]} */ ([["", "Default"], ["10m", "10 minutes"], ["1h", "1 hour"], ["24h", "1 day"], ["7d", "7 days"], ["30d", "30 days"]]);
  const recent = menu("recent", periods, () => rising.reload());
  const rising = panel({ title: "Trending", hint: "Terms that recent documents hold more often than earlier ones did.", size: "most", controls: field("Recent period", recent) },
    () => corpus.ask("trends", { top: 10, recent: recent.value || undefined }), trendList);
  const phrases = panel({ title: "Phrases", hint: "Words that keep company. A bar shows how far beyond chance." }, () => corpus.ask("phrases", { top: 15 }), phraseBars);
  const alerts = panel({ title: "Latest alerts", always: true }, () => corpus.ask("alerts", { top: 8 }), alertList);
  return { content: [rising.element, h("div", { class: "stack third" }, phrases.element, alerts.element)], panels: [rising, phrases, alerts] };
}
