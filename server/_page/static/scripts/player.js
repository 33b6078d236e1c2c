// Plays the file that a stream has read. The server keeps no file, so only the tab that sent it can.

import { byId } from "./elements.js";
import { isSample, SAMPLE } from "./sample.js";
import { hasSeen, onRender, render, state } from "./state.js";

const MAX_FILES = 16;
const files = new Map(); // by stream and its start: { file, url }

let loadedKey = null;
let followed = null; // where the page itself put the player
let isVisitors = false; // once the visitor has moved it, it no longer follows the reading

const keyOf = (stream) => stream && `${stream.name}/${stream.started_at}`;

export function keepFile(stream, file) {
  files.set(keyOf(stream), { file, url: URL.createObjectURL(file) });
  for (const [key, { url }] of [...files].slice(0, -MAX_FILES)) {
    URL.revokeObjectURL(url);
    files.delete(key);
  }
}

export const fileOnShow = () => files.get(keyOf(state.stream))?.file;

/** False for a format that the browser can't play. The server's pictures are shown then. */
export const canPlay = () => loadedKey !== null && !byId("player").error && byId("player").videoWidth > 0;

export function seek(time) {
  if (loadedKey === null) return;
  isVisitors = true;
  byId("player").pause();
  byId("player").currentTime = time;
}

function follow() {
  const player = byId("player");
  const url = hasSeen() && (isSample() ? SAMPLE.url : files.get(keyOf(state.stream))?.url);
  const key = url ? keyOf(state.stream) : null;
  if (key !== loadedKey) {
    [loadedKey, followed, isVisitors] = [key, null, false];
    if (url) player.src = url;
    else player.removeAttribute("src");
    player.load();
  }
  // A question about "now" is about the last frame read, so that is the one to show.
  if (canPlay() && !isVisitors && followed !== state.stream.seen_until) {
    followed = state.stream.seen_until;
    player.currentTime = followed;
  }
}

export function startPlayer() {
  const player = byId("player");
  onRender(follow);
  for (const name of ["loadedmetadata", "resize", "error"]) player.addEventListener(name, render);
  player.addEventListener("play", () => {
    isVisitors = true;
  });
  player.addEventListener("seeking", () => {
    isVisitors ||= Math.abs(player.currentTime - followed) > 0.1;
  });
}
