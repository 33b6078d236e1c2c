// The video side of the page: which stream is shown, what feeds it, and what the visitor is told.

import { loadFile, openDevice, release } from "./media.js";
import { request, sleep, until } from "./requests.js";
import { send } from "./sender.js";
import { byId, showClockTimes, showNotice, showStreams, showStrip } from "./strip.js";
import { dropPictures, showTimeline, startTimeline } from "./timeline.js";
import { showWatches, startWatches } from "./watches.js";

const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/;
const PREVIEW_FPS = 8;
const FIRST_FRAME_SECONDS = 2;
const SAMPLE = "/page/files/sample.webm";

await until(() => ["video", "model", "chat", "timeline", "watches"].every(byId));
const video = byId("video");
const ownStream = rememberedName();
const linked = new URLSearchParams(location.search).get("stream");

let stream = NAME.test(linked ?? "") ? linked : ownStream;
let status; // undefined before the first reply, and null while the server can't be reached
let feed = null; // what this page is sending: { kind, phase, controller }
let fedStream = null; // the stream that it last sent to
let message = null; // [text, tone] about the visitor's last action
let hasPreview = false;
let isForgetting = false; // it waits for the frame or answer under way

// Read by the chat when a question is sent.
window.longwatch = {
  get stream() { return stream; },
  get isSending() { return feed !== null; },
};

function rememberedName() {
  const fresh = `my-video-${Math.random().toString(36).slice(2, 6)}`;
  try {
    if (!NAME.test(localStorage.longwatchStream ?? "")) localStorage.longwatchStream = fresh;
    return localStorage.longwatchStream;
  } catch {
    return fresh; // storage is blocked; the address still carries the name through a reload
  }
}

function choose(name) {
  stream = name;
  hasPreview = false;
  if (status) status = { ...status, stream: null, is_reserved: false, ttft: null, tpot: null };
  const address = new URL(location);
  address.searchParams.set("stream", name);
  history.replaceState(null, "", address);
}

function notice() {
  if (status === null) return ["The connection to the server was lost. Trying again…", "warning"];
  if (message) return message;
  if (status && !status.model) return ["The model is loading. The first start also downloads it.", "info"];
  if (feed?.phase === "lost") return ["The video connection was lost. Reconnecting…", "warning"];
  if (feed?.phase === "uploading") return ["The browser can't play this file, so it is being uploaded…", "info"];
  if (status?.stream?.problem) return [status.stream.problem, "warning"];
  if (feed?.phase === "frames") return ["WebRTC could not connect, so frames are sent over HTTP instead.", "info"];
  if (status?.stream?.state === "stalled") return ["No frames are arriving. The memory is kept.", "warning"];
  if (!feed && status?.stream?.state === "idle" && status.stream.seen_until !== null) {
    return ["No video is coming in. You can still ask about what this stream saw.", "info"];
  }
  return ["", "info"];
}

const isPlayingHere = () => feed !== null && feed.phase !== "uploading";

function render() {
  if (status !== undefined) showStrip(status);
  if (status) showTimeline(status);
  if (status) showWatches(status);
  showStreams([ownStream, ...Object.keys(status?.streams ?? {}), stream], stream);
  showNotice(...notice());
  byId("stage").dataset.showing = isPlayingHere() ? "video" : hasPreview ? "preview" : "nothing";
  byId("stop").hidden = !feed && status?.stream?.source !== "upload";
  byId("credit").hidden = feed?.kind !== "sample";
  byId("forget").disabled = !status?.stream || isForgetting;
  for (const button of document.querySelectorAll(".lw-sources button")) {
    button.setAttribute("aria-pressed", button.dataset.source === feed?.kind);
  }
}

function stop(why = null) {
  feed?.controller.abort();
  feed = null;
  message = why;
  release(video);
  render();
}

async function start(kind, file) {
  // A stream that someone else is feeding is only watched from here, never taken over by accident.
  const isOthers = ![ownStream, fedStream].includes(stream) && (status?.is_reserved || status?.stream?.state === "live");
  stop();
  if (isOthers) choose(ownStream);
  fedStream = stream;
  const own = (feed = { kind, phase: "opening", controller: new AbortController() });
  const { signal } = own.controller;
  const onPhase = (phase) => {
    own.phase = phase;
    if (phase !== "lost" && !signal.aborted) video.play().catch(() => {});
    render();
  };
  render();
  try {
    await open(kind, file, signal);
    await send({ video, stream, status: () => status, signal, onPhase });
  } catch (error) {
    if (!signal.aborted) stop([error.message, "warning"]);
  }
}

