// Draws the saved report of `fqstream run --html` from the answers that are embedded in it.
import { categoryList } from "./categories.js";
import { byID, h } from "./dom.js";
import * as format from "./format.js";
import { histogram, showsCourse } from "./histogram.js";
import { rejectedTile, sizeTiles } from "./overview.js";
import { card, sized } from "./panel.js";
import { tile } from "./parts.js";
import { storyList } from "./stories.js";
import { scatter, scatterHeading, termBars } from "./terms.js";
import { documentMap, mapHeading, themeList, themesHeading } from "./themes.js";
import { scree, screeHeading, topicList, topicsHeading } from "./topics.js";
import { phraseBars, trendList } from "./trends.js";

/**
 * @type {{stats: API.Stats, timeline: API.Timeline, themes: API.Themes, stories: API.Stories, trends: API.Trends, terms: API.Terms, phrases: API.Phrases,
 *   tfkli: API.Terms, tfidf: API.Terms, categories: API.Categories, dimensions: API.Dimensions, topics: API.Topics, map: API.DocumentMap}}
 */
const report = JSON.parse(byID("answers").textContent ?? "");
const shownStories = 12, shownTrends = 8, shownCategories = 20;

/** @param {(width: number) => Content} draw */
const plot = (draw) => sized(draw).element;

/** @param {string} title @param {Content} content */
const folded = (title, content) => h("details", { class: "full" }, h("summary", {}, title), h("div", { class: "grid" }, content));

/** @param {string} title @param {string} hint @param {Content} content */
const columns = (title, hint, content) => card({ title, hint, size: "full" }, h("div", { class: "body columns" }, content));

const { stats, themes, stories, trends, categories } = report, smaller = categories.categories.slice(shownCategories);
byID("main").replaceChildren(h("div", { class: "grid" },
  h("dl", { class: "tiles" },
    sizeTiles(stats),
    tile("Themes", format.count(themes.themes.length), "lasting subjects"),
    tile("Stories", format.count(stories.total), stories.stories.length > 0 ? "the largest has " + format.counted(stories.stories[0].documents, "report") : "none has two reports"),
    rejectedTile(stats)),
  showsCourse(report.timeline.buckets) && card({ title: "Volume", size: "full" }, plot((width) => histogram(report.timeline, width))),
  columns(themesHeading.title, themesHeading.hint, themeList(themes, true)),
  stories.stories.length > 0 && columns("Stories", "A story is one event and the documents that report it.", storyList({ ...stories, stories: stories.stories.slice(0, shownStories) }, true)),
  trends.terms.length > 0 && columns("What changed", "Terms that the latest documents hold more often than earlier ones did.", trendList({ ...trends, terms: trends.terms.slice(0, shownTrends) })),
  categories.categories.length > 0 && columns("Categories", "The terms that best stand for each label.", categoryList(categories.categories.slice(0, shownCategories))),
  smaller.length > 0 && folded(format.counted(smaller.length, "smaller category", "smaller categories"), columns("Smaller categories", "", categoryList(smaller))),
  card({ title: "Representative terms", hint: "Numbers and words such as “said” are left out." }, termBars(report.terms)),
  card(mapHeading, plot((width) => documentMap([report.map, themes], width))),
  report.phrases.terms.length > 0 && card({ title: "Phrases", size: "full" }, phraseBars(report.phrases)),
  folded("The models behind this report", [
    card(scatterHeading, plot((width) => scatter([report.tfkli, report.tfidf], width))),
    card(screeHeading, plot((width) => scree(report.dimensions, width))),
    card(topicsHeading, topicList(report.topics))])));
