// One held file: why it is held, its text and fields page by page, and the chunks that it would give.

import { byId, clock, make, request } from "./dom.js";
import { clearOriginal, isRecording, makeBox, playFrom, scrollToChosenBox, setBlurred, showOriginal } from "./original.js";
import { TextBox } from "./text-box.js";

const PREVIEW_DELAY_MS = 300;
const COST_ADVICE = "An approval pays this cost, and cannot be undone. To allow such files, raise `spend_cap` in the policy.";

export class FileView {
  page = 1;
  #seenPages = new Set();
  #textBoxes = new Map(); // by the entry's number; they are made when their page is first shown
  #marks = new Map(); // by weak word
  #boxes = new Map(); // on the picture, by weak word or field
  #chosenWord = null;
  #previewTimer;
  #latestPreview = 0;

  constructor(file, onChange) {
    this.file = file;
    this.onChange = onChange;
    this.isBlurred = file.categories?.length > 0 && file.modality !== "audio" && this.hasReading;
  }

  get hasReading() {
    return Boolean(this.file.modality) && this.file.can.includes("correct");
  }

  reveal() {
    this.isBlurred = false;
    setBlurred(false);
    this.onChange();
  }

  // The changed texts, by the entry's number.
  get edits() {
    const changed = [...this.#textBoxes].filter(([, box]) => box.isChanged);
    return Object.fromEntries(changed.map(([number, box]) => [number, box.area.value]));
  }

  get isEdited() {
    return Object.keys(this.edits).length > 0;
  }

  get unseenDoubts() {
    return this.file.pages > 1 ? this.file.doubtful_pages.filter((page) => !this.#seenPages.has(page)) : [];
  }

  // Draws the file. It resolves when the original can be seen too.
  async show() {
    const file = this.file;
    byId("key").textContent = file.key;
    byId("reason").textContent = file.reason;
    this.#drawFacts();
    byId("about").hidden = false;
    byId("reading").hidden = !this.hasReading;
    byId("repair").hidden = this.hasReading;
    setBlurred(this.isBlurred);
    if (this.hasReading) return this.turnTo(this.#weakestPage());
    byId("repair").replaceChildren(make("h2", {}, this.#repairTitle()), ...this.#repairSteps());
  }

  close() {
    clearTimeout(this.#previewTimer);
    this.#latestPreview++;
    clearOriginal();
    for (const id of ["about", "reading", "repair"]) byId(id).hidden = true;
  }

  async turnTo(number) {
    const pages = this.file.pages || 1;
    const page = Math.min(Math.max(Math.trunc(number) || 1, 1), pages);
    this.page = page;
    this.#chosenWord = null;
    this.#boxes.clear();
    byId("zoom").hidden = isRecording(this.file) || !this.file.pages;
    byId("pager").hidden = pages === 1;
    byId("page").value = page;
    byId("pages").textContent = pages;
    byId("previous").disabled = page === 1;
    byId("next").disabled = page === pages;
    this.#drawEntries();
    this.#drawWeakWords();
    this.#drawDoubts();
    this.#drawChunks();
    byId("work").scrollTop = 0;
    await showOriginal(this.file, page, [...this.#boxes.values()], () => this.#repairSteps());
    if (this.page !== page) return;
    this.#seenPages.add(page);
    if (!byId("reading").hidden) this.#drawDoubts();
  }

  // Chooses the next weak word, on this page or a later one. Returns whether there is one.
  nextWeakWord() {
    const words = this.file.weak;
    const next = this.#chosenWord
      ? words[words.indexOf(this.#chosenWord) + 1]
      : words.find((word) => !word.page || word.page >= this.page);
    const word = next ?? words[0];
    if (!word) return false;
    if (!this.#isOnPage(word.page)) this.turnTo(word.page);
    this.#choose(word);
    return true;
  }

  #weakestPage() {
    const named = /^page (\d+)$/.exec(this.file.weakest);
    const weakestField = this.file.entries.find((entry) => entry.field?.name === this.file.weakest);
    return Number(named?.[1] ?? weakestField?.page ?? 1);
  }

  #isOnPage(first, last) {
    return !this.file.pages || !first || (first <= this.page && this.page <= (last ?? first));
  }

  #repairTitle() {
    if (this.file.isNotLoaded) return "The file cannot be shown";
    return this.file.can.length > 0 ? "It waits for approval" : "A review cannot lift this hold";
  }

  #repairSteps() {
    const file = this.file;
    const isCost = file.code === "spend-cap";
    const steps = [make("p", {}, ...withCode(isCost ? COST_ADVICE : file.repair))];
    if (!file.original) return steps;
    steps.push(make("p", {}, "The file is ", make("code", {}, file.original)));
    if (!isCost) steps.push(make("p", {}, "When you have a better copy, run ", make("code", {}, file.upload_command)));
    return steps;
  }

  #drawFacts() {
    const file = this.file;
    const facts = [file.code, file.document_type];
    if (file.score != null) facts.push(`score ${file.score.toFixed(2)}`);
    if (file.revision) facts.push("its previous content is still live");
    if (file.review?.note) facts.push(`${file.review.by}: ${file.review.note}`);
    byId("facts").replaceChildren(...facts.filter(Boolean).map((fact) => make("span", {}, fact)));
  }

  #drawDoubts() {
    byId("doubts").replaceChildren();
    if (!(this.file.pages > 1) || this.file.doubtful_pages.length === 0) return;
    const buttons = this.file.doubtful_pages.map((page) => {
      const seen = make("small", {}, this.#seenPages.has(page) ? "seen" : "not seen");
      return make("button", { onclick: () => this.turnTo(page) }, `Page ${page}`, seen);
    });
    byId("doubts").append(make("h2", {}, "Pages with doubts"), make("div", { className: "chips" }, ...buttons));
  }

  #textBox(number) {
    if (!this.#textBoxes.has(number)) {
      const box = new TextBox(this.file.entries[number], () => this.#edited());
      for (const word of this.file.weak) {
        if (word.position?.entry === number) this.#marks.set(word, box.addMark(word.position));
      }
      box.draw();
      this.#textBoxes.set(number, box);
    }
    return this.#textBoxes.get(number);
  }

  #drawEntries() {
    byId("fields").replaceChildren();
    byId("texts").replaceChildren();
    this.file.entries.forEach((entry, number) => {
      if (!this.#isOnPage(entry.page, entry.page_end)) return;
      if (entry.field) return this.#drawField(entry.field, this.#textBox(number));
      const title = make("h2", {}, entry.label === "text" ? "Text" : `Text ${entry.page ? "of " : ""}${entry.label}`);
      if (entry.start_seconds != null) {
        title.append(make("button", { className: "quiet", onclick: () => playFrom(entry.start_seconds) }, "▶ Play"));
      }
      byId("texts").append(title, this.#textBox(number).element);
    });
  }

  #drawField(field, textBox) {
    const kind = field.weak || field.name === this.file.weakest ? "weak" : "";
    const score = field.value === "" ? "missing" : (field.confidence?.toFixed(2) ?? "");
    if (field.box && (field.page || this.file.pages === 1)) {
      this.#boxes.set(field, makeBox(field.box, kind, `${field.name} ${score}`, () => textBox.area.focus()));
    }
    textBox.area.onfocus = () => this.#highlight(field);
    if (!byId("fields").firstChild) byId("fields").append(make("h2", {}, "Fields"));
    const label = make("label", { className: `field ${kind}` }, field.name, textBox.element, make("small", {}, score));
    byId("fields").append(label);
  }

  #drawWeakWords() {
    const chips = [];
    for (const word of this.file.weak.filter((each) => this.#isOnPage(each.page))) {
      const onclick = () => this.#choose(word);
      const score = word.confidence ? word.confidence.toFixed(2) : "";
      const time = word.start_seconds == null ? "" : ` at ${clock(word.start_seconds)}`;
      if (word.box) this.#boxes.set(word, makeBox(word.box, "weak", `${word.text} ${score}`, onclick));
      chips.push(make("button", { onclick }, word.text || "unread writing", make("small", {}, score + time)));
    }
    byId("weak").replaceChildren();
    if (chips.length > 0) byId("weak").append(make("h2", {}, "Weak words"), make("div", { className: "chips" }, ...chips));
  }

  #choose(word) {
    this.#chosenWord = word;
    this.#highlight(word);
    playFrom(word.start_seconds);
    if (word.position) this.#textBox(word.position.entry).select(this.#marks.get(word));
    else byId("texts").querySelector("textarea")?.focus();
  }

  #highlight(wordOrField) {
    for (const [owner, box] of this.#boxes) box.classList.toggle("chosen", owner === wordOrField);
    scrollToChosenBox();
  }

  #drawChunks() {
    const file = this.file;
    const here = file.chunks.filter(({ metadata }) => this.#isOnPage(metadata.page_start, metadata.page_end));
    const total = file.pages > 1 ? `${here.length} on this page, ${file.chunks.length} in all` : file.chunks.length;
    byId("chunks").replaceChildren(make("h2", {}, "Chunks to be indexed", make("span", {}, total)));
    if (file.problem) byId("chunks").append(make("p", { className: "error" }, file.problem), ...this.#repairSteps());
    for (const { text, metadata } of here) {
      byId("chunks").append(make("div", { className: "chunk" }, make("small", {}, citation(metadata)), make("p", {}, text)));
    }
  }

  // Shows the chunks of the edited text, once the typing pauses.
  #edited() {
    this.onChange();
    clearTimeout(this.#previewTimer);
    const preview = ++this.#latestPreview;
    this.#previewTimer = setTimeout(async () => {
      const body = { key: this.file.key, generation: this.file.generation, texts: this.edits };
      const reply = await request("preview", {}, body).catch((error) => ({ chunks: [], problem: error.message }));
      if (preview !== this.#latestPreview) return;
      Object.assign(this.file, reply);
      this.#drawChunks();
      this.onChange();
    }, PREVIEW_DELAY_MS);
  }
}

// Returns the pieces of a message, with each command between backticks set as code.
function withCode(message) {
  return message.split("`").map((piece, index) => (index % 2 ? make("code", {}, piece) : piece));
}

function citation(metadata) {
  const parts = [metadata.section];
  if (metadata.page_start) parts.push(`page ${[...new Set([metadata.page_start, metadata.page_end])].join("–")}`);
  if (metadata.start_seconds != null) parts.push(clock(metadata.start_seconds));
  return [...parts, metadata.speaker].filter(Boolean).join(" · ");
}
