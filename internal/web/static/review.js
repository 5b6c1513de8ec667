// Review: label the documents that teach most, and check the labels that look wrong, by keyboard.
import { amended, link, param, toView } from "./address.js";
import { accuracy } from "./categories.js";
import { h, patch } from "./dom.js";
import { isShortcut } from "./filterbar.js";
import * as format from "./format.js";
import { card, note, panel } from "./panel.js";
import { badge, tabs, tile } from "./parts.js";
import { Queue } from "./queue.js";

/** @param {string} name */
const key = (name) => h("kbd", {}, name);

/** @param {Queue} queue */
function progress({ steps }) {
  const given = steps.filter((step) => step.labels), agreed = given.filter((step) => step.labels?.includes(step.item.choices[0]));
  return [
    h("dl", { class: "accuracy" }, tile("Labelled", format.count(given.length), "in this visit"),
      given.length > 0 && tile("First choice taken", format.percent(agreed.length / given.length), "of these hard cases")),
    h("ol", { class: "items tight" }, given.slice(-6).reverse().map(({ item, labels = [] }) => h("li", { "data-key": item.id },
      link(amended({ doc: item.id }), item.title || item.text.slice(0, 200), { class: "preview short" }), h("p", { class: "facts" }, labels.map(badge))))),
  ];
}

/** @param {Corpus} corpus @returns {View} */
export function review(corpus) {
  const suspect = param("list") === "suspect";
  const [body, done, known] = [h("div", { class: "body" }), h("div", { class: "body" }), h("datalist", { id: "labels" })];
  const box = h("input", { name: "label", list: "labels", dir: "auto", autocomplete: "off", placeholder: "Any label, old or new (L)", "aria-label": "Any label", required: true });
  const several = h("input", { type: "checkbox", name: "several", onchange: () => draw() });
  const form = h("form", { class: "ask row" }, box, known, h("button", {}, "Give"), h("label", { class: "check" }, several, "Several labels", key("M")));
  const [buttons, outcome] = [h("div", { class: "steps" }), h("p", { class: "lead", role: "status" })];
  const queue = new Queue(corpus, suspect, draw);
  /** The labels that are ticked, while several may be. @type {Set<string>} */
  let picked = new Set();
  /** @type {import("./queue.js").Item | undefined} */
  let shown;

  /** @param {string} label */
  function choose(label) {
    if (!several.checked) return queue.decide([label]);
    if (!picked.delete(label)) picked.add(label);
    draw();
  }
  const offered = () => [...new Set([...(shown?.choices ?? []), ...(shown?.labels ?? []), ...picked])];
  const save = () => several.checked && queue.decide([...picked]);

  function draw() {
    const item = queue.current;
    if (item !== shown) picked = new Set(item?.labels);
    shown = item;
    const finished = suspect ? "No label is left to check" : "No document is waiting for a label";
    patch(body, !item ? (queue.busy ? h("p", { class: "note loading" }, suspect ? "Checking the labels. The first list takes five fits…" : "Working…") : note(finished)) : [
      h("article", { "data-key": item.id, class: "candidate" },
        h("p", { class: "facts" }, link(amended({ doc: item.id }), item.id, { class: "id" }), h("time", {}, format.moment(item.time)),
          item.labels.length > 0 && ["Now labelled", ...item.labels.map(badge)]),
        h("div", { class: "text", dir: "auto", tabindex: item.text.length > 500 && 0 }, item.title && h("h3", {}, item.title), format.reflowable(item.text))),
      h("div", { class: "choices", role: "group", "aria-label": "Labels" }, offered().map((label, i) =>
        h("button", { "data-key": i, "aria-pressed": several.checked && String(picked.has(label)), onclick: () => choose(label) },
          i < 9 && key(String(i + 1)), h("bdi", {}, format.breakable(label)),
          item.labels.includes(label) ? h("small", {}, "its label") : i === 0 && item.confidence > 0 && h("small", {}, format.percent(item.confidence))))),
    ]);
    body.ariaBusy = String(queue.busy);
    form.hidden = !item;
    patch(buttons,
      item && several.checked && h("button", { class: "primary", "data-key": "save", onclick: save }, "Save ", key("Enter")),
      h("button", { "data-key": "skip", disabled: !item, onclick: () => queue.decide() }, item?.labels.length ? "Keep as it is " : "Skip ", key("S")),
      h("button", { "data-key": "undo", disabled: queue.steps.length === 0, onclick: () => queue.undo() }, "Undo ", key("U")));
    outcome.classList.toggle("problem", queue.failed);
    patch(outcome, queue.outcome);
    patch(done, progress(queue));
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    if (queue.busy || !box.value.trim()) return;
    choose(box.value.trim());
    box.value = "";
    box.blur(); // So that the next key is a shortcut again.
  };
  box.onkeydown = (event) => void (event.key === "Escape" && box.blur());
  addEventListener("keydown", (event) => {
    const label = /^[1-9]$/.test(event.key) ? offered()[Number(event.key) - 1] : undefined;
    const activates = event.target instanceof Element && event.target.matches("a, button");
    /** @type {Record<string, (() => unknown) | false>} */
    const actions = { s: () => queue.decide(), u: () => queue.undo(), l: () => box.focus(), m: () => several.click(), enter: !activates && save };
    const action = label === undefined ? actions[event.key.toLowerCase()] : () => choose(label);
    if (!action || !isShortcut(event) || !body.isConnected) return;
    event.preventDefault();
    action();
  }, { signal: corpus.signal });

  const running = panel({ title: "Accuracy", hint: "It takes in each label that you give.", always: true }, async () => {
    const live = await corpus.ask("categories", { top: 1 }), reply = live.running_accuracy ? live : await corpus.ask("categories", { top: 1, replay: true });
    patch(known, reply.categories.map(({ label }) => h("option", { value: label, "data-key": label })));
    return reply;
  }, (reply) => (reply.running_accuracy ? accuracy(reply.running_accuracy) : note("It appears once a document has been predicted and then labelled")));
  const lists = tabs("Lists", [[toView("review"), "Label next", !suspect], [toView("review", { list: "suspect" }), "Suspect labels", suspect]]);
  const heading = suspect ? { title: "Suspect labels", hint: "A model that did not learn from this document would label it otherwise." } :
    { title: "Label next", hint: "The classifier is least sure of these, so each label teaches it most." };
  queue.start(param("id"));
  return {
    content: [lists, card({ ...heading, size: "most", short: true, actions: buttons }, body, form, outcome),
      h("div", { class: "stack third" }, running.element, card({ title: "Progress" }, done))],
    panels: [running, queue],
  };
}
