// The board's filters, and dragging a card on to queue or run it.
import "./task_form.js";
import { act } from "./actions.js";
import { graphql } from "./api.js";
import { on } from "./dom.js";
import { visit } from "./live.js";

on("submit", "#filters", (_, event) => event.preventDefault());
on("input", "#filters", (form) => {
  const address = new URL(location);
  address.searchParams.delete("after");
  for (const [name, value] of new FormData(form)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  visit(address);
});

/** By a card's state and the lane that it is dropped on. */
const MOVES = {
  draft: { "lane-ready": "queueTask", "lane-working": "runTask" },
  ready: { "lane-working": "runTask" },
};
let dragged = null;

on("dragstart", ".card", (card) => {
  dragged = card;
  for (const lane of Object.keys(MOVES[card.dataset.state] ?? {})) document.getElementById(lane)?.classList.add("target");
});
document.addEventListener("dragend", () => {
  dragged = null;
  for (const lane of document.querySelectorAll(".lane")) lane.classList.remove("target");
});
on("dragover", ".lane", (lane, event) => MOVES[dragged?.dataset.state]?.[lane.id] && event.preventDefault());
on("drop", ".lane", (lane, event) => {
  event.preventDefault();
  const { state, task } = dragged.dataset;
  act(dragged, () => graphql(`mutation($id: Int!) { ${MOVES[state][lane.id]}(id: $id) { id } }`, { id: Number(task) }));
});
