// The journal's memory view: the moments that the KV memory holds, across time and its three bands of layers.

import { byId, element, percent, picture, plural, setText, showEach } from "./elements.js";
import { momentAt } from "./moments.js";
import { getJson } from "./requests.js";
import { canRead, memoryId, onNew, onRender, state } from "./state.js";
import { clock, length } from "./times.js";
import { view } from "./viewer.js";

const BANDS = { sensory: "Sensory", working: "Working", long_term: "Long-term" };
const WIDTH = 1000; // of each band's viewBox
const PICTURE_PIXELS = 84;
const EMPTY = { moments: [], cited: [], end: 0 };

let shown = EMPTY;
let shownVersion = null;
let isFetching = false;
let peeked = null; // the moment under the pointer or the arrow keys

/** Fetches the moments only while they are in view, and the status says that they have changed. */
async function follow() {
  if (!canRead() || isFetching || document.hidden || !byId("bands").offsetParent) return;
  const [memory, { name, seen_until: seenUntil, cited }] = [memoryId(), state.stream];
  const version = [memory, seenUntil, cited].join();
  if (version === shownVersion) return;
  isFetching = true;
  const options = { signal: AbortSignal.timeout(30_000) };
  const reply = await getJson(`/v1/streams/${name}/timeline`, options).catch(() => null); // the next status retries
  isFetching = false;
  if (!reply || memory !== memoryId()) return;
  shown = { moments: reply.data, cited, end: Math.max(seenUntil, reply.data.at(-1)?.time ?? 0) };
  shownVersion = version;
  draw();
}

function open(chosen) {
  const moments = shown.moments.filter((each) => each.thumbnail);
  if (chosen?.thumbnail)
    view(
      moments.map((each) => momentAt(each.time)),
      moments.findIndex(({ id }) => id === chosen.id),
    );
}

const isCited = (moment) => shown.cited.includes(moment.id);
const clockOf = (moment) => clock(moment.time);
const duration = () => shown.end - shown.moments[0].time;
const place = (moment) => (duration() ? (moment.time - shown.moments[0].time) / duration() : 0); // from 0 to 1

/** About a frame's interval, so that a gap between bars is time that was let go. */
function barWidth() {
  const places = shown.moments.map(place);
  const gaps = places
    .slice(1)
    .map((each, index) => each - places[index])
    .sort((a, b) => a - b);
  return Math.min(40, Math.max(4, 0.8 * WIDTH * (gaps[Math.floor(gaps.length / 4)] ?? 1)));
}

function draw() {
  const { moments } = shown;
  byId("timeline").dataset.empty = !moments.length;
  setText(
    byId("held"),
    moments.length ? `${plural(moments.length, "moment")} over ${length(duration())}.` : "nothing yet.",
  );
  setText(byId("from"), moments.length ? clockOf(moments[0]) : "");
  setText(byId("to"), moments.length ? clock(shown.end) : "");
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
  const button = ([, moment]) =>
    element(
      "button",
      { title: clockOf(moment), onclick: () => open(moment) },
      picture(moment.thumbnail, `The moment at ${clockOf(moment)}`),
    );
  film.style.setProperty("--columns", columns);
  showEach(film, chosen, ([, moment]) => moment.thumbnail, button).forEach((image, index) => {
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
  const lines = Object.entries(BANDS).map(([band, name]) =>
    element("span", {}, `${name} ${percent(moment.held[band])}`),
  );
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
  if (!step && event.key !== "Enter") return;
  event.preventDefault();
  if (!step) return open(peeked);
  peek(peeked ? (shown.moments[shown.moments.indexOf(peeked) + step] ?? peeked) : shown.moments.at(-1));
}

export function startBands() {
  const bands = byId("bands");
  bands.addEventListener("pointermove", peekAtPointer);
  bands.addEventListener("pointerdown", peekAtPointer);
  bands.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && peek(null));
  bands.addEventListener("click", () => open(peeked));
  bands.addEventListener("keydown", peekByKey);
  bands.addEventListener("blur", () => peek(null));
  new ResizeObserver(drawFilm).observe(bands);
  onNew(memoryId, () => {
    [shown, shownVersion] = [EMPTY, null];
    draw();
  });
  onRender(follow);
}
