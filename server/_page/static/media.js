// Opens each kind of source in the page's <video>. An error's message is meant for the user.

const CAMERA_PROBLEMS = {
  NotAllowedError: "Camera access was denied. Allow it in the browser's site settings, or try the sample clip.",
  NotFoundError: "No camera was found. Try the sample clip or a file.",
  NotReadableError: "The camera could not be started. Another program may be using it.",
};
const SCREEN_PROBLEMS = { NotAllowedError: "Screen sharing was cancelled or denied." };
const INSECURE =
  "Browsers share a camera or screen only over HTTPS or on localhost. " +
  "Start the server with --tls, or reach it through an SSH tunnel.";

export async function openDevice(kind) {
  if (!window.isSecureContext) throw new Error(INSECURE);
  const devices = navigator.mediaDevices;
  if (kind === "screen" && !devices?.getDisplayMedia) throw new Error("This browser can't share its screen.");
  try {
    return kind === "screen"
      ? await devices.getDisplayMedia({ video: { frameRate: 10 } })
      : await devices.getUserMedia({ video: { width: { ideal: 1280 }, height: { ideal: 720 } } });
  } catch (error) {
    const problems = kind === "screen" ? SCREEN_PROBLEMS : CAMERA_PROBLEMS;
    throw new Error(problems[error.name] ?? `The ${kind} could not be started: ${error.message}`);
  }
}

/**
 * Leaves the file paused on its first frame, so that none of it is missed while connecting.
 * Calls `onUnplayable` if the browser gives up on it, now or midway.
 */
export function loadFile(video, url, signal, onUnplayable) {
  return new Promise((resolve, reject) => {
    const listen = (name, handler) => video.addEventListener(name, handler, { once: true, signal });
    listen("loadeddata", () => (video.videoWidth ? resolve() : onUnplayable()));
    listen("error", onUnplayable);
    signal.addEventListener("abort", () => reject(signal.reason));
    video.src = url;
  });
}

export function release(video) {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  if (video.src.startsWith("blob:")) URL.revokeObjectURL(video.src);
  video.srcObject = null;
  video.removeAttribute("src");
  video.load();
}
