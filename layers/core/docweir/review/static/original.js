// The original file: a picture of one page with boxes on it, or a player for a recording.

import { byId, make, request } from "./dom.js";

const LEAD_IN_SECONDS = 0.5;

let latestLoad = 0;

export const isRecording = (file) => ["audio", "video"].includes(file.modality);

// Shows the page or the recording. It resolves when the reviewer can see it, or can see why not.
export async function showOriginal(file, page, boxes, instead) {
  const load = ++latestLoad;
  const pane = byId("picture");
  if (!isRecording(file) && !file.pages && file.modality !== "image") return pane.replaceChildren(...instead());

  pane.replaceChildren(make("small", {}, "Loading…"));
  const query = { key: file.key, generation: file.generation, page };
  let content;
  try {
    content = isRecording(file) ? [await loadPlayer(file, query)] : [await loadPicture(query), ...boxes];
  } catch (error) {
    content = [make("p", {}, error.message), ...instead()];
  }
  if (load !== latestLoad) return;
  pane.replaceChildren(...content);
  scrollToChosenBox();
}

async function loadPicture(query) {
  const src = URL.createObjectURL(await request("page", query));
  const picture = make("img", { src, alt: `Page ${query.page}` });
  await picture.decode().finally(() => URL.revokeObjectURL(src));
  return picture;
}

// The player fetches only the parts that it plays, so a large video is never loaded whole.
// It waits, paused, at the second that the hold names.
function loadPlayer(file, query) {
  const second = /^second (\d+)$/.exec(file.weakest)?.[1] ?? 0;
  const src = `recording?${new URLSearchParams(query)}#t=${second}`;
  return new Promise((resolve, reject) => {
    const player = make(file.modality, { id: "player", controls: true, preload: "metadata", src });
    player.onloadedmetadata = () => resolve(player);
    player.onerror = () => reject(new Error("This browser cannot play the file. Open it in a media player."));
  });
}

export function clearOriginal() {
  latestLoad++;
  const player = byId("player");
  player?.removeAttribute("src");
  player?.load(); // this ends its requests
  byId("picture").replaceChildren();
  byId("picture").className = "";
}

// A picture that moderation flagged stays blurred until the reviewer asks to see it.
export function setBlurred(isBlurred) {
  byId("picture").classList.toggle("blurred", isBlurred);
  byId("reveal").hidden = !isBlurred;
}

export function makeBox(sides, className, title, onclick) {
  const box = make("button", { className: `box ${className}`, title, onclick, tabIndex: -1 });
  const [left, top, right, bottom] = sides.map((side) => side * 100);
  Object.assign(box.style, { left: `${left}%`, top: `${top}%`, width: `${right - left}%`, height: `${bottom - top}%` });
  return box;
}

export function scrollToChosenBox() {
  byId("picture").querySelector(".box.chosen")?.scrollIntoView({ block: "center", inline: "center" });
}

export function zoom() {
  if (byId("player")) return;
  byId("picture").classList.toggle("zoomed");
  scrollToChosenBox();
}

export function playFrom(seconds) {
  const player = byId("player");
  if (!player || seconds == null) return;
  player.currentTime = Math.max(0, seconds - LEAD_IN_SECONDS);
  play(player);
}

export function playOrPause() {
  const player = byId("player");
  if (player?.paused) play(player);
  else player?.pause();
}

function play(player) {
  // It fails if the reviewer moves on before the sound begins. The player itself reports a file that it cannot play.
  player.play().catch(() => {});
}
