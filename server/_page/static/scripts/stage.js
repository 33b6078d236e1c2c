// The video card: its buttons, and which of camera, player and the server's preview is on show.

import { startSending, stopSending } from "./camera.js";
import { byId, onClick } from "./elements.js";
import { canPlay } from "./player.js";
import { showFailure } from "./problems.js";
import { askAbout } from "./question.js";
import { repeat, request, sleep } from "./requests.js";
import { isSample } from "./sample.js";
import { isReading, memoryId, onNew, onRender, render, state } from "./state.js";
import { refreshStatus } from "./status.js";
import { sendFile, sendSample } from "./uploads.js";

const PREVIEW_FPS = 8;

let hasPreview = false;
let previewVersion = null;

/** The element that has a picture, if any has. */
const showing = () => (state.feed ? "video" : canPlay() ? "player" : hasPreview ? "preview" : null);

/** The width and height of the picture on show; zeros without one. */
export function pictureSize() {
  const shown = showing() ? byId(showing()) : {};
  return [shown.videoWidth ?? shown.naturalWidth ?? 0, shown.videoHeight ?? shown.naturalHeight ?? 0];
}

function draw() {
  const [width, height] = pictureSize();
  // Small pictures take the video's shape, within reason, since cropping one could cut out its subject.
  if (width) document.body.style.setProperty("--lw-shape", Math.min(2, Math.max(1, width / height)));
  const isEmpty = state.isKnown && !state.stream?.has_video && !state.stream?.source;
  byId("stage").dataset.showing = showing() ?? (isEmpty ? "welcome" : "nothing");
  byId("stop").hidden = !(state.feed || state.upload || isReading());
  byId("ask-here").hidden = showing() !== "player" || !state.stream.journal.is_on;
  const kind = state.feed?.kind ?? (isSample() ? "sample" : state.stream?.file && "file");
  for (const button of document.querySelectorAll(".lw-sources button")) {
    button.setAttribute("aria-pressed", button.dataset.source === kind);
  }
}

async function stop() {
  if (state.upload) state.upload.controller.abort();
  else if (state.feed) stopSending();
  else
    await request(`/page/uploads/${state.name}`, { method: "DELETE" }).catch((error) =>
      showFailure("video-problem", error),
    );
  render();
  refreshStatus();
}

function dropPreview() {
  [hasPreview, previewVersion] = [false, null];
  URL.revokeObjectURL(byId("preview").src);
  byId("preview").removeAttribute("src");
}

async function refreshPreview() {
  const [memory, image] = [memoryId(), byId("preview")];
  const blob = await (await request(`/page/previews/${state.name}`, { signal: AbortSignal.timeout(10_000) })).blob();
  if (memory !== memoryId()) return;
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
}

/** An event, since Chromium never settles `decode()` for a picture that is dropped while it loads. */
function onPreviewLoaded({ target }) {
  if (hasPreview || !target.src) return;
  hasPreview = true;
  render();
}

/** A live picture is fetched again and again, and any other only when the stream has moved on. */
async function followPreview() {
  const { stream } = state;
  const isWanted = !state.feed && !canPlay() && !document.hidden && !state.isOffline && stream?.has_video;
  const isLive = isWanted && stream.state === "live" && !stream.file;
  const version = isWanted && [memoryId(), stream.seen_until, stream.state].join();
  if (isLive || (isWanted && version !== previewVersion)) {
    previewVersion = await refreshPreview().then(
      () => version,
      () => sleep(1),
    );
  }
  await sleep(1 / PREVIEW_FPS);
}

export function startStage() {
  onNew(memoryId, dropPreview);
  onRender(draw);
  byId("preview").addEventListener("load", onPreviewLoaded);
  const starts = { file: () => byId("file").click(), sample: () => sendSample() };
  for (const button of document.querySelectorAll("[data-source]")) {
    const kind = button.dataset.source;
    button.addEventListener("click", starts[kind] ?? (() => startSending(kind)));
  }
  byId("file").addEventListener("change", ({ target }) => {
    if (target.files.length) sendFile(target.files[0]);
    target.value = ""; // so that the same file can be chosen again
  });
  onClick("stop", stop);
  onClick("ask-here", () => askAbout(byId("player").currentTime));
  repeat(followPreview);
}
