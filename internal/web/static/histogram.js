// Documents over time: a histogram in which a period can be chosen, and a small one for a row of a list.
import { filter, isLive, narrowed } from "./address.js";
import { linear } from "./chart.js";
import { svg } from "./dom.js";
import * as format from "./format.js";
import { note, panel } from "./panel.js";

const height = 150, top = 8, bottom = height - 22, pixelsPerLabel = 120;

/**
 * Documents with no times of their own all fall in the few intervals in which they were fed, and a chart of those says nothing.
 * @param {unknown[]} intervals
 */
export const showsCourse = (intervals) => intervals.length > 3;

/**
 * A period, cut to the present filter's, so that a bar leads to just the documents that it counted.
 * @param {number} from @param {number} to in milliseconds @returns {Filter}
 */
function within(from, to) {
  const { since = "", until = "" } = filter();
  return { since: format.timeOf(since) > from ? since : format.instant(new Date(from)), until: format.timeOf(until) < to ? until : format.instant(new Date(to)) };
}

/** @param {API.Timeline} reply @param {number} width */
export function histogram({ buckets, interval, documents }, width) {
  if (documents === 0) return note("No document is chosen");
  const length = format.milliseconds(interval), starts = buckets.map((b) => Date.parse(b.start));
  const largest = Math.max(...buckets.map((b) => b.documents)), y = linear(0, largest, 4), ticks = y.ticks.filter(Number.isInteger);
  const left = 10 + 7 * format.count(largest).length, step = (width - left) / buckets.length, gap = Math.min(step / 5, 3);
  const level = (/** @type {number} */ count) => bottom - y.share(count) * (bottom - top);
  const describe = (/** @type {number} */ i) => `${format.start(starts[i], length)}: ${format.counted(buckets[i].documents, "document")}`;
  // Where labels would be most of a day apart, they stand at midnights and name the day.
  const least = Math.ceil(pixelsPerLabel / step), perDay = Math.max(1, format.day / length), daily = 2 * least > perDay;
  const every = daily ? Math.ceil(least / perDay) * perDay : least, offset = daily ? Math.max(0, starts.findIndex((start) => new Date(start).getHours() === 0)) : 0;
  let anchor = 0, cursor = 0;

  /** @param {Event} event @param {number} to @param {boolean} extending */
  function mark(event, to, extending) {
    cursor = Math.min(Math.max(to, 0), buckets.length - 1);
    if (!extending) anchor = cursor;
    const plot = /** @type {Element} */ (event.currentTarget), brush = /** @type {Element} */ (plot.querySelector(".brush"));
    brush.setAttribute("x", String(left + step * Math.min(anchor, cursor)));
    brush.setAttribute("width", String(step * (Math.abs(cursor - anchor) + 1)));
    plot.setAttribute("aria-valuenow", String(cursor));
    plot.setAttribute("aria-valuetext", describe(cursor));
  }
  const choose = () => {
    const last = Math.max(anchor, cursor);
    location.hash = narrowed("", within(starts[Math.min(anchor, cursor)], starts[last + 1] ?? starts[last] + length));
  };
  /** @param {PointerEvent} event */
  const under = (event) => Math.floor((event.clientX - /** @type {Element} */ (event.currentTarget).getBoundingClientRect().left - left) / step);
  /** @param {PointerEvent} event */
  const dragging = (event) => /** @type {Element} */ (event.currentTarget).hasPointerCapture(event.pointerId);
  const choosing = {
    role: "slider", tabindex: 0, "aria-valuemin": 0, "aria-valuemax": buckets.length - 1, "aria-valuenow": 0,
    "aria-label": "Documents over time. Arrows move, Shift extends, and Enter chooses the period",
    onpointerdown(/** @type {PointerEvent} */ event) {
      if (event.button !== 0) return;
      /** @type {Element} */ (event.currentTarget).setPointerCapture(event.pointerId);
      mark(event, under(event), false);
    },
    onpointermove: (/** @type {PointerEvent} */ event) => dragging(event) && mark(event, under(event), true),
    onpointerup: (/** @type {PointerEvent} */ event) => dragging(event) && choose(),
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const to = { ArrowLeft: cursor - 1, ArrowRight: cursor + 1, Home: 0, End: Infinity }[event.key];
      if (event.key === "Enter") choose();
      if (to === undefined) return;
      event.preventDefault();
      mark(event, to, event.shiftKey);
    },
  };
  return svg("svg", { class: "chart histogram", viewBox: `0 0 ${width} ${height}`, ...(isLive() ? choosing : { role: "img", "aria-label": "Documents over time" }) },
    svg("g", { class: "axes" },
      ticks.map((t) => [
        svg("line", { x1: left, x2: width, y1: level(t), y2: level(t) }),
        svg("text", { x: left - 6, y: level(t) + 4, "text-anchor": "end" }, format.count(t))]),
      starts.map((start, i) => (i - offset) % every === 0 && left + step * i + 85 < width && [
        svg("line", { x1: left + step * i, x2: left + step * i, y1: bottom, y2: bottom + 5 }),
        svg("text", { x: left + step * i, y: height - 4 }, format.start(start, daily ? format.day : length))])),
    buckets.map((b, i) => svg("g", { class: "bucket" }, svg("title", {}, describe(i)),
      svg("rect", { class: "reach", x: left + step * i, width: step, y: top, height: bottom - top }),
      b.documents > 0 && svg("rect", { x: left + step * i + gap / 2, width: step - gap, y: Math.min(level(b.documents), bottom - 1.5), height: Math.max(bottom - level(b.documents), 1.5) }))),
    svg("rect", { class: "brush", y: top, height: bottom - top, width: 0 }));
}

/** @param {Corpus} corpus */
export function volumePanel(corpus) {
  const request = { ...filter(), buckets: innerWidth < 640 ? 60 : 130, timezone: format.zone };
  return panel({ title: "Volume", hint: "Click a bar or drag across several to read that period.", size: "full", held: true, when: (reply) => showsCourse(reply.buckets) },
    () => corpus.ask("timeline", request), histogram);
}

/**
 * @param {number[]} values
 * @param {{description: string, recent?: number, series?: API.Series, where?: string}} options
 *   recent: how many of the last bars to mark. With a series, each bar leads to its documents that pass where.
 */
export function sparkline(values, { description, recent = values.length, series, where = "" }) {
  const largest = Math.max(...values) || 1, step = 10, tall = 100, floor = 3;
  const first = Date.parse(series?.start ?? ""), length = format.milliseconds(series?.interval ?? "");
  return svg("svg", { class: "history", viewBox: `0 0 ${step * values.length} ${tall}`, preserveAspectRatio: "none", role: "img", "aria-label": description },
    values.map((value, i) => {
      const size = value > 0 ? Math.max(2 * floor, tall * value / largest) : floor, start = first + i * length;
      const bar = svg("rect", { class: value > 0 && i >= values.length - recent && "recent", x: step * i + 1, width: step - 2, y: tall - size, height: size });
      if (!series || value === 0) return bar;
      return svg("a", { href: isLive() && narrowed(where, within(start, start + length)), tabindex: -1 },
        svg("title", {}, `${format.start(start, length)}: ${format.counted(value, "document")}`),
        svg("rect", { class: "reach", x: step * i, width: step, height: tall }), bar);
    }));
}
