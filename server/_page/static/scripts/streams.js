// Which stream is on show: the picker, naming a new one, Forget and Delete.

import { byId, element, onClick, onSubmit, setText, showEach } from "./elements.js";
import { expectLoss } from "./loss.js";
import { clearOnInput, clearProblem, showFailure, showProblem } from "./problems.js";
import { request } from "./requests.js";
import { onRender, render, state } from "./state.js";
import { refreshStatus } from "./status.js";

const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/;
const MAX_OFFERED = 2;
const ORDER = ["live", "reading", "connecting", "stalled", "idle", "file", "saved", "empty"];

export const ownStream = rememberedName();
let isErasing = false; // it waits for the frame or answer under way

function rememberedName() {
  const fresh = `my-video-${Math.random().toString(36).slice(2, 6)}`;
  try {
    if (!NAME.test(localStorage.longwatchStream ?? "")) localStorage.longwatchStream = fresh;
    return localStorage.longwatchStream;
  } catch {
    return fresh; // storage is blocked; the address still carries the name through a reload
  }
}

export function choose(name) {
  if (name !== state.name) Object.assign(state, { name, stream: null, isKnown: false });
  const address = new URL(location);
  address.searchParams.set("stream", name);
  history.replaceState(null, "", address);
  render();
  return refreshStatus();
}

function drawPicker() {
  const states = { [ownStream]: "empty", [state.name]: "empty", ...state.status?.streams };
  const rank = (name) => ORDER.indexOf(states[name]);
  const select = byId("streams");
  // Options that move under the arrow keys would be skipped, so they keep their places during a choice.
  const places = document.activeElement === select ? [...select.options].map(({ value }) => value) : [];
  const sorted = Object.keys(states).sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  const names = [...new Set([...places, ...sorted])].filter((name) => Object.hasOwn(states, name));
  for (const option of showEach(select, names, String, (name) => new Option(name, name))) {
    const activity = state.isOffline ? "offline" : states[option.value];
    setText(option, `${activity === "live" ? "● " : ""}${option.value} · ${activity}`);
  }
  if (select.dataset.chosen !== state.name || !places.length) select.value = state.name;
  select.dataset.chosen = state.name;
  byId("forget").disabled = byId("delete").disabled = !state.stream || state.isOffline || isErasing;
}

/** On the welcome screen, for a camera's owner who came by the bare address. */
function drawLiveStreams() {
  const live = Object.entries(state.status?.streams ?? {}).filter(([, activity]) => activity === "live");
  const button = ([name]) => element("button", { onclick: () => choose(name) }, `Open ${name}, which is live`);
  showEach(byId("live-streams"), live.slice(0, MAX_OFFERED), ([name]) => name, button);
}

function create() {
  const name = byId("name").value.trim().replace(/\s+/g, "-");
  if (!NAME.test(name)) {
    return showProblem(
      "name-problem",
      "Use only letters from A to Z, digits, dots, dashes and underscores, and start with a letter or digit.",
    );
  }
  if (Object.hasOwn(state.status?.streams ?? {}, name))
    return showProblem("name-problem", "A stream has that name already.");
  byId("naming").close();
  choose(name);
}

/** Returns whether it was done. */
async function erase(question, method, path) {
  if (!confirm(question)) return false;
  const { name } = state;
  isErasing = true;
  clearProblem("video-problem");
  render();
  try {
    await request(`/v1/streams/${name}${path}`, { method });
    expectLoss(name);
    return true;
  } catch (error) {
    showFailure("video-problem", error);
    byId("video-problem").scrollIntoView({ block: "nearest" });
    return false;
  } finally {
    isErasing = false;
    refreshStatus();
  }
}

export function startStreams() {
  const linked = new URLSearchParams(location.search).get("stream");
  state.name = NAME.test(linked ?? "") ? linked : ownStream;
  onRender(drawPicker);
  onRender(drawLiveStreams);
  byId("streams").addEventListener("change", ({ target }) => choose(target.value));
  onClick("new-stream", () => {
    byId("name").value = "";
    clearProblem("name-problem");
    byId("naming").showModal();
  });
  onClick("naming-cancel", () => byId("naming").close());
  onSubmit("naming-form", create);
  clearOnInput("name-problem", "name");
  onClick("forget", () => erase(`Erase all that "${state.name}" has seen, and its chat?`, "POST", "/forget"));
  onClick("delete", async () => {
    if (await erase(`Delete "${state.name}", with its memory, chat and watches?`, "DELETE", "")) choose(ownStream);
  });
}
