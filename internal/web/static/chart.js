// Axes, scales and labels for plots, which are drawn at their real size so that text stays legible.
import { h, svg } from "./dom.js";
import * as format from "./format.js";

/** @typedef {{share: (value: number) => number, ticks: number[]}} Scale share is from 0 to 1 */
/** @typedef {{x: (value: number) => number, y: (value: number) => number, left: number, right: number, top: number, bottom: number}} Area */

/** @param {number} low @param {number} high @returns {Scale} */
export function linear(low, high, mostTicks = 6) {
  const range = high - low || 1;
  const power = 10 ** Math.floor(Math.log10(range / (mostTicks - 1)));
  const step = power * ([1, 2, 5].find((m) => range / (m * power) <= mostTicks) ?? 10);
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step || 0);
  return { share: (value) => (value - low) / range, ticks };
}

/** @param {number} low above 0 @param {number} high @returns {Scale} */
export function logarithmic(low, high) {
  const decades = Math.log10(high / low) || 1;
  const ticks = decades < 0.6 ? linear(low, high).ticks : [];
  for (let power = Math.floor(Math.log10(low)); decades >= 0.6 && 10 ** power <= high; power++) {
    ticks.push(...(decades > 2.5 ? [1] : decades > 1.2 ? [1, 2, 5] : [1, 2, 3, 5]).map((m) => m * 10 ** power));
  }
  return { share: (value) => Math.log10(value / low) / decades, ticks: ticks.filter((t) => low <= t && t <= high) };
}

/**
 * @param {{width: number, height: number, x: Scale, y: Scale, xTitle: string, yTitle: string, description: string}} options
 * @param {(area: Area) => Content} marks
 */
export function chart({ width, height, x, y, xTitle, yTitle, description }, marks) {
  const left = 30 + 6.5 * Math.max(0, ...y.ticks.map((t) => format.tick(t).length)), right = width - 14, top = 10, bottom = height - 42;
  /** @type {Area} */
  const area = {
    left, right, top, bottom,
    x: (value) => Math.round(10 * (left + x.share(value) * (right - left))) / 10,
    y: (value) => Math.round(10 * (bottom - y.share(value) * (bottom - top))) / 10,
  };
  return svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    svg("g", { class: "axes" },
      x.ticks.map((t) => [
        svg("line", { x1: area.x(t), x2: area.x(t), y1: top, y2: bottom }),
        svg("text", { x: area.x(t), y: bottom + 16, "text-anchor": "middle" }, format.tick(t))]),
      y.ticks.map((t) => [
        svg("line", { x1: left, x2: right, y1: area.y(t), y2: area.y(t) }),
        svg("text", { x: left - 6, y: area.y(t) + 4, "text-anchor": "end" }, format.tick(t))]),
      svg("text", { class: "title", x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, xTitle),
      svg("text", { class: "title", transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yTitle)),
    svg("g", {}, marks(area)));
}

/**
 * Names as many points as it can without covering a dot or another name, the first ones first.
 * @param {Area} area @param {{x: number, y: number, text: string, leftward: boolean}[]} points in pixels
 * @param {number} most
 */
export function pointLabels(area, points, most) {
  const letterWidth = 6.6, lineHeight = 14, gap = 7, dotReach = 9;
  /** @type {{from: number, to: number, y: number}[]} */
  const taken = [];
  return points.map(({ x, y, text, leftward }) => {
    const width = letterWidth * text.length;
    const sides = leftward ? [x - gap - width, x + gap] : [x + gap, x - gap - width];
    const from = taken.length < most ? sides.find((at) => at >= area.left && at + width <= area.right &&
      !taken.some((box) => Math.abs(box.y - y) < lineHeight && at < box.to + gap && box.from < at + width + gap) &&
      !points.some((dot) => Math.abs(dot.y - y) < dotReach && at - gap < dot.x - 0.5 && dot.x + 0.5 < at + width + gap)) : undefined;
    if (from === undefined) return null;
    taken.push({ from, to: from + width, y });
    return svg("text", { class: "name", x: from < x ? x - gap : x + gap, y: y + 4, "text-anchor": from < x ? "end" : "start" }, text);
  });
}

/** @param {{colour: string, text: Content}[]} entries colour is a class that sets --colour */
export const legend = (entries) =>
  h("ul", { class: "legend" }, entries.map(({ colour, text }) => h("li", { class: colour, dir: "auto" }, text)));
