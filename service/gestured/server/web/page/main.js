// Chooses the view, and connects or disconnects as it comes into and out of sight.

import { byId, socketUrl } from "./common.js";
import { showSource, watch } from "./live.js";
import { setUpTrial, stopTrial } from "./trial.js";

let paused = false;
let unwatch;

function update() {
  const view = location.hash === "#trial" ? "trial" : "live";
  for (const link of document.querySelectorAll("nav a")) {
    const current = link.hash === `#${view}`;
    link.ariaCurrent = current ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = !current;
  }
  if (view !== "trial" || document.hidden) stopTrial();
  unwatch?.();
  unwatch = null;
  byId("pause").textContent = paused ? "Resume" : "Pause";
  if (paused && view === "live") showSource("paused", "");
  else if (!document.hidden) unwatch = watch({ frames: view === "live", onSetup: setUpTrial });
}

byId("address").textContent = socketUrl("/v1/gestures");
for (const link of document.querySelectorAll("footer a")) link.search = location.search;
byId("pause").onclick = () => {
  paused = !paused;
  update();
};
addEventListener("hashchange", update);
document.addEventListener("visibilitychange", update);
update();
