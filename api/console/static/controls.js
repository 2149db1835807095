// A control for any JSON Schema that a setting can have. Each is { node, read }.
// `place` is { name, label, defs, above, required, placeholder }: what the value is called, and what it may refer to.
import { toArgv, toLine } from "./argv.js";
import { element } from "./dom.js";
import { rows } from "./rows.js";

const UP_FRONT = new Set(["harness", "team", "model", "prompt", "models", "defaultModel", "cacheRead", "cacheWrite"]);
const NAMES = {
  "Route.name": "Label", "Pattern.regex": "Regular expression", "Harness.defaultModel": "Default Model",
  "Price.key": "Model", baseUrl: "Base URL", openai: "OpenAI", kvm: "KVM", env: "Environment", Pair: "entrant", Critic: "Critic",
  "pull-request": "Open a pull request", "leave-branch": "Leave the branch", merge: "Merge automatically",
  auto: "Inherit (automatic)", labels: "Labelled issues", github: "GitHub", gitlab: "GitLab", "local-markdown": "Local Markdown", "data-center": "Data Center", git: "git",
};

export function words(name) {
  const spaced = String(name).replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, " ").toLowerCase().replace(/ seconds$/, " (seconds)");
  return NAMES[name] ?? spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export const harnesses = () => JSON.parse(document.getElementById("sections").dataset.harnesses);

/** What a schema allows apart from null, with references followed. */
function shapes(schema, defs) {
  const all = (schema.anyOf ?? [schema]).map((one) => (one.$ref ? defs[one.$ref.split("/").pop()] : one));
  const nullable = all.some((one) => one.type === "null" || one.enum?.includes(null));
  return { nullable, options: all.filter((one) => one.type !== "null") };
}

export function control(schema, value, place) {
  place = { defs: schema.$defs, ...place };
  const { nullable, options } = shapes(schema, place.defs);
  const [shape] = options;
  place.nullable = nullable;
  if (options.every((one) => one.properties) && (nullable || options.length > 1)) return either(options, value, place);
  if (options.length > 1) return asJson(value, place);
  if (/(^|\.)harness$/.test(place.name)) return harness(value, place);
  if (place.name === "defaults.model") return anyModel(value, place);
  if (shape.enum) return choice(shape.enum.filter((one) => one !== null).map((one) => [one, words(one)]), value, place);
  if (shape.type === "boolean") return nullable ? choice([[true, "Yes"], [false, "No"]], value, place) : toggle(value, place);
  if (shape.type === "integer" || shape.type === "number") return number(shape, value, place);
  if (shape.type === "string") return text(value, place);
  if (shape.type === "array" && shape.items) return array(shape, value ?? [], place);
  if (shape.properties) return record(shape, value ?? {}, place);
  if (shape.additionalProperties) return map(shape, value ?? {}, place);
  return asJson(value, place);
}

function field(tag, attributes, value, { label, required, nullable, placeholder }) {
  const hint = placeholder ?? (nullable ? "Not set" : null);
  const node = element(tag, { "aria-label": label, placeholder: hint, spellcheck: "false", ...attributes });
  return Object.assign(node, { value: value ?? "", required: Boolean(required) });
}

export function toggle(value, { label }) {
  const node = Object.assign(element("input", { type: "checkbox", role: "switch", "aria-label": label }), { checked: value });
  return { node, read: () => node.checked };
}

function number(shape, value, place) {
  const bounds = { min: shape.minimum ?? shape.exclusiveMinimum, max: shape.maximum };
  const attributes = { type: "number", step: shape.type === "integer" ? 1 : "any", ...bounds };
  const node = field("input", attributes, value, { ...place, required: !place.nullable });
  return { node, read: () => (node.value === "" ? null : node.valueAsNumber) };
}

function text(value, place) {
  const long = /prompt$|\.setup$/i.test(place.name) || value?.includes("\n");
  const node = field(long ? "textarea" : "input", { rows: long ? 1 : null, autocomplete: "off" }, value, place);
  const exact = long || place.name === "regex" || place.name === "value";
  const typed = () => (exact || node.value === value ? node.value : node.value.trim());
  return { node, read: () => (place.nullable && !node.value.trim() ? null : typed()) };
}

function choice(pairs, value, { label, nullable, placeholder }) {
  const all = nullable ? [[null, placeholder ?? "Not set"], ...pairs] : [...pairs];
  if (value != null && !all.some(([one]) => one === value)) all.push([value, `${value} (not configured)`]);
  const node = element("select", { "aria-label": label }, ...all.map(([, name]) => element("option", {}, name)));
  node.selectedIndex = Math.max(0, all.findIndex(([one]) => one === value));
  return { node, read: () => all[node.selectedIndex][0] };
}

