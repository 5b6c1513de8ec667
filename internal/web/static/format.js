// Numbers and times, as the reader's locale writes them.
import { h } from "./dom.js";

/** @param {Intl.NumberFormatOptions} options @returns {(value: number) => string} */
const numbers = (options) => new Intl.NumberFormat(undefined, options).format;

export const count = numbers({ maximumFractionDigits: 0 });
export const decimal = numbers({ maximumFractionDigits: 1 });
export const score = numbers({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
export const tick = numbers({ maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent" });
export const finePercent = numbers({ style: "percent", minimumFractionDigits: 1 });

/**
 * Gives a column of scores the same decimals, enough for three digits of the largest.
 * @param {number[]} values
 */
export function column(values) {
  const largest = Math.max(...values.map(Math.abs)) || 1;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(largest)), 0), 12);
  return numbers({ minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** @param {number} value */
export const roughly = (value) => (value < 10 ? decimal : count)(value);

/** @param {number} n @param {string} one @param {string} many */
export const counted = (n, one, many = one + "s") => `${count(n)} ${n === 1 ? one : many}`;

/**
 * A share that is not nothing never shows as 0%.
 * @param {number} value
 */
export const share = (value) => (value > 0 && value < 0.01 ? "<" + percent(0.01) : percent(value));

/**
 * Lets a label such as card_not_working wrap between its words.
 * @param {string} text
 */
export const breakable = (text) => text.split(/(?<=[_/.:])(?=\p{L})/u).flatMap((part, i) => (i > 0 ? [h("wbr"), part] : [part]));

/**
 * Marks the line breaks that a wire or a mailer put inside sentences, so that a narrow screen can run those lines together.
 * @param {string} text
 */
export function reflowable(text) {
  const fullLine = 45, lines = text.split("\n");
  return lines.flatMap((line, i) => {
    if (i === 0) return [line];
    const above = lines[i - 1].trim(), tabular = /\t| {3}/.test(above);
    // A capital may begin the body under a headline, or a new sentence.
    const continues = /^\p{Ll}/u.test(line) ? above.length > fullLine * 0.8 && !above.endsWith(":") : /^[\p{L}\p{N}("]/u.test(line) && i > 1 && above.length > fullLine && !/[.!?:]$/.test(above);
    return continues && !tabular ? [h("span", { class: "soft" }, "\n"), line] : ["\n" + line];
  });
}

/** @param {Intl.DateTimeFormatOptions} options */
const times = (options) => new Intl.DateTimeFormat(undefined, options);
const moments = times({ dateStyle: "medium", timeStyle: "short" }), days = times({ dateStyle: "medium" });
const hours = times({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" }), seconds = times({ timeStyle: "medium" });
const minute = 60_000;
export const day = 24 * 60 * minute;

/** The reader's zone, by which days begin. */
export const zone = days.resolvedOptions().timeZone?.replace("Etc/Unknown", "UTC");

/** @param {string} time in RFC 3339 */
export const moment = (time) => moments.format(new Date(time));

/** @param {string} first @param {string} last */
export const period = (first, last) => (Date.parse(last) - Date.parse(first) < day ? moments : days).formatRange(new Date(first), new Date(last));

/**
 * Writes as much of an interval's start as tells it from its neighbours'.
 * @param {number} time @param {number} length both in milliseconds
 */
export const start = (time, length) => (length >= day ? days : length >= minute ? hours : seconds).format(time);

/** @param {Date} time */
export const instant = (time) => time.toISOString().replace(".000Z", "Z");

/**
 * Reads an end of a filter's period as the server does, in UTC unless it has a zone. A span gives NaN.
 * @param {string} text
 */
export const timeOf = (text) => (/^\d{4}-/.test(text) ? Date.parse(/:\d\d(\.\d+)?$/.test(text) && !/T.*[+-]/.test(text) ? text + "Z" : text) : NaN);

/**
 * The value of a datetime-local control.
 * @param {string} text
 */
export function local(text) {
  const time = new Date(timeOf(text));
  return Number.isNaN(time.getTime()) ? "" : new Date(time.getTime() - time.getTimezoneOffset() * minute).toISOString().slice(0, 19);
}

/** @type {Record<string, number>} */
const units = { ms: 1, s: 1000, m: minute, h: 60 * minute, d: day };

/** @param {string} duration such as "1h30m" */
export const milliseconds = (duration) => [...duration.matchAll(/([\d.]+)(ms|[smhd])/g)].reduce((sum, [, count, unit]) => sum + Number(count) * units[unit], 0);

/**
 * Shortens "24h0m0s" to "24h".
 * @param {string} duration
 */
export const span = (duration) => duration.replace(/(?<=\D)0[ms]/g, "").replace(/(?<=\D)0s$/, "");
