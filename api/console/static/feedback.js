// Toasts, and asking before something that cannot be undone.
import { element } from "./dom.js";

export function toast(text, tone = "good", href = null) {
  const tray = document.getElementById("toasts");
  const made = element(href ? "a" : "div", { class: `toast ${tone}`, href }, text);
  tray.replaceChildren(...[...tray.children].slice(-3), made);
  tray.togglePopover(false); // Showing it anew lifts it above any dialog.
  tray.togglePopover(true);
  made.addEventListener("click", () => made.remove());
  setTimeout(() => made.remove(), tone === "bad" ? 12000 : 5000);
}

export function confirm(question, label = "Go ahead") {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = label;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
