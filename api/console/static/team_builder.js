// The builder: the file follows the form, and only a file that has just planned clean can be deployed.
import { act } from "./actions.js";
import { graphql } from "./api.js";
import { element, on } from "./dom.js";
import { addRow, fillForm, teamFile, tidyForm } from "./team_form.js";

const ANSWER = "{ ok name faults { place line problem fix } waves landings models runLine }";
const [file, plan, deploy, hint, verdict] = ["file", "plan", "deploy", "plan-hint", "verdict"].map((id) => document.getElementById(id));
let saved;

function show(deployable, ...parts) {
  deploy.hidden = !deployable;
  hint.hidden = parts.length > 0;
  plan.classList.toggle("primary", !deployable);
  verdict.replaceChildren(...parts);
  verdict.firstChild?.scrollIntoView({ block: "nearest" });
}

function edited() {
  tidyForm();
  file.textContent = document.querySelector("#file-pane [data-copy]").dataset.copy = teamFile();
  show(false);
}

const card = (tone, title, ...parts) => element("div", { class: `notice stack ${tone}` }, element("strong", {}, title), ...parts);
const facts = (rows) => element("dl", { class: "facts" }, ...rows.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]));

function refusal({ faults }) {
  const said = ({ place, line, problem, fix }) => element("p", {}, element("code", {}, line ? `${place}, line ${line}` : place), ` ${problem} ${fix}`);
  return card("bad", faults.length === 1 ? "The plan has 1 fault" : `The plan has ${faults.length} faults`, ...faults.map(said));
}

function picture({ name, waves, landings, models }) {
  const rows = [
    ...waves.map((wave, place) => [place ? "Then" : "Start", wave.map((agent) => (Object.hasOwn(models, agent) ? `${agent} (${models[agent]})` : agent)).join(", ")]),
    ...Object.entries(landings).map(([field, how]) => [element("code", {}, field), `${how.landing}: ${how.writers.join(", ")}`]),
  ];
  return card("good", `${name} plans clean`, facts(rows));
}

function success({ name, runLine }) {
  const copy = element("button", { class: "button", "data-copy": runLine }, "Copy the run line");
  const open = element("a", { class: "button primary", href: `/teams/${name}` }, "Open the team");
  return card("good", `${name} is deployed`, element("pre", {}, runLine), element("div", { class: "row" }, open, copy));
}

on("click", "#plan", () =>
  act(plan, async () => {
    const source = file.textContent;
    const [{ planTeam }, { teams }] = await Promise.all([
      graphql(`mutation($source: String!) { planTeam(source: $source) ${ANSWER} }`, { source }),
      graphql("{ teams { name } }"),
    ]);
    if (source !== file.textContent) return;
    if (!planTeam.ok) return show(false, refusal(planTeam));
    const taken = teams.some((team) => team.name === planTeam.name);
    show(true, picture(planTeam), ...(taken ? [element("p", { class: "notice warn" }, "Deploy replaces the team of this name, and keeps its memory.")] : []));
  }),
);
on("click", "#deploy", () =>
  act(deploy, async () => {
    const source = file.textContent;
    const { deployTeam } = await graphql(`mutation($source: String!) { deployTeam(source: $source) ${ANSWER} }`, { source });
    saved = source;
    show(false, success(deployTeam));
  }),
);
on("input", "#builder", edited);
on("click", "[data-add]", (button) => {
  addRow(button.dataset.add).querySelector("input").focus();
  edited();
});
on("click", "[data-remove]", (button) => {
  button.closest(".rows > *").remove();
  edited();
});
addEventListener("beforeunload", (event) => file.textContent !== saved && event.preventDefault());

fillForm();
edited();
saved = file.textContent;
