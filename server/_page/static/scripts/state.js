// What the page knows. Scripts change it and call `render`, and each card draws itself from it.

export const state = {
  name: "", // of the stream on show
  status: null, // the server's last reply, which is kept while it can't be reached
  stream: null, // that reply's account of the stream on show
  isKnown: false, // a reply has come since this stream was chosen
  isOffline: false,
  feed: null, // the camera or screen that this page is sending: { kind, phase, controller }
  upload: null, // the file that it is sending: { share, controller }
  about: null, // the second of the stream that questions are about
  zone: null, // of the watch that is about to be added
};

const views = [];

export const onRender = (view) => views.push(view);

export function render() {
  for (const view of views) view();
}

/** Changes when the stream's pictures can no longer be trusted: another stream, Forget or a restart. */
export const memoryId = () => [state.name, state.stream?.started_at, state.stream?.memory_key].join("/");

export const hasSeen = () => state.stream?.seen_until != null;
export const isReading = () => state.stream?.source === "upload";
export const isServing = () => state.isKnown && !state.isOffline && Boolean(state.status.model);

/** Whether the server can be asked about the stream's memory now. */
export const canRead = () => isServing() && hasSeen() && !state.stream.is_on_disk_alone;

/** Calls `reset` before any render in which `key()` has a new value. */
export function onNew(key, reset) {
  let last;
  onRender(() => {
    if (key() === last) return;
    last = key();
    reset();
  });
}

/** The browser may refuse storage, and the page works without it. */
export const stored = {
  get(key) {
    try {
      return JSON.parse(localStorage.getItem(key));
    } catch {
      return null;
    }
  },
  set(key, value) {
    try {
      localStorage.setItem(key, JSON.stringify(value));
    } catch {}
  },
};
