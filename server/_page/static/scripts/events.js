// The timeline of events. A caption can cost the model a look, so only the stretch on show is fetched.

import { byId, onClick, onSubmit, setText } from "./elements.js";
import { showMoments, stretch } from "./moments.js";
import { clearProblem, showFailure } from "./problems.js";
import { getJson } from "./requests.js";
import { canRead, hasSeen, memoryId, onNew, onRender, state } from "./state.js";

const PAGE_EVENTS = 12;
const FIRST_SPAN_SECONDS = 120; // each step back covers twice as much, up to the next
const MAX_SPAN_SECONDS = 3600 * 6;
const LEAST_PAUSE_SECONDS = 3;
const MOST_PAUSE_SECONDS = 60;
const PAUSE_PER_SECOND = 6; // of the model's time that the last refresh took, so that frames keep most of it

let list = fresh(null);

/** `end` is the time that the visitor went to, or null to keep up with the stream. */
function fresh(end) {
  return {
    end,
    events: [],
    since: null,
    until: null,
    wanted: PAGE_EVENTS,
    span: FIRST_SPAN_SECONDS,
    dueAt: 0,
    call: null,
  };
}

function startOver(end = null) {
  list.call?.abort();
  list = fresh(end);
  clearProblem("events-problem");
  showMoments(byId("events"), []);
}

/** The next period to fetch, if any: further back until there are enough, else whatever is new. */
function nextPeriod() {
  const { seen_until: newest, journal, source } = state.stream;
  if (list.since === null || (list.since > 0 && list.events.length < list.wanted)) {
    const until = list.since ?? Math.min(list.end ?? newest, newest);
    const since = until - list.span;
    return { since: since <= newest - journal.seconds ? 0 : since, until, isEarlier: true };
  }
  const isDue = performance.now() >= list.dueAt || (state.stream.file && !source);
  if (list.end !== null || list.until === newest || !isDue) return null;
  // What is an event depends on what comes after it, so the last stretch is fetched again.
  return { since: Math.max(list.since, list.until - FIRST_SPAN_SECONDS), until: newest, isEarlier: false };
}

async function fetchPeriod(own, { since, until, isEarlier }) {
  const startedAt = performance.now();
  const { signal } = own.call;
  const { data } = await getJson(`/v1/streams/${state.name}/events?since=${since}&until=${until}`, { signal });
  signal.throwIfAborted();
  const [from, to] = [Math.min(since, data[0]?.start ?? since), Math.max(until, data.at(-1)?.end ?? until)];
  const others = own.events.filter(({ time, end }) => end < from || time > to);
  own.events = [...others, ...data.map((each) => stretch(each, each.caption))].sort((a, b) => a.time - b.time);
  own.until = Math.max(own.until ?? 0, until);
  if (isEarlier) [own.since, own.span] = [since, Math.min(2 * own.span, MAX_SPAN_SECONDS)];
  const now = performance.now();
  const pause = (PAUSE_PER_SECOND * (now - startedAt)) / 1000;
  own.dueAt = now + 1000 * Math.min(Math.max(LEAST_PAUSE_SECONDS, pause), MOST_PAUSE_SECONDS);
  showMoments(byId("events"), own.events);
}

async function follow() {
  const own = list;
  const isInView = !document.hidden && byId("events-view").offsetParent;
  const mayFetch =
    isInView && canRead() && state.stream.journal.is_on && !own.call && !(own.retryAt > performance.now());
  const period = mayFetch && nextPeriod();
  if (period) own.call = new AbortController();
  draw();
  if (!period) return;
  try {
    await fetchPeriod(own, period);
    clearProblem("events-problem");
  } catch (error) {
    own.retryAt = performance.now() + LEAST_PAUSE_SECONDS * 1000;
    if (own === list && error.status) showFailure("events-problem", error);
  }
  own.call = null;
  follow();
}

function note(isLookingBack) {
  if (!hasSeen()) return "What happens in the video appears here, with pictures.";
  if (!state.stream.journal.is_on) return "This stream has no journal, so it has no events.";
  if (isLookingBack) return "Looking for events…";
  if (list.events.length) return "";
  return list.end === null ? "No events yet: the view has stayed much the same." : "No events before that time.";
}

function draw() {
  const isLookingBack = list.since === null || (list.since > 0 && list.events.length < list.wanted);
  setText(byId("events-note"), note(isLookingBack));
  byId("earlier-events").hidden = !list.since || !list.events.length;
  byId("go-to").hidden = !hasSeen() || Boolean(state.stream.file) || !state.stream.journal.is_on;
  byId("latest").hidden = list.end === null;
}

function goTo(end) {
  startOver(end);
  if (end === null) byId("until").value = "";
  follow();
}

export function startEvents() {
  onNew(memoryId, () => goTo(null));
  onRender(follow);
  onClick("earlier-events", () => {
    list.wanted = list.events.length + PAGE_EVENTS;
    list.span = FIRST_SPAN_SECONDS;
    follow();
  });
  onSubmit("go-to", () => {
    const endOfMinute = new Date(byId("until").value).getTime() / 1000 + 60;
    goTo(Math.max(0, endOfMinute - state.stream.started_at));
  });
  onClick("latest", () => {
    goTo(null);
    byId("until").focus();
  });
}
