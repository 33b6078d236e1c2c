// Says when a memory that this browser has seen is no longer on the server.

import { clearProblem, showProblem } from "./problems.js";
import { hasSeen, isServing, onRender, state, stored } from "./state.js";

const KEY = "longwatchMemories";
const MAX_STREAMS = 32;

// By stream: the server's run, and the stream's start. Stored, so that a later visit is told too.
const known = new Map(Object.entries(stored.get(KEY) ?? {}));
let endedOnPurpose; // the start of that memory

function note(name, memory) {
  if (JSON.stringify(known.get(name)) === JSON.stringify(memory)) return;
  known.delete(name);
  if (memory) known.set(name, memory);
  stored.set(KEY, Object.fromEntries([...known].slice(-MAX_STREAMS)));
}

/** The visitor has ended this memory on purpose, and needs no telling. */
export function expectLoss(name) {
  endedOnPurpose = known.get(name)?.startedAt;
  clearProblem("loss");
}

function check() {
  const { name, stream, status } = state;
  if (!isServing() || stream?.is_on_disk_alone || status.streams[name] === "saved") return;
  const before = known.get(name);
  if (before && ![stream?.started_at, endedOnPurpose].includes(before.startedAt)) {
    if (before.run !== status.run) {
      const remedy = status.keeps_state ? "" : " Start it with --state-dir to keep them.";
      showProblem("loss", `The server restarted, and this stream's earlier memory and watches are gone.${remedy}`);
    } else if (!stream) {
      showProblem("loss", "This stream was deleted or has expired, so its memory is gone.", hasSeen);
    }
  }
  note(name, hasSeen() ? { run: status.run, startedAt: stream.started_at } : undefined);
}

export const startLoss = () => onRender(check);
