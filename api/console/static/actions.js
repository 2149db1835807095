// What markup can ask for with no script of its own. The `sends` macro writes the attributes of a mutation.
import { graphql } from "./api.js";
import { on } from "./dom.js";
import { confirm, toast } from "./feedback.js";
import { refresh } from "./live.js";

/** Runs `work` while `control` shows as busy, then refreshes the page. A refusal becomes a toast, and gives false. */
export async function act(control, work) {
  if (control.ariaBusy === "true") return false;
  control.ariaBusy = "true";
  try {
    await work();
    await refresh();
    return true;
  } catch (error) {
    toast(error.message, "bad");
    return false;
  } finally {
    control.ariaBusy = null;
  }
}

/** A form's named fields. A blank one is null; a checkbox is true or false; a number field is a number. */
export function fieldsOf(form) {
  const read = (field) => {
    if (field.type === "checkbox") return field.checked;
    if (field.value.trim() === "") return null;
    return field.type === "number" ? field.valueAsNumber : field.value;
  };
  const named = [...form.elements].filter((field) => field.name && !field.disabled);
  return Object.fromEntries(named.filter((f) => f.type !== "radio" || f.checked).map((f) => [f.name, read(f)]));
}

async function send(source, label, fields, after = () => {}) {
  const { mutation, variables, done, confirm: question, then } = source.dataset;
  if (question && !(await confirm(question, label))) return;
  await act(source, async () => {
    const data = await graphql(mutation, { ...JSON.parse(variables), ...fields });
    after();
    if (done) toast(done);
    source.dispatchEvent(new CustomEvent("sent", { detail: data, bubbles: true }));
    if (then) await new Promise(() => location.assign(then));
  });
}

on("click", "button[data-mutation]", (button) => send(button, button.textContent.trim() || button.ariaLabel, {}));
on("submit", "form[data-mutation]", (form, event) => {
  event.preventDefault();
  send(form, event.submitter?.textContent, fieldsOf(form), () => {
    form.reset();
    form.closest("dialog")?.close();
  });
});
on("keydown", "textarea", (area, event) => {
  if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) area.form?.requestSubmit();
});
on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-copy]", async (button) => {
  if (!navigator.clipboard) return toast("A browser allows copying only on HTTPS or localhost.", "warn");
  await navigator.clipboard.writeText(button.dataset.copy);
  toast("Copied.");
});
