// Calls to the HTTP API. Paths are relative, so that a proxy may serve the dashboard under a prefix.

const tokenKey = "fqstream-token";

/** The server refused a request, and said why. */
export class Refusal extends Error {
  /** @param {{code: string, message: string}} error */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * The token lasts as long as the tab.
 * @param {string} token
 */
export const setToken = (token) => sessionStorage.setItem(tokenKey, token);
export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} path @param {RequestInit} request */
async function call(path, request) {
  // A header holds bytes, and the server compares them as UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(tokenKey) ?? ""));
  const response = await fetch("v1/corpora" + path, { ...request, headers: token ? { Authorization: "Bearer " + token } : {} });
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

/** @param {AbortSignal[]} signals @returns {AbortSignal} */
// @ts-ignore: Debian's TypeScript does not know AbortSignal.any.
export const either = (...signals) => AbortSignal.any(signals);

/** @param {number} milliseconds @returns {AbortSignal} */
// @ts-ignore: nor AbortSignal.timeout.
export const after = (milliseconds) => AbortSignal.timeout(milliseconds);

/** @param {AbortSignal} signal @returns {Promise<API.Corpora>} */
export const listCorpora = async (signal) => (await call("", { signal })).json();

/** The calls about one corpus, which all end with the signal. */
export class Corpus {
  /** @param {string} name @param {AbortSignal} signal */
  constructor(name, signal) {
    this.name = name;
    this.signal = signal;
  }

  /** @param {string} path @param {object} body */
  async #post(path, body) {
    return (await call(`/${encodeURIComponent(this.name)}/${path}`, { method: "POST", body: JSON.stringify(body), signal: this.signal })).json();
  }

  /**
   * Answers from the counts as they are, so that the page stays live while a backlog clears.
   * @template {keyof API.Queries} C @param {C} command @param {API.Queries[C]["request"]} [request] @returns {Promise<API.Queries[C]["reply"]>}
   */
  ask(command, request) {
    return this.#post(command, { min_as_of: 0, ...request });
  }

  /**
   * Is [ask] for an answer that may be too long for one reply.
   * @template {keyof API.Queries} C @param {C} command @param {API.Queries[C]["request"]} request
   */
  async pages(command, request) {
    const pages = [await this.ask(command, request)];
    for (let cursor; (cursor = pages[pages.length - 1].cursor);) pages.push(await this.#post(command, { cursor }));
    return pages;
  }

  /** @param {string} id @param {string[]} labels @returns {Promise<API.Receipt>} */
  relabel(id, labels) {
    return this.#post("docs", { id, relabel: labels });
  }

  /** @param {"add" | "pause" | "resume" | "remove"} change @param {API.NewMonitor} request @returns {Promise<API.MonitorChange>} */
  changeMonitor(change, request) {
    return this.#post("monitors/" + change, request);
  }

  /**
   * Tells of each score and each story's event, until the stream ends. EventSource could not send the token.
   * @param {() => void} scored @param {(event: API.StoryEvent) => void} reported @param {AbortSignal} signal
   */
  async follow(scored, reported, signal) {
    const response = await call(`/${encodeURIComponent(this.name)}/events?subject=scores,stories`, { signal });
    const reader = /** @type {ReadableStream<Uint8Array>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      const events = (unfinished + read.value).split("\n\n");
      unfinished = events.pop() ?? "";
      for (const [name, data] of events.map((event) => event.split("\n"))) {
        if (name === "event: stories") reported(JSON.parse(data.slice("data: ".length)));
        else if (name.startsWith("event: scores")) scored();
      }
    }
  }
}
