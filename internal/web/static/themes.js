// Themes: what the documents are about, and a map of them.
import { amended, clause, filter, isLive, link, narrowed } from "./address.js";
import { chart, legend, linear } from "./chart.js";
import { h, svg } from "./dom.js";
import { filler, telling } from "./filler.js";
import * as format from "./format.js";
import { showsCourse, sparkline } from "./histogram.js";
import { note, panel, viewOf } from "./panel.js";
import { examples, field, menu, words } from "./parts.js";
import { end } from "./topics.js";

const colours = 12, dimensions = 12;

export const themesHeading = { title: "Themes", hint: "A theme is a lasting subject. The largest come first." };
export const mapHeading = { title: "Map of documents", hint: "A sample on two of the topics, coloured by theme. Point at a dot to read it." };

/** @param {Corpus} corpus @param {number} top @param {number} examples */
export const askThemes = (corpus, top, examples) => corpus.ask("themes", { ...filter(), top, examples, exclude_terms: filler });

/**
 * The largest themes get a colour each. It goes by id, so that two which change places keep theirs.
 * @param {API.Theme[]} themes
 */
function palette(themes) {
  const ids = themes.slice(0, colours).map((theme) => theme.id).sort((a, b) => a - b);
  return (/** @type {number | undefined} */ id) => (ids.includes(id ?? 0) ? "c" + ids.indexOf(id ?? 0) : "other");
}

/** @param {API.Themes} reply @param {boolean} detailed */
export function themeList({ themes, series, documents, reason }, detailed, most = Infinity) {
  if (themes.length === 0) return note(reason || "There are no themes yet");
  const colour = palette(themes);
  return h("ol", { class: "items groups" }, themes.slice(0, most).map((theme) => {
    const where = clause("theme", theme.id), unnamed = theme.terms.filter((term) => !theme.name.toLowerCase().includes(term.display.toLowerCase()));
    return h("li", { "data-key": theme.id, class: "theme " + colour(theme.id) },
      h("div", { class: "row" },
        h("div", {}, link(narrowed(where), theme.name, { class: "headline" }),
          h("p", { class: "facts" }, h("b", {}, format.counted(theme.documents, "document")), format.share(theme.documents / documents))),
        showsCourse(theme.timeline) ? sparkline(theme.timeline, { description: "Its documents over time", series, where }) :
          h("span", { class: "bar", "--share": theme.documents / themes[0].documents })),
      detailed && words(telling(unnamed, 6), where), detailed && examples(theme.examples, 1));
  }));
}

/** @param {API.Topic} topic @param {number} length of the axis, in pixels */
function axisTitle(topic, length) {
  const names = (/** @type {1 | -1} */ sign) => telling(end(topic, sign), length > 420 ? 3 : 2).map((term) => term.display.slice(0, 14)).join(", ");
  return [names(-1) && "← " + names(-1), names(1) && names(1) + " →"].filter(Boolean).join("  ·  ");
}

/** @param {[API.DocumentMap, API.Themes]} replies @param {number} width */
export function documentMap([{ points, axes, reason }, { themes }], width) {
  if (points.length === 0 || axes.length < 2) return note(reason || "There are too few documents for a map");
  const colour = palette(themes), height = Math.min(0.85 * width, 460);
  const scale = (/** @type {number[]} */ values) => linear(Math.min(...values) - 0.04, Math.max(...values) + 0.04);
  const options = { width, height, x: scale(points.map((p) => p.x)), y: scale(points.map((p) => p.y)) };
  const isGrey = (/** @type {API.Point} */ p) => colour(p.theme) === "other";
  return [
    chart({ ...options, xTitle: axisTitle(axes[0], width), yTitle: axisTitle(axes[1], height), description: `A map of ${points.length} documents` }, (area) =>
      points.toSorted((a, b) => Number(isGrey(b)) - Number(isGrey(a))).map((p) => svg("a", { "data-key": p.id, href: isLive() && amended({ doc: p.id }), tabindex: -1 },
        svg("circle", { class: "dot " + colour(p.theme), cx: area.x(p.x), cy: area.y(p.y), r: points.length > 400 ? 3 : 4 }),
        svg("title", {}, `${p.id}: ${p.preview}`)))),
    legend([
      ...themes.slice(0, colours).map((theme) => ({ colour: colour(theme.id), text: link(narrowed(clause("theme", theme.id)), theme.name) })),
      ...(points.some(isGrey) ? [{ colour: "other", text: "Other or none" }] : []),
    ]),
  ];
}

/** @param {Corpus} corpus */
export function themes(corpus) {
  /** @param {string} name @param {number} usual @returns {HTMLSelectElement} */
  const axis = (name, usual) => menu(name,
    Array.from({ length: dimensions }, (_, i) => [i + 1 === usual ? "" : String(i + 1), `Dimension ${i + 1}`]), () => map.reload());
  const x = axis("x", 2), y = axis("y", 3);
  const axes = () => (x.value || y.value ? { x: Number(x.value || 2), y: Number(y.value || 3) } : {});
  const map = panel({ ...mapHeading, controls: [field("Across", x), field("Up", y)], short: true }, async () => {
    const largest = await askThemes(corpus, colours, 0); // First, since the map finds no themes itself.
    return /** @type {[API.DocumentMap, API.Themes]} */ ([await corpus.ask("map", { ...filter(), ...axes() }), largest]);
  }, documentMap);
  map.element.classList.add("pinned");
  return viewOf(panel({ ...themesHeading, held: true, short: true }, () => askThemes(corpus, 0, 1), (reply) => [
    themeList(reply, true),
    reply.themes.length > 0 && reply.unassigned > 0 && h("p", { class: "foot" }, `${format.count(reply.unassigned)} of ${format.counted(reply.documents, "document")} fit no theme.`),
  ]), map);
}
