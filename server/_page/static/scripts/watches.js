// The stream's watches: each one's state now, and the form that adds one.

import { byId, element, onSubmit, percent, plural, setText, showEach } from "./elements.js";
import { clearOnInput, clearProblem, showFailure } from "./problems.js";
import { postJson, request } from "./requests.js";
import { onRender, state } from "./state.js";
import { refreshStatus } from "./status.js";
import { length } from "./times.js";

const LATE_SECONDS = 10;

/** What the last frame showed is no news of now once frames have stopped. */
export function stateOf(watch) {
  if (state.isOffline || state.stream.state !== "live") return "idle";
  if (watch.probability === null) return "waiting";
  return watch.is_on ? "on" : "off";
}

/** A slow machine's verdict can be of a picture that is long gone from the video, so it says how old it is. */
function inWords(verdict) {
  const { file, now, seen_until: seenUntil } = state.stream;
  if (verdict === "idle") return file?.is_whole ? "File ended" : "No video";
  if (verdict === "waiting") return "Waiting";
  if (file || now - seenUntil < LATE_SECONDS) return verdict === "on" ? "True now" : "Not now";
  return `${verdict === "on" ? "True" : "False"} ${length(now - seenUntil)} ago`;
}

function draw() {
  const watches = state.stream?.watches ?? [];
  const keyOf = (watch) => [state.name, state.stream.started_at, watch.id];
  showEach(byId("watches"), watches, keyOf, row).forEach((item, index) => {
    const [watch, [now, figures]] = [watches[index], item.querySelector(".lw-watch-state").children];
    item.dataset.state = stateOf(watch);
    const isChecked = ["on", "off"].includes(item.dataset.state);
    setText(now, inWords(item.dataset.state));
    setText(figures, `${isChecked ? `${percent(watch.probability)} · ` : ""}${plural(watch.alerts, "alert")}`);
  });
}

function row({ id, condition, threshold, meaning, caveat, zone, is_declared: isDeclared }) {
  const notes = [
    meaning && `Looks for ${meaning}${zone ? ", in its zone" : ""}`,
    caveat,
    isDeclared && "Set in the configuration file",
  ];
  const remove = async () => {
    if (await change(request(`/v1/streams/${state.name}/watches/${id}`, { method: "DELETE" })))
      byId("add-watch").focus();
  };
  const title = `The figure is how sure the model was at the last frame. It alerts at ${percent(threshold)}.`;
  return element(
    "li",
    {},
    element(
      "span",
      { className: "lw-words" },
      element("span", { className: "lw-condition" }, condition),
      ...notes.filter(Boolean).map((note) => element("small", {}, note)),
    ),
    element("span", { className: "lw-watch-state", title }, element("span"), element("small")),
    element(
      "button",
      { className: "lw-close", onclick: remove, ariaLabel: `Remove watch: ${condition}`, disabled: isDeclared },
      "×",
    ),
  );
}

/** Returns whether the server made the change. */
async function change(call) {
  clearProblem("watch-problem");
  try {
    await call;
    return true;
  } catch (error) {
    showFailure("watch-problem", error);
    return false;
  } finally {
    refreshStatus();
  }
}

async function add() {
  const [box, button, condition] = [byId("condition"), byId("add-watch"), byId("condition").value];
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = true;
  if (await change(postJson(`/v1/streams/${state.name}/watches`, { condition, zone: state.zone }))) {
    if (box.value === condition) box.value = "";
    state.zone = null;
  }
  button.ariaDisabled = false;
}

export function startWatches() {
  onRender(draw);
  onSubmit("new-watch", add);
  clearOnInput("watch-problem", "condition");
}
