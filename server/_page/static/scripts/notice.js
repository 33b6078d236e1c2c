// The line under the video. It follows from the state alone, so it can't outlast its cause.

import { byId, setText } from "./elements.js";
import { isSample, SAMPLE } from "./sample.js";
import { hasSeen, isReading, onRender, state } from "./state.js";
import { clock, place } from "./times.js";

function warning({ isOffline, feed, stream }) {
  if (isOffline)
    return "Offline: the server can't be reached. Everything here is kept, and carries on when it is back.";
  if (feed?.phase === "lost") return "The video connection was lost. Reconnecting…";
  if (stream?.problem || stream?.chat_problem) return stream.problem ?? stream.chat_problem;
  return stream?.state === "stalled" ? "No frames are arriving. The memory is kept." : "";
}

function information({ status, feed, stream }) {
  if (status && !status.model) return "The model is loading. The first start also downloads it.";
  if (feed?.phase === "frames") return "WebRTC could not connect, so frames are sent over HTTP instead.";
  if (feed || !hasSeen() || isReading()) return "";
  if (stream.is_on_disk_alone) return "This stream is saved on disk. A question brings it back.";
  if (stream.file) return ofFile(stream);
  return stream.state === "idle"
    ? `No video since ${clock(stream.seen_until)}. You can still ask about what it saw.`
    : "";
}

function ofFile({ file, seen_until: seenUntil }) {
  if (!file.is_whole) return `${file.name} was read only up to ${place(seenUntil)}.`;
  return isSample() ? `All read. ${SAMPLE.credit}` : `All of ${file.name} is read.`;
}

export function startNotice() {
  onRender(() => {
    const isLoading = !state.isOffline && state.status && !state.status.model;
    const problem = isLoading ? "" : warning(state);
    setText(byId("notice"), problem || information(state));
    byId("notice-line").hidden = !byId("notice").textContent && byId("read-again").hidden;
    byId("notice-line").dataset.tone = problem ? "warning" : "info";
  });
}
