// Starts the page's scripts, once Gradio has put their cards in place.

import { startAlerts } from "./alerts.js";
import { startBands } from "./bands.js";
import { startCamera } from "./camera.js";
import { startChat } from "./chat.js";
import { byId } from "./elements.js";
import { startEvents } from "./events.js";
import { startLoss } from "./loss.js";
import { startNotice } from "./notice.js";
import { startPlayer } from "./player.js";
import { startProblems } from "./problems.js";
import { startQuestion } from "./question.js";
import { until } from "./requests.js";
import { startSearch } from "./search.js";
import { startStage } from "./stage.js";
import { state } from "./state.js";
import { startStatus } from "./status.js";
import { choose, startStreams } from "./streams.js";
import { startStrip } from "./strip.js";
import { startTabs } from "./tabs.js";
import { startTurns } from "./turns.js";
import { startUploads } from "./uploads.js";
import { startViewer } from "./viewer.js";
import { startWatches } from "./watches.js";
import { startZones } from "./zones.js";

const CARDS = ["streams", "video", "chat", "state", "tabs", "watches", "viewer"];

await until(() => CARDS.every(byId));
// A phone's keyboard then shrinks the layout, and doesn't push the video out of view.
document.querySelector("meta[name=viewport]").content += ", interactive-widget=resizes-content";

// They draw in this order, so those that tidy the state come before those that show it.
startProblems();
startCamera();
startPlayer();
startChat();
startLoss();
startStreams();
startStage();
startUploads();
startNotice();
startStrip();
startViewer();
startQuestion();
startTurns();
startEvents();
startSearch();
startBands();
startWatches();
startZones();
startAlerts();
startTabs();
choose(state.name);
startStatus();
