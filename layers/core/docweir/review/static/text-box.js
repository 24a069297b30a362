// One editable text, with its weak words marked. A mark keeps its place while the text around it is edited.

import { make } from "./dom.js";

export class TextBox {
  #marks = [];
  #before;

  constructor(entry, onEdit) {
    this.entry = entry;
    this.area = make("textarea", { value: entry.text, rows: 1, spellcheck: false, ariaLabel: entry.label });
    if (!entry.field) this.area.placeholder = "Nothing was read here. Type what it says.";
    this.original = this.#before = this.area.value;
    // A text area cannot mark words, so a copy of its text lies behind it and shows the marks.
    this.copy = make("div", { ariaHidden: "true" });
    this.element = make("div", { className: "editor" }, this.copy, this.area);
    this.area.oninput = () => {
      this.#followEdit();
      onEdit();
    };
  }

  get isChanged() {
    return this.area.value.trim() !== this.original.trim();
  }

  // Adds a mark. The server counts characters, but JavaScript counts an emoji as two.
  addMark(position) {
    const characters = [...this.original];
    const offset = (count) => characters.slice(0, count).join("").length;
    const mark = { start: offset(position.start), end: offset(position.end) };
    mark.isGap = mark.start === mark.end;
    const isOnEmptyLine = `\n${this.original}\n`.slice(mark.start, mark.start + 2) === "\n\n";
    mark.needsLine = mark.isGap && (position.start > characters.length || mark.start === 0 || isOnEmptyLine);
    this.#marks.push(mark);
    return mark;
  }

  // Selects a marked word, or puts the caret where writing is missing, and scrolls it into view.
  select(mark) {
    if (mark.needsLine) this.#openLine(mark);
    this.area.focus({ preventScroll: true });
    // What was typed into a gap is not selected, because it may belong to another gap at the same place.
    this.area.setSelectionRange(mark.isGap ? mark.end : mark.start, mark.end);
    mark.element?.scrollIntoView({ block: "center" });
  }

  // Gives a lost line an empty line of its own. Otherwise the typed text would join the word beside it.
  #openLine(mark) {
    const text = this.area.value;
    const above = text.slice(0, mark.end).replace(/[^\n]$/, "$&\n");
    const below = text.slice(mark.end).replace(/^[^\n]/, "\n$&");
    this.area.value = above + below;
    this.#followEdit();
    Object.assign(mark, { start: above.length, end: above.length, needsLine: false });
    this.draw();
  }

  draw() {
    const text = this.area.value;
    let drawnUpTo = 0;
    this.copy.replaceChildren();
    for (const mark of this.#marks.toSorted((one, other) => one.start - other.start)) {
      const start = Math.max(mark.start, drawnUpTo);
      mark.element = make("mark", {}, text.slice(start, mark.end));
      this.copy.append(text.slice(drawnUpTo, start), mark.element);
      drawnUpTo = Math.max(mark.end, start);
    }
    this.copy.append(`${text.slice(drawnUpTo)} `); // the space gives an empty last line its height
    this.element.classList.toggle("changed", this.isChanged);
  }

  // Finds the one range that has changed, and moves the marks that lie in or after it.
  #followEdit() {
    const [before, after] = [this.#before, this.area.value];
    const shorter = Math.min(before.length, after.length);
    let same = 0;
    while (same < shorter && before[same] === after[same]) same++;
    const growth = after.length - before.length;
    for (const mark of this.#marks) {
      if (mark.start > same) mark.start = Math.max(same, mark.start + growth);
      if (mark.end >= same) mark.end = Math.max(mark.start, mark.end + growth);
    }
    this.#before = after;
    this.draw();
  }
}
