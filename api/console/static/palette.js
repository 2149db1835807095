// Shortcuts and the command palette. Both read the page: data-key="g b" binds keys, data-command="..." names a command.
import { graphql } from "./api.js";
import { element, on } from "./dom.js";

const dialog = document.getElementById("palette");
const [input, list] = dialog.children;
const FIND = "query($search: String) { fleetBoard(search: $search) { columns { tasks(first: 5) { nodes { id title state } } } } }";
let matches = [];
let chosen = 0;
let prefix = "";

function use(control) {
  if (control.matches("input, textarea")) control.focus();
  else control.click();
}

function show(found) {
  matches = found;
  list.replaceChildren(
    ...found.map(({ label, hint }, place) =>
      element("li", { role: "option", id: `match-${place}` }, element("span", { class: "clip" }, label), hint && element("kbd", {}, hint)),
    ),
  );
  choose(0);
}

function choose(place) {
  chosen = (place + matches.length) % (matches.length || 1);
  [...list.children].forEach((row, index) => (row.ariaSelected = index === chosen));
  input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  list.children[chosen]?.scrollIntoView({ block: "nearest" });
}

async function search() {
  const typed = input.value.trim();
  const words = typed.toLowerCase().split(/\s+/);
  const commands = [...document.querySelectorAll("main [data-command]"), ...document.querySelectorAll(".top [data-command]")]
    .map((control) => ({ label: control.dataset.command, hint: control.dataset.key, run: () => use(control) }))
    .filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
  show(commands);
  if (!typed) return;
  const { fleetBoard } = await graphql(FIND, { search: typed });
  if (typed !== input.value.trim()) return;
  const tasks = fleetBoard.columns.flatMap((column) => column.tasks.nodes).map(({ id, title, state }) => ({
    label: `#${id} ${title}`,
    hint: state.toLowerCase(),
    run: () => location.assign(`/tasks/${id}`),
  }));
  show([...commands, ...tasks]);
}

function run(place) {
  dialog.close();
  matches[place]?.run();
}

function open() {
  input.value = "";
  dialog.showModal();
  search();
}

/** Moves the focus among the page's cards or rows. */
function step(by) {
  const items = [...document.querySelectorAll("[data-item]")];
  items[Math.max(0, items.indexOf(document.activeElement) + by)]?.focus();
}

on("click", ".finder", open);
on("click", "#palette li", (row) => run([...list.children].indexOf(row)));
input.addEventListener("input", search);
input.addEventListener("keydown", (event) => {
  const answer = { ArrowDown: () => choose(chosen + 1), ArrowUp: () => choose(chosen - 1), Enter: () => run(chosen) }[event.key];
  if (answer) event.preventDefault();
  answer?.();
});

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  const held = event.metaKey || event.ctrlKey;
  if (held && event.key === "k") return event.preventDefault(), open();
  if (held || event.altKey || event.target.matches("input, textarea, select")) return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? "g " : "";
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === keys);
  const answer = control ? () => use(control) : { "?": open, j: () => step(1), k: () => step(-1) }[keys];
  if (answer) event.preventDefault();
  answer?.();
});
