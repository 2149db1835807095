// Writing a new Task, or editing one. A field that is named for a setting pins it, and a blank one inherits.
import { act, fieldsOf } from "./actions.js";
import { graphql } from "./api.js";
import { on } from "./dom.js";
import { toast } from "./feedback.js";

const CREATE = "mutation($input: CreateTaskInput!) { createTask(input: $input) { id } }";
const EDIT = "mutation($id: Int!, $input: EditTaskInput!) { editTask(id: $id, input: $input) { id } }";
const EPIC = "mutation($workspace: String!, $title: String!, $description: String!, $members: [Int!]) { createEpic(workspace: $workspace, title: $title, description: $description, members: $members) { id } }";

const numbersIn = (text) => (text?.match(/\d+/g) ?? []).map(Number);
const readers = {
  "review.required": (text) => text === "yes",
  "bestOf.entrants": (text) =>
    text.split(",").filter((pair) => pair.trim()).map((pair) => {
      const [harness, ...model] = pair.split(":");
      return { harness: harness.trim(), model: model.join(":").trim() || null };
    }),
};

on("submit", "[data-task-form]", (form, event) => {
  event.preventDefault();
  const { workspace, epic, prompt, title, blockers, ...pins } = fieldsOf(form);
  const given = Object.entries(pins).filter(([, text]) => text !== null);
  const input = {
    prompt: form.prompt.value === form.prompt.defaultValue ? null : (prompt ?? ""),
    title,
    blockers: blockers === undefined ? null : numbersIn(blockers),
    settings: Object.fromEntries(given.map(([key, text]) => [key, readers[key]?.(text) ?? text.trim()])),
  };
  act(form, async () => {
    if (form.dataset.taskForm) {
      const reset = Object.keys(pins).filter((key) => pins[key] === null);
      await graphql(EDIT, { id: Number(form.dataset.taskForm), input: { ...input, reset } });
    } else {
      const { createTask } = await graphql(CREATE, { input: { ...input, workspace, epic: epic && Number(epic), draft: event.submitter?.value === "draft" } });
      toast(`Task #${createTask.id} is created. Open it.`, "good", `/tasks/${createTask.id}`);
    }
    form.reset();
    form.closest("dialog").close();
  });
});

on("submit", "#epic-form", (form, event) => {
  event.preventDefault();
  const { workspace, title, description, members } = fieldsOf(form);
  act(form, async () => {
    const { createEpic } = await graphql(EPIC, { workspace, title: title ?? "", description: description ?? "", members: numbersIn(members) });
    location.assign(`/tasks/${createEpic.id}`);
  });
});
