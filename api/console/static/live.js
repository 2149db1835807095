// Keeps each element that has an id and data-live in step with the log, by fetching the page again and morphing it.
import { request } from "./api.js";
import { morph } from "./dom.js";
import { localise } from "./times.js";

const banner = document.getElementById("offline");
const OFFLINE = banner.textContent;
const listeners = [];
let matters = () => true;
let position = document.body.dataset.position;
let source, retry, timer, current, queued;
let pause = 0;

/** Calls `listener` with each event of the log. */
export function onEvent(listener) {
  listeners.push(listener);
}

/** Narrows the events that refresh this page. Those that change the header always do. */
export function refreshOn(test) {
  matters = (event) => test(event) || /^(setting|workspace)\.|escalated|review|accepted|rejected|retried|cancelled|permission/.test(event.type);
}

/** Resolves once the page shows everything done before the call. `document` then gets a "refreshed" event. */
export function refresh() {
  if (!current) return (current = redraw().finally(() => (current = null)));
  return (queued ??= current.then(() => ((queued = null), refresh())));
}

/** Shows another address of the same page without loading it. */
export function visit(address) {
  history.replaceState(null, "", address);
  return refresh();
}

async function redraw() {
  const [address, began] = [location.href, performance.now()];
  let html;
  try {
    const response = await request(address);
    if (response.status >= 500) return lost();
    html = await response.text();
  } catch (error) {
    return lost(error);
  }
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (address !== location.href) return fresh;
  localise(fresh);
  for (const region of document.querySelectorAll("[data-live]")) {
    const twin = fresh.getElementById(region.id);
    if (twin) morph(region, twin);
  }
  document.title = fresh.title || document.title;
  document.dispatchEvent(new CustomEvent("refreshed", { detail: fresh }));
  pause = Math.max(150, 4 * (performance.now() - began)); // A busy fleet must not spend its time drawing pages.
  return fresh;
}

function refreshSoon() {
  timer ??= setTimeout(() => refresh().finally(() => (timer = null)), Math.min(pause, 2000));
}

function lost(error) {
  if (error?.signedOut) banner.textContent = error.message;
  banner.hidden = false;
  disconnect();
  retry = setTimeout(reconnect, 1000);
}

function disconnect() {
  source?.close();
  clearTimeout(retry);
}

function connect() {
  disconnect();
  source = new EventSource(`/events?after=${position}`);
  source.onopen = () => Object.assign(banner, { hidden: true, textContent: OFFLINE });
  source.onerror = () => lost();
  source.onmessage = (message) => {
    const event = JSON.parse(message.data);
    position = event.position;
    for (const listener of listeners) listener(event);
    if (matters(event)) refreshAfter();
  };
}

function refreshAfter() {
  if (current) current.then(() => setTimeout(refreshSoon));
  else refreshSoon();
}

/** A fresh page holds all that was missed, so the stream goes on from that page's position. */
async function reconnect() {
  const fresh = await refresh();
  if (!fresh?.body.dataset.position) return lost();
  ({ position, csrf: document.body.dataset.csrf } = fresh.body.dataset);
  if (!document.hidden) connect();
}

// A browser opens only six connections to one host, so a tab that is out of sight gives its own up.
document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : reconnect()));
if (!document.hidden) connect();
