// Updates are folded into blocks, and only a window of blocks is in the page, so length costs memory but not speed.
import { request } from "./api.js";
import { element } from "./dom.js";

const WINDOW = { blocks: 120, characters: 30000 };
const NEAR_AN_EDGE = 300;
const LONGEST_BLOCK = 20000;
const MARKDOWN = /[`*#|[]|^\s*(-|>|\d+\.) /m;
const TONES = { completed: "good", failed: "bad", in_progress: "info", "[x]": "good", "[~]": "info" };

export class Transcript {
  #blocks = [];
  #named = new Map();
  #nodes = new Map();
  #changed = new Set();
  #count = 0;
  #from = 0;
  #to = 0;
  #following = true;
  #frame = null;
  #formatting = null;
  #lastTop = 0;

  constructor(box, counter) {
    Object.assign(this, { box, counter });
    box.addEventListener("scroll", () => this.#scrolled(), { passive: true });
  }

  clear() {
    [this.#blocks, this.#count] = [[], 0];
    this.showLatest();
  }

  beginTurn(text) {
    this.#named.clear();
    this.#blocks.push({ kind: "turn", text });
    this.drawSoon();
  }

  add(updates) {
    for (const update of updates) this.#changed.add(this.#fold(update));
    this.#count += updates.length;
    this.drawSoon();
  }

  showStart() {
    [this.#following, this.#from, this.#to] = [false, 0, 0];
    this.#draw();
    this.#scrollTo(0);
  }

  showLatest() {
    this.#following = true;
    this.#draw();
  }

  drawSoon() {
    this.#frame ??= requestAnimationFrame(() => ((this.#frame = null), this.#draw()));
  }

  /** Returns the block that the update went into. */
  #fold(update) {
    const { kind, text = "", id } = update;
    const name = kind === "plan" ? kind : kind === "tool" ? `tool ${id}` : null;
    const [earlier, last] = [this.#named.get(name), this.#blocks.at(-1)];
    if (earlier) {
      // A tool's output comes whole each time from some agents, and in pieces from others.
      const whole = kind === "plan" || text.startsWith(earlier.text) ? text : earlier.text + text;
      return Object.assign(earlier, { text: whole.slice(-10 * LONGEST_BLOCK), title: update.title ?? earlier.title, status: update.status ?? earlier.status });
    }
    if (last?.kind === kind && ["message", "thought", "stderr"].includes(kind) && last.text.length < LONGEST_BLOCK) {
      last.text += text;
      return last;
    }
    const block = { ...update, text };
    this.#blocks.push(block);
    if (name) this.#named.set(name, block);
    return block;
  }

  /** How many blocks, from `start` in a direction, fill this share of the window. Laying out text is the cost. */
  #reach(start, direction, share) {
    let [count, characters] = [0, 0];
    for (let block; (block = this.#blocks[start + direction * count]); count++) {
      if (count >= share * WINDOW.blocks || characters >= share * WINDOW.characters) break;
      if (block.kind === "message" || block.kind === "thought") characters += block.text.length;
    }
    return count;
  }

  /** Near either end of the window, centres it again on what is in sight. */
  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.box;
    if (scrollTop === this.#lastTop || !clientHeight) return;
    this.#lastTop = scrollTop;
    const [below, atEnd] = [scrollHeight - scrollTop - clientHeight, this.#to === this.#blocks.length];
    this.#following = below < 30 && (atEnd || this.#following);
    if (!((scrollTop < NEAR_AN_EDGE && this.#from > 0) || (below < NEAR_AN_EDGE && !atEnd))) return;
    const nodes = [...this.box.children];
    const placeAt = (height) => Math.max(0, nodes.findLastIndex((node) => node.offsetTop <= height));
    const [first, last] = [placeAt(scrollTop), placeAt(scrollTop + clientHeight)];
    const [anchor, before, from] = [nodes[first], nodes[first].offsetTop, this.#from];
    this.#from = from + first - this.#reach(from + first - 1, -1, 0.5);
    this.#to = from + last + 1 + this.#reach(from + last + 1, 1, 0.3);
    this.#draw();
    if (anchor.isConnected && !this.#following) this.#scrollTo(scrollTop + anchor.offsetTop - before);
  }

  #scrollTo(top) {
    this.box.scrollTop = top;
    this.#lastTop = this.box.scrollTop;
  }

  #draw() {
    const { length } = this.#blocks;
    if (this.#following) this.#from = length - this.#reach(length - 1, -1, 1);
    this.#to = this.#following ? length : Math.max(this.#to, this.#from + this.#reach(this.#from, 1, 1));
    const shown = new Set(this.#blocks.slice(this.#from, this.#to));
    for (const [block, node] of this.#nodes) if (!shown.has(block)) node.remove(), this.#nodes.delete(block);
    let next = this.box.firstChild;
    for (const block of shown) {
      const old = this.#nodes.get(block);
      if (old) next = old.nextSibling;
      if (old && !this.#changed.has(block)) continue;
      const node = nodeFor(block);
      if (old?.open) node.open = true;
      old?.remove();
      this.box.insertBefore(node, next);
      this.#nodes.set(block, node);
    }
    this.#changed.clear();
    this.counter.textContent = this.#count ? `${this.#count.toLocaleString("en")} update${this.#count > 1 ? "s" : ""}` : "";
    if (this.#following) this.#scrollTo(this.box.scrollHeight);
    this.#formatting ??= setTimeout(() => this.#format(), 120);
  }

  /** The service renders the Markdown of the messages in the window. If it cannot, they stay plain text. */
  async #format() {
    const due = [...this.#nodes.keys()].filter((one) => one.kind === "message" && one.rendered?.text !== one.text && MARKDOWN.test(one.text));
    const texts = due.map((block) => block.text);
    const response = due.length ? await request("/markdown", { method: "POST", body: JSON.stringify(texts) }).catch(() => null) : null;
    this.#formatting = null;
    if (!response?.ok) return;
    (await response.json()).forEach((html, place) => this.#changed.add(Object.assign(due[place], { rendered: { text: texts[place], html } })));
    this.drawSoon();
  }
}

function nodeFor({ kind, text, title, status, rendered }) {
  const folded = (...summary) =>
    element("details", { class: `${kind} ${text ? "" : "bare"}` }, element("summary", {}, ...summary), text ? element("pre", { tabindex: 0 }, text) : null);
  const clipped = (words) => element("span", { class: "clip" }, words.slice(0, 300));
  switch (kind) {
    case "tool": {
      const said = status === "completed" ? "unseen" : "push";
      return folded(element("i", { class: `dot ${TONES[status] ?? "plain"}` }), clipped(title ?? "Tool"), element("small", { class: said }, status?.replace("_", " ")));
    }
    case "prompt":
    case "stderr":
      return folded(element("b", {}, kind === "prompt" ? "Sent" : "stderr"), clipped(text));
    case "plan": {
      const step = (line) => element("li", { class: TONES[line.slice(0, 3)] ?? "plain" }, element("i", { class: "dot" }), line.replace(/^\[.\] /, ""));
      return element("ul", { class: "plan", "aria-label": "Plan" }, ...text.split("\n").slice(0, 200).map(step));
    }
    case "permission":
      return element("p", { class: "permission notice warn" }, element("b", {}, `Permission ${status ?? ""} `), text);
  }
  if (!rendered) return element("div", { class: kind }, text);
  const node = element("div", { class: `${kind} prose` });
  node.innerHTML = rendered.html;
  (node.lastElementChild ?? node).append(text.slice(rendered.text.length));
  return node;
}
