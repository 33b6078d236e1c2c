// The server's figures, and the way to log out.

import { byId, onClick, setText } from "./elements.js";
import { showFailure } from "./problems.js";
import { request } from "./requests.js";
import { hasSeen, isReading, onRender, state } from "./state.js";
import { goToLogin } from "./status.js";
import { length } from "./times.js";

const NONE = "–";
const count = (number) => number.toLocaleString("en");

function duration(seconds) {
  if (seconds == null) return NONE;
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
}

function activity() {
  if (state.isOffline) return "offline";
  if (!state.status.model) return "loading";
  return isReading() ? "reading" : (state.stream?.state ?? "idle");
}

function draw() {
  const { status, stream } = state;
  if (!status) return;
  const [{ model }, now] = [status, activity()];
  const tokens = stream?.memory_tokens ?? 0;
  const texts = {
    model: model ? `${model.name.split(/[\\/]/).filter(Boolean).pop()} · ${model.device} · ${model.policy}` : "",
    state: now[0].toUpperCase() + now.slice(1),
    fps: stream?.frames_per_second && !state.isOffline ? `${stream.frames_per_second.toFixed(2)} /s` : NONE,
    lag: now === "live" ? duration(stream.lag_seconds) : NONE,
    tokens: model ? `${count(tokens)} / ${count(model.budget)}` : NONE,
    ttft: duration(stream?.ttft),
    tpot: duration(stream?.tpot),
    "bytes-label": status.gpu_bytes == null ? "Process RAM" : "GPU memory",
    bytes: `${((status.gpu_bytes ?? status.process_bytes) / 1e9).toFixed(1)} GB`,
    covered: hasSeen() && stream.journal.keyframes ? length(stream.journal.seconds) : "",
  };
  for (const [name, text] of Object.entries(texts)) setText(byId(name), text);
  byId("state").dataset.state = now;
  byId("fill").style.width = `${model ? Math.min(100, (100 * tokens) / model.budget) : 0}%`;
  byId("log-out").hidden = !status.has_token;
}

export function startStrip() {
  onRender(draw);
  onClick("log-out", () =>
    request("/page/logout", { method: "POST" }).then(goToLogin, (error) => showFailure("video-problem", error)),
  );
}
