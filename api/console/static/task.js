// The Task page: its tabs, the parts that load when they come into sight, and Export again.
import "./review.js";
import "./task_form.js";
import { act } from "./actions.js";
import { graphql, refusalOf, request } from "./api.js";
import { element, on } from "./dom.js";
import { toast } from "./feedback.js";
import { refreshOn } from "./live.js";
import { Transcript } from "./transcript.js";
import { Turns } from "./turns.js";

const page = document.getElementById("task");
const id = Number(page.dataset.id);
const speaker = document.getElementById("speaker");
const transcript = new Transcript(document.getElementById("transcript"), document.getElementById("update-count"));
const loaded = new WeakMap();
const TERMINAL_CODES = /\x1b\[[0-9;?]*[a-zA-Z]/g;
let turns = new Turns(`/tasks/${id}`, transcript);

// A ready Task may be waiting for any other's slot.
refreshOn(({ taskId }) => taskId === id || page.dataset.state === "ready" || JSON.parse(page.dataset.related).includes(taskId));

function showTab(name) {
  for (const tab of document.querySelectorAll("[data-tab]")) tab.ariaSelected = tab.dataset.tab === name;
  if (name === "attempts") listHarnessLogs();
  catchUp();
}

function catchUp() {
  turns.follow(JSON.parse(speaker.selectedOptions[0].dataset.turns));
  transcript.drawSoon();
  for (const holder of document.querySelectorAll("[data-part], [data-text]")) {
    const inSight = holder.offsetParent && !holder.closest("details:not([open])");
    if (inSight) load(holder).catch((error) => toast(error.message, "bad"));
  }
}

/** Fetches a holder's content again whenever its data attributes have changed, or it is still being written. */
async function load(holder) {
  const { part, text, growing } = holder.dataset;
  const version = JSON.stringify(holder.dataset);
  if (loaded.get(holder) === version && growing !== "true") return;
  loaded.set(holder, version);
  const response = await request(part ?? text).catch((error) => {
    loaded.delete(holder);
    throw error;
  });
  if (!response.ok) throw await refusalOf(response);
  const [content, box] = [await response.text(), holder.firstElementChild];
  if (loaded.get(holder) !== version) return;
  if (part) box.innerHTML = content;
  else box.textContent = content.replace(TERMINAL_CODES, "") || "Nothing was written.";
  if (text?.endsWith(".log")) box.scrollTop = box.scrollHeight;
  holder.dispatchEvent(new Event("loaded", { bubbles: true }));
}

async function listHarnessLogs() {
  const { harnessLogs } = await graphql("query($id: Int!) { harnessLogs(task: $id) { name url note } }", { id });
  const list = document.getElementById("harness-logs");
  const row = ({ name, url, note }) => element("p", {}, element("a", { href: url }, name), " ", element("small", {}, note));
  list.replaceChildren(element("h2", {}, "The agents' own logs"), ...harnessLogs.map(row));
  list.hidden = !harnessLogs.length;
}

on("click", "[data-tab]", ({ dataset: { tab } }) => {
  if (!document.getElementById(`${tab}-panel`)) return;
  history.replaceState(null, "", `#${tab}`);
  showTab(tab);
});
on("change", "#speaker", () => {
  turns.stop();
  transcript.clear();
  turns = new Turns(`/tasks/${id}`, transcript);
  catchUp();
});
on("click", "#to-start", () => transcript.showStart());
on("click", "#to-latest", () => transcript.showLatest());
on("click", "#menu button", () => document.getElementById("menu").hidePopover());
on("click", "#export-again", (button) =>
  act(button, async () => {
    const query = "mutation($id: Int!) { exportAgain(taskId: $id, wait: true) { deliveries { destination status } } }";
    const { deliveries } = (await graphql(query, { id })).exportAgain;
    const took = deliveries.filter(({ status }) => status === "DONE").map(({ destination }) => destination.toLowerCase());
    if (took.length) toast(`Delivered to: ${took.join(", ")}.`); // A failure raises a toast of its own, from the log.
  }),
);
document.addEventListener("toggle", catchUp, true);
document.addEventListener("refreshed", ({ detail: fresh }) => {
  if (fresh.getElementById("task")) catchUp();
  else page.replaceChildren(...fresh.querySelector("main").children); // It was deleted, and the page says so.
});
setInterval(() => {
  if (document.getElementById("offline").hidden && document.querySelector("[data-growing=true]")) catchUp();
}, 1000);

const asked = location.hash.slice(1);
showTab(document.getElementById(`${asked}-panel`) ? asked : document.getElementById("work").dataset.firstTab);
