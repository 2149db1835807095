// Shows the `secret` in a mutation's answer, for a form with data-shows-secret.
import { on } from "./dom.js";

const dialog = document.getElementById("shown-once");

function hold(secret) {
  dialog.querySelector("pre").textContent = dialog.querySelector("[data-copy]").dataset.copy = secret;
}

on("sent", "[data-shows-secret]", (_, { detail }) => {
  const [{ secret }] = Object.values(detail);
  if (!secret) return;
  hold(secret);
  dialog.showModal();
});
dialog.addEventListener("close", () => hold(""));
