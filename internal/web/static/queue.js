// The documents that wait for review, and the decisions that can be undone.
import { filter } from "./address.js";

/** @typedef {{id: string, time: string, title: string, text: string, labels: string[], choices: string[], confidence: number}} Item choices has the classifier's best first */
/** @typedef {{item: Item, labels?: string[]}} Step it has no labels if the document was passed over */

/** A list is labelled before the next is asked for, so that the next is chosen with what it taught. */
const listSize = 10, runnersUp = 5;

export class Queue {
  /** @type {Item | undefined} */
  current;
  /** @type {Step[]} */
  steps = [];
  busy = false;
  failed = false;
  outcome = "";
  /** @type {Item[]} */
  #waiting = [];
  /** The last label's place in the stream, which the next list must include. */
  #asOf = 0;
  #version = -1;

  /** @param {Corpus} corpus @param {boolean} suspect @param {() => void} changed */
  constructor(corpus, suspect, changed) {
    this.corpus = corpus;
    this.command = suspect ? /** @type {const} */ ("review-suspect") : /** @type {const} */ ("review-next");
    this.changed = changed;
  }

  /**
   * Does one thing at a time, and drops any other, so that a key never acts on a document that has not been seen.
   * @param {() => Promise<unknown>} work @param {boolean} quietly shows no sign of it until it ends
   */
  async #run(work, quietly = false) {
    if (this.busy) return;
    this.busy = true;
    if (!quietly) this.changed();
    try {
      if (this.failed) this.outcome = "";
      this.failed = false;
      await work();
      if (!this.current && this.#waiting.length === 0) {
        if (!quietly) this.changed();
        await this.#refill();
      }
      this.current ??= this.#waiting.shift();
    } catch (error) {
      this.failed = true;
      this.outcome = "That failed: " + /** @type {Error} */ (error).message;
    }
    this.busy = false;
    this.changed();
  }

  /**
   * @param {string} id
   * @param {string[]} [suggested] by a model that did not learn from the document. They lead, since the classifier has learnt its present labels.
   * @returns {Promise<Item>}
   */
  async #load(id, suggested) {
    const { title = "", text, preview, labels, time } = await this.corpus.ask("get", { id, min_as_of: this.#asOf });
    const shown = text ?? preview, verdict = await this.corpus.ask("classify", { text: `${title}\n${shown}`.trim(), top: runnersUp });
    const confidence = !suggested && verdict.predicted?.length === 1 ? verdict.confidence ?? 0 : 0; // Otherwise it is not the first choice's.
    const choices = [...new Set([...(suggested ?? []), ...(verdict.scores ?? []).map((score) => score.label)])];
    return { id, time, title, text: shown, labels, confidence, choices };
  }

  async #refill() {
    const seen = new Set(this.steps.map((step) => step.item.id));
    // A document that was passed over, or given the labels that it had, is listed again.
    const again = this.steps.filter((step) => !step.labels?.length || step.item.labels.length > 0).length;
    const { documents } = await this.corpus.ask(this.command, { ...filter(), top: listSize + again, min_as_of: this.#asOf });
    const fresh = documents.flatMap((listed) => (seen.has(listed.id) || ("score" in listed && listed.score <= 0) ? [] : [listed]));
    const loads = await Promise.allSettled(fresh.slice(0, listSize).map((listed) => this.#load(listed.id, "score" in listed ? listed.predicted : undefined)));
    this.#waiting = loads.flatMap((load) => (load.status === "fulfilled" ? [load.value] : [])); // Some may have been deleted meanwhile.
    if (this.#waiting.length === 0 && loads[0]?.status === "rejected") throw loads[0].reason;
  }

  /** @param {string} id of a document to begin with, or empty */
  start(id) {
    this.#run(async () => (this.current = id ? await this.#load(id) : undefined));
  }

  /**
   * An empty queue looks again when the corpus changes.
   * @param {number} version
   */
  tick(version) {
    if (!this.current && version !== this.#version) this.#run(async () => {}, true);
    this.#version = version;
  }

  /** @param {string} id @param {string[]} labels */
  async #relabel(id, labels) {
    const receipt = await this.corpus.relabel(id, labels);
    if (receipt.last_unknown_relabel === id) throw new Error("the document is no longer in the corpus");
    this.#asOf = receipt.as_of;
  }

  /** @param {string[]} [labels] left out to pass the document over */
  decide(labels) {
    const item = this.current;
    if (item) this.#run(async () => {
      if (labels) await this.#relabel(item.id, labels);
      this.steps.push({ item, labels });
      this.outcome = labels ? `Saved: ${item.id} has ${labels.join(", ") || "no label"}.` : `Left ${item.id} as it was.`;
      this.current = undefined;
    });
  }

  undo() {
    const step = this.steps.at(-1);
    if (step) this.#run(async () => {
      if (step.labels) await this.#relabel(step.item.id, step.item.labels);
      this.steps.pop();
      if (this.current) this.#waiting.unshift(this.current);
      this.outcome = `Undone: ${step.item.id} is as it was.`;
      this.current = step.item;
    });
  }
}
