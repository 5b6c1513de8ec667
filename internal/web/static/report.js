// Draws the saved report of `fqstream run --html` from the answers that are embedded in it.
import { categoryList } from "./categories.js";
import { byID, h } from "./dom.js";
import * as format from "./format.js";
import { rejectedTile, sizeTiles } from "./overview.js";
import { card, sized } from "./panel.js";
import { tile } from "./parts.js";
import { scatter, scatterHeading, termBars } from "./terms.js";
import { documentMap, mapHeading, scree, screeHeading, topicList, topicsHeading } from "./topics.js";

/** @import {Categories, Dimensions, DocumentMap, Stats, Terms, Topics} from "./messages.js" */

/** @type {{stats: Stats, terms: Terms, tfkli: Terms, tfidf: Terms, categories: Categories, dimensions: Dimensions, topics: Topics, map: DocumentMap}} */
const report = JSON.parse(byID("answers").textContent ?? "");

/** @param {(width: number) => import("./dom.js").Content} draw */
const plot = (draw) => sized(draw).element;

byID("main").replaceChildren(h("div", { class: "grid" },
  h("dl", { class: "tiles" },
    sizeTiles(report.stats),
    tile("Topics", format.count(report.topics.rank), "dimensions of the LSI model"),
    tile("Mutual information", format.score(report.stats.mutual_information), "nats, of terms and documents"),
    rejectedTile(report.stats)),
  card({ title: "Representative terms" }, termBars(report.terms, true)),
  card(scatterHeading, plot((width) => scatter([report.tfkli, report.tfidf], width))),
  card({ title: "Categories", size: "full" }, categoryList(report.categories, Infinity)),
  card(screeHeading, plot((width) => scree(report.dimensions, width))),
  card(mapHeading, plot((width) => documentMap(report.map, width))),
  card(topicsHeading, topicList(report.topics))));
