// Monitors: make one from the present filter, try it on the stored documents, and follow its events and deliveries.
import { address, amended, filter, link, param } from "./address.js";
import { h, patch } from "./dom.js";
import * as format from "./format.js";
import { card, note, panel, prose } from "./panel.js";
import { documentItem, examples, field, menu, more } from "./parts.js";

const shownEvents = 8, page = 20;

/** @type {Record<string, string>} */
const occasions = { match: "Each match", spike: "A spike", silence: "A silence", alerts: "Each term alert", stories: "Each story that breaks" };

/** @param {string} name */
const toMonitor = (name) => amended({ monitor: name });

/** @param {API.Notice} notice */
function noticeItem(notice) {
  const { monitor, on, id, preview = "", where, since = "", until = "", documents = 0, usual = 0 } = notice;
  const source = monitor && link(address("monitors", { monitor }), monitor, { class: "action last" }), key = notice.event_id ?? id ?? notice.time;
  if (id !== undefined) return documentItem({ ...notice, id, preview }, key, source);
  // A silence has no documents of its own, so it leads to those before it.
  const target = address("explore", on === "spike" ? { where, since, until } : { where, until });
  return h("li", { "data-key": key },
    link(target, `${on === "spike" ? format.counted(documents, "document") : "No document"}, against ${format.roughly(usual)} usually`, { class: "headline" }),
    h("p", { class: "facts" }, format.period(since, until), source), examples(notice.examples ?? [], 1));
}

/** @param {API.MonitorEvents} reply */
export const eventList = ({ events }) => h("ul", { class: "items tight" }, events.toReversed().map(noticeItem));

/** @param {API.Webhook} webhook */
const deliveries = ({ origin, delivered, backlog, lost, failures, last_delivered: last, last_error: error = "" }) => [
  h("p", { class: "facts" }, h("span", { class: "id" }, "→ " + origin), h("b", {}, format.count(delivered) + " delivered"),
    backlog > 0 && h("b", {}, format.count(backlog) + " waiting"), lost > 0 && h("span", { class: "problem" }, format.count(lost) + " lost"),
    last && h("time", {}, "last " + format.moment(last))),
  failures > 0 && h("p", { class: "lead problem" }, prose(`Failing after ${format.counted(failures, "post")}: ${error}`)),
];

/** @param {Corpus} corpus @param {() => void} changed */
function listPanel(corpus, changed) {
  const top = Number(param("top")) || page, outcome = h("p", { class: "lead problem", role: "alert" });
  /** Removing loses a webhook's backlog, so it takes a second press. */
  let doomed = "";
  /** @param {"pause" | "resume" | "remove"} change @param {string} name */
  async function apply(change, name) {
    doomed = change === "remove" && doomed !== name ? name : "";
    if (doomed) return list.redraw();
    await corpus.changeMonitor(change, { name }).then(() => patch(outcome), (error) => patch(outcome, prose(error.message)));
    if (change === "remove" && name === param("monitor")) location.hash = toMonitor("");
    changed();
  }
  /** @param {API.Monitor} monitor */
  const item = ({ name, on = "match", where, paused, matches, period, sensitivity, problem, webhook }) => h("li", { "data-key": name },
    h("p", { class: "spread" }, h("span", {}, link(toMonitor(name), format.breakable(name), { class: "headline" }), " ", paused && h("span", { class: "badge tag" }, "paused")),
      h("span", { class: "actions" },
        h("button", { class: "action", onclick: () => apply(paused ? "resume" : "pause", name) }, paused ? "Resume" : "Pause"),
        h("button", { class: doomed === name ? "action problem" : "action", onclick: () => apply("remove", name) }, doomed === name ? "Remove for good?" : "Remove"))),
    where && link(address("explore", { where }), h("code", {}, where), { class: "preview" }),
    h("p", { class: "facts" }, h("b", {}, format.counted(matches, "event")), occasions[on] + (period ? ` (${format.span(period)}, ${sensitivity} sensitivity)` : "")),
    problem && h("p", { class: "lead problem" }, prose("Not watching: " + problem)),
    webhook && deliveries(webhook));
  /** @type {Panel} */
  const list = panel({ title: "Monitors", always: true }, () => corpus.ask("monitors", { top: top + 1 }), ({ monitors }) =>
    monitors.length === 0 ? note("There are no monitors yet") :
      [h("ul", { class: "items" }, monitors.slice(0, top).map(item)), monitors.length > top && more({ top: String(top + 5 * page) })]);
  list.element.append(outcome);
  return list;
}

