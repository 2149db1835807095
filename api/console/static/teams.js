// Starting a team's run, answering its gates, and showing its hook URLs.
import { act } from "./actions.js";
import { graphql } from "./api.js";
import { element, on } from "./dom.js";
import { refreshOn } from "./live.js";

const RUN = "mutation($name: String!, $input: JSON) { runTeam(name: $name, input: $input) { id } }";
const ANSWER = `mutation($run: Int!, $agent: String, $approve: Boolean!, $note: String!) {
  answerGate(run: $run, agent: $agent, approve: $approve, note: $note) { id }
}`;

refreshOn((event) => event.type.startsWith("team"));

on("submit", "#start-run", (form, event) => {
  event.preventDefault();
  const given = [...form.querySelectorAll("[data-input]")].filter((field) => field.value !== "");
  const input = Object.fromEntries(given.map((field) => [field.dataset.input, field.value]));
  act(form, async () => {
    const { runTeam } = await graphql(RUN, { name: form.dataset.team, input });
    location.assign(`/teams/runs/${runTeam.id}`);
  });
});

on("submit", "[data-gate]", (form, event) => {
  event.preventDefault();
  if (!event.submitter) return; // Ctrl+Enter in the note does not say which answer is meant.
  const [run, agent, approve] = [Number(form.dataset.run), form.dataset.gate, event.submitter.value === "approve"];
  act(form, () => graphql(ANSWER, { run, agent, approve, note: form.elements.note.value }));
});

on("sent", "#hooks", (_, event) => {
  const shown = ({ name, url }) => [
    element("dt", {}, name),
    element("dd", {}, element("code", {}, url), " ", element("button", { class: "button small", "data-copy": url }, "Copy")),
  ];
  document.getElementById("hook-urls").replaceChildren(...event.detail.revealHooks.flatMap(shown));
});