async function open(kind, file, signal) {
  video.loop = kind === "sample";
  if (kind === "sample" || kind === "file") {
    video.addEventListener("ended", () => stop(), { signal });
    return loadFile(video, file ? URL.createObjectURL(file) : SAMPLE, signal, () => upload(kind, file));
  }
  const media = await openDevice(kind);
  if (signal.aborted) return media.getTracks().forEach((track) => track.stop());
  const ended = () => stop(kind === "webcam" ? ["The camera was disconnected.", "warning"] : null);
  media.getVideoTracks()[0].addEventListener("ended", ended, { signal });
  video.srcObject = media;
  // Chromium may give a still tab no first frame until WebRTC asks for one.
  return Promise.race([video.play(), sleep(FIRST_FRAME_SECONDS)]);
}

/** Has the server play the file, from where the browser gave up. */
async function upload(kind, file) {
  const start = video.currentTime;
  stop();
  feed = { kind, phase: "uploading", controller: new AbortController() };
  const { signal } = feed.controller;
  render();
  try {
    await until(() => signal.aborted || status?.model);
    const body = file ?? (await (await request(SAMPLE)).blob());
    await request(`/page/uploads/${stream}?start=${start}`, { method: "POST", body, signal });
    stop();
  } catch (error) {
    if (!signal.aborted) stop([error.status ? error.message : "The upload failed.", "warning"]);
  }
}

async function order(method, path) {
  message = null;
  await request(path, { method }).catch((error) => (message = [error.message, "warning"]));
  await refreshStatus();
}

async function forget() {
  const name = stream;
  if (!confirm(`Erase everything that "${name}" has seen?`)) return;
  isForgetting = true;
  render();
  await order("POST", `/v1/streams/${name}/forget`);
  if (!message) {
    dropPictures(name);
    hasPreview = false;
  }
  isForgetting = false;
  render();
}

async function refreshStatus() {
  const [asked, askedAt] = [stream, performance.now()];
  try {
    const reply = await request(`/page/status?stream=${asked}`, { signal: AbortSignal.timeout(10_000) });
    const latest = await reply.json();
    if (asked === stream) status = { ...latest, askedAt };
    if (!status?.stream) hasPreview = false;
  } catch (error) {
    if (error.status === 401) location.reload(); // which leads to the login page
    status = null;
  }
  render();
}

async function refreshPreview() {
  const [asked, image] = [stream, byId("preview")];
  const reply = await request(`/page/previews/${asked}`).catch((error) => {
    if (error.code === "no_frames") hasPreview = false;
    throw error;
  });
  const blob = await reply.blob();
  if (asked !== stream) return;
  const old = image.src;
  image.src = URL.createObjectURL(blob);
  await image.decode().finally(() => URL.revokeObjectURL(old));
  hasPreview = true;
  render();
}

for (const button of document.querySelectorAll("#lw-watch [data-source]")) {
  const kind = button.dataset.source;
  button.addEventListener("click", () => (kind === "file" ? byId("file").click() : start(kind)));
}
byId("file").addEventListener("change", ({ target }) => {
  if (target.files.length) start("file", target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
byId("stop").addEventListener("click", () => (feed ? stop() : order("DELETE", `/page/uploads/${stream}`)));
byId("forget").addEventListener("click", forget);
byId("streams").addEventListener("change", ({ target }) => {
  choose(target.value);
  stop();
  refreshStatus();
});

async function repeat(step) {
  for (;;) await step();
}

choose(stream);
showClockTimes(byId("chat"));
startTimeline();
startWatches(() => stream, refreshStatus);
repeat(() => refreshStatus().then(() => sleep(1)));
repeat(async () => {
  const isWanted = !isPlayingHere() && !document.hidden && status?.stream;
  if (isWanted) await refreshPreview().catch(() => {});
  await sleep(isWanted && status?.stream?.state === "live" ? 1 / PREVIEW_FPS : 1);
});
