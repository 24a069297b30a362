// The review page. It is always in one state, and the state alone says what a key or a click may do:
//
//   loading   a file is on its way to the screen, or the reviewer has to pause first. Nothing acts.
//   shown     the reviewer can see the file. Letters are shortcuts.
//   editing   the caret is in a text. Letters are text.
//   deciding  a decision is on its way to the server. Nothing acts.
//   finished  no file waits for a decision.

import { byId, request, showStatus } from "./dom.js";
import { FileView } from "./file-view.js";
import { playOrPause, zoom } from "./original.js";
import { Queue } from "./queue.js";

// A file counts as shown only after this long with no input, so that input meant for the last file cannot reach it.
// The first is longer than a double click. The second is longer than a pause between typed words.
const QUIET_MS = 400;
const QUIET_AFTER_TYPING_MS = 1200;

const PAST_TENSE = { approve: "Approved", correct: "Corrected", reject: "Rejected" };

const queue = new Queue((row) => mayLeave() && load(row));
const notes = new Map(); // by key, so that a note is still there when the reviewer comes back
let state = "loading";
let view = null;
let lastDecided = null; // the file that Undo brings back
let quietUntil = 0;
let isOnChosenWord = false; // W has selected a word and nothing is typed yet, so another W moves on

const isBusy = () => state === "loading" || state === "deciding";
const mayLeave = () => !view?.isEdited || confirm("Discard your edits to this file?");
const isTextField = (element) => element.matches("input, textarea");

function enter(next) {
  state = next;
  document.body.dataset.state = next;
  drawButtons();
}

function offeredActions() {
  if (!view) return [];
  if (view.isEdited) return view.isBlurred ? ["discard"] : ["correct", "discard"];
  const file = view.file;
  const offered = [];
  if (file.can.includes("approve") && !file.problem && !view.isBlurred) offered.push("approve");
  if (file.can.includes("reject") && file.code !== "rejected") offered.push("reject");
  return offered;
}

function drawButtons() {
  const offered = offeredActions();
  for (const id of ["approve", "reject", "correct", "discard"]) byId(id).hidden = !offered.includes(id);
  byId("approval").textContent = view?.file.code === "spend-cap" ? "Approve the cost" : "Approve";
  byId("undo").hidden = !lastDecided;
  byId("note").hidden = !view?.file.can.includes("correct");
  byId("nothing").hidden = state !== "finished";
}

// Loading

async function waitForQuiet() {
  quietUntil = Math.max(quietUntil, performance.now() + QUIET_MS);
  while (performance.now() < quietUntil) {
    await new Promise((resolve) => setTimeout(resolve, quietUntil - performance.now()));
  }
}

async function fetchFile(row) {
  try {
    return await request("document", { key: row.key, wait: Boolean(row.isReturning) });
  } catch (error) {
    return { ...row, can: [], entries: [], repair: `${error.message} Refresh the queue.`, isNotLoaded: true };
  }
}

// Shows a row's file. With no row, the review is finished.
async function load(row) {
  view?.close();
  view = null;
  enter("loading");
  document.activeElement.blur();
  if (byId("status").className === "error") showStatus(""); // the error was about the last file
  queue.draw(row?.key);
  if (row) {
    view = new FileView(await fetchFile(row), drawButtons);
    byId("note").value = notes.get(row.key) ?? "";
    drawButtons();
    await view.show();
  }
  await resume();
}

async function resume() {
  await waitForQuiet();
  if (!view) enter("finished");
  else enter(isTextField(document.activeElement) ? "editing" : "shown"); // Tab can move the caret at any time
}

async function refresh() {
  const key = view?.file.key;
  enter("loading");
  try {
    const reply = await request("queue");
    queue.set(reply.queue);
    byId("who").textContent = `${reply.target}\nReviewing as ${reply.reviewer}`;
  } catch (error) {
    return fail(error);
  }
  await load(queue.find(key) ?? queue.nextToDecide());
}

function fail(error) {
  showStatus(error.message, true);
  document.activeElement.blur();
  enter(view ? "shown" : "finished");
}

function moveInQueue(step) {
  const row = queue.neighbour(view?.file.key, step);
  if (row && mayLeave()) load(row);
}

// Deciding

function acceptsUnseenDoubts() {
  const pages = view.unseenDoubts;
  if (pages.length === 0) return true;
  if (confirm(`You have not seen the doubts on page ${pages.join(", ")}. Index the file anyway?`)) return true;
  stopEditing();
  view.turnTo(pages[0]);
  return false;
}

async function decide(action) {
  if (!offeredActions().includes(action)) return;
  if (action !== "reject" && !acceptsUnseenDoubts()) return;
  const { key, generation, can } = view.file;
  const before = queue.find(key);
  const row = await send({ key, generation, action, note: byId("note").value, texts: view.edits });
  if (!row) return;
  queue.update(row, action === "reject" ? { ...before, code: "rejected" } : null);
  notes.delete(key);
  lastDecided = can.includes("correct") ? before : null; // an approved cost is spent, and cannot be taken back
  const outcome = action === "reject" ? "" : ` It is ${row.state === "processing" ? "on its way" : row.state}.`;
  showStatus(`${PAST_TENSE[action]} ${key}.${outcome}`);
  await load(queue.nextToDecide(key));
}

