// The bar that shows while there are unsaved edits, and keeps them from being lost by a stray click.
import { act } from "./actions.js";
import { on } from "./dom.js";
import { confirm, toast } from "./feedback.js";

const bar = document.getElementById("save-bar");

/** `save` resolves to how many edits were refused. Returns a function to tell the bar how many edits there are. */
export function saveBar({ save, discard }) {
  const button = document.getElementById("save");
  button.addEventListener("click", () =>
    act(button, async () => {
      if (!(await save())) toast("Saved.");
    }),
  );
  document.getElementById("discard").addEventListener("click", discard);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!bar.hidden) button.click();
  });
  addEventListener("beforeunload", (event) => bar.hidden || event.preventDefault());
  on("click", "a[href^='/']", async (link, event) => {
    if (bar.hidden || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!(await confirm("Some changes are not saved. Leave without them?", "Discard and leave"))) return;
    bar.hidden = true;
    location.assign(link.href);
  });
  return (edits, refused = 0) => {
    const faults = refused ? `, ${refused} to fix` : "";
    bar.hidden = !edits;
    bar.querySelector("span").textContent = `${edits} unsaved change${edits === 1 ? "" : "s"}${faults}`;
  };
}
