// Representative terms, and how the two measures of them differ.
import { clause, filter, isLive, narrowed, param, remember, termClause } from "./address.js";
import { chart, legend, logarithmic, pointLabels } from "./chart.js";
import { h, svg } from "./dom.js";
import * as format from "./format.js";
import { note, panel, viewOf } from "./panel.js";
import { bars, field, menu, setOptions } from "./parts.js";

const drawSteps = ["1", "10", "30", "100", "300", "1000", "3000", "10000", "30000", "100000", "1000000", "inf"];

/** Each measure's list is this long, so that nearly all of the other's best terms are in it. */
const comparedTerms = 1000;
const plottedTerms = 150;
const namedTerms = 24;

/** @param {Pick<API.Terms, "terms">} reply @param {string} scope a clause that their documents also pass */
export function termBars({ terms }, scope = "") {
  if (terms.length === 0) return note("There are no terms yet");
  const score = format.column(terms.map((term) => term.score));
  return bars(["Term", "Score", "Count"], terms.map((term) => ({
    key: term.term, name: term.display, href: narrowed(`${scope} ${termClause(term)}`.trim()), size: term.score, figures: [score(term.score), format.count(term.frequency)],
  })));
}

export const scatterHeading = {
  title: "tf-idf against tfkli",
  hint: "The measures agree on the diagonal. Above it are terms that are spread unevenly, or that favour short documents.",
};

/** @param {[tfkli: API.Terms, tfidf: API.Terms]} rankings @param {number} width */
export function scatter([tfkli, tfidf], width) {
  const others = new Map(tfidf.terms.map((term, rank) => [term.term, { rank, score: term.score }]));
  const points = tfkli.terms.flatMap((term, rank) => {
    const other = others.get(term.term);
    const plotted = other && Math.min(rank, other.rank) < plottedTerms && term.score > 0 && other.score > 0;
    return plotted ? [{ ...term, x: other.score, y: term.score, gap: Math.log(term.score / other.score) }] : [];
  });
  if (points.length === 0) return note("There is nothing to compare until the documents differ");
  const extent = (/** @type {number[]} */ values) => /** @type {const} */ ([Math.min(...values) / 1.1, Math.max(...values) * 1.1]);
  const across = extent(points.map((p) => p.x)), up = extent(points.map((p) => p.y));
  const low = Math.max(across[0], up[0]), high = Math.min(across[1], up[1]);
  const named = [...points.slice(0, 8), ...points.slice(8).sort((a, b) => Math.abs(b.gap) - Math.abs(a.gap))];
  const options = { width, height: Math.min(1.08 * width, 620), x: logarithmic(...across), y: logarithmic(...up), xTitle: "tf-idf", yTitle: "tfkli" };
  return [
    chart({ ...options, description: `The ${points.length} best terms by tf-idf and by tfkli` }, (area) => [
      low < high && svg("line", { class: "guide", x1: area.x(low), y1: area.y(low), x2: area.x(high), y2: area.y(high) }),
      points.map((p) => svg("a", { "data-key": p.term, href: isLive() && narrowed(termClause(p)), tabindex: -1 },
        svg("circle", { class: p.gap >= 0 ? "dot c0" : "dot c1", cx: area.x(p.x), cy: area.y(p.y), r: 3.5 }),
        svg("title", {}, `${p.display}: tf-idf ${format.score(p.x)}, tfkli ${format.score(p.y)}`))),
      pointLabels(area, named.map((p) => ({ x: area.x(p.x), y: area.y(p.y), text: p.display, leftward: p.gap >= 0 })), namedTerms),
    ]),
    legend([{ colour: "c0", text: "Higher by tfkli" }, { colour: "c1", text: "Higher by tf-idf" }]),
  ];
}

/** @param {() => void} changed */
function drawsSlider(changed) {
  const shown = h("output");
  const slider = h("input", { type: "range", name: "draws", min: 0, max: drawSteps.length - 1, value: Math.max(0, drawSteps.indexOf(param("draws"))) });
  const draws = () => drawSteps[slider.valueAsNumber];
  function label() {
    shown.value = draws() === "inf" ? "∞" : format.count(Number(draws()));
    slider.ariaValueText = shown.value + " draws";
  }
  slider.oninput = () => {
    label();
    remember("draws", draws());
    changed();
  };
  label();
  slider.ariaLabel = "Draws";
  const element = h("div", { class: "field slider" }, h("span", {}, "Draws: ", shown), h("div", {}, "Common", slider, "Specific"));
  return { element, draws: () => (draws() === "inf" ? /** @type {const} */ ("inf") : Number(draws())) };
}

/** @param {Corpus} corpus */
export function terms(corpus) {
  const reload = () => ranking.reload();
  const slider = drawsSlider(reload);
  const measure = menu("measure", [["", "tfkli"], ["tfidf", "tf-idf"]], reload);
  const category = menu("category", [["", "All"]], reload);
  corpus.ask("categories", { top: 1 }).then(
    (reply) => setOptions(category, [["", "All"], ...reply.categories.map((c) => /** @type {[string, string]} */ ([c.label, c.label]))], category.value),
    () => {}); // The ranking reports the same failure.
  const ranking = panel({
    title: "Representative terms", hint: "A term’s score is how likely you are to meet it, times how much it tells you. This is the exact measure, with no word left out.",
    controls: [field("Measure", measure), field("Category", category), slider.element],
  }, () => corpus.ask("terms", { ...filter(), top: 20, measure: measure.value, draws: slider.draws(), category: category.value || undefined }),
  (reply) => termBars(reply, category.value && clause("label", category.value)));
  const best = (/** @type {string} */ by) => corpus.ask("terms", { ...filter(), top: comparedTerms, measure: by });
  return viewOf(ranking, panel(scatterHeading, () => Promise.all([best("tfkli"), best("tfidf")]), scatter));
}
