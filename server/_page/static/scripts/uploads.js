// Sends a file, or the sample, to a stream of its own, and shows how far the server has read it.

import { byId, percent, setText } from "./elements.js";
import { expectLoss } from "./loss.js";
import { fileOnShow, keepFile } from "./player.js";
import { clearProblem, showFailure, showProblem } from "./problems.js";
import { postFile, postJson, request, until } from "./requests.js";
import { isSample, SAMPLE } from "./sample.js";
import { isReading, isServing, onRender, render, state } from "./state.js";
import { statusOf } from "./status.js";
import { choose, ownStream } from "./streams.js";
import { length, place } from "./times.js";

const MAX_STEM = 56; // of a stream's 64 characters, which leaves room for a number

/** The stream on show stays as it is until the server has taken the file. */
async function upload(work) {
  state.upload?.controller.abort();
  const own = { share: 0, controller: new AbortController() };
  const { signal } = own.controller;
  state.upload = own;
  clearProblem("video-problem");
  render();
  try {
    await until(() => signal.aborted || isServing());
    signal.throwIfAborted();
    await choose(await work(own));
  } catch (error) {
    if (!signal.aborted) showFailure("video-problem", error);
  }
  if (state.upload === own) state.upload = null;
  render();
}

async function post(own, file, name, watchesOf = name) {
  const query = new URLSearchParams({ title: file.name, watches_of: watchesOf });
  const stream = await postFile(`/page/uploads/${name}?${query}`, file, own.controller.signal, (share) => {
    own.share = share;
    draw();
  });
  expectLoss(name);
  keepFile(stream, file);
  return name;
}

function unusedName(file) {
  const plain = file.name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/\.[^.]*$/, "");
  const stem =
    plain
      .replace(/[^\w.-]+/g, "-")
      .replace(/^[._-]+|-+$/g, "")
      .slice(0, MAX_STEM) || "file";
  let name = stem;
  for (let number = 2; Object.hasOwn(state.status.streams, name) || name === ownStream; number++)
    name = `${stem}-${number}`;
  return name;
}

export function sendFile(file) {
  const limit = state.status?.max_upload_bytes ?? Infinity;
  if (file.size > limit) {
    return showProblem(
      "video-problem",
      `The file is over the limit of ${limit / 2 ** 20} MB. Use "longwatch ask" for it.`,
    );
  }
  return upload((own) => {
    // A stream that was only just named, or only given watches, was made ready for this file.
    const { name, status, stream } = state;
    const isEmpty = !(
      stream?.has_video ||
      stream?.source ||
      status.is_reserved ||
      status.is_declared ||
      status.streams[name] === "saved"
    );
    const target = isEmpty && name !== ownStream && !stream?.file ? name : unusedName(file);
    return post(own, file, target, isEmpty ? name : target);
  });
}

export function sendSample(isAgain = false) {
  return upload(async (own) => {
    const { stream, streams } = await statusOf(SAMPLE.stream);
    const isRead = stream?.file?.is_whole || stream?.source || streams[SAMPLE.stream] === "saved";
    if (isRead && !isAgain) return SAMPLE.stream;
    const clip = new File([await (await request(SAMPLE.url)).blob()], SAMPLE.title);
    if (!stream) await postJson(`/v1/streams/${SAMPLE.stream}/watches`, { condition: SAMPLE.watch });
    return post(own, clip, SAMPLE.stream);
  });
}

function readAgain() {
  if (!confirm("Read the file again from its start? Its chat and alerts are cleared.")) return;
  const [file, { name }] = [fileOnShow(), state];
  if (isSample()) sendSample(true);
  else upload((own) => post(own, file, name));
}

/** The share that is done, if it is known, and the words for it. */
function progress() {
  if (state.upload) return [state.upload.share, `Uploading, ${percent(state.upload.share)}`];
  const { file, seen_until: seenUntil, seconds_left: left } = state.stream;
  const read = `Read ${place(seenUntil ?? 0)}${file.seconds ? ` of ${place(file.seconds)}` : ""}`;
  return [
    file.seconds && (seenUntil ?? 0) / file.seconds,
    left == null ? read : `${read} · about ${length(left)} left`,
  ];
}

function draw() {
  byId("read-again").hidden = !(isSample() || fileOnShow()) || isReading() || Boolean(state.upload);
  byId("reading").hidden = !state.upload && !isReading();
  if (byId("reading").hidden) return;
  const [share, words] = progress();
  if (share == null) byId("progress").removeAttribute("value");
  else byId("progress").value = share;
  setText(byId("progress-text"), words);
}

export function startUploads() {
  onRender(draw);
  byId("read-again").addEventListener("click", readAgain);
}
