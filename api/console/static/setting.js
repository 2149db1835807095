// One setting on a page: its control, where its value comes from, and its unsaved edit.
import { graphql } from "./api.js";
import { control, describe, toggle } from "./controls.js";
import { element } from "./dom.js";
import { button } from "./rows.js";

const SET = "mutation($key: String!, $value: JSON, $workspace: String) { setSetting(key: $key, value: $value, workspace: $workspace) { key } }";
const RESET = "mutation($key: String!, $workspace: String) { resetSetting(key: $key, workspace: $workspace) { key } }";
const TEXT_RULES = { name: "Use up to 64 letters, digits, '.', '_' or '-'.", id: "Use small letters, digits and dashes." };
const CHANGED_ELSEWHERE = "This was changed elsewhere while you edited it. Saving replaces that change; Discard shows it.";
const workspace = document.body.dataset.workspace || null;

export class Setting {
  constructor(row) {
    this.row = row;
    this.editor = row.querySelector(".editor");
    this.editor.addEventListener("input", ({ target }) => {
      if (this.fields.contains(target)) this.own = true;
      this.complain(null);
    });
    this.load();
  }

  load() {
    this.source = this.row.dataset.setting;
    this.saved = JSON.parse(this.source);
    this.show(this.saved.value, this.saved.own);
    this.first = JSON.stringify(this.control.read());
  }

  /** Takes in what was saved elsewhere, unless that would drop an edit. */
  follow() {
    if (this.source === this.row.dataset.setting) return;
    if (this.dirty) return this.source && this.complain(CHANGED_ELSEWHERE);
    const inputs = () => [...this.editor.querySelectorAll("input, select, textarea, button")];
    const focused = inputs().indexOf(document.activeElement);
    this.load();
    inputs()[focused]?.focus({ preventScroll: true });
  }

  get dirty() {
    const garbled = [...this.fields.querySelectorAll("input")].some(({ validity }) => validity.badInput);
    if (garbled || JSON.stringify(this.control.read()) !== this.first) return true;
    // Typing the default back in is no edit. Turning Override on is one.
    return this.own !== this.saved.own && (this.saved.overrides || !this.own);
  }

  get refused() {
    return !this.error.hidden;
  }

  show(value, own) {
    const { key, label, schema, above, overrides, placeholder } = this.saved;
    this.own = own;
    this.control = control(schema, value, { name: key, label, above, placeholder });
    const beside = above.filter((row) => !row.name).map(describe);
    this.fields = element("fieldset", {}, ...beside, this.control.node);
    this.error = element("p", { class: "bad toned", role: "alert", hidden: "" });
    this.override = overrides ? toggle(own, { label: `Override ${label}` }).node : null;
    this.override?.addEventListener("input", () => (this.override.checked ? (this.own = true) : this.reset()));
    this.origin = element("small");
    this.resetter = button({ class: "link" }, () => this.reset(), "Reset to default");
    const switcher = this.override && element("label", {}, this.override, "Override");
    this.editor.replaceChildren(this.fields, element("div", { class: "origin" }, switcher, this.origin, this.resetter), this.error);
    this.complain(null);
  }

  reset() {
    this.show(this.saved.unset, false);
    (this.override ?? this.fields.querySelector("input, select, textarea, button")).focus();
    this.editor.dispatchEvent(new Event("input", { bubbles: true }));
  }

  complain(message, input = null) {
    Object.assign(this.error, { hidden: !message, textContent: message ?? "" });
    for (const marked of this.fields.querySelectorAll("[aria-invalid]")) marked.ariaInvalid = null;
    if (!input) return;
    input.ariaInvalid = "true";
    input.closest("details")?.setAttribute("open", "");
  }

  mark() {
    const { overrides, own } = this.saved;
    const dirty = this.dirty;
    const set = this.own && (dirty || own);
    this.fields.disabled = overrides && !this.own;
    this.origin.textContent = overrides && !set ? "Inherited from global default" : "";
    this.resetter.hidden = !set;
    this.editor.classList.toggle("dirty", dirty);
  }

  /** Resolves to whether it was taken. */
  async save() {
    const value = this.control.read();
    const invalid = this.own && this.fields.querySelector(":is(input, select, textarea):invalid");
    if (invalid) return this.complain(`${invalid.ariaLabel}: ${invalid.validationMessage}`, invalid), false;
    const { key, overrides, unset } = this.saved;
    const sets = this.own && (overrides || JSON.stringify(value) !== JSON.stringify(unset));
    try {
      await graphql(sets ? SET : RESET, { key, workspace, ...(sets && { value }) });
    } catch (error) {
      return this.explain(error.message), false;
    }
    if (JSON.stringify(this.control.read()) === JSON.stringify(value)) this.own = sets; // Else it was edited meanwhile.
    [this.first, this.saved.own, this.source] = [JSON.stringify(value), sets, null];
    this.complain(null);
    return true;
  }

  /** A refusal may end with the path of the value at fault, such as `$[1].name`. */
  explain(message) {
    const [, problem, index, name] = message.match(/: ((?:Expected|[a-z]+ [a-z]).*) - at `\$(?:\[(\d+)\])?(?:\[\.\.\.\])?\.?(\w*)/) ?? [];
    const row = index ? this.fields.querySelector(".rows")?.children[index] : this.fields;
    const inputs = (name ? row?.querySelector(`[data-field="${name}"]`) : row)?.querySelectorAll("input, select, textarea") ?? [];
    const input = name || inputs.length === 1 ? inputs[0] : null;
    const rule = message.includes("matching regex") ? (TEXT_RULES[name] ?? "This is not in the form that it needs.") : null;
    const plain = rule ?? (problem ? `${problem}.` : message);
    this.complain([problem && index && name ? `Row ${+index + 1}, ${input?.ariaLabel ?? name}:` : "", plain].join(" ").trim(), input);
  }
}
