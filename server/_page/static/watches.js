// The watches card. Alerts come with the polled status, not the event stream: a browser allows six
// connections to a server, and each tab already holds one for the chat.

import { clock, element, percent, setText, showEach } from "./elements.js";
import { request } from "./requests.js";
import { byId } from "./strip.js";

const TOAST_SECONDS = 8;

let refresh; // asks for the status now
let memoryKey = null; // whose alerts are shown
let newestId = null;
let toastTimer;

export function showWatches(status) {
  const { stream, watches } = status;
  const keyOf = (watch) => [stream.name, stream.started_at, watch.id];
  const rows = showEach(byId("watches"), stream ? watches : [], keyOf, (watch) => watchRow(stream.name, watch));
  rows.forEach((row, index) => {
    const { probability, threshold } = watches[index];
    setText(row.querySelector("small"), probability == null ? "waiting" : percent(probability));
    row.dataset.true = probability != null && probability >= threshold;
  });
  followAlerts(status);
}

function watchRow(stream, { id, condition, threshold, meaning, caveat }) {
  const onclick = () => change(`/v1/streams/${stream}/watches/${id}`, { method: "DELETE" });
  return element(
    "li",
    {},
    element(
      "span",
      { title: meaning && `Looks for: ${meaning}` },
      condition,
      ...(caveat ? [element("em", {}, caveat)] : []),
    ),
    element("small", { title: `How sure the model was at the last frame. It alerts at ${percent(threshold)}.` }),
    element("button", { onclick, ariaLabel: `Remove watch: ${condition}`, title: "Remove" }, "×"),
  );
}

async function followAlerts({ stream, memory_key: key, newest_alert: id }) {
  const isFirstLook = (stream ? key : null) !== memoryKey;
  if (isFirstLook) {
    [memoryKey, newestId] = [stream ? key : null, null];
    showAlerts([]);
    byId("toast").hidden = true;
  }
  if (!stream || id === newestId) return;
  newestId = id;
  const alerts = await request(`/page/alerts/${stream.name}`).then((reply) => reply.json()).catch(() => null);
  if (key !== memoryKey || id !== newestId) return;
  if (!alerts) return void (newestId = null); // the next status tries again
  showAlerts(alerts);
  if (alerts.length && !isFirstLook) toast(alerts[0]);
}

const alertParts = (alert) => [
  element("img", { src: alert.thumbnail, alt: "" }),
  element(
    "div",
    { title: alert.description || alert.condition },
    element("strong", {}, alert.condition),
    ...(alert.description && alert.description !== alert.condition ? [element("small", {}, alert.description)] : []),
    element("small", {}, `${clock(alert.unix_time)} · ${percent(alert.probability)}`),
  ),
];

function showAlerts(alerts) {
  showEach(byId("alerts"), alerts, (alert) => alert.id, (alert) => element("li", {}, ...alertParts(alert)));
  byId("no-alerts").hidden = alerts.length > 0;
}

/** Over the video, since the card may be out of view. */
function toast(alert) {
  byId("toast").replaceChildren(...alertParts(alert));
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_SECONDS * 1000);
}

/** Returns whether the server made the change. */
async function change(path, options) {
  const problem = await request(path, options).then(
    () => "",
    (error) => (error.status ? error.message : "The server can't be reached."),
  );
  byId("watch-problem").textContent = problem;
  byId("watch-problem").hidden = !problem;
  refresh();
  return !problem;
}

export function startWatches(currentStream, refreshStatus) {
  refresh = refreshStatus;
  const [form, box] = [byId("new-watch"), byId("condition")];
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [button, condition] = [form.querySelector("button"), box.value];
    button.disabled = true; // which stops Enter too
    const options = { method: "POST", body: JSON.stringify({ condition }) };
    const isAdded = await change(`/v1/streams/${currentStream()}/watches`, options);
    if (isAdded && box.value === condition) box.value = "";
    button.disabled = false;
  });
}
