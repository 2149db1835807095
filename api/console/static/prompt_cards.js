// The cards of an anatomy, as elements.
import { element } from "./dom.js";

const workspace = document.body.dataset.workspace;
const TAGS = {
  TEMPLATE: ["Template", "info"], FRAGMENT: ["Fragment", "plain"], SHARED: ["Shared", "plain"],
  PER_CRITIC: ["Per critic", "accent"], MODIFIED: ["Modified", "warn"], FIX: ["Fix", "bad"],
};

const badge = (text, tone) => element("span", { class: `badge ${tone}` }, text);
const ticks = (text) => text.split("`").map((piece, i) => (i % 2 ? element("code", {}, piece) : piece));

/** Gives each card an id. One part may stand in an anatomy more than once. */
export function identified(cards) {
  const seen = {};
  return cards.map((card) => ({ ...card, id: `part-${card.part.key}-${(seen[card.part.key] = (seen[card.part.key] ?? 0) + 1)}` }));
}

/** `edits` holds the unsaved ones by part, and `open` is the id of the card whose editor shows. */
export function partsOf(cards, edits, open) {
  const list = element("div", { id: "parts", class: "parts" });
  let group = null;
  for (const card of cards) {
    if (card.alternatives !== (group?.ariaLabel ?? null)) {
      const heading = element("small", {}, `One of these: ${card.alternatives}`);
      group = card.alternatives && element("div", { class: "alternatives", role: "group", "aria-label": card.alternatives }, heading);
      if (group) list.append(group);
    }
    (group ?? list).append(cardOf(card, edits.get(card.part.key), card.id === open));
  }
  return list;
}

function cardOf({ id, part, condition, alternatives, includedBy, inPreview }, edit, open) {
  const modified = edit ? !edit.reverts : part.tags.includes("MODIFIED");
  const problems = edit?.refusal && !part.problems.length ? [edit.refusal] : part.problems;
  const tags = [...part.tags.filter((tag) => tag !== "MODIFIED" && tag !== "FIX"), modified && "MODIFIED", problems.length && "FIX"];
  const head = element(
    "button",
    { class: "part-head", "aria-expanded": open },
    element("span", { class: "row" }, element("strong", {}, part.name), ...tags.filter(Boolean).map((tag) => badge(...TAGS[tag])),
      edit && badge("Unsaved", "accent"), alternatives && inPreview && !includedBy ? badge("In preview", "good push") : null),
    element("small", {}, ...ticks(part.description)),
    condition && !includedBy ? element("small", { class: "condition" }, element("b", {}, "When"), condition) : null,
    open ? null : element("span", { class: "excerpt mono clip" }, part.text.slice(0, 200) || "Empty"),
  );
  const classes = ["part", includedBy && "included", !inPreview && "left-out", workspace && !modified && "inherited"];
  const faults = problems.map((problem) => element("p", { class: "bad toned", role: "alert" }, ...ticks(problem)));
  const unseen = open && !inPreview ? element("p", {}, element("small", {}, "The sample conditions leave this part out of the preview.")) : null;
  const attributes = { id, class: classes.filter(Boolean).join(" "), "data-part": part.key, role: "group", "aria-label": part.name };
  return element("div", attributes, head, open ? editorOf(id, part, modified) : null, ...faults, unseen, part.kind === "PER_CRITIC" ? toCritics() : null);
}

function toCritics() {
  const href = `/settings/verification${workspace ? `?${new URLSearchParams({ workspace })}` : ""}#checks`;
  return element("p", {}, element("a", { href }, "Set it on each Critic, on the Verification tab"));
}

function editorOf(id, part, modified) {
  const attributes = { id: `${id}-text`, class: "mono", "aria-label": `Text of ${part.name}`, spellcheck: "false", "data-keep": "" };
  const area = element("textarea", { ...attributes, readonly: part.editable ? null : "" }, part.text);
  const chip = (text, title, required) => element("button", { class: `chip mono${required ? " required" : ""}`, title, "data-insert": text }, text);
  const note = (label, ...content) => (content.length ? element("div", { class: "row" }, element("small", {}, label), ...content) : null);
  const help = (text) => part.placeholders.find(({ name }) => `{${name}}` === text)?.help;
  const optional = part.placeholders.filter(({ name }) => !part.required.includes(`{${name}}`));
  const fragments = part.fragments.map((key) => chip(`{fragment.${key}}`));
  const guides = [
    note("Must stay", ...part.required.map((text) => chip(text, help(text), true))),
    note("Accepts", ...optional.map(({ name, help }) => chip(`{${name}}`, help))),
    fragments.length ? element("details", {}, element("summary", {}, "Fragments that it may include"), element("div", { class: "row" }, ...fragments)) : null,
  ];
  const where = workspace ? "Go back to the global text" : "Go back to Harmonic's own text";
  const standing = !workspace || modified ? "" : part.globalOnly ? "Global only. It cannot be changed on a Workspace." : "This is the global text. Editing makes a copy for this Workspace.";
  const usedBy = part.tags.includes("SHARED") ? `Used by ${part.usedBy.join(", ")}.` : "";
  const revert = modified && part.editable ? element("button", { class: "button small push", "data-revert": "", title: where }, "Revert") : null;
  const foot = element("div", { class: "row" }, element("small", {}, part.kind === "PER_CRITIC" ? "" : `${standing} ${usedBy}`), revert);
  return element("div", { class: "part-editor", id: `${id}-editor` }, area, ...(part.editable ? guides : []), foot);
}
