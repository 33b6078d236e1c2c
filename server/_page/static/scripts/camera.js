// Sends this browser's webcam or screen to the stream on show.

import { byId } from "./elements.js";
import { openDevice, release } from "./media.js";
import { clearProblem, showFailure, showProblem } from "./problems.js";
import { sleep } from "./requests.js";
import { send } from "./sender.js";
import { onNew, render, state } from "./state.js";
import { choose, ownStream } from "./streams.js";

const FIRST_FRAME_SECONDS = 2;

let fedStream = null; // the stream that this page last sent to
let cameraChanges = 0;

export function stopSending() {
  state.feed?.controller.abort();
  state.feed = null;
  release(byId("video"));
}

export async function startSending(kind) {
  // A file's stream, or one that someone else feeds, is only watched from here, never taken over by accident.
  const isOthers =
    state.status?.is_reserved || (state.stream?.state === "live" && ![ownStream, fedStream].includes(state.name));
  if (isOthers || state.stream?.file) choose(ownStream);
  stopSending();
  clearProblem("video-problem");
  fedStream = state.name;
  const feed = { kind, phase: "opening", controller: new AbortController() };
  const [video, { signal }] = [byId("video"), feed.controller];
  const onPhase = (phase) => {
    feed.phase = phase;
    if (phase !== "lost" && !signal.aborted) video.play().catch(() => {});
    render();
  };
  state.feed = feed;
  render();
  try {
    await open(kind, video, signal);
    const status = () => (state.isOffline || !state.isKnown ? null : state.status);
    await send({ video, stream: fedStream, status, signal, onPhase });
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

function fail(error) {
  const before = cameraChanges;
  stopSending();
  if (error?.status) showFailure("video-problem", error);
  else if (error) showProblem("video-problem", error.message, () => cameraChanges > before);
  render();
}

async function open(kind, video, signal) {
  const media = await openDevice(kind);
  const [track] = media.getVideoTracks();
  if (signal.aborted) return track.stop();
  const ended = () => fail(kind === "webcam" ? new Error("The camera was disconnected.") : null);
  track.addEventListener("ended", ended, { signal });
  video.srcObject = media;
  // iOS Safari may never fire `loadeddata` for a camera, and Chromium may give a still tab no first frame
  // until WebRTC asks for one. So nothing waits long for a picture.
  await Promise.race([video.play().catch(() => {}), sleep(FIRST_FRAME_SECONDS)]);
}

/** A camera that is plugged in or allowed is the end of any complaint about one. */
async function followCameras() {
  navigator.mediaDevices?.addEventListener("devicechange", async () => {
    const devices = await navigator.mediaDevices.enumerateDevices();
    if (devices.some(({ kind }) => kind === "videoinput")) cameraChanges++;
  });
  const permission = await navigator.permissions?.query({ name: "camera" }).catch(() => null);
  permission?.addEventListener("change", () => permission.state !== "denied" && cameraChanges++);
}

export function startCamera() {
  onNew(() => state.name, stopSending);
  followCameras();
}
