// The address holds the whole view: #/CORPUS/VIEW?name=value. Its where, since and until are the filter, and its doc is the open document.
import { h } from "./dom.js";

/** @typedef {{corpus: string, view: string, params: URLSearchParams}} Place */
/** @typedef {{where?: string, since?: string, until?: string}} Filter */
/** @typedef {Record<string, string | undefined>} Params */

/** @returns {Place} */
export function here() {
  const [path, ...query] = location.hash.split("?");
  const [, corpus = "", view = ""] = path.split("/");
  return { corpus, view, params: new URLSearchParams(query.join("?")) };
}

/** @param {string} name */
export const param = (name) => here().params.get(name) ?? "";

/** @returns {Filter} */
export const filter = () => ({ where: param("where") || undefined, since: param("since") || undefined, until: param("until") || undefined });

export const isFiltered = () => Object.values(filter()).some(Boolean);

/** A saved report has no other views to link to. */
export const isLive = () => here().corpus !== "";

/** @param {string} view @param {Params} params */
export function address(view, params = {}, corpus = here().corpus) {
  const query = new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []))).toString();
  return `#/${corpus}/${view}${query && "?" + query}`;
}

/**
 * Another view, under the present filter.
 * @param {string} view @param {Params} params
 */
export const toView = (view, params = {}) => address(view, { ...filter(), ...params });

/**
 * This view, with some values changed.
 * @param {Params} params
 */
export const amended = (params) => address(here().view, { ...Object.fromEntries(here().params), ...params });

/**
 * Records a control's value without a new entry in the history.
 * @param {string} name @param {string} value
 */
export const remember = (name, value) => history.replaceState(null, "", amended({ [name]: value }));

/** @param {string} text */
export const quoted = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** @param {string} field @param {string | number} value */
export const clause = (field, value) => `${field}:${/^\w[\w.-]*$/.test(String(value)) ? value : quoted(String(value))}`;

/**
 * A plain word reads better than its indexed form, and finds the same.
 * @param {{term: string, display: string}} term
 */
export const termClause = ({ term, display }) => (/^(?!(AND|OR|NOT)$)[A-Za-z]+$/.test(display) ? display : clause("term", term));

/**
 * The documents of the present filter that also pass a clause, or lie in a period.
 * @param {string} more @param {Filter} period
 */
export function narrowed(more, period = {}) {
  const where = param("where"), either = /\bOR\b/.test(where);
  const known = !more || (!either && !/["(]|\bNOT\b/.test(where) && where.split(" ").includes(more));
  return toView("explore", { ...period, where: known ? where : `${either ? `(${where})` : where} ${more}`.trim() });
}

/** @param {string} href @param {Content} content @param {import("./dom.js").Attributes} attributes */
export const link = (href, content, attributes = {}) =>
  isLive() ? h("a", { href, dir: "auto", ...attributes }, content) : h("span", { dir: "auto", ...attributes }, content);
