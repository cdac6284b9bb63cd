// Holds what the page knows of the daemon, and brings every part into line whenever that changes.

import { setUpApp } from "./app.js";
import { clearChart, plot, setUpChart } from "./chart.js";
import { byId, setNote, setText, socketUrl } from "./common.js";
import { followDaemon } from "./daemon.js";
import { clearTimings, showFacts, showTimings } from "./facts.js";
import { setUpGuide } from "./guide.js";
import { setUpInjection } from "./inject.js";
import { setUpPlan } from "./plan.js";
import { clearSensor, drawStep, setUpSensor } from "./sensor.js";
import { stopTrial } from "./trial.js";
import { title } from "./vocabulary.js";

const STALE_MS = 3000;
const CONNECTING = { state: "connecting", detail: "" };

let connection;
/** The daemon's latest state, or null with the cause in `lost`. */
let daemon = null;
let lost = CONNECTING;
/** Why the page's own subscription to gestures is down, if it is. */
let unsubscribed = null;
let paused = false;
let staleTimer;

const currentView = () => (location.hash === "#trial" ? "trial" : "live");

function headline() {
  if (!daemon) return lost;
  if (!daemon.healthy)
    return { state: "stuck", detail: "the daemon answers, but has stopped reading its source" };
  if (["waiting", "ended"].includes(daemon.source)) return { state: daemon.source, detail: daemon.detail };
  if (paused && currentView() === "live") return { state: "paused", detail: "" };
  return unsubscribed ?? { state: daemon.source, detail: daemon.detail };
}

function render() {
  const listening = Boolean(daemon) && currentView() === "live" && !paused;
  if (!listening) unsubscribed = null;
  const { state, detail } = headline();
  byId("source").dataset.state = state;
  setText("state", state);
  setText("detail", detail);
  setText("pause", paused ? "Resume" : "Pause");
  setNote(
    "reload-note",
    daemon?.reload_error && `The last reload was refused, so the old settings stay: ${daemon.reload_error}`,
  );
  const claimed = daemon?.claimed.map(title).join(", ");
  setNote("focus-note", claimed && `Another app has the focus, and alone hears: ${claimed}.`);

  showFacts(daemon);
  if (daemon) for (const setUp of [setUpSensor, setUpChart, setUpGuide, setUpPlan]) setUp(daemon);
  setUpInjection(daemon, state);
  setUpApp(listening && daemon, (cause) => {
    unsubscribed = cause;
    render();
  });
  const flowing = daemon?.source === "streaming" && daemon.healthy && currentView() === "live";
  connection?.wantFrames(flowing && !paused);
  if (paused) clearTimeout(staleTimer);
  if (!flowing && state !== "paused") clearFrames();
}

function clearFrames() {
  for (const clear of [clearSensor, clearChart, clearTimings]) clear();
}

async function showFrame(frame, picture) {
  clearTimeout(staleTimer);
  staleTimer = setTimeout(clearFrames, STALE_MS);
  plot(frame.steps);
  showTimings(frame);
  await drawStep(frame.steps.at(-1), picture);
}

function know(state, cause) {
  [daemon, lost] = [state, cause];
  render();
}

/** A hidden page holds no connection, so it costs the daemon nothing. */
function followWhileInSight() {
  connection?.close();
  connection = null;
  know(null, CONNECTING);
  if (document.hidden) return stopTrial("hidden");
  connection = followDaemon({ onState: know, onFrame: showFrame, onLost: (cause) => know(null, cause) });
}

function showView() {
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.hash === `#${currentView()}`;
    link.ariaCurrent = current ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = !current;
  }
  if (currentView() !== "trial") stopTrial("left");
  render();
}

byId("address").textContent = socketUrl("/v1/gestures");
for (const link of document.querySelectorAll("footer a")) link.search = location.search;
byId("pause").onclick = () => {
  paused = !paused;
  if (!paused) clearFrames();
  render();
};
addEventListener("hashchange", showView);
addEventListener("pagehide", () => stopTrial("closed"));
document.addEventListener("visibilitychange", followWhileInSight);
showView();
followWhileInSight();
