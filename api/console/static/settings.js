// A tab of settings.
import "./harness.js";
import "./shown_once.js";
import { act } from "./actions.js";
import { graphql } from "./api.js";
import { on } from "./dom.js";
import { refreshOn } from "./live.js";
import { saveBar } from "./savebar.js";
import { Setting } from "./setting.js";

const settings = [...document.querySelectorAll("[data-setting]")].map((row) => new Setting(row));
const edited = () => settings.filter((setting) => setting.dirty && !setting.row.hidden);
const valueOf = (key) => settings.find((setting) => setting.saved.key === key).control.read();

const tellBar = saveBar({
  async save() {
    const refused = [];
    for (const setting of edited()) if (!(await setting.save())) refused.push(setting);
    update();
    refused[0]?.error.scrollIntoView({ block: "center" });
    refused[0]?.fields.querySelector("[aria-invalid]")?.focus();
    return refused.length;
  },
  discard() {
    for (const setting of settings) if (setting.dirty) setting.load();
    update();
  },
});

function update() {
  for (const row of document.querySelectorAll("[data-when]")) {
    row.hidden = Object.entries(JSON.parse(row.dataset.when)).some(([key, value]) => valueOf(key) !== value);
  }
  const edits = edited();
  for (const setting of settings) setting.mark();
  tellBar(edits.length, edits.filter((setting) => setting.refused).length);
  for (const probe of document.querySelectorAll("[data-probe]")) {
    const output = probe.nextElementSibling;
    if (edits.length || probe.disabled) Object.assign(output, { className: "muted", value: edits.length ? "Save your changes first." : "" });
    probe.disabled = edits.length > 0;
  }
}

on("input", ".editor", update);
document.addEventListener("refreshed", () => {
  for (const setting of settings) setting.follow();
  update();
});
refreshOn(({ type }) => /^(secret|channel|tracker|forge|notification)/.test(type));
update();

on("click", "[data-probe]", (probe) =>
  act(probe, async () => {
    const output = Object.assign(probe.nextElementSibling, { className: "muted", value: "Trying…" });
    const answer = await graphql(probe.dataset.probe, JSON.parse(probe.dataset.variables)).catch(({ message }) => [{ message }]);
    const [result] = Object.values(answer);
    const { ok, message } = typeof result === "string" ? { ok: true, message: result } : result;
    Object.assign(output, { className: ok ? "good toned" : "bad toned", value: message ?? probe.dataset.good });
  }),
);

// The boxes that are ticked in a fieldset with data-list become one variable of its form's mutation.
function gather({ target: form }) {
  const list = form.querySelector("[data-list]");
  if (list) form.dataset.variables = JSON.stringify({ [list.dataset.list]: [...list.querySelectorAll(":checked")].map((box) => box.value) });
}
document.addEventListener("submit", gather, { capture: true });
