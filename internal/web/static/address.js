// The address holds the whole view: #/CORPUS/VIEW?name=value.
import { h } from "./dom.js";

/** @typedef {{corpus: string, view: string, params: URLSearchParams}} Place */

/** @returns {Place} */
export function here() {
  const [path, ...query] = location.hash.split("?");
  const [, corpus = "", view = ""] = path.split("/");
  return { corpus, view, params: new URLSearchParams(query.join("?")) };
}

/** @param {string} view @param {Record<string, string>} params */
export function href(view, params = {}, corpus = here().corpus) {
  const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value !== "")).toString();
  return `#/${corpus}/${view}${query && "?" + query}`;
}

/**
 * Records a control's value without a new entry in the history.
 * @param {string} name @param {string} value
 */
export function remember(name, value) {
  const { view, params } = here();
  history.replaceState(null, "", href(view, { ...Object.fromEntries(params), [name]: value }));
}

/** @param {string} name */
export const param = (name) => here().params.get(name) ?? "";

/** A saved report has no other views to link to. */
export const isLive = () => here().corpus !== "";

/** @param {string} view @param {Record<string, string>} params @param {string} text */
export function link(view, params, text) {
  return isLive() ? h("a", { href: href(view, params), dir: "auto" }, text) : h("span", { dir: "auto" }, text);
}
