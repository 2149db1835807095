// The dialog that adds or changes a Harness.
import { graphql } from "./api.js";
import { control, harnesses } from "./controls.js";
import { on } from "./dom.js";
import { toast } from "./feedback.js";
import { refresh } from "./live.js";

const PUT = "mutation($name: String!, $command: [String!]!, $profile: JSON) { addHarness(name: $name, command: $command, profile: $profile) { name } }";
let profile;

on("click", "[data-harness]", ({ dataset: { harness: name } }) => {
  const form = document.querySelector("#harness form");
  const { additionalProperties: shape, $defs: defs } = JSON.parse(form.dataset.schema);
  profile = control(shape, harnesses().find((one) => one.name === name)?.profile, { defs });
  form.querySelector(".profile").replaceChildren(profile.node);
  form.querySelector("[role=alert]").hidden = true;
  Object.assign(form.elements.harness, { value: name, readOnly: Boolean(name) });
  form.closest("dialog").showModal();
});

on("submit", "#harness form", async (form, event) => {
  event.preventDefault();
  const [{ command, ...rest }, name] = [profile.read(), form.elements.harness.value.trim()];
  try {
    if (!form.elements.harness.readOnly && harnesses().some((one) => one.name === name)) {
      throw new Error(`A Harness is already called ${name}. Edit that one, or choose another name.`);
    }
    await graphql(PUT, { name, command, profile: rest });
  } catch (error) {
    return Object.assign(form.querySelector("[role=alert]"), { hidden: false, textContent: error.message });
  }
  form.closest("dialog").close();
  toast("Saved.");
  await refresh();
});
on("input", "#harness form", () => profile.read()); // Reading is what finds a name that is given twice.
