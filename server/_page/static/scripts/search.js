// The search box: each visit of a thing.

import { byId, onClick, onSubmit, plural, setText } from "./elements.js";
import { showMoments, stretch } from "./moments.js";
import { clearOnInput, clearProblem, showFailure, showProblem } from "./problems.js";
import { getJson } from "./requests.js";
import { hasSeen, memoryId, onNew, state } from "./state.js";
import { refreshStatus } from "./status.js";
import { clock } from "./times.js";

const HINT = "Name a thing, such as a person, a dog or a red car, to list each time that it was in view.";

let call = null;

function show(note, visits = []) {
  setText(byId("search-note"), note);
  showMoments(byId("sightings"), visits);
  byId("stop-search").hidden = !call;
}

function stop() {
  call?.abort();
  call = null;
  clearProblem("search-problem");
  show(HINT);
}

async function search() {
  const text = byId("sought").value.trim();
  if (state.stream?.is_on_disk_alone) await getJson(`/page/chats/${state.name}`).then(refreshStatus, () => {}); // brings it back
  stop();
  if (!hasSeen()) return showProblem("search-problem", "This stream has seen nothing yet.", hasSeen);
  const [own, until] = [new AbortController(), state.stream.seen_until];
  call = own;
  show(`Looking for “${text}”…`);
  try {
    const query = new URLSearchParams({ q: text });
    const { data } = await getJson(`/v1/streams/${state.name}/sightings?${query}`, { signal: own.signal });
    if (call !== own) return;
    call = null;
    const found = data.length ? plural(data.length, "visit") : "No visits";
    show(
      `${found} of “${text}” up to ${clock(Math.max(until, data.at(-1)?.end ?? 0))}.`,
      data.map((each) => stretch(each, "")),
    );
  } catch (error) {
    if (call !== own) return;
    stop();
    showFailure("search-problem", error);
  }
}

export function startSearch() {
  onNew(memoryId, stop);
  onSubmit("search", search);
  clearOnInput("search-problem", "sought");
  onClick("stop-search", () => {
    stop();
    byId("sought").focus();
  });
}
