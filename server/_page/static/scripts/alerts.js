// Past alerts, and a new one over the video. They come with the polled status and not the event stream,
// since a browser allows all its tabs together only six connections to a server.

import { byId, onClick } from "./elements.js";
import { momentButton, showMoments } from "./moments.js";
import { clearProblem, showFailure } from "./problems.js";
import { getJson } from "./requests.js";
import { isServing, memoryId, onNew, onRender, state } from "./state.js";
import { view } from "./viewer.js";

const PAGE_ALERTS = 20;
const TOAST_SECONDS = 8;

let list = fresh();
let toastTimer;

function fresh() {
  return { alerts: [], hasMore: false, newestId: undefined, isFetching: false }; // newest first
}

const momentOf = (alert) => ({
  time: alert.time,
  startedAt: alert.unix_time - alert.time,
  caption: alert.description || alert.condition,
  detail: alert.description ? alert.condition : "",
  thumbnail: alert.thumbnail,
  picture: alert.picture,
});
const moments = () => list.alerts.map(momentOf).reverse();

function draw() {
  showMoments(byId("alerts"), moments());
  byId("no-alerts").hidden = list.alerts.length > 0;
  byId("earlier-alerts").hidden = !list.hasMore;
}

/** Null if it failed, or is no longer wanted. */
async function fetchPage(before = "") {
  const own = list;
  own.isFetching = true;
  try {
    const path = `/v1/alerts?stream=${state.name}&limit=${PAGE_ALERTS}&before=${before}`;
    const page = await getJson(path, { signal: AbortSignal.timeout(30_000) });
    return own === list ? page : null;
  } catch (error) {
    if (own === list && before) showFailure("alerts-problem", error);
    return null;
  } finally {
    own.isFetching = false;
  }
}

async function follow() {
  const id = state.stream?.newest_alert ?? null;
  if (!isServing() || list.isFetching || id === list.newestId) return;
  const page = await fetchPage();
  if (!page) return; // the next status tries again
  const older = list.alerts.filter((each) => each.id < page.data.at(-1)?.id);
  const isJoined = page.data.some((each) => each.id === list.alerts[0]?.id) && older.length > 0;
  const isNews = list.newestId !== undefined && page.data.length && page.data[0].id !== list.alerts[0]?.id;
  list.alerts = isJoined ? [...page.data, ...older] : page.data;
  if (!isJoined) list.hasMore = page.has_more;
  list.newestId = id;
  draw();
  if (isNews) toast(momentOf(page.data[0]));
}

async function showEarlier() {
  clearProblem("alerts-problem");
  const before = list.alerts.at(-1).id;
  const page = await fetchPage(before);
  if (!page || before !== list.alerts.at(-1).id) return;
  list.alerts.push(...page.data);
  list.hasMore = page.has_more;
  draw();
}

/** Over the video, since the card may be out of view. */
function toast(moment) {
  byId("toast").replaceChildren(momentButton(moment, () => view(moments(), list.alerts.length - 1)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_SECONDS * 1000);
}

export function startAlerts() {
  onNew(memoryId, () => {
    list = fresh();
    byId("toast").replaceChildren();
    draw();
  });
  onRender(follow);
  onClick("earlier-alerts", showEarlier);
}
