// Stories: what happened, with the size and course of each event.
import { address, clause, filter, link, narrowed, param } from "./address.js";
import { byID, h, patch } from "./dom.js";
import { telling } from "./filler.js";
import * as format from "./format.js";
import { showsCourse, sparkline } from "./histogram.js";
import { note, panel, sentence, viewOf } from "./panel.js";
import { examples, more, words } from "./parts.js";

const page = 20;

/** @param {Pick<API.Stories, "stories" | "series" | "reason">} reply @param {boolean} detailed */
export function storyList({ stories, series, reason }, detailed) {
  const reported = stories.filter((story) => story.documents > 1);
  if (reported.length === 0) return note(reason || "No event has two reports yet");
  return h("ol", { class: "items groups" }, reported.map((story) => {
    const where = clause("story", story.id), timeline = story.timeline ?? [];
    return h("li", { "data-key": story.id },
      h("div", { class: "row" },
        h("div", {}, link(narrowed(where), story.headline || "(no text)", { class: detailed ? "headline" : "headline short", title: story.headline }),
          h("p", { class: "facts" }, h("b", {}, format.counted(story.documents, "document")), format.period(story.first, story.last))),
        showsCourse(timeline) ? sparkline(timeline, { description: "Its reports over time", series, where }) :
          h("span", { class: "bar", "--share": story.documents / reported[0].documents })),
      detailed && words(telling(story.terms, 6), where), detailed && examples(story.examples.filter((e) => !e.preview.startsWith(story.headline.slice(0, 40))), 2));
  }));
}

/** How long the news of a story stays on the page. */
const noticeMilliseconds = 60_000;
let noticeTimer = 0;

/**
 * Announces the latest story to break, over any view.
 * @param {API.StoryEvent} story
 */
export function showBreaking({ event, corpus, id, headline, documents }) {
  if (event !== "broke") return;
  const dismiss = () => patch(byID("breaking"));
  patch(byID("breaking"), h("span", { class: "badge" }, "Breaking"),
    link(address("explore", { where: clause("story", id) }, corpus), headline || "(no text)", { class: "preview", title: format.counted(documents, "report"), onclick: dismiss }),
    h("button", { class: "action", "aria-label": "Dismiss", onclick: dismiss }, "✕"));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(dismiss, noticeMilliseconds);
}

/** @param {Corpus} corpus */
export function stories(corpus) {
  const top = Number(param("top")) || page;
  return viewOf(panel({ title: "Stories", hint: "A story is one event and the documents that report it. The largest come first.", size: "full", held: true },
    () => corpus.ask("stories", { ...filter(), top, examples: 4 }),
    (reply) => [
      reply.total > 0 && h("p", { class: "lead" },
        `${format.counted(reply.documents, "document")} in ${format.counted(reply.total, "story", "stories")}. `, reply.reason && sentence(reply.reason)),
      storyList(reply, true),
      reply.stories.length === top && reply.stories[top - 1].documents > 1 && more({ top: String(top + 2 * page) }),
    ]));
}