function harness(value, place) {
  const known = harnesses().sort((a, b) => b.installed - a.installed);
  const pairs = known.map(({ name, installed }) => [name, installed ? name : `${name} (not installed)`]);
  if (place.orTeam) pairs.push(["", "None: a team reviews"]);
  return choice(pairs, value, { ...place, placeholder: "The first that is installed" });
}

function anyModel(value, place) {
  const known = harnesses().flatMap(({ name, installed, profile }) =>
    (installed ? (profile.models ?? []) : []).map((one) => element("option", { value: one }, name)),
  );
  const { node, read } = text(value, place);
  node.setAttribute("list", "known-models");
  return { node: element("span", { class: "model" }, node, element("datalist", { id: "known-models" }, ...known)), read };
}

/** Follows the Harness beside it. One with no list of Models takes any. */
function model(chosenHarness, value, label) {
  const node = element("span", { class: "model" });
  const profile = () => harnesses().find(({ name }) => name === chosenHarness.read())?.profile;
  const place = { label, nullable: true, placeholder: "The Harness's default" };
  let inner;
  const show = (chosen) => {
    const models = profile()?.models ?? [];
    inner = models.length ? choice(models.map((one) => [one, one]), chosen, place) : text(chosen, place);
    node.replaceChildren(inner.node);
  };
  show(value);
  chosenHarness.node.addEventListener("input", () => show(profile()?.defaultModel ?? null));
  return { node, read: () => inner.read() };
}

function asJson(value, place) {
  const node = field("textarea", { class: "mono" }, JSON.stringify(value ?? null, null, 2), place);
  const read = () => {
    try {
      return JSON.parse(node.value);
    } catch {
      return node.value; // Bare text, which the service takes or refuses.
    }
  };
  return { node, read };
}

function array(shape, value, place) {
  const { options } = shapes(shape.items, place.defs);
  if (options[0].enum) return someOf(options[0].enum, value, place);
  if (options[0].type === "string") return place.name === "command" ? command(value, place) : lines(value, place);
  const own = options.filter((one) => one.title !== "Inherited");
  const row = (kind, given) => control(kind, given, { defs: place.defs, label: place.label, required: true, tagged: own.length > 1 });
  const existing = (given) =>
    given?.kind === "global" ? globalRow(given, place.above) : row(own.find((one) => kindOf(one) === given.kind) ?? own[0], given);
  const adders = own.map((kind) => [NAMES[kind.title] ?? kind.title?.toLowerCase() ?? "row", () => row(kind)]);
  return rows(value.map(existing), adders, { ordered: own[0].title !== "Pattern" });
}

const kindOf = (shape) => shape.properties?.kind?.enum?.[0];

function someOf(allowed, value, { label }) {
  const order = [...value, ...allowed.filter((one) => !value.includes(one))];
  const boxes = new Map(allowed.map((one) => [one, Object.assign(element("input", { type: "checkbox" }), { checked: value.includes(one) })]));
  const labels = [...boxes].map(([one, box]) => element("label", {}, box, words(one)));
  const node = element("div", { class: "row ticks", role: "group", "aria-label": label }, ...labels);
  return { node, read: () => order.filter((one) => boxes.get(one).checked) };
}

function command(value, place) {
  const line = toLine(value);
  const node = field("textarea", { rows: 1, class: "mono" }, line, place);
  return { node, read: () => (node.value === line ? value : toArgv(node.value)) };
}

function lines(value, place) {
  const node = field("textarea", { rows: 1, class: "mono" }, value.join("\n"), { ...place, placeholder: "One on each line" });
  return { node, read: () => node.value.split("\n").map((line) => line.trim()).filter(Boolean) };
}

/** A global row, as a Workspace shows it. */
export function describe(row) {
  const about = row.command ? toLine(row.command) : (row.regex ?? [row.harness, row.model].filter(Boolean).join(" · "));
  const parts = [element("strong", {}, row.name ?? row.id), element("span", { class: "mono muted clip" }, about)];
  return element("div", { class: "global-row" }, element("span", { class: "badge plain" }, "Global"), ...parts);
}

function globalRow({ name, enabled = true }, above) {
  const on = toggle(enabled, { label: `Use ${name} here` });
  const node = describe(above.find((row) => row.name === name));
  node.append(on.node);
  return { node, fixed: true, read: () => ({ kind: "global", name, enabled: on.read() }) };
}

