// The builder's form, filled from a team file and read back as one. Keys that it has no field for are kept.
import { toml } from "./toml.js";

const KINDS = ["instructions", "work", "ask", "template"];
const start = JSON.parse(document.getElementById("builder").dataset.start);
const kept = new WeakMap();
const byId = (id) => document.getElementById(id);
const names = (text) => (text.trim() ? text.split(/[\s,]+/).filter(Boolean) : undefined);
const listed = (held) => [held ?? []].flat().join(", ");
const valuesOf = (part) => Object.fromEntries([...part.querySelectorAll("[name]")].map((field) => [field.name, field.value]));

/** For each kind of row: its fields from what the file holds, and the other way. */
const ROWS = {
  input: {
    show: (held = {}) => ({ need: held.default === undefined && held.required !== false ? "required" : "optional", default: held.default }),
    read: ({ need, default: text }, held = {}) => {
      const fallback = need === "required" ? undefined : text === String(held.default) ? held.default : text || undefined;
      return { ...held, required: fallback === undefined ? need === "required" : undefined, default: fallback };
    },
  },
  agents: {
    show: (held = {}) => ({
      ...held,
      ...Object.fromEntries(["writes", "reads", "after", "model"].map((name) => [name, listed(held[name])])),
      kind: KINDS.find((kind) => kind in held),
      text: held.instructions ?? held.ask ?? held.template,
      work: held.work?.join("\n"),
    }),
    read: ({ kind, ...typed }, { timeout } = {}) => {
      const models = names(typed.model);
      return {
        [kind]: kind === "work" ? typed.work.split("\n").filter(Boolean) : typed.text,
        ...Object.fromEntries(["reads", "writes", "after"].map((name) => [name, names(typed[name])])),
        landing: typed.landing || undefined,
        ...(kind === "instructions" && { model: models?.length === 1 ? models[0] : models, effort: typed.effort || undefined }),
        ...(kind === "work" && { residence: typed.residence || undefined }),
        timeout,
      };
    },
  },
  memory: { show: (fold) => ({ fold }), read: ({ fold }) => fold },
  hooks: { show: () => ({}), read: (_, held = {}) => held },
};

function fill(part, values) {
  for (const field of part.querySelectorAll("[name]")) {
    field.value = values[field.name] ?? "";
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
}

export function addRow(kind, name, held) {
  const row = byId(`new-${kind}`).content.firstElementChild.cloneNode(true);
  fill(row, { ...ROWS[kind].show(held), name });
  kept.set(row, held);
  return byId(kind).appendChild(row);
}

export function fillForm() {
  for (const [id, values] of Object.entries({ identity: start, schedule: start.schedule ?? {} })) fill(byId(id), values);
  for (const kind in ROWS) for (const [name, held] of Object.entries(start[kind] ?? {})) addRow(kind, name, held);
  if (!start.agents) addRow("agents");
}

/** Hides the fields that a row's kind has no use for. */
export function tidyForm() {
  for (const part of document.querySelectorAll("#builder [data-for]")) {
    const { kind, need } = valuesOf(part.closest(".rows > *"));
    part.hidden = !part.dataset.for.split(" ").includes(kind ?? need);
  }
}

function rowsOf(kind) {
  return [...byId(kind).children].map((row) => [valuesOf(row).name.trim(), ROWS[kind].read(valuesOf(row), kept.get(row))]);
}

/** Every field that is written or read. One that is extended is a list, and the rest keep the type that they had. */
function stateOf(agents, memory) {
  const [had, remembered, state] = [new Map(Object.entries(start.state ?? {})), new Map(memory), new Map()];
  for (const [, agent] of agents) {
    for (const field of [...(agent.writes ?? []), ...(agent.reads ?? [])]) {
      const extended = agent.landing === "extend" && agent.writes?.includes(field);
      if (extended) state.set(field, "list");
      else if (!state.has(field) && (had.has(field) || !remembered.has(field))) state.set(field, had.get(field) ?? "text");
    }
  }
  for (const [field, type] of had) if (remembered.has(field) && !state.has(field)) state.set(field, type);
  return [...state].filter(([field]) => remembered.get(field) !== "extend");
}

export function teamFile() {
  const { name, description } = valuesOf(byId("identity"));
  const { cron, timezone } = valuesOf(byId("schedule"));
  const base = valuesOf(byId("environment")).base.trim();
  const [agents, memory] = [rowsOf("agents"), rowsOf("memory")];
  const table = (path, entries) => (entries.length ? [[path, entries]] : []);
  const each = (kind, rows) => rows.map(([rowName, held]) => [[kind, rowName], Object.entries(held)]);
  return toml([
    [[], Object.entries({ name: name.trim(), description: description || undefined })],
    ...table(["input"], rowsOf("input")),
    ...table(["state"], stateOf(agents, memory)),
    ...table(["memory"], memory),
    ...each("agents", agents),
    ...each("hooks", rowsOf("hooks")),
    ...table(["schedule"], cron.trim() ? Object.entries({ ...start.schedule, cron: cron.trim(), timezone: timezone.trim() || undefined }) : []),
    ...table(["environment"], base ? [["base", base]] : []),
    ...table(["tasks"], Object.entries(start.tasks ?? {})),
  ]);
}
