// Filtering the log, opening an event, and verifying the record.
import { act } from "./actions.js";
import { request } from "./api.js";
import { element, on } from "./dom.js";
import { refreshOn, visit } from "./live.js";

const filters = document.getElementById("filters");
const asked = () => new URLSearchParams(location.search);

for (const input of filters.querySelectorAll("[data-time]")) {
  const time = new Date(input.dataset.time);
  input.valueAsNumber = time - time.getTimezoneOffset() * 60000;
}

filters.addEventListener("submit", (event) => {
  event.preventDefault();
  // The field holds minutes, and `until` takes in all of its minute.
  const read = ({ type, name, value }) =>
    type === "text" ? value : new Date(Date.parse(value) + (name === "until" ? 59999 : 0)).toISOString();
  const given = [...filters.querySelectorAll("input")].filter(({ value }) => value).map((input) => [input.name, read(input)]);
  visit(`/audit?${new URLSearchParams([...[...asked()].filter(([name]) => name === "workspace"), ...given])}`);
});

on("click", "[data-visit]", (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  visit(link.href);
});

on("click", "#verify", (button) =>
  act(button, async () => {
    const result = document.getElementById("verification");
    result.replaceChildren(element("p", { class: "notice plain" }, "Reading every event and every Archive file…"));
    try {
      const page = new DOMParser().parseFromString(await (await request("/audit/verification")).text(), "text/html");
      const report = page.querySelector("body > .notice");
      if (!report) throw new Error(page.querySelector(".empty p")?.textContent ?? "Verification failed. The service's log says why.");
      result.replaceChildren(report);
    } catch (error) {
      result.replaceChildren();
      throw error;
    }
  }),
);

refreshOn(() => !asked().has("after") && !asked().has("event")); // Rows stay put while one is being read.
