// The playhead, and the board as it stood there. Times are in milliseconds, and a playhead at null follows the present.
import { graphql, request } from "./api.js";
import { element, morph, on } from "./dom.js";
import { toast } from "./feedback.js";
import { refresh, visit } from "./live.js";
import { localise } from "./times.js";

const $ = (id) => document.getElementById(id);
const [lanes, playhead] = [$("lanes"), $("playhead")];
const workspace = document.body.dataset.workspace;
const STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 21600, 43200, 86400, 604800].map((s) => s * 1000);
const PLAY_SECONDS = 20;
const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const day = { month: "short", day: "numeric" };
const range = () => [lanes.dataset.since, lanes.dataset.until].map(Date.parse);
const iso = (time) => new Date(time).toISOString();
let at = Date.parse(lanes.dataset.at) || null;
let playing, loading, stale, shown, remembering;

function address(path, query) {
  const given = Object.entries({ workspace, ...query }).filter(([, value]) => value || value === 0);
  return `${path}?${new URLSearchParams(given)}`.replace(/\?$/, "");
}

function drawAxis() {
  const [since, until] = range();
  const least = (until - since) / Math.max(2, $("axis").clientWidth / 90);
  const step = STEPS.find((one) => one >= least) ?? Math.ceil(least / STEPS.at(-1)) * STEPS.at(-1);
  const zone = new Date(since).getTimezoneOffset() * 60000;
  const ticks = [];
  for (let time = Math.ceil((since - zone) / step) * step + zone; time < until; time += step) {
    const midnight = (time - zone) % 86400000 === 0;
    const format = midnight ? day : { ...clock, second: step < 60000 ? "2-digit" : undefined };
    ticks.push(element("span", {}, new Date(time).toLocaleString(undefined, format)));
    ticks.at(-1).style.left = `${((time - since) / (until - since)) * 100}%`;
  }
  $("axis").replaceChildren(...ticks);
}

function drawPlayhead() {
  const [since, until] = range();
  const share = at === null ? 1 : Math.min(1, Math.max(0, (at - since) / (until - since)));
  const told = at === null ? "Now" : new Date(at).toLocaleString(undefined, { ...day, ...clock, second: "2-digit" });
  playhead.value = share * playhead.max;
  playhead.ariaValueText = $("moment").textContent = told;
  $("needle").style.left = `${share * 100}%`;
  $("to-now").hidden = at === null;
}

/** One request at a time, and always last for where the playhead came to rest. */
async function loadBoard() {
  stale = true;
  if (loading) return;
  loading = true;
  try {
    while (stale) {
      stale = false;
      const answer = at && (await graphql("query($time: DateTime!) { positionAt(time: $time) }", { time: iso(at) }));
      await showBoard(answer && Math.max(answer.positionAt, lanes.dataset.first));
    }
  } catch (error) {
    play(false);
    toast(error.message, "bad");
  } finally {
    loading = false;
  }
}

async function showBoard(asOf) {
  if (asOf !== null && asOf === shown) return;
  const html = await (await request(address("/board", { asOf }))).text();
  const board = new DOMParser().parseFromString(html, "text/html").getElementById("board");
  if (!board) throw new Error("The board cannot be shown for that moment. Reload the page.");
  board.removeAttribute("data-live");
  localise(board);
  if ($("board")) morph($("board"), board);
  else $("replayed").append(board);
  $("board-title").textContent = asOf === null ? "The board now" : `The board after event ${asOf}`;
  $("whole-board").href = address("/", { asOf });
  shown = asOf;
}

/** While the playhead is in the past the range stays put, and the address can be shared. */
function seek(time) {
  at = time && Math.round(time);
  drawPlayhead();
  loadBoard();
  clearTimeout(remembering);
  const [since, until] = range().map(iso);
  if (at) remembering = setTimeout(() => history.replaceState(null, "", address("/fleet", { since, until, at: iso(at) })), 150);
}

function show(since, until) {
  clearTimeout(remembering);
  const ends = until && until < Date.parse(lanes.dataset.now) ? iso(until) : null;
  return visit(address("/fleet", { since: since && iso(since), until: ends, at: at && iso(at) }));
}

function play(wanted) {
  clearInterval(playing);
  playing = null;
  $("play").ariaLabel = wanted ? "Pause" : "Play";
  if (!wanted) return;
  const [since, until] = range();
  if (at === null || at >= until) seek(since);
  playing = setInterval(() => {
    seek(Math.min(until, at + Math.max(1, (until - since) / (PLAY_SECONDS * 5))));
    if (at >= until) play(false);
  }, 200);
}

playhead.addEventListener("input", () => {
  const [since, until] = range();
  play(false);
  seek(since + ((until - since) * playhead.value) / playhead.max);
});
on("click", "#play", () => play(!playing));
on("click", "#to-now", () => (play(false), seek(null), show()));
on("click", "[data-hours]", ({ dataset: { hours } }) => show(+hours && Date.parse(lanes.dataset.now) - hours * 3600000));
on("click", "[data-pan]", ({ dataset: { pan } }) => {
  const [since, until] = range();
  const by = Math.min((until - since) * pan, Date.parse(lanes.dataset.now) - until);
  show(since + by, until + by);
});
on("click", "[data-zoom]", ({ dataset: { zoom } }) => {
  const [since, until] = range();
  const span = Math.min(Math.max((until - since) * zoom, 2000), 366 * 86400000);
  const end = Math.min((at ?? until) + (at ? span / 2 : 0), Date.parse(lanes.dataset.now));
  show(end - span, end);
});
on("click", "[data-step]", ({ dataset: { step } }) => {
  // An event's time is finer than a millisecond, so the playhead stands just past it.
  const edges = [...lanes.querySelectorAll("[data-start]")].flatMap(({ dataset }) => [dataset.start, dataset.end]);
  const times = edges.filter(Boolean).map((edge) => Date.parse(edge) + 1).sort((a, b) => (a - b) * step);
  const next = times.find((time) => (time - (at ?? Infinity)) * step > 0);
  play(false);
  if (next) seek(next);
});

function draw() {
  drawAxis();
  drawPlayhead();
  if (at === null || shown === undefined) loadBoard();
}
document.addEventListener("refreshed", draw);
addEventListener("resize", drawAxis);
setInterval(() => document.hidden || at !== null || !lanes.querySelector(".bar:not([data-end])") || refresh(), 5000);
draw();
