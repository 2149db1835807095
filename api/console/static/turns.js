// Reads a speaker's turns one after another, the last one live, and goes on from where it was after any break.
import { request } from "./api.js";

export class Turns {
  #known = [];
  #place = 0;
  #offset = null;
  #reading = null;
  #stopped = false;

  /** `owner` is the address of what the transcript belongs to, such as /tasks/12. */
  constructor(owner, transcript) {
    Object.assign(this, { owner, transcript });
    // A tab that is out of sight gives its connection up. The refresh on its return calls `follow` again.
    document.addEventListener("visibilitychange", () => document.hidden && this.#reading?.abort());
  }

  /** `turns` holds each one's heading and file. */
  async follow(turns) {
    this.#known = turns;
    if (this.#reading || this.#stopped || document.hidden) return;
    this.#reading = new AbortController();
    try {
      for (; this.#place < this.#known.length; this.#place++, this.#offset = null) await this.#read(...this.#known[this.#place]);
    } catch {
      setTimeout(() => this.follow(this.#known), 2000); // The page's banner already says that the connection is lost.
    } finally {
      this.#reading = null;
    }
  }

  stop() {
    this.#stopped = true;
    this.#reading?.abort();
  }

  async #read(heading, file) {
    if (this.#offset === null) this.transcript.beginTurn(heading);
    this.#offset ??= 0;
    const response = await request(`${this.owner}/updates/${file}?follow=1&offset=${this.#offset}`, { signal: this.#reading.signal });
    if (!response.ok) throw new Error(response.statusText);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let partial = "";
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const lines = (partial + chunk.value).split("\n");
      partial = lines.pop();
      for (const { updates, offset } of lines.map((line) => JSON.parse(line))) {
        if (this.#stopped) return;
        this.transcript.add(updates);
        this.#offset = offset;
      }
      await new Promise((resume) => setTimeout(resume)); // Lets the page paint while a backlog is read.
    }
  }
}
