import { on } from "./dom.js";
import { refreshOn } from "./live.js";

refreshOn((event) => event.type.startsWith("conversation."));
on("sent", "#start", (_, { detail }) => location.assign(`/conversations/${detail.startConversation.id}`));
