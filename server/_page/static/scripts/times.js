// Seconds of a stream as people read them: a place in a file, or else a time of day where the visitor is.

import { state } from "./state.js";

const twoDigits = (number) => String(number).padStart(2, "0");
const dateOf = (seconds, startedAt) => new Date((startedAt + seconds) * 1000);
const isToday = (date) => date.toDateString() === new Date().toDateString();

export function place(seconds) {
  const [minutes, rest] = [Math.floor(seconds / 60), twoDigits(Math.floor(seconds % 60))];
  return minutes < 60 ? `${minutes}:${rest}` : `${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}:${rest}`;
}

/** With no date, for a list that has days as headings. */
export function timeOfDay(seconds, startedAt = state.stream.started_at) {
  return state.stream?.file ? place(seconds) : dateOf(seconds, startedAt).toLocaleTimeString();
}

export function clock(seconds, startedAt = state.stream.started_at) {
  const [date, time] = [dateOf(seconds, startedAt), timeOfDay(seconds, startedAt)];
  if (state.stream?.file || isToday(date)) return time;
  return `${date.toLocaleDateString(undefined, { day: "numeric", month: "short" })}, ${time}`;
}

/** Empty for a file. */
export function day(seconds, startedAt = state.stream.started_at) {
  if (state.stream?.file) return "";
  const date = dateOf(seconds, startedAt);
  const words = date.toLocaleDateString(undefined, { weekday: "long", day: "numeric", month: "long" });
  return isToday(date) ? `Today, ${words}` : words;
}

export function length(seconds) {
  const whole = Math.max(1, Math.round(seconds));
  if (whole < 100) return `${whole}\u00a0s`;
  const minutes = Math.round(whole / 60);
  return minutes < 100 ? `${minutes}\u00a0min` : `${(minutes / 60).toFixed(1)}\u00a0h`;
}
