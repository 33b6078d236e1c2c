// Sends the camera or screen that a <video> shows to a stream: over WebRTC if that connects, else as posted frames.

import { Refusal, request, sleep, until } from "./requests.js";

const CONNECT_SECONDS = 10;
const GATHER_SECONDS = 3;
const MAX_SIDE = 1280;
const MAX_FPS = 10; // the model samples fewer still, and the server decodes every frame sent

/**
 * Runs until `signal` aborts, and throws if the server refuses or another source takes the stream.
 * `onPhase` gets "webrtc", "frames" or "lost". `status()` is the server's latest status, if it is reachable.
 */
export async function send({ video, stream, status, signal, onPhase }) {
  while (!signal.aborted) {
    await until(() => signal.aborted || status()?.model);
    if (signal.aborted) return;
    const { fps } = status().model;
    try {
      const connected = await sendOverWebRtc(video, stream, status, signal, onPhase);
      if (!connected) await postFrames(video, stream, fps, signal, onPhase);
      if (signal.aborted) return;
      onPhase("lost");
      await sleep(2);
      // After a network fault, an older status may still show this page's own connection.
      const now = performance.now();
      await until(() => signal.aborted || status()?.askedAt > now);
      if (status()?.stream?.source && status().stream.state !== "stalled") {
        throw new Refusal(409, "Another source took over this stream.", "taken");
      }
    } catch (error) {
      if (signal.aborted) return;
      if (!isPassing(error)) throw error;
      onPhase("lost");
      await sleep(2);
    }
  }
}

// fetch reports a network failure as a TypeError. The statuses: deleted meanwhile, busy, and a proxy's own.
const isPassing = (error) =>
  error instanceof TypeError ||
  ["loading", "stopping"].includes(error.code) ||
  [410, 429, 502, 504].includes(error.status);

const scaleOf = (video) => Math.min(1, MAX_SIDE / Math.max(video.videoWidth, video.videoHeight));

function draw(video, canvas) {
  const [width, height] = [video.videoWidth, video.videoHeight].map((side) => Math.round(side * scaleOf(video)));
  if (!width || !height) return;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { alpha: false }).drawImage(video, 0, 0, width, height);
}

/** Keeps what is sent within `MAX_SIDE`, though a screen's size may come late or change. */
function addTrack(peer, video, signal) {
  const [track] = video.srcObject.getVideoTracks();
  const scaleDownBy = () => 1 / scaleOf(video);
  track.contentHint = "detail"; // under load, lose frames and not the resolution that writing needs
  const sendEncodings = [{ maxFramerate: MAX_FPS, scaleResolutionDownBy: scaleDownBy() }];
  const { sender } = peer.addTransceiver(track, { direction: "sendonly", sendEncodings });
  const rescale = () => {
    const parameters = sender.getParameters();
    for (const encoding of parameters.encodings) encoding.scaleResolutionDownBy = scaleDownBy();
    sender.setParameters(parameters).catch(() => {}); // refused once the connection is closing
  };
  video.addEventListener("resize", rescale, { signal });
  return sender;
}

/** Returns once the connection has ended, with whether it ever began. */
async function sendOverWebRtc(video, stream, status, signal, onPhase) {
  if (!window.RTCPeerConnection) return false;
  const atStart = status();
  const peer = new RTCPeerConnection({ iceServers: atStart.ice_servers });
  const isOver = () => signal.aborted || ["failed", "closed"].includes(peer.connectionState);
  let session;
  const hangUp = () => {
    const options = { method: "DELETE", keepalive: true, signal: AbortSignal.timeout(CONNECT_SECONDS * 1000) };
    return session && fetch(session, options).catch(() => {});
  };
  const listeners = new AbortController();
  window.addEventListener("pagehide", hangUp, { signal: listeners.signal });
  try {
    const sender = addTrack(peer, video, listeners.signal);
    await peer.setLocalDescription();
    await until(() => peer.iceGatheringState === "complete", GATHER_SECONDS);
    const reply = await request(`/whip/${stream}`, {
      method: "POST",
      headers: { "Content-Type": "application/sdp" },
      body: peer.localDescription.sdp,
      signal,
    });
    session = reply.headers.get("Location");
    await peer.setRemoteDescription({ type: "answer", sdp: await reply.text() });
    await until(() => isOver() || peer.connectionState === "connected", CONNECT_SECONDS);
    if (signal.aborted || peer.connectionState !== "connected") return false;
    onPhase("webrtc");
    const isCut = () => peer.connectionState === "disconnected" || sender.transport.state === "closed";
    // A browser can take half a minute to notice that the server it sends to has been replaced.
    await until(() => isOver() || isCut() || (status() ?? atStart).run !== atStart.run);
    return true;
  } catch (error) {
    // The frames route may work where codecs or UDP ports don't. If it is refused too, it says why.
    if ([422, 503].includes(error.status) || (error instanceof DOMException && !signal.aborted)) return false;
    throw error;
  } finally {
    listeners.abort();
    await hangUp();
    peer.close();
  }
}

async function postFrames(video, stream, fps, signal, onPhase) {
  const canvas = document.createElement("canvas");
  if (!signal.aborted) onPhase("frames");
  while (!signal.aborted) {
    const interval = sleep(1 / fps);
    if (video.paused && !video.ended) video.play().catch(() => {}); // a browser may pause it in a hidden tab
    if (video.videoWidth) {
      draw(video, canvas);
      const body = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.9));
      if (signal.aborted) return;
      await request(`/v1/streams/${stream}/frames`, { method: "POST", body, signal });
    }
    await interval;
  }
}
