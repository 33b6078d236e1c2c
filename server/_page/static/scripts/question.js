// The question box, its examples, and the moment that it may be about.

import { dropEarlierTurns, isAnswering, refreshChat } from "./chat.js";
import { byId, element, onClick, onSubmit, setText, showEach } from "./elements.js";
import { clearOnInput, clearProblem, showFailure } from "./problems.js";
import { postJson, request, until } from "./requests.js";
import { isSample, SAMPLE } from "./sample.js";
import { isReading, memoryId, onNew, onRender, render, state } from "./state.js";
import { refreshStatus } from "./status.js";
import { clock } from "./times.js";

const EXAMPLES = {
  live: [
    "What is happening now?",
    "What happened today?",
    "When did someone last appear?",
    "How often did someone come?",
  ],
  file: ["What happened?", "When did someone first appear?", "How many times did someone come by?"],
  moment: ["What is happening?", "Who is there?"],
};

let isSending = false;

/** Each example, and whether it can be asked yet. */
function examples() {
  if (state.about === null && isSample()) {
    return SAMPLE.questions.map(([text, seconds]) => [text, !isReading() || state.stream.seen_until >= seconds]);
  }
  const kind = state.about !== null ? "moment" : state.stream?.file ? "file" : "live";
  return EXAMPLES[kind].map((text) => [text, true]);
}

export function askAbout(time) {
  state.about = time;
  render();
  window.scrollTo(0, 0); // the moment may be from the journal, far below the answers
  byId("question").focus();
}

/** Returns whether the server took it. */
async function ask(question) {
  clearProblem("chat-problem");
  await until(() => !state.upload || !state.status?.model); // it is meant for the file, which gets another stream
  const body = { question, about: state.about, is_sending: Boolean(state.feed) || isReading() };
  const isTaken = await change(postJson(`/page/chats/${state.name}`, body));
  refreshStatus();
  return isTaken;
}

async function change(call) {
  try {
    await call;
    refreshChat();
    return true;
  } catch (error) {
    showFailure("chat-problem", error);
    return false;
  }
}

/** What was typed stays in the box until the server has it. */
async function submit() {
  const [box, typed] = [byId("question"), byId("question").value];
  if (!typed.trim() || isSending) return;
  isSending = true;
  if ((await ask(typed)) && box.value === typed) box.value = "";
  isSending = false;
}

async function clear() {
  if (!confirm("Clear this stream's chat? Its memory stays.")) return;
  if (!state.stream || (await change(request(`/page/chats/${state.name}`, { method: "DELETE" })))) dropEarlierTurns();
  render();
  byId("question").focus();
}

function draw() {
  const offered = examples();
  const button = ([text]) => element("button", { onclick: () => ask(text) }, text);
  showEach(byId("examples"), offered, ([text]) => text, button).forEach((each, index) => {
    each.disabled = !offered[index][1];
    each.title = each.disabled ? "Once more of the clip is read" : "";
  });
  byId("stop-answer").hidden = !isAnswering();
  byId("about").hidden = state.about === null;
  if (state.about !== null) setText(byId("about-text"), `About the moment at ${clock(state.about)}`);
}

export function startQuestion() {
  onNew(memoryId, () => {
    state.about = null;
  });
  onRender(draw);
  onSubmit("ask", submit);
  clearOnInput("chat-problem", "question");
  onClick("stop-answer", () => {
    change(request(`/page/chats/${state.name}/stop`, { method: "POST" }));
    byId("question").focus();
  });
  onClick("clear-chat", clear);
  onClick("about-all", () => askAbout(null));
}
