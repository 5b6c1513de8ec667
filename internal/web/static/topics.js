// The LSI model: how many dimensions there are, what they mean, and where the documents lie.
import { href, isLive, param } from "./address.js";
import { chart, legend, linear, logarithmic } from "./chart.js";
import { h, svg } from "./dom.js";
import * as format from "./format.js";
import { note, panel, viewOf } from "./panel.js";
import { field, menu, preview, remainder, words } from "./parts.js";

/** @import {Corpus} from "./api.js" */
/** @import {Dimensions, DocumentMap, Topic, Topics} from "./messages.js" */

const shownTopics = 12;
const colours = 8;
const plotHeight = 380;

export const screeHeading = { title: "How many dimensions", hint: "Singular values, and where three rules part structure from noise." };
export const mapHeading = { title: "Map of documents", hint: "A sample, on two of the topics. Point at a dot to read it." };
export const topicsHeading = /** @type {const} */ ({ title: "Topics", hint: "Each topic is a contrast between two ends.", size: "full" });

/** @param {Dimensions} reply @param {number} width @param {number} height */
export function scree(reply, width, height = plotHeight) {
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
    chart({ width, height, x, y, xTitle: "Dimension", yTitle: "Singular value", description }, (area) => [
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

/** @param {Topic} topic @param {1 | -1} sign */
const end = (topic, sign) => topic.terms.filter((term) => term.loading * sign > 0);

/** @param {Topic} topic @param {number} length of the axis, in pixels */
function axisTitle(topic, length) {
  const names = (/** @type {1 | -1} */ sign) => end(topic, sign).slice(0, length > 420 ? 3 : 2).map((term) => term.display.slice(0, 14)).join(", ");
  return [names(-1) && "← " + names(-1), names(1) && names(1) + " →"].filter(Boolean).join("  ·  ");
}

/** @param {DocumentMap} reply @param {number} width */
export function documentMap({ points, axes, reason }, width) {
  if (points.length === 0 || axes.length < 2) return note(reason || "There are too few documents for a map");
  const groups = [...Map.groupBy(points.filter((p) => p.labels.length > 0), (p) => p.labels[0])];
  const labels = groups.sort((a, b) => b[1].length - a[1].length).slice(0, colours).map(([label]) => label).sort();
  const colour = (/** @type {string} */ label) => (labels.length === 0 ? "c0" : labels.includes(label) ? "c" + labels.indexOf(label) : "other");
  const scale = (/** @type {number[]} */ values) => linear(Math.min(...values) - 0.04, Math.max(...values) + 0.04);
  const options = { width, height: plotHeight, x: scale(points.map((p) => p.x)), y: scale(points.map((p) => p.y)) };
  const greyFirst = points.toSorted((a, b) => Number(labels.includes(a.labels[0])) - Number(labels.includes(b.labels[0])));
  return [
    chart({ ...options, xTitle: axisTitle(axes[0], width), yTitle: axisTitle(axes[1], plotHeight), description: `A map of ${points.length} documents` }, (area) =>
      greyFirst.map((p) => svg("a", { "data-key": p.id, href: isLive() && href("search", { similar: p.id }), tabindex: -1 },
        svg("circle", { class: "dot " + colour(p.labels[0]), cx: area.x(p.x), cy: area.y(p.y), r: points.length > 400 ? 3 : 4 }),
        svg("title", {}, `${p.id}: ${p.preview}`)))),
    legend([
      ...labels.map((text) => ({ colour: colour(text), text })),
      ...(points.some((p) => colour(p.labels[0]) === "other") ? [{ colour: "other", text: "Other or none" }] : []),
    ]),
  ];
}

/** @param {Topic} topic @param {1 | -1} sign */
function topicEnd(topic, sign) {
  const terms = end(topic, sign).slice(0, 5), example = topic.documents.find((hit) => hit.score * sign > 0);
  return terms.length > 0 && h("div", { class: sign > 0 ? "end c0" : "end c1" }, words(terms), example && preview(example.preview));
}

/** @param {Pick<Topics, "topics" | "rank" | "reason">} reply */
export function topicList({ topics, rank, reason }) {
  if (topics.length === 0) return note(reason || "There are too few documents for topics");
  return [
    h("ol", { class: "topics" }, topics.map((topic, i) => h("li", { "data-key": topic.id },
      h("p", {}, h("strong", {}, `Dimension ${i + 1}`), h("span", { class: "facts" }, "singular value " + format.score(topic.singular_value))),
      topicEnd(topic, 1), topicEnd(topic, -1)))),
    remainder(topics.length, rank, "topics"),
  ];
}

/** @param {Corpus} corpus */
export function topics(corpus) {
  /** @param {string} name @param {number} usual @returns {HTMLSelectElement} */
  const axis = (name, usual) => menu(name,
    Array.from({ length: shownTopics }, (_, i) => [i + 1 === usual ? "" : String(i + 1), `Dimension ${i + 1}`]), () => map.reload());
  const x = axis("x", 2), y = axis("y", 3);
  const request = () => (x.value || y.value ? { x: Number(x.value || 2), y: Number(y.value || 3) } : {});
  const map = panel({ ...mapHeading, controls: [field("Across", x), field("Up", y)] }, () => corpus.ask("map", request()), documentMap);
  return viewOf(
    panel(screeHeading, () => corpus.ask("dimensions"), (reply, width) => scree(reply, width, plotHeight + 46)),
    map,
    panel(topicsHeading, () => corpus.ask("topics", { top: 14, topics: param("all") ? 0 : shownTopics, examples: 1 }), topicList));
}
