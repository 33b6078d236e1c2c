// Writes the server's status into the header and the live strip. Everything is set as text.

import { clock } from "./elements.js";

export const byId = (name) => document.getElementById(`lw-${name}`);

const NONE = "–";
const duration = (seconds) => {
  if (seconds == null) return NONE;
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 0)} s`;
};
const count = (number) => number.toLocaleString("en");

/** `status` is null while the server can't be reached. */
export function showStrip(status) {
  const { model, stream } = status ?? {};
  const state = !status ? "offline" : !model ? "loading" : (stream?.state ?? "idle");
  const tokens = stream?.memory_tokens ?? 0;
  const bytes = status?.gpu_bytes ?? status?.process_bytes;
  const texts = {
    model: model ? `${model.name.split(/[\\/]/).filter(Boolean).pop()} · ${model.device} · ${model.policy}` : "",
    state: state[0].toUpperCase() + state.slice(1),
    fps: stream?.frames_per_second ? `${stream.frames_per_second.toFixed(2)} /s` : NONE,
    lag: state === "live" ? duration(stream.lag_seconds) : NONE,
    tokens: model ? `${count(tokens)} / ${count(model.budget)}` : NONE,
    ttft: duration(status?.ttft),
    tpot: duration(status?.tpot),
    "bytes-label": status?.gpu_bytes == null ? "Process RAM" : "GPU memory",
    bytes: bytes == null ? NONE : `${(bytes / 1e9).toFixed(1)} GB`,
  };
  for (const [name, text] of Object.entries(texts)) byId(name).textContent = text;
  byId("state").dataset.state = state;
  byId("fill").style.width = `${model ? Math.min(100, (100 * tokens) / model.budget) : 0}%`;
}

export function showStreams(names, chosen) {
  const select = byId("streams");
  const wanted = [...new Set(names)];
  if (wanted.join() !== [...select.options].map((option) => option.value).join()) {
    select.replaceChildren(...wanted.map((name) => new Option(name, name)));
  }
  if (select.value !== chosen && document.activeElement !== select) select.value = chosen;
}

export function showNotice(text, tone) {
  const notice = byId("notice");
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = !text;
  notice.dataset.tone = tone;
}

/** Answers carry a Unix time, since only the browser knows the visitor's time zone. */
export function showClockTimes(root) {
  new MutationObserver(() => {
    for (const time of root.querySelectorAll("time:empty")) {
      time.textContent = clock(time.dateTime);
    }
  }).observe(root, { childList: true, subtree: true });
}
