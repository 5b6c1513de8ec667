// The LSI model: what its dimensions mean, and how many there are.
import { param } from "./address.js";
import { chart, legend, linear, logarithmic } from "./chart.js";
import { h, svg } from "./dom.js";
import { telling } from "./filler.js";
import * as format from "./format.js";
import { note, panel, viewOf } from "./panel.js";
import { more, preview, words } from "./parts.js";

const shownTopics = 12;
const plotHeight = 380;

export const screeHeading = { title: "How many dimensions", hint: "Singular values, and where three rules part structure from noise." };
export const topicsHeading = /** @type {const} */ ({ title: "Topics", hint: "Each topic is a contrast between two ends. They are the whole corpus’s, whatever the filter.", size: "full" });

/** @param {API.Dimensions} reply @param {number} width */
export function scree(reply, width) {
  const points = reply.scree;
  if (points.length < 2) return note(reply.reason || "There are too few documents to measure");
  const cuts = [
    { colour: "c1", at: reply.pl, text: "Profile likelihood" },
    { colour: "c2", at: reply.amdl, text: "Description length" },
    { colour: "c3", at: reply.pa, text: "Parallel analysis" },
  ];
  const x = logarithmic(1, Math.max(points[points.length - 1].dimension, ...cuts.map((cut) => cut.at)));
  const y = linear(0, 1.05 * Math.max(...points.flatMap((p) => [p.value, p.null])));
  const description = "A scree plot. " + cuts.map((cut) => `${cut.text} keeps ${cut.at}.`).join(" ");
  return [
    chart({ width, height: plotHeight, x, y, xTitle: "Dimension", yTitle: "Singular value", description }, (area) => [
      svg("polyline", { class: "guide", points: points.map((p) => `${area.x(p.dimension)},${area.y(p.null)}`).join(" ") }),
      svg("polyline", { class: "curve c0", points: points.map((p) => `${area.x(p.dimension)},${area.y(p.value)}`).join(" ") }),
      cuts.map(({ colour, at }) => at > 0 && svg("line", { class: "cut " + colour, x1: area.x(at), x2: area.x(at), y1: area.top, y2: area.bottom })),
    ]),
    legend([
      { colour: "c0", text: reply.estimated ? "This corpus (estimated)" : "This corpus" }, { colour: "other", text: "Shuffled" },
      ...cuts.map(({ colour, at, text }) => ({ colour, text: `${text}: ${format.count(at)}` })),
    ]),
  ];
}

/** @param {API.Topic} topic @param {1 | -1} sign */
export const end = (topic, sign) => topic.terms.filter((term) => term.loading * sign > 0);

/** @param {API.Topic} topic @param {1 | -1} sign */
function topicEnd(topic, sign) {
  const terms = telling(end(topic, sign), 5), example = topic.documents.find((hit) => hit.score * sign > 0);
  return terms.length > 0 && h("div", { class: sign > 0 ? "end c0" : "end c1" }, words(terms), example && preview(example.id, example.preview));
}

/** @param {Pick<API.Topics, "topics" | "reason">} reply */
export function topicList({ topics, reason }) {
  if (topics.length === 0) return note(reason || "There are too few documents for topics");
  return h("ol", { class: "topics" }, topics.map((topic, i) => h("li", { "data-key": topic.id },
    h("p", {}, h("strong", {}, `Dimension ${i + 1}`), h("span", { class: "facts" }, "singular value " + format.score(topic.singular_value))),
    topicEnd(topic, 1), topicEnd(topic, -1))));
}

/** @param {Corpus} corpus */
export function topics(corpus) {
  const count = Number(param("top")) || shownTopics;
  return viewOf(
    panel(topicsHeading, () => corpus.ask("topics", { top: 20, topics: count, examples: 1 }),
      (reply) => [topicList(reply), reply.rank > count && more({ top: String(count + 3 * shownTopics) })]),
    panel({ ...screeHeading, size: "full" }, () => corpus.ask("dimensions"), scree));
}
