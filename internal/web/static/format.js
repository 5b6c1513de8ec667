// Numbers and times, as the reader's locale writes them.

/** @param {Intl.NumberFormatOptions} options @returns {(value: number) => string} */
const numbers = (options) => new Intl.NumberFormat(undefined, options).format;

export const count = numbers({ maximumFractionDigits: 0 });
export const decimal = numbers({ maximumFractionDigits: 1 });
export const score = numbers({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
export const tick = numbers({ maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent" });

/**
 * Gives a column of scores the same decimals, enough for three digits of the largest.
 * @param {number[]} values
 */
export function column(values) {
  const largest = Math.max(...values.map(Math.abs)) || 1;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(largest)), 0), 12);
  return numbers({ minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** @param {number} n @param {string} one @param {string} many */
export const counted = (n, one, many = one + "s") => `${count(n)} ${n === 1 ? one : many}`;

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time in RFC 3339 */
export const moment = (time) => moments.format(new Date(time));

/**
 * Shortens "24h0m0s" to "24h".
 * @param {string} duration
 */
export const span = (duration) => duration.replace(/(?<=\D)0[ms]/g, "").replace(/(?<=\D)0s$/, "");
