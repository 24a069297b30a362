// The list of held files on the left.

import { byId, make } from "./dom.js";

const isRejected = (row) => row.code === "rejected";
const waitsForDecision = (row) => row.can.length > 0 && !isRejected(row);
const needsRepair = (row) => row.can.length === 0 && !isRejected(row);

const GROUPS = [
  ["To review", waitsForDecision],
  ["Rejected", isRejected],
  ["Needs a repair", needsRepair],
];

export class Queue {
  #rows = [];

  constructor(onChoose) {
    this.onChoose = onChoose;
  }

  set(rows) {
    this.#rows = GROUPS.flatMap(([, belongs]) => rows.filter(belongs));
  }

  // Replaces a file's row after a decision. A file that is no longer held leaves the list.
  // A stack takes a moment to hold a file again, and until then the row that is `expected` stands in for it.
  update(row, expected) {
    const rows = this.#rows.filter((other) => other.key !== row.key);
    if (row.state === "held") rows.push(row);
    else if (row.state === "processing" && expected) rows.push({ ...expected, isReturning: true });
    this.set(rows.sort((one, other) => (one.key < other.key ? -1 : 1)));
  }

  find(key) {
    return this.#rows.find((row) => row.key === key);
  }

  // Returns the row below (1) or above (-1) a file. With no file shown, it returns the first row.
  neighbour(key, step) {
    const at = this.#rows.findIndex((row) => row.key === key);
    return at < 0 ? this.#rows[0] : this.#rows[at + step];
  }

  // Returns the next file that waits for a decision. A rejected file opens only when the reviewer chooses it.
  nextToDecide(afterKey = "") {
    const waiting = this.#rows.filter((row) => waitsForDecision(row) && row.key !== afterKey);
    return waiting.find((row) => row.key > afterKey) ?? waiting[0];
  }

  draw(currentKey) {
    const list = byId("queue");
    list.replaceChildren();
    for (const [title, belongs] of GROUPS) {
      const rows = this.#rows.filter(belongs);
      if (rows.length > 0) list.append(make("h2", {}, title, make("span", {}, rows.length)));
      for (const row of rows) {
        const detail = make("small", {}, [row.code, row.weakest].filter(Boolean).join(" · "));
        const properties = { ariaCurrent: String(row.key === currentKey), onclick: () => this.onChoose(row) };
        list.append(make("button", properties, row.key, detail));
      }
    }
    list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }
}
