// Writing TOML. A key whose value is undefined is left out.

const SHORT = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const escaped = (text, special) =>
  text.toWellFormed().replace(special, (one) => SHORT[one] ?? `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
const line = (text) => `"${escaped(text, /[\\"\x00-\x1f\x7f]/g)}"`;
const lines = (text) => `"""\n${escaped(text, /"(?="|$)|[\\\x00-\x08\x0b-\x1f\x7f]/g)}"""`;
const key = (name) => (/^[\w-]+$/.test(name) ? name : line(name));
const pairs = (entries, write) => entries.filter(([, held]) => held !== undefined).map(([name, held]) => `${key(name)} = ${write(held)}`);

function inline(held) {
  if (typeof held === "string") return line(held);
  if (Array.isArray(held)) return `[${held.map(inline).join(", ")}]`;
  return typeof held === "object" ? `{ ${pairs(Object.entries(held), inline).join(", ")} }` : String(held);
}

/** `tables` holds [path, entries] pairs. A name given twice is written twice, so that the reader refuses it. */
export function toml(tables) {
  const write = (held) => (typeof held === "string" && held.includes("\n") ? lines(held) : inline(held));
  const table = ([path, entries]) => [...(path.length ? [`[${path.map(key).join(".")}]`] : []), ...pairs(entries, write)].join("\n");
  return `${tables.map(table).join("\n\n")}\n`;
}
