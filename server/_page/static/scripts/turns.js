// Draws the chat's questions and answers.

import { turns } from "./chat.js";
import { byId, element, showEach } from "./elements.js";
import { momentAt, momentButton } from "./moments.js";
import { memoryId, onRender, state } from "./state.js";
import { clock } from "./times.js";
import { view } from "./viewer.js";

const AT_END_PIXELS = 40;

let lastId = null;
let isAtEnd = true;

const isOfThisMemory = (turn) => turn.started_at === state.stream?.started_at;
const textOf = (turn) => turn.parts.map(({ text }) => text).join("");

/** The times that an answer names, and those of its pictures. Within a second they are one moment. */
function timesOf(turn) {
  const named = turn.parts.flatMap(({ time }) => time ?? []);
  const others = named.filter((time) => !turn.evidence.some((each) => Math.floor(each) === Math.floor(time)));
  return [...new Set([...turn.evidence, ...others])].sort((a, b) => a - b);
}

/** Previous and next go through this answer's moments, and on to the other answers'. */
function open(turn, time) {
  const all = turns()
    .filter(isOfThisMemory)
    .flatMap((each) => timesOf(each).map((at) => [each, at]));
  const distance = ([each, at]) => (each.id === turn.id ? Math.abs(at - time) : Infinity);
  const nearest = all.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  view(
    all.map(([each, at]) => momentAt(at, `For “${each.question}”`)),
    all.indexOf(nearest),
  );
}

function answerText(turn) {
  const part = ({ text, time }) =>
    time === undefined || !isOfThisMemory(turn)
      ? text
      : element("button", { className: "lw-link", onclick: () => open(turn, time) }, text);
  return element("p", { className: "lw-text" }, ...turn.parts.map(part));
}

function evidence(turn) {
  const times = [...turn.evidence].sort((a, b) => a - b);
  const buttons = times.map((time) => momentButton(momentAt(time), () => open(turn, time), clock(time)));
  return element("div", { className: "lw-evidence" }, ...buttons);
}

function facts(turn) {
  if (!isOfThisMemory(turn)) return "From a memory that is gone";
  return `Saw up to ${clock(turn.seen_until)}${turn.ttft === null ? "" : ` · first token in ${turn.ttft.toFixed(2)}\u00a0s`}`;
}

function draw(turn) {
  const isKept = isOfThisMemory(turn);
  const asked = [
    turn.about !== null && element("small", {}, isKept ? `About ${clock(turn.about)}` : "About one moment"),
    element("span", { className: "lw-text" }, turn.question),
  ];
  const reply = [
    textOf(turn) && answerText(turn),
    turn.note && element("p", { className: "lw-note" }, turn.note),
    isKept && turn.evidence.length && evidence(turn),
    turn.seen_until !== null && element("p", { className: "lw-facts" }, facts(turn)),
  ];
  return element(
    "div",
    { className: "lw-turn", ariaBusy: turn.is_open },
    element("p", { className: "lw-asked" }, ...asked.filter(Boolean)),
    element("div", { className: "lw-reply" }, ...reply.filter(Boolean)),
  );
}

/** The last turn's end, or its start if it is too tall to be seen whole. */
function scrollToLast() {
  const [scroller, last] = [byId("scroller"), byId("log").lastElementChild];
  const reply = last?.lastElementChild.getBoundingClientRect();
  if (!reply) return;
  const replyTop = reply.top - scroller.getBoundingClientRect().top + scroller.scrollTop;
  scroller.scrollTop = replyTop - 4;
}

function drawAll() {
  const all = turns();
  const last = byId("log").lastElementChild;
  showEach(byId("log"), all, (turn) => memoryId() + JSON.stringify(turn), draw);
  byId("no-turns").hidden = all.length > 0;
  byId("clear-chat").hidden = !all.length;
  if (all.at(-1)?.id !== lastId) isAtEnd = true;
  lastId = all.at(-1)?.id;
  if (isAtEnd && last !== byId("log").lastElementChild) scrollToLast();
}

export function startTurns() {
  const scroller = byId("scroller");
  onRender(drawAll);
  // An answer that grows is followed, unless the visitor has gone back to an earlier one.
  scroller.addEventListener("scroll", () => {
    const top = byId("log").lastElementChild?.getBoundingClientRect().top ?? 0;
    isAtEnd = top < scroller.getBoundingClientRect().bottom - AT_END_PIXELS;
  });
  const resizing = new ResizeObserver(() => isAtEnd && scrollToLast());
  for (const part of [scroller, byId("log")]) resizing.observe(part);
}
