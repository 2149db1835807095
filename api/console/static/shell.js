// What every page does.
import "./actions.js";
import "./palette.js";
import { request } from "./api.js";
import { on } from "./dom.js";
import { toast } from "./feedback.js";
import { onEvent } from "./live.js";
import { localise } from "./times.js";

localise(document);
setInterval(() => localise(document), 30000);

on("change", "#workspace-switcher", ({ value }) => {
  const path = location.pathname.startsWith("/tasks/") ? "/" : location.pathname;
  location.assign(value ? `${path}?${new URLSearchParams({ workspace: value })}` : path);
});

on("click", "#theme", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme === "system" ? system : root.dataset.theme) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "system" : next;
  document.cookie = `harmonic_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

on("click", "#sign-out", async () => {
  await request("/sign-out", { method: "POST" });
  location.assign("/login");
});

onEvent(({ type, taskId, data }) => {
  const what = { "export.failed": "could not be exported", "task.escalated": "needs you" }[type];
  if (what) toast(`#${taskId} ${what}. ${data.reason ?? ""}`.slice(0, 240), "bad", `/tasks/${taskId}`);
});
