// Chooses the view from the address, and keeps it current through any loss of the server.
import { here, href } from "./address.js";
import { Corpus, hasToken, listCorpora, Refusal, setToken } from "./api.js";
import { categories } from "./categories.js";
import { byID, h, patch } from "./dom.js";
import { feedingHelp, Meter, overview, tiles } from "./overview.js";
import { card, sentence } from "./panel.js";
import { setOptions } from "./parts.js";
import { search } from "./search.js";
import { terms } from "./terms.js";
import { topics } from "./topics.js";
import { trends } from "./trends.js";

/** @import {Panel, View} from "./panel.js" */

/** @type {Map<string, (corpus: Corpus, tileRow: HTMLElement) => View>} */
const views = new Map(Object.entries({ overview, terms, trends, categories, topics, search }));
const beatMilliseconds = 1000;
/** A server that takes longer to give its totals counts as lost. */
const silenceMilliseconds = 15_000;

const corpusMenu = /** @type {HTMLSelectElement} */ (byID("corpus"));
const tileRow = h("dl", { class: "tiles" });
/** @type {Map<string, Meter>} */
const meters = new Map();
let visit = new AbortController();

/** @param {string} name */
const title = (name) => name[0].toUpperCase() + name.slice(1);

/** @param {"live" | "lost" | ""} state @param {string} reason */
function showConnection(state, reason = "") {
  Object.assign(byID("connection"), { className: "connection " + state, title: reason });
  patch(byID("connection"), { live: "Live", lost: "Reconnecting…", "": "" }[state]);
  document.body.classList.toggle("stale", state === "lost");
}

/** @param {import("./dom.js").Content} content */
function showContent(content) {
  // A search makes its view anew, and must not take the keyboard out of the box.
  const typedIn = document.activeElement?.matches("input[type=search]");
  byID("main").replaceChildren(h("h1", { class: "unseen" }, document.title), h("div", { class: "grid" }, content));
  /** @type {HTMLElement | null} */ (document.querySelector(typedIn ? "input" : "[autofocus]"))?.focus();
}

function showHeader() {
  const { corpus, view } = here();
  document.title = `${title(view)} · ${corpus} · fqstream`;
  patch(byID("views"), [...views.keys()].map((name) => h("a", { href: href(name), "aria-current": name === view && "page" }, title(name))));
}

function askForToken() {
  const box = h("input", { type: "password", name: "token", "aria-label": "Token", autocomplete: "current-password", required: true, autofocus: true });
  const form = h("form", { class: "ask row" }, box, h("button", { class: "primary" }, "Open"));
  form.onsubmit = (event) => {
    event.preventDefault();
    setToken(box.value.trim());
    open();
  };
  showConnection("");
  showContent(card({ title: "This server needs its token", hint: "It is the value of --token. This tab keeps it until it is closed." },
    form, hasToken() && h("p", { class: "problem lead", role: "alert" }, "That token is wrong.")));
}

/** One visit to an address. Its requests end when the address changes. */
class Visit {
  /** Grows whenever an answer may have changed. */
  #version = 0;
  /** What is on the page: "empty", "view", or a refusal's message. */
  #showing = "";
  #counts = "";
  #following = false;
  /** @type {Panel[]} */
  #panels = [];

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  async run() {
    while (!this.signal.aborted) {
      try {
        if (!document.hidden || !this.#showing) await this.#beat(AbortSignal.any([this.signal, AbortSignal.timeout(silenceMilliseconds)]));
      } catch (error) {
        if (this.signal.aborted) return;
        if (error instanceof Refusal && error.code === "unauthorized") return askForToken();
        this.#fail(/** @type {Error} */ (error));
      }
      await new Promise((resolve) => setTimeout(resolve, beatMilliseconds));
    }
  }

  /** @param {Error} error */
  #fail(error) {
    const lasting = error instanceof Refusal && ["not_found", "bad_request", "forbidden", "internal"].includes(error.code);
    showConnection(lasting ? "" : "lost", error.message);
    if (lasting) this.#show(error.message, () => ({ content: card({ title: "Nothing to show", hint: sentence(error.message), size: "full" }), panels: [] }));
  }

  /** @param {string} what @param {() => View} make */
  #show(what, make) {
    if (this.#showing === what) return;
    const { content, panels } = make();
    showContent(content);
    this.#showing = what;
    this.#panels = panels;
  }

  /** @param {AbortSignal} signal */
  async #beat(signal) {
    const list = await listCorpora(signal);
    const name = here().corpus || list.default, view = views.has(here().view) ? here().view : "overview";
    if (name !== here().corpus || view !== here().view) history.replaceState(null, "", href(view, {}, name));
    showHeader();
    setOptions(corpusMenu, list.corpora.map((c) => [c.name, c.name]), name);
    corpusMenu.hidden = false;

    const brief = new Corpus(name, signal), corpus = new Corpus(name, this.signal);
    const [stats, status] = await Promise.all([brief.ask("stats"), brief.ask("status")]);
    const meter = meters.get(name) ?? new Meter();
    meters.set(name, meter);
    meter.read(stats.written);
    patch(tileRow, tiles(stats, status, meter));
    showConnection("live");

    const make = views.get(view) ?? overview;
    if (stats.documents === 0) this.#show("empty", () => feedingHelp(corpus, hasToken()));
    else this.#show("view", () => make(corpus, tileRow));

    const counts = `${stats.incarnation} ${stats.as_of}`;
    if (counts !== this.#counts) this.#version++;
    this.#counts = counts;
    for (const panel of this.#panels) panel.tick(this.#version);
    this.#follow(corpus);
  }

  /**
   * A refit changes answers but not the counts, and only the scores' stream tells of it.
   * @param {Corpus} corpus
   */
  async #follow(corpus) {
    if (this.#following || document.hidden) return;
    this.#following = true;
    // A browser allows a host six connections, so a hidden tab gives up its own.
    const stream = new AbortController(), signal = AbortSignal.any([this.signal, stream.signal]);
    document.addEventListener("visibilitychange", () => stream.abort(), { signal });
    await corpus.follow(() => this.#version++, signal).catch(() => {}); // The next beat reports a lost server, and follows again.
    stream.abort();
    this.#following = false;
  }
}

function open() {
  visit.abort();
  visit = new AbortController();
  new Visit(visit.signal).run();
}

corpusMenu.onchange = () => location.assign(href(here().view, {}, corpusMenu.value));
addEventListener("hashchange", open);
open();
