// Shows the watches' zones on the video, and lets the visitor draw one with a pointer or the keys.

import { byId, element, onClick, percent, setText, showEach } from "./elements.js";
import { pictureSize } from "./stage.js";
import { onNew, onRender, render, state } from "./state.js";
import { stateOf } from "./watches.js";

const FIRST_ZONE = [0.25, 0.25, 0.75, 0.75]; // left, top, right and bottom, as shares of the picture
const STEP = 0.05; // for a key, and the least that a zone measures
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let isDrawing = false;
let corner = null; // where a drag began

const clamp = (value, least = 0, most = 1) => Math.min(most, Math.max(least, value));

function setZone(edges) {
  state.zone = edges?.map((edge) => Math.round(edge * 1000) / 1000) ?? null;
  draw();
}

function drawZones() {
  const zones = (state.stream?.watches ?? [])
    .filter(({ zone }) => zone)
    .map((watch) => [watch.zone, watch.condition, stateOf(watch)]);
  if (state.zone) zones.push([state.zone, "New watch", "new"]);
  showEach(byId("zones"), zones, JSON.stringify, ([[left, top, right, bottom], label, now]) => {
    const box = element("div", { className: "lw-zone" }, element("span", {}, label));
    box.dataset.state = now;
    box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return box;
  });
}

function draw() {
  const [[width, height], stage] = [pictureSize(), byId("stage")];
  const scale = width ? Math.min(stage.clientWidth / width, stage.clientHeight / height) : 0;
  Object.assign(byId("frame").style, { width: `${width * scale}px`, height: `${height * scale}px` });
  byId("frame").hidden = !width;
  byId("drawing").hidden = byId("drawing-bar").hidden = !isDrawing;
  byId("draw-zone").disabled = !width;
  byId("draw-zone").title = width ? "" : "Once there is a picture to draw on";
  byId("drop-zone").hidden = !state.zone;
  const [left, top, right, bottom] = (state.zone ?? []).map(percent);
  setText(
    byId("zone-text"),
    state.zone ? `In the zone ${left} to ${right} across, ${top} to ${bottom} down.` : "In the whole picture.",
  );
  drawZones();
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = byId("drawing").getBoundingClientRect();
  return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
}

function drag(event) {
  if (!corner) return;
  const [[x0, y0], [x, y]] = [corner, pointOf(event)];
  if (Math.min(Math.abs(x - x0), Math.abs(y - y0)) < STEP) return; // a tap, or a slip
  setZone([Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)]);
}

function press(event) {
  if (!KEYS[event.key] && !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  if (!KEYS[event.key]) return finish(event.key === "Enter" ? state.zone : null);
  const [[left, top, right, bottom], [across, down]] = [state.zone, KEYS[event.key].map((sign) => sign * STEP)];
  if (event.shiftKey) return setZone([left, top, clamp(right + across, left + STEP), clamp(bottom + down, top + STEP)]);
  const [x, y] = [clamp(across, -left, 1 - right), clamp(down, -top, 1 - bottom)];
  setZone([left + x, top + y, right + x, bottom + y]);
}

function begin() {
  isDrawing = true;
  setZone(state.zone ?? FIRST_ZONE);
  byId("stage").scrollIntoView({ block: "center" });
  byId("drawing").focus();
}

function finish(zone) {
  isDrawing = false;
  setZone(zone);
  byId("condition").focus();
}

export function startZones() {
  const drawing = byId("drawing");
  onNew(
    () => state.name,
    () => setZone(null),
  );
  onRender(() => {
    isDrawing &&= state.zone !== null;
    draw();
  });
  new ResizeObserver(draw).observe(byId("stage"));
  byId("video").addEventListener("resize", render);
  onClick("draw-zone", begin);
  onClick("drawing-done", () => finish(state.zone));
  onClick("drop-zone", () => finish(null));
  drawing.addEventListener("keydown", press);
  drawing.addEventListener("pointerdown", (event) => {
    corner = pointOf(event);
    drawing.setPointerCapture(event.pointerId);
  });
  drawing.addEventListener("pointermove", drag);
  drawing.addEventListener("lostpointercapture", () => {
    corner = null;
  });
}
