// Opens a camera or a screen. An error's message is meant for the user.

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

export function release(video) {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = null;
}
