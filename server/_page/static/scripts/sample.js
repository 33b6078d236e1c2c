// The sample clip, and what is worth asking of it.

import { state } from "./state.js";

export const SAMPLE = {
  stream: "sample-clip",
  title: "Sample clip",
  url: "/page/files/sample.webm",
  credit: "Footage: OpenCV, Apache-2.0.",
  watch: "Tell me when a person appears",
  // Each is offered once so many seconds are read. Before that its answer would be of only a part.
  questions: [
    ["Is anyone there now?", 0],
    ["When did someone first appear?", 10],
    ["How many times did someone come by?", 22],
    ["Who is there now?", 23],
  ],
};

export const isSample = () => state.name === SAMPLE.stream && state.stream?.file?.name === SAMPLE.title;
