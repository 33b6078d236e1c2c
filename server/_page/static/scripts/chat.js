// Follows the stream's chat, which the server keeps. Every tab that shows the stream shows the same one.

import { showFailure } from "./problems.js";
import { getJson, repeat, sleep } from "./requests.js";
import { isServing, onNew, onRender, render, state } from "./state.js";

const REFRESH_SECONDS = 0.15;
const MAX_EARLIER_TURNS = 50;

let held = null; // the server's last account: { key, version, turns }
let earlier = []; // turns from before a restart, which the server may no longer have
let hasAsked = false; // for this stream's chat, which brings a saved stream back
let changes = 0; // of stream or server, after which a reply on its way is out of date
let isStale = false;

export function turns() {
  const own = held?.turns ?? [];
  return [...earlier.filter(({ id }) => !own.some((turn) => turn.id === id)), ...own];
}

export const isAnswering = () => Boolean(held?.turns.some((turn) => turn.is_open));

export function refreshChat() {
  isStale = true;
}

export function dropEarlierTurns() {
  earlier = [];
}

function startOver(kept) {
  [earlier, held, hasAsked] = [kept, null, false];
  changes++;
}

function isDue() {
  const { stream, status, name } = state;
  if (!isServing()) return false;
  if (stream && !stream.is_on_disk_alone) return isStale || isAnswering() || stream.chat_version !== held?.version;
  return !hasAsked && Boolean(stream || status.streams[name] === "saved");
}

async function pull() {
  const [before, isWaking] = [changes, !state.stream || state.stream.is_on_disk_alone];
  [hasAsked, isStale] = [true, false];
  try {
    const chat = await getJson(`/page/chats/${state.name}`, { signal: AbortSignal.timeout(60_000) });
    if (before !== changes) return;
    if (chat.times_cleared || (held && held.key !== chat.key)) earlier = [];
    held = chat;
    if (state.stream) state.stream.chat_version = chat.version; // the status may be the older of the two
    render();
  } catch (error) {
    if (before === changes && isWaking) showFailure("chat-problem", error);
    await sleep(1);
  }
}

const cutOff = (turn) => (turn.is_open ? { ...turn, is_open: false, note: "The server stopped first." } : turn);

export function startChat() {
  onNew(
    () => state.name,
    () => startOver([]),
  );
  onNew(
    () => state.status?.run,
    () => startOver(turns().slice(-MAX_EARLIER_TURNS).map(cutOff)),
  );
  onRender(() => {
    const isDeleted = held && isServing() && !state.stream && !Object.hasOwn(state.status.streams, state.name);
    if (isDeleted) startOver([]);
  });
  repeat(async () => {
    if (isDue()) await pull();
    await sleep(REFRESH_SECONDS);
  });
}
