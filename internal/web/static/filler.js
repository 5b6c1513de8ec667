// Lists for people leave out words that say nothing of a subject. filler.go reads the same words from between the backticks.
export const filler = `
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen
twenty thirty forty fifty sixty seventy eighty ninety hundred hundreds thousand thousands million millions billion billions trillion
dozen dozens half mln bln bn pct percent first second third
said say says saying told according
`.trim().split(/\s+/);

/** @param {string} word */
const tells = (word) => /\p{L}/u.test(word) && !/^\d+(st|nd|rd|th)$/.test(word) && !filler.includes(word);

/**
 * Keeps the first terms that have a word which is neither a bare number nor filler.
 * @template {{display: string}} T @param {T[]} terms @param {number} most
 */
export const telling = (terms, most) => terms.filter(({ display }) => display.toLowerCase().split(/[ -]/).some(tells)).slice(0, most);

/**
 * How many terms to ask for, so that this many are left.
 * @param {number} wanted
 */
export const withSpare = (wanted) => 2 * wanted + 30;