function labelled(name, label, { node }) {
  const simple = !node.matches(".list, .record, [role=group]");
  return element(simple ? "label" : "div", { class: "field", "data-field": name }, element("span", {}, label), node);
}

function record(shape, value, { defs, tagged }) {
  const [front, back, made] = [[], [], {}];
  const orTeam = "harness" in shape.properties && "team" in shape.properties;
  for (const [name, schema] of Object.entries(shape.properties)) {
    if (name === "kind" && kindOf(shape)) continue;
    const label = NAMES[`${shape.title}.${name}`] ?? words(name);
    const required = shape.required?.includes(name);
    const given = name in value || (name === "harness" && !value.team) ? value[name] : schema.default;
    made[name] = name === "model" && made.harness ? model(made.harness, given, label) : control(schema, given, { name, label, defs, required, orTeam });
    (required || UP_FRONT.has(name) ? front : back).push(labelled(name, label, made[name]));
  }
  if (orTeam) teamOrModel(made, front);
  const kind = kindOf(shape);
  if (tagged) front.unshift(element("span", { class: `badge ${kind === "critic" ? "accent" : "info"}` }, words(kind)));
  const more = element("details", {}, element("summary", {}, "More"), element("div", { class: "record" }, ...back));
  const read = () => {
    const given = Object.entries(made).map(([name, one]) => [name, one.read()]);
    return { ...(kind && { kind }), ...Object.fromEntries(given.filter(([name, one]) => one !== shape.properties[name].default)) };
  };
  return { node: element("div", { class: "record" }, ...front, back.length ? more : null), read };
}

/** A Critic with no Harness names a team, where it would name a Model. */
function teamOrModel(made, fields) {
  const [team, model] = ["team", "model"].map((name) => fields.find(({ dataset }) => dataset.field === name));
  const named = made.team;
  const show = () => (model.hidden = !(team.hidden = Boolean(made.harness.read())));
  made.team = { read: () => (team.hidden ? null : named.read()) };
  made.harness.node.addEventListener("input", show);
  fields.splice(fields.indexOf(model), 0, ...fields.splice(fields.indexOf(team), 1));
  show();
}

/** One of several kinds of record, or none. The fields follow the choice. */
function either(options, value, place) {
  const current = value && (options.find((one) => kindOf(one) === value.kind) ?? options[0]);
  const made = new Map(options.map((one) => [one, record(one, one === current ? value : {}, place)]));
  const kind = choice(options.map((one) => [one, kindOf(one) ? words(kindOf(one)) : "Set"]), current, place);
  const fields = element("div");
  const show = () => fields.replaceChildren(made.get(kind.read())?.node ?? "");
  kind.node.addEventListener("input", show);
  show();
  return { node: element("div", { class: "list" }, kind.node, fields), read: () => made.get(kind.read())?.read() ?? null };
}

function map(shape, value, { defs }) {
  if (shape.propertyNames?.enum) {
    const optional = { anyOf: [shape.additionalProperties, { type: "null" }] };
    const made = shape.propertyNames.enum.map((key) => [key, control(optional, value[key], { label: words(key), defs })]);
    const node = element("div", { class: "record even" }, ...made.map(([key, one]) => labelled(key, words(key), one)));
    return { node, read: () => Object.fromEntries(made.map(([key, one]) => [key, one.read()]).filter(([, one]) => one !== null)) };
  }
  const { title } = shapes(shape.additionalProperties, defs).options[0];
  const label = NAMES[`${title}.key`] ?? "Name";
  const entry = ([key, given] = []) => {
    const name = text(key, { label, required: true });
    const held = control(shape.additionalProperties, given, { name: "value", label: "Value", defs });
    const node = title ? held.node : element("div", { class: "record" }, labelled("value", "Value", held));
    node.prepend(labelled("key", label, name));
    return { node, read: () => [name, held.read()] };
  };
  const list = rows(Object.entries(value).map(entry), [[title?.toLowerCase() ?? "row", entry]], { ordered: false });
  const read = () => {
    const entries = list.read().map(([name, held]) => [name.read(), held, name.node]);
    for (const [i, [key, , input]] of entries.entries()) {
      input.setCustomValidity(entries.findIndex(([other]) => other === key) < i ? `${key} is in the list twice. Remove one.` : "");
    }
    return Object.fromEntries(entries);
  };
  return { node: list.node, read };
}
