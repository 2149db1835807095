import "./shown_once.js";
import { refresh } from "./live.js";

// A process that fails and a Scheduled Job that runs write no event.
setInterval(() => document.hidden || refresh(), 5000);
