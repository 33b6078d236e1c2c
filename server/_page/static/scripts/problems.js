// Messages about what went wrong. Each goes when its cause does, or when it is dismissed.

import { byId, element } from "./elements.js";
import { onNew, onRender, state } from "./state.js";

const BUSY_SECONDS = 5;
const shown = new Map(); // by place on the page: whether its cause has gone

/** `place` is the name of an element. */
export function showProblem(place, text, isOver = () => false) {
  const dismiss = { className: "lw-close", type: "button", ariaLabel: "Dismiss", onclick: () => clearProblem(place) };
  byId(place).replaceChildren(element("span", {}, text), element("button", dismiss, "×"));
  shown.set(place, isOver);
}

export function clearProblem(place) {
  byId(place).replaceChildren();
  shown.delete(place);
}

/** For a request that failed. A mistake in the input stays until the input changes, which its form sees to. */
export function showFailure(place, error) {
  const text = error.status ? error.message : "The server can't be reached.";
  const [failedAt, isOver] = [performance.now(), endOf(error)];
  showProblem(place, text, () => state.status?.askedAt > failedAt && isOver());
}

function endOf({ status, code }) {
  const load = () => [Object.keys(state.status?.streams ?? {}).length, state.stream?.watches.length ?? 0];
  const [before, now] = [load(), performance.now()];
  if (!status || code === "stopping" || status === 502 || status === 504) return () => true;
  const ends = {
    loading: () => state.status.model,
    no_frames: () => state.stream?.has_video,
    full: () => load().some((count, index) => count < before[index]),
    busy: () => performance.now() > now + BUSY_SECONDS * 1000,
    taken: () => !state.stream?.source,
  };
  return ends[code] ?? (() => false);
}

export function clearOnInput(place, field) {
  byId(field).addEventListener("input", () => clearProblem(place));
}

export function startProblems() {
  onNew(
    () => state.name,
    () => [...shown.keys()].forEach(clearProblem),
  );
  onRender(() => {
    for (const [place, isOver] of shown) if (isOver()) clearProblem(place);
  });
}
