// Shows a moment large, among the others of its list.

import { byId, onClick, picture, setText } from "./elements.js";
import { seek } from "./player.js";
import { askAbout } from "./question.js";
import { getJson } from "./requests.js";
import { memoryId, onNew, state } from "./state.js";
import { clock, length } from "./times.js";

let moments = [];
let at = 0;

/** An alert can outlive the memory that raised it. */
const isOfThisMemory = (moment) => Math.abs(moment.startedAt - state.stream?.started_at) < 0.001;

export function view(list, index) {
  moments = list;
  show(index);
  if (!byId("viewer").open) byId("viewer").showModal();
}

function show(index) {
  if (!moments[index]) return;
  at = index;
  const moment = moments[at];
  const time = clock(moment.time, moment.startedAt);
  setText(byId("viewer-time"), moment.end === undefined ? time : `${time}, for ${length(moment.end - moment.time)}`);
  setText(byId("viewer-place"), `${at + 1} of ${moments.length}`);
  setText(byId("viewer-caption"), [moment.caption, moment.detail].filter(Boolean).join(" · "));
  byId("viewer-picture").replaceChildren(picture(moment.picture, `The picture of ${time}`));
  // Not `disabled`, which would take the keyboard's focus away at either end.
  byId("previous").ariaDisabled = at === 0;
  byId("next").ariaDisabled = at === moments.length - 1;
  byId("ask-about").hidden = !(isOfThisMemory(moment) && state.stream.journal.is_on);
  if (isOfThisMemory(moment)) seek(moment.time);
}

/** A stretch's picture is from somewhere within it, and the question is about that picture. */
async function ask() {
  const moment = moments[at];
  const taken =
    moment.id === undefined ? null : await getJson(`/page/moments/${state.name}/${moment.id}`).catch(() => null);
  if (moment !== moments[at]) return;
  byId("viewer").close();
  seek(taken?.time ?? moment.time);
  askAbout(taken?.time ?? moment.time);
}

export function startViewer() {
  const viewer = byId("viewer");
  onClick("previous", () => show(at - 1));
  onClick("next", () => show(at + 1));
  onClick("ask-about", ask);
  onClick("viewer-close", () => viewer.close());
  viewer.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) show(at + step);
  });
  viewer.addEventListener("click", ({ target, offsetX, offsetY }) => {
    const isInside = offsetX >= 0 && offsetY >= 0 && offsetX <= viewer.offsetWidth && offsetY <= viewer.offsetHeight;
    if (target === viewer && !isInside) viewer.close();
  });
  onNew(memoryId, () => {
    viewer.close();
    moments = [];
    byId("viewer-picture").replaceChildren();
  });
}
