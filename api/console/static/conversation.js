import { element, on } from "./dom.js";
import { refreshOn } from "./live.js";
import { Transcript } from "./transcript.js";
import { Turns } from "./turns.js";

/** The operator's own words stand in for the prompt, and a request that waits has its place under the transcript. */
class Chat extends Transcript {
  beginTurn() {
    super.beginTurn("");
  }

  add(updates) {
    const shown = updates.filter(({ kind, status }) => kind !== "prompt" && status !== "asked");
    super.add(shown.map((one) => (one.kind === "notice" ? { ...one, kind: `notice ${one.status === "failed" ? "bad" : "plain"}` } : one)));
  }
}

const { dataset } = document.getElementById("chat");
const transcript = new Chat(document.getElementById("transcript"), element("span"));
const turns = new Turns(`/conversations/${dataset.id}`, transcript);

function follow() {
  turns.follow(JSON.parse(dataset.turns));
  transcript.drawSoon(); // A request takes room from the transcript.
}

refreshOn((event) => event.type.startsWith("conversation."));
document.addEventListener("refreshed", follow);
on("sent", "#say", () => transcript.showLatest());
on("sent", "#to-task", (_, { detail }) => location.assign(`/tasks/${detail.conversationToTask.id}`));
follow();
