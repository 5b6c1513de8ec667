// Rising terms with their evidence, alerts, and phrases.
import { address, clause, filter, isFiltered, link, narrowed, quoted, termClause } from "./address.js";
import { h } from "./dom.js";
import { telling, withSpare } from "./filler.js";
import * as format from "./format.js";
import { sparkline } from "./histogram.js";
import { note, panel } from "./panel.js";
import { bars, examples, field, menu } from "./parts.js";

/** @param {API.Trend} trend */
const rise = ({ recent, usual, expected }) =>
  `${format.counted(recent, "document")}, against ${format.roughly(usual ?? expected)} ${usual === undefined ? "expected" : "usually"}`;

/** @param {API.Trends} reply */
export function trendList({ terms, series, period, watermark = "", ...reply }) {
  if (terms.length === 0 || !series) return note(reply.reason || "Nothing is rising");
  const since = Date.parse(series.start) + (series.documents.length - series.recent) * format.milliseconds(series.interval);
  return [
    h("p", { class: "lead" }, `${format.counted(reply.recent_documents, "document")} in the ${format.span(period)} to ` +
      `${format.moment(watermark)}, against ${format.count(reply.past_documents)} before. Each bar is ${format.span(series.interval)}.`),
    h("ul", { class: "items groups" }, terms.map((trend) => h("li", { "data-key": trend.term },
      h("div", { class: "row" },
        h("div", {}, link(narrowed(termClause(trend), { since: format.instant(new Date(since)) }), trend.display, { class: "headline" }), h("p", { class: "facts" }, rise(trend))),
        sparkline(trend.series ?? [], { description: "Its documents over time", recent: series.recent, series, where: termClause(trend) })),
      examples(trend.examples, 2)))),
  ];
}

/** @param {API.Alert} alert @param {string} scope the filter under which it was found */
function alertItem(alert, scope) {
  const where = alert.where ?? `${scope && `(${scope}) `}${termClause(alert)}`;
  return h("li", { "data-key": alert.term + " " + alert.time },
    h("p", { class: "spread" }, link(address("explore", { where, since: alert.since, until: alert.until }), alert.display, { class: "headline" }),
      h("time", { class: "facts" }, format.moment(alert.time))),
    h("p", { class: "facts" }, rise(alert)),
    alert.story ? h("p", { class: "examples" }, link(address("explore", { where: clause("story", alert.story) }), alert.headline, { class: "preview" })) : examples(alert.examples, 1));
}

/**
 * Returns a test of whether a time is in a period. A span such as 7d counts back from the newest document, so the server is asked.
 * @param {Corpus} corpus @param {string} [since] @param {string} [until] @returns {Promise<(time: number) => boolean>}
 */
async function periodTest(corpus, since, until) {
  if (!since && !until) return () => true;
  const { buckets } = await corpus.ask("timeline", { since, until, buckets: 500 });
  const [first, last] = [buckets[0], buckets.at(-1)].map((bucket) => Date.parse(bucket?.start ?? ""));
  return (time) => time >= first && (!until || time <= (format.timeOf(until) || last));
}

/**
 * Lists the alerts that were published. Under a filter, or if there are none, it lists those that the stored documents give.
 * @param {Corpus} corpus @param {number} most
 */
export function alertsPanel(corpus, most) {
  const { where = "", since, until } = filter(), filtered = isFiltered();
  let replayed = { asOf: -1, alerts: /** @type {API.Alert[]} */ ([]) };
  return panel({ title: "Latest alerts", always: true, held: true }, async () => {
    // Under a filter the published alerts serve only to tell whether the counts have changed since the last replay.
    if (!filtered || replayed.asOf >= 0) {
      const published = await corpus.ask("alerts", { top: withSpare(most) });
      if (published.alerts.length > 0 && !filtered) return published.alerts;
      if (published.as_of === replayed.asOf) return replayed.alerts;
    }
    // A rise is judged against all that came before it, so the period chooses among the alerts and not the documents.
    const [history, inPeriod] = await Promise.all([
      corpus.ask("trends", { where, history: true, top: since || until ? 0 : withSpare(most) }), periodTest(corpus, since, until)]);
    replayed = { asOf: history.as_of, alerts: (history.alerts ?? []).filter(({ time }) => inPeriod(Date.parse(time))) };
    return replayed.alerts;
  }, (alerts) => {
    const latest = telling(alerts.toReversed(), most);
    return latest.length === 0 ? note("No term has started to trend") : h("ul", { class: "items tight" }, latest.map((alert) => alertItem(alert, where)));
  });
}

/** @param {API.Phrases} reply */
export const phraseBars = ({ terms, reason }) => terms.length === 0 ? note(reason || "No two words keep company yet") :
  bars(["Phrase", "Count"], terms.map((phrase) =>
    ({ key: phrase.term, name: phrase.display, href: narrowed(quoted(phrase.display)), size: phrase.score, figures: [format.count(phrase.frequency)] })));

/** @param {Corpus} corpus @returns {View} */
export function trends(corpus) {
  const shownTrends = 10, shownPhrases = 15;
  const periods = /** @type {[string, string][]} */ ([["", "Default"], ["10m", "10 minutes"], ["1h", "1 hour"], ["24h", "1 day"], ["7d", "7 days"], ["30d", "30 days"]]);
  const recent = menu("recent", periods, () => rising.reload());
  const rising = panel({ title: "Trending", hint: "Terms that recent documents hold more often than earlier ones did.", size: "most", short: true, controls: field("Recent period", recent) },
    () => corpus.ask("trends", { ...filter(), top: withSpare(shownTrends), recent: recent.value || undefined }),
    (reply) => trendList({ ...reply, terms: telling(reply.terms, shownTrends) }));
  const phrases = panel({ title: "Phrases", hint: "Words that keep company. A bar shows how far beyond chance." },
    () => corpus.ask("phrases", { ...filter(), top: withSpare(shownPhrases) }), (reply) => phraseBars({ ...reply, terms: telling(reply.terms, shownPhrases) }));
  const alerts = alertsPanel(corpus, 10);
  return { content: [rising.element, h("div", { class: "stack third" }, alerts.element, phrases.element)], panels: [rising, alerts, phrases] };
}
