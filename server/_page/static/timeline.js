// The memory card: the moments held, across time and the three bands of layers.

import { clock, element, percent, setText, showEach } from "./elements.js";
import { request } from "./requests.js";
import { byId } from "./strip.js";

const BANDS = { sensory: "Sensory", working: "Working", long_term: "Long-term" };
const WIDTH = 1000; // of each band's viewBox
const PICTURE_PIXELS = 84;
const EMPTY = { moments: [], cited: [], startedAt: 0, end: 0 };

let shown = EMPTY;
let shownVersion = null;
let wantedVersion = null;
let isFetching = false;
let peeked = null; // the moment under the pointer or the arrow keys

/** Fetches the timeline only when the status says that it has changed. */
export async function showTimeline(status) {
  const stream = status.stream?.seen_until == null ? null : status.stream;
  wantedVersion = stream && [status.memory_key, stream.seen_until, status.cited].join();
  if (wantedVersion === shownVersion) return;
  const version = wantedVersion;
  let moments = [];
  if (stream) {
    if (isFetching || document.hidden) return;
    isFetching = true;
    moments = await fetchMoments(stream.name).finally(() => (isFetching = false));
    if (!moments || !wantedVersion?.startsWith(status.memory_key)) return;
  }
  const end = Math.max(stream?.seen_until ?? 0, moments.at(-1)?.time ?? 0);
  shown = stream ? { moments, cited: status.cited, startedAt: stream.started_at, end } : EMPTY;
  shownVersion = version;
  draw();
}

const fetchMoments = (name) =>
  request(`/v1/streams/${name}/timeline`, { signal: AbortSignal.timeout(30_000) })
    .then(async (reply) => (await reply.json()).data)
    .catch(() => null); // the next status tries again

const isCited = (moment) => shown.cited.includes(moment.id);
const clockOf = (moment) => clock(shown.startedAt + moment.time);
const duration = () => shown.end - shown.moments[0].time;
const place = (moment) => (duration() ? (moment.time - shown.moments[0].time) / duration() : 0); // from 0 to 1

/** About a frame's interval, so that a gap between bars is time that was let go. */
function barWidth() {
  const places = shown.moments.map(place);
  const gaps = places.slice(1).map((each, index) => each - places[index]).sort((a, b) => a - b);
  return Math.min(40, Math.max(4, 0.8 * WIDTH * (gaps[Math.floor(gaps.length / 4)] ?? 1)));
}

function lengthInWords(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function draw() {
  const { moments } = shown;
  const count = `${moments.length.toLocaleString("en")} moment${moments.length === 1 ? "" : "s"}`;
  byId("timeline").dataset.empty = !moments.length;
  setText(byId("held"), moments.length ? `${count} over ${lengthInWords(duration()).replace(" ", "\u00a0")}` : "Empty");
  setText(byId("from"), moments.length ? clockOf(moments[0]) : "");
  setText(byId("to"), moments.length ? clock(shown.startedAt + shown.end) : "");
  byId("legend").hidden = !moments.some(isCited);
  const width = barWidth();
  for (const svg of byId("bands").querySelectorAll("svg")) {
    const bar = (moment) => {
      const share = moment.held[svg.dataset.band];
      const left = (place(moment) * (WIDTH - width)).toFixed(1);
      return share ? `M${left} 1v${-Math.max(share, 0.08)}h${width.toFixed(1)}V1z` : "";
    };
    svg.firstElementChild.setAttribute("d", moments.map(bar).join(""));
    svg.lastElementChild.setAttribute("d", moments.filter(isCited).map(bar).join(""));
  }
  drawFilm();
  peek(moments.find((moment) => moment.id === peeked?.id));
}

/** One picture above each stretch of time: that of the moment best held. */
function drawFilm() {
  const film = byId("film");
  const columns = Math.max(3, Math.floor(film.clientWidth / PICTURE_PIXELS));
  const worth = (moment) => 3 * isCited(moment) + Object.values(moment.held).reduce((sum, share) => sum + share);
  const best = new Map();
  for (const moment of shown.moments.filter((each) => each.thumbnail)) {
    const column = Math.min(columns - 1, Math.floor(place(moment) * columns));
    if (!best.has(column) || worth(moment) >= worth(best.get(column))) best.set(column, moment);
  }
  const chosen = [...best];
  const picture = ([, moment]) =>
    element("img", { src: moment.thumbnail, alt: `The moment at ${clockOf(moment)}`, title: clockOf(moment) });
  film.style.setProperty("--columns", columns);
  showEach(film, chosen, ([, moment]) => moment.thumbnail, picture).forEach((image, index) => {
    image.style.gridColumn = chosen[index][0] + 1;
    image.classList.toggle("lw-cited", isCited(chosen[index][1]));
  });
}

function peek(moment) {
  const isSame = moment === peeked;
  peeked = moment;
  byId("peek").hidden = byId("cursor").hidden = !moment;
  if (!moment) return byId("peek").replaceChildren();
  if (isSame) return;
  const width = barWidth();
  byId("bands").style.setProperty("--at", `${(100 * (place(moment) * (WIDTH - width) + width / 2)) / WIDTH}%`);
  const lines = Object.entries(BANDS).map(([band, name]) => element("span", {}, `${name} ${percent(moment.held[band])}`));
  byId("peek").replaceChildren(
    ...(moment.thumbnail ? [element("img", { src: moment.thumbnail, alt: "" })] : []),
    element("div", {}, element("strong", {}, clockOf(moment)), ...lines),
  );
}

function peekAtPointer({ clientX }) {
  const { left, width } = byId("bands").getBoundingClientRect();
  const distance = (moment) => Math.abs(place(moment) - (clientX - left) / width);
  peek(shown.moments.reduce((near, each) => (distance(each) < distance(near) ? each : near), shown.moments[0]));
}

function peekByKey(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") peek(null);
  if (!step) return;
  event.preventDefault();
  peek(peeked ? (shown.moments[shown.moments.indexOf(peeked) + step] ?? peeked) : shown.moments.at(-1));
}

/** An answer's moment keeps its time when its picture is gone. */
export function dropPictures(stream) {
  for (const image of byId("chat").querySelectorAll(`img[src^="/v1/streams/${stream}/"]`)) image.remove();
}

export function startTimeline() {
  const bands = byId("bands");
  bands.addEventListener("pointermove", peekAtPointer);
  bands.addEventListener("pointerdown", peekAtPointer);
  bands.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && peek(null));
  bands.addEventListener("keydown", peekByKey);
  bands.addEventListener("blur", () => peek(null));
  new ResizeObserver(drawFilm).observe(bands);
  // A moment can leave memory before its picture is fetched.
  const dropBroken = ({ target }) => target.matches('img[src*="/thumbnails/"]') && target.remove();
  for (const name of ["chat", "timeline"]) byId(name).addEventListener("error", dropBroken, true);
  draw();
}