async function undo() {
  if (!lastDecided || !mayLeave()) return;
  const key = lastDecided.key;
  const row = await send({ key, generation: null, action: "undo" });
  if (!row) return;
  queue.update(row, lastDecided);
  lastDecided = null;
  showStatus(`Took back the decision on ${key}.`);
  await load(queue.find(key) ?? queue.nextToDecide());
}

// Returns the file's new row, or nothing if the server refused.
async function send(decision) {
  enter("deciding");
  showStatus("Working…");
  try {
    return await request("decide", {}, decision);
  } catch (error) {
    await waitForQuiet();
    fail(error);
  }
}

// Keys and clicks

// The reviewer is typing, but the caret is in no text. The next letters must not run as shortcuts.
function ignoreTyping() {
  enter("loading");
  quietUntil = performance.now() + QUIET_AFTER_TYPING_MS;
  showStatus("Your typing was ignored, because the caret is in no text.", true);
  resume();
}

function chooseNextWord() {
  isOnChosenWord = view.hasReading && view.nextWeakWord();
  if (!isOnChosenWord) ignoreTyping();
}

function startEditing() {
  const text = view.hasReading && byId("texts").querySelector("textarea");
  if (text) text.focus();
  else ignoreTyping();
}

const withText = (action) => () => view.hasReading && action();
const save = () => decide("correct");
const stopEditing = () => document.activeElement.blur();

const ANYWHERE = { j: () => moveInQueue(1), k: () => moveInQueue(-1), u: undo };
const KEYS = {
  finished: ANYWHERE,
  editing: { escape: stopEditing, "ctrl+enter": save },
  shown: {
    ...ANYWHERE,
    a: () => decide("approve"),
    r: () => decide("reject"),
    "ctrl+enter": save,
    arrowleft: withText(() => view.page > 1 && view.turnTo(view.page - 1)),
    arrowright: withText(() => view.page < view.file.pages && view.turnTo(view.page + 1)),
    e: startEditing,
    w: chooseNextWord,
    v: () => view.reveal(),
    z: zoom,
  },
};
const KEYS_ON_CHOSEN_WORD = { ...KEYS.editing, w: chooseNextWord, enter: () => {} };

function nameOf(event) {
  const control = event.ctrlKey || event.metaKey ? "ctrl+" : "";
  return `${control}${event.altKey ? "alt+" : ""}${event.key.toLowerCase()}`;
}

function ignore(event, quietMs) {
  event.preventDefault();
  event.stopPropagation();
  quietUntil = Math.max(quietUntil, performance.now() + quietMs);
}

function otherShownKey(key) {
  if (key === " ") return byId("player") && playOrPause;
  return key.length === 1 && ignoreTyping;
}

function onKey(event) {
  const key = nameOf(event);
  if (isBusy()) {
    const isLetter = key.length === 1; // other keys, such as the browser's own, stay usable
    if (isLetter || key.endsWith("enter")) ignore(event, "jk".includes(key) ? QUIET_MS : QUIET_AFTER_TYPING_MS);
    return;
  }
  const keys = state === "editing" && isOnChosenWord ? KEYS_ON_CHOSEN_WORD : KEYS[state];
  isOnChosenWord = false;
  const action = keys[key] ?? (state === "shown" && otherShownKey(key));
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat || key.startsWith("arrow")) action(); // a key that is held down must not decide the next file too
}

function onPointer(event) {
  isOnChosenWord = false;
  if (isBusy()) ignore(event, QUIET_MS);
}

// These listen in the capture phase, so they come before the buttons and the player.
addEventListener("keydown", onKey, true);
addEventListener("mousedown", onPointer, true);
addEventListener("click", onPointer, true);
addEventListener("focusin", (event) => {
  if (event.target.id === "player") event.target.blur(); // its own controls would take the keys
  else if (state === "shown" && isTextField(event.target)) enter("editing");
});
addEventListener("focusout", () => state === "editing" && enter("shown"));
addEventListener("beforeunload", (event) => view?.isEdited && event.preventDefault());

for (const action of Object.keys(PAST_TENSE)) byId(action).onclick = () => decide(action);
byId("undo").onclick = undo;
byId("discard").onclick = () => confirm("Discard your edits on every page?") && load(queue.find(view.file.key));
byId("refresh").onclick = () => mayLeave() && refresh();
byId("note").oninput = () => notes.set(view.file.key, byId("note").value);
byId("zoom").onclick = zoom;
byId("reveal").onclick = () => view.reveal();
byId("previous").onclick = () => view.turnTo(view.page - 1);
byId("next").onclick = () => view.turnTo(view.page + 1);
byId("page").onchange = () => view.turnTo(Number(byId("page").value));
refresh();
