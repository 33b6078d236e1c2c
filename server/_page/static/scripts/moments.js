// A moment, as every list and the viewer take it:
// { time, startedAt, thumbnail, picture, caption } and, for a stretch of time, { end, id }.

import { element, picture, showEach } from "./elements.js";
import { state } from "./state.js";
import { day, length, timeOfDay } from "./times.js";
import { view } from "./viewer.js";

export function momentAt(time, caption = "") {
  const { name, started_at: startedAt } = state.stream;
  const path = `/page/pictures/${name}?at=${time}&of=${startedAt}`; // `of` keeps two memories apart in the browser
  return { time, startedAt, caption, picture: path, thumbnail: `${path}&size=small` };
}

/** Of an event or a sighting. Its card is wider than a thumbnail, so it shows the picture itself. */
export function stretch({ start, end, moment_id: id, picture }, caption) {
  return { time: start, end, id, startedAt: state.stream.started_at, caption, picture, thumbnail: picture };
}

export function momentButton(moment, onclick, heading = timeOfDay(moment.time, moment.startedAt)) {
  const lasting = moment.end === undefined ? [] : [element("small", {}, ` · ${length(moment.end - moment.time)}`)];
  const words = [
    element("time", {}, heading, ...lasting),
    moment.caption,
    ...(moment.detail ? [element("small", {}, moment.detail)] : []),
  ];
  return element(
    "button",
    { className: "lw-moment", onclick },
    picture(moment.thumbnail),
    element("span", { className: "lw-words" }, ...words),
  );
}

const listed = new WeakMap(); // each list's moments now, which a button that was made earlier must open

/** `moments` are oldest first. They are shown newest first, under their days. */
export function showMoments(list, moments) {
  listed.set(list, moments);
  const rows = [];
  let lastDay = "";
  for (const moment of [...moments].reverse()) {
    const own = day(moment.time, moment.startedAt);
    if (own !== lastDay) rows.push(own);
    rows.push(moment);
    lastDay = own;
  }
  const keyOf = (row) => (typeof row === "string" ? row : [row.picture, row.time, row.end].join());
  const open = (moment) =>
    view(
      listed.get(list),
      listed.get(list).findIndex((each) => keyOf(each) === keyOf(moment)),
    );
  showEach(list, rows, keyOf, (row) =>
    typeof row === "string"
      ? element("li", { className: "lw-day" }, row)
      : element(
          "li",
          {},
          momentButton(row, () => open(row)),
        ),
  );
}
