// Comments on lines of the diff. They last through a reload, and go to the agent with a Reject.
import { act } from "./actions.js";
import { graphql } from "./api.js";
import { element, on } from "./dom.js";

const REJECT = "mutation($id: Int!, $reason: String!, $comments: [CommentInput!]) { rejectTask(id: $id, reason: $reason, comments: $comments) { id } }";
const id = Number(document.getElementById("task").dataset.id);
const changes = document.getElementById("changes");

/** Line numbers hold for one version of the work only. */
const shelf = () => `comments ${id} ${changes.dataset.version}`;
const saved = () => JSON.parse(sessionStorage.getItem(shelf()) ?? "[]");
const placeOf = (row) => ({ file: JSON.parse(row.closest("[data-path]").dataset.path), line: Number(row.dataset.line) });

function save({ file, line }, message) {
  const others = saved().filter((one) => one.file !== file || one.line !== line);
  sessionStorage.setItem(shelf(), JSON.stringify(message.trim() ? [...others, { file, line, message }] : others));
  sumUp();
}

function sumUp() {
  const comments = saved();
  const counted = `${comments.length} comment${comments.length > 1 ? "s" : ""} to send with a Reject`;
  document.getElementById("comment-count").textContent = comments.length ? counted : "Click a line's number to comment on it.";
  const item = ({ file, line, message }) => element("li", {}, element("code", {}, `${file}:${line}`), " ", message);
  document.getElementById("comment-list").replaceChildren(...comments.map(item));
  document.getElementById("rejection").reason.required = !comments.length;
}

function editorUnder(row, message = "") {
  const present = row.nextElementSibling?.matches(".remark") && row.nextElementSibling.querySelector("textarea");
  if (present) return present;
  const place = placeOf(row);
  const area = element("textarea", { rows: 2, "aria-label": `Your comment on line ${place.line}`, placeholder: "What should change here?" }, message);
  const discard = element("button", { class: "button quiet small" }, "Discard");
  const box = element("div", { class: "remark" }, area, discard);
  area.addEventListener("input", () => save(place, area.value));
  discard.addEventListener("click", () => (save(place, ""), box.remove()));
  row.after(box);
  return area;
}

on("click", ".reviewable .line button", (button) => editorUnder(button.parentElement).focus());
on("loaded", "#changes", () => {
  for (const { file, line, message } of saved()) {
    const row = [...changes.querySelectorAll(`[data-line="${line}"]`)].find((one) => placeOf(one).file === file);
    if (row) editorUnder(row, message);
  }
  sumUp();
});
on("submit", "#rejection", (form, event) => {
  event.preventDefault();
  act(form, async () => {
    const [comments, key] = [saved(), shelf()];
    await graphql(REJECT, { id, comments, reason: form.reason.value.trim() || (comments.length ? "See the comments." : "") });
    sessionStorage.removeItem(key);
    for (const area of changes.querySelectorAll("textarea")) area.parentElement.remove();
    form.reset();
    form.closest("dialog").close();
    sumUp();
  });
});
sumUp();
