// Asks for the server's status each second. While it can't be reached, all that is on the page stays.

import { getJson, repeat, sleep } from "./requests.js";
import { render, state } from "./state.js";

const PATIENCE_SECONDS = 10;

let newestAskedAt = 0;

export const statusOf = (name) =>
  getJson(`/page/status?stream=${name}`, { signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) });

export const goToLogin = () => location.assign(`/login?stream=${state.name}`);

export async function refreshStatus() {
  const [name, askedAt] = [state.name, performance.now()];
  const status = await statusOf(name).catch((error) => {
    if (error.status === 401) goToLogin();
  });
  if (name !== state.name || askedAt < newestAskedAt) return;
  newestAskedAt = askedAt;
  state.isOffline = !status;
  if (status) Object.assign(state, { status: { ...status, askedAt }, stream: streamIn(status), isKnown: true });
  render();
}

/** A stream that is on disk alone has lost nothing, so what the page last knew of it stands. */
function streamIn({ stream, streams }) {
  const isOnDisk = stream ? stream.is_on_disk_alone : streams[state.name] === "saved";
  if (!isOnDisk || !state.stream) return stream;
  const { state: activity = "idle", source = null, problem = null } = stream ?? {};
  return { ...state.stream, is_on_disk_alone: true, state: activity, source, problem };
}

export function startStatus() {
  repeat(() => refreshStatus().finally(() => sleep(1)));
}
