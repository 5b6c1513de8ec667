// Chooses the view from the address, and keeps it current through any loss of the server.
import { address, here, toView } from "./address.js";
import { after, Corpus, either, hasToken, listCorpora, Refusal, setToken } from "./api.js";
import { categories } from "./categories.js";
import { byID, h, patch } from "./dom.js";
import { explore, fromSearch } from "./explore.js";
import { showFilter } from "./filterbar.js";
import { monitors } from "./monitors.js";
import { feedingHelp, Meter, overview, tiles } from "./overview.js";
import { card, sentence } from "./panel.js";
import { setOptions, tabs } from "./parts.js";
import { showDocument } from "./reader.js";
import { review } from "./review.js";
import { showBreaking, stories } from "./stories.js";
import { terms } from "./terms.js";
import { themes } from "./themes.js";
import { topics } from "./topics.js";
import { trends } from "./trends.js";

const first = { overview, explore, stories, themes, review, monitors };
/** These share the last tab. */
const further = { trends, categories, terms, topics };
/** @type {Map<string, (corpus: Corpus, tileRow: HTMLElement) => View>} */
const views = new Map(Object.entries({ ...first, ...further }));
const beatMilliseconds = 1000;
/** A server that takes longer to give its totals counts as lost. */
const silenceMilliseconds = 15_000;

const corpusMenu = /** @type {HTMLSelectElement} */ (byID("corpus"));
const tileRow = h("dl", { class: "tiles" });
/** @type {Map<string, Meter>} */
const meters = new Map();
let leaving = new AbortController();
/** @type {Visit | undefined} */
let visit;

/** @param {string} name */
const title = (name) => name[0].toUpperCase() + name.slice(1);

/** @param {"live" | "lost" | ""} state @param {string} reason */
function showConnection(state, reason = "") {
  Object.assign(byID("connection"), { className: "connection " + state, title: reason });
  patch(byID("connection"), { live: "Live", lost: "Reconnecting…", "": "" }[state]);
  document.body.classList.toggle("stale", state === "lost");
}

/** @param {Content} content */
function showContent(content) {
  // A search makes its view anew, and must not take the keyboard out of its box, nor a link leave it nowhere.
  const focused = document.activeElement, searching = focused?.matches("[name=q]");
  byID("main").replaceChildren(h("h1", { class: "unseen" }, document.title), h("div", { class: "grid" }, content));
  /** @type {HTMLElement | null} */
  const next = document.querySelector(searching ? "[name=q]" : "[autofocus]") ?? (focused?.isConnected ? null : byID("main"));
  next?.focus({ preventScroll: true });
}

function showHeader() {
  const { corpus, view } = here();
  document.title = `${title(view)} · ${corpus} · fqstream`;
  patch(byID("views"), Object.keys(first).map((name) => h("a", { href: toView(name), "aria-current": name === view && "page" }, title(name))),
    h("a", { href: toView("trends"), "aria-current": view in further && "page" }, "More"));
}

/** @param {string} name @param {Corpus} corpus @returns {View} */
function makeView(name, corpus) {
  const { content, panels } = (views.get(name) ?? overview)(corpus, tileRow);
  return { content: [name in further && tabs("More views", Object.keys(further).map((view) => [toView(view), title(view), view === name])), content], panels };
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
  /** @type {Corpus | undefined} */
  #corpus;
  /** @type {View["panels"]} */
  #panels = [];

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  async run() {
    while (!this.signal.aborted) {
      try {
        if (!document.hidden || !this.#showing) await this.#beat(either(this.signal, after(silenceMilliseconds)));
      } catch (error) {
        if (this.signal.aborted) return;
        if (error instanceof Refusal && error.code === "unauthorized") return askForToken();
        this.#fail(/** @type {Error} */ (error));
      }
      await new Promise((resolve) => setTimeout(resolve, beatMilliseconds));
    }
  }

  /** Opens or closes a document over the view, which stays as it is. */
  read() {
    if (this.#corpus) showDocument(this.#corpus);
    return Boolean(this.#corpus);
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
    const totalsOf = (/** @type {string} */ name) => {
      const brief = new Corpus(name, signal);
      return Promise.all([brief.ask("stats"), brief.ask("status")]);
    };
    // If the address names the corpus, its totals need not wait for the list. Their failure is reported once the header is drawn.
    const totals = here().corpus ? totalsOf(here().corpus) : undefined;
    totals?.catch(() => {});
    const list = await listCorpora(signal);
    if (here().view === "search") history.replaceState(null, "", fromSearch());
    const name = here().corpus || list.default, view = views.has(here().view) ? here().view : "overview";
    if (name !== here().corpus || view !== here().view) history.replaceState(null, "", address(view, Object.fromEntries(here().params), name));
    showHeader();
    setOptions(corpusMenu, list.corpora.map((c) => [c.name, c.name]), name);
    corpusMenu.hidden = false;

    const corpus = new Corpus(name, this.signal), [stats, status] = await (totals ?? totalsOf(name));
    this.signal.throwIfAborted();
    const meter = meters.get(name) ?? new Meter();
    meters.set(name, meter);
    meter.read(stats.written);
    patch(tileRow, tiles(stats, status, meter));
    showConnection("live");

    if (!this.#corpus) {
      showFilter(corpus);
      showDocument(corpus);
    }
    this.#corpus = corpus;
    // A monitor may be made before the first document comes.
    if (stats.documents === 0 && view !== "monitors") this.#show("empty", () => feedingHelp(corpus, hasToken()));
    else this.#show("view", () => makeView(view, corpus));

    const counts = `${stats.incarnation} ${stats.as_of}`;
    if (counts !== this.#counts) this.#version++;
    this.#counts = counts;
    for (const panel of this.#panels) panel.tick(this.#version);
    this.#follow(corpus);
  }

  /**
   * A refit changes answers but not the counts, and only the scores' stream tells of it. Stories break on the same stream.
   * @param {Corpus} corpus
   */
  async #follow(corpus) {
    if (this.#following || document.hidden) return;
    this.#following = true;
    // A browser allows a host six connections, so a hidden tab gives up its own.
    const stream = new AbortController(), signal = either(this.signal, stream.signal);
    document.addEventListener("visibilitychange", () => stream.abort(), { signal });
    await corpus.follow(() => this.#version++, showBreaking, signal).catch(() => {}); // The next beat reports a lost server, and follows again.
    stream.abort();
    this.#following = false;
  }
}

function open() {
  leaving.abort();
  leaving = new AbortController();
  visit = new Visit(leaving.signal);
  visit.run();
}

/** @param {string} url */
function withoutDocument(url) {
  const [path, ...query] = new URL(url).hash.split("?"), params = new URLSearchParams(query.join("?"));
  params.delete("doc");
  params.sort();
  return path + "?" + params;
}

corpusMenu.onchange = () => location.assign(address(here().view, {}, corpusMenu.value));
addEventListener("hashchange", ({ oldURL, newURL }) => {
  if (withoutDocument(oldURL) === withoutDocument(newURL) && visit?.read()) return;
  if (!here().params.has("top")) scrollTo(0, 0);
  open();
});
open();
