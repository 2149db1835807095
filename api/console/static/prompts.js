// The Prompts tab. Edits are drafts until they are saved, and the preview follows them.
import { graphql } from "./api.js";
import { element, morph, on } from "./dom.js";
import { toast } from "./feedback.js";
import { refreshOn } from "./live.js";
import { identified, partsOf } from "./prompt_cards.js";
import { saveBar } from "./savebar.js";

const PREVIEW = `query($anatomy: String!, $workspace: String, $conditions: [PromptEntry!], $drafts: [PromptEntry!]) {
  saved: promptParts(workspace: $workspace) { key text }
  promptPreview(anatomy: $anatomy, workspace: $workspace, conditions: $conditions, drafts: $drafts) {
    sections { part text }
    cards { condition alternatives includedBy inPreview part {
      key name description kind tags text inherited editable globalOnly required fragments usedBy problems placeholders { name help }
    } }
  }
}`;
const SEARCH = "query($query: String!, $workspace: String) { searchPrompts(query: $query, workspace: $workspace) { fields excerpt part { key name anatomies } } }";
const SET = "mutation($key: String!, $text: String!, $workspace: String) { setPrompt(key: $key, text: $text, workspace: $workspace) { key } }";
const REVERT = "mutation($key: String!, $workspace: String) { revertPrompt(key: $key, workspace: $workspace) { key } }";

const $ = (id) => document.getElementById(id);
const workspace = document.body.dataset.workspace || null;
const anatomies = new Map([...document.querySelectorAll("[data-anatomy]")].map((tab) => [tab.dataset.anatomy, tab]));
const edits = new Map();
let [cards, saved, drawn, searched] = [[], new Map(), 0, 0];
let anatomy, open, typing;

const tellBar = saveBar({
  async save() {
    for (const [key, edit] of [...edits]) {
      try {
        await graphql(edit.reverts ? REVERT : SET, { key, workspace, ...(edit.reverts ? {} : { text: edit.text }) });
        if (edits.get(key) === edit) edits.delete(key);
      } catch (error) {
        edit.refusal = error.message;
      }
    }
    const [key, edit] = [...edits].find(([, { refusal }]) => refusal) ?? [];
    await (key ? choose(edit.anatomy, key) : draw());
    return edits.size;
  },
  discard: () => (edits.clear(), draw()),
});
const count = () => tellBar(edits.size, [...edits.values()].filter(({ refusal }) => refusal).length);

async function draw() {
  count();
  const turn = ++drawn;
  const inputs = [...document.querySelectorAll(`.conditions[data-of="${anatomy}"] [name]`)];
  const conditions = inputs.map((one) => ({ key: one.name, value: one.type === "checkbox" ? (one.checked ? "on" : "off") : one.value }));
  const drafts = [...edits].map(([key, { text }]) => ({ key, value: text }));
  const answer = await graphql(PREVIEW, { anatomy, workspace, conditions, drafts }).catch((error) => toast(error.message, "bad"));
  if (!answer || turn !== drawn) return;
  saved = new Map(answer.saved.map(({ key, text }) => [key, text]));
  cards = identified(answer.promptPreview.cards);
  const names = new Map(cards.map(({ part }) => [part.key, part.name]));
  const section = ({ part, text }) => element("div", { "data-part": part }, element("small", {}, names.get(part) ?? part), element("pre", {}, text));
  $("compiled").replaceChildren(...answer.promptPreview.sections.map(section));
  drawCards();
}

function drawCards() {
  morph($("parts"), partsOf(cards, edits, open));
  const key = cards.find(({ id }) => id === open)?.part.key;
  const [area, text] = [$(`${open}-text`), edits.get(key)?.text ?? saved.get(key)];
  if (area && !area.readOnly && area.value !== text) area.value = text;
  for (const section of $("compiled").children) section.classList.toggle("current", section.dataset.part === key);
}

async function choose(key, part = null) {
  anatomy = key;
  for (const [one, tab] of anatomies) tab.ariaCurrent = one === key ? "true" : null;
  for (const piece of document.querySelectorAll("[data-of]")) piece.hidden = piece.dataset.of !== key;
  history.replaceState(null, "", `#${key}`);
  open = part && `part-${part}-1`;
  await draw();
  if (part) $(open)?.scrollIntoView({ block: "nearest" });
  if (part) $(`${open}-text`)?.focus({ preventScroll: true });
}

on("click", "[data-anatomy]", (tab) => choose(tab.dataset.anatomy));
on("input", ".conditions", draw);
on("click", ".part-head", ({ parentElement: { id } }) => {
  open = open === id ? null : id;
  drawCards();
  const current = $("compiled").querySelector(".current");
  if (current) $("compiled").scrollTop = current.offsetTop - 8;
});
on("input", ".part textarea", (area) => {
  const key = area.closest(".part").dataset.part;
  if (area.value === saved.get(key)) edits.delete(key);
  else edits.set(key, { text: area.value, anatomy });
  count();
  clearTimeout(typing);
  typing = setTimeout(draw, 120);
});
on("click", "[data-insert]", (chip) => {
  const area = chip.closest(".part").querySelector("textarea");
  area.setRangeText(chip.dataset.insert, area.selectionStart, area.selectionEnd, "end");
  area.focus();
  area.dispatchEvent(new Event("input", { bubbles: true }));
});
on("click", "[data-revert]", () => {
  const { part } = cards.find(({ id }) => id === open);
  if (part.tags.includes("MODIFIED")) edits.set(part.key, { text: part.inherited, reverts: true, anatomy });
  else edits.delete(part.key);
  $(`${open}-text`).focus();
  draw();
});
on("click", "#show-preview", (button) => {
  const shown = $("preview").classList.toggle("shown");
  Object.assign(button, { ariaExpanded: shown, textContent: `${shown ? "Hide" : "Show"} compiled preview` });
});

async function search() {
  const [query, turn] = [$("prompt-search").value.trim(), ++searched];
  const answer = query ? await graphql(SEARCH, { query, workspace }).catch((error) => toast(error.message, "bad")) : null;
  if (turn !== searched) return;
  const found = answer?.searchPrompts ?? [];
  const named = (keys) => [...new Set(keys)].map((key) => anatomies.get(key).textContent).join(", ");
  const places = named(found.flatMap(({ part }) => part.anatomies));
  const total = found.length === 1 ? "1 part matches" : `${found.length} parts match`;
  $("match-count").textContent = !answer ? "" : found.length ? `${total}, in ${places || "no prompt"}.` : "No part matches.";
  $("matches").replaceChildren(
    ...found.map(({ part, fields, excerpt }) => {
      const where = `In its ${fields.join(", ").toLowerCase()}${part.anatomies.length ? "" : ". No prompt includes it."}`;
      const quote = fields.at(-1) === "NAME" ? null : element("small", { class: "mono" }, excerpt);
      const match = element("button", {}, element("strong", {}, part.name), element("small", {}, where), quote);
      match.disabled = !part.anatomies.length;
      match.addEventListener("click", () => choose(part.anatomies.includes(anatomy) ? anatomy : part.anatomies[0], part.key));
      return match;
    }),
  );
}
on("input", "#prompt-search", search);
on("keydown", ".anatomies", (_, { key }) => {
  if (key !== "Escape") return;
  Object.assign($("prompt-search"), { value: "" }).focus();
  search();
});

refreshOn(() => false);
document.addEventListener("refreshed", draw);
choose(anatomies.has(location.hash.slice(1)) ? location.hash.slice(1) : anatomies.keys().next().value);