/** @param {Corpus} corpus */
function eventsPanel(corpus) {
  const name = param("monitor");
  const heading = name ? { title: "Events of " + name, actions: link(toMonitor(""), "See all", { class: "action" }) } : { title: "Latest events" };
  return panel({ ...heading, always: true, held: true }, () => corpus.ask("monitor-events", { name, top: name ? page : shownEvents }),
    (reply) => (reply.events.length === 0 ? note("Nothing has fired yet") : eventList(reply)));
}

/** @param {API.MonitorChange} change */
const receipt = ({ monitor, warning, webhook_secret: secret }) => [
  h("p", { class: "lead" }, `Added ${monitor.name}. It watches the documents that arrive from now on.`),
  warning && h("p", { class: "lead problem" }, prose(warning)),
  secret && [h("p", { class: "lead" }, "Its posts are signed with this secret. Copy it now: it is not shown again."), h("pre", {}, secret)],
];

/** @param {Corpus} corpus @param {() => void} added */
function maker(corpus, added) {
  const where = param("where") || "*", outcome = h("div", { role: "status" });
  const on = menu("on", [["", occasions.match], ["spike", occasions.spike], ["silence", occasions.silence]], retry);
  const period = menu("period", [["10m", "10 minutes"], ["1h", "1 hour"], ["", "1 day"], ["7d", "7 days"]], retry);
  const sensitivity = menu("sensitivity", [["low", "Low"], ["", "Medium"], ["high", "High"]], retry);
  const ofRates = [field("Period", period), field("Sensitivity", sensitivity)];
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  const name = h("input", { ...plain, name: "name", required: true, placeholder: "refunds" });
  const webhook = h("input", { ...plain, name: "webhook", type: "url", placeholder: "https://…" });
  const shape = h("select", { name: "format" }, h("option", { value: "json" }, "JSON"), h("option", { value: "slack" }, "Slack"));
  const button = h("button", { class: "primary" }, "Add monitor");
  const form = h("form", { class: "maker" },
    h("pre", { dir: "auto" }, where),
    h("div", { class: "controls" }, field("Name", name), field("Fire on", on), ofRates),
    h("div", { class: "controls" }, field("Post each event to (optional)", webhook), field("As", shape)), button);
  const condition = () => ({ where, on: on.value, ...(on.value && { period: period.value || undefined, sensitivity: sensitivity.value }) });
  const trial = panel({ title: "It would have fired on", held: true }, () => corpus.ask("monitor-test", { ...filter(), ...condition(), top: shownEvents }), (reply) =>
    !reply.total ? note("Nothing among the stored documents") : [
      h("p", { class: "count" }, h("strong", {}, format.counted(reply.total, on.value || "document")), reply.total > shownEvents && `the latest ${shownEvents}`), eventList(reply)]);

  const showFields = () => ofRates.forEach((element) => (element.hidden = !on.value));
  function retry() {
    showFields();
    trial.reload();
  }
  showFields();
  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      const posting = webhook.value ? { webhook: webhook.value, webhook_format: shape.value } : {};
      patch(outcome, receipt(await corpus.changeMonitor("add", { name: name.value.trim(), ...condition(), ...posting })));
      name.value = webhook.value = "";
      added();
    } catch (error) {
      patch(outcome, h("p", { class: "lead problem" }, prose(/** @type {Error} */ (error).message)));
    }
    button.disabled = false;
  };
  const hint = param("where") ? "It runs the present filter on each document that arrives." : "Type a filter in the bar above. Without one, it watches every document.";
  return { element: card({ title: "New monitor", hint }, form, outcome), trial };
}

/** @param {Corpus} corpus @returns {View} */
export function monitors(corpus) {
  const reload = () => [list, events].forEach((p) => p.reload());
  const list = listPanel(corpus, reload), events = eventsPanel(corpus), { element, trial } = maker(corpus, reload);
  return {
    content: [h("div", { class: "stack half" }, element, trial.element),
      h("div", { class: param("where") ? "stack half" : "stack half foremost" }, list.element, events.element)],
    panels: [list, events, trial],
  };
}
