// The daemon's model, settings and timings.

import { byId, element, setText } from "./common.js";

const AVERAGED_MS = 2000;

let before;

export function showFacts(daemon) {
  setText("model", daemon ? `${daemon.model} on ${daemon.provider}` : "–");
  setText("hand-setting", daemon?.hand ?? "–");
  setText("pairing", daemon ? `${daemon.pairing_ms} ms` : "–");
}

export function clearTimings() {
  before = null;
  byId("rate").textContent = byId("step-time").textContent = "–";
  byId("stages").replaceChildren();
}

/** `stages` holds each stage's total seconds and runs, so the differences give recent means. */
export function showTimings({ steps, stages }) {
  const now = { at: performance.now(), stages, steps: 0 };
  if (!before) return void (before = now);
  before.steps += steps.length;
  if (now.at - before.at < AVERAGED_MS) return;
  const means = Object.entries(stages).map(([name, [seconds, runs]]) => {
    const [secondsBefore, runsBefore] = before.stages[name];
    return [name, runs > runsBefore ? (1000 * (seconds - secondsBefore)) / (runs - runsBefore) : 0];
  });
  const total = means.reduce((sum, [, ms]) => sum + ms, 0);
  byId("rate").textContent = ((1000 * before.steps) / (now.at - before.at)).toFixed(1);
  byId("step-time").textContent = `${total.toFixed(2)} ms`;
  byId("stages").replaceChildren(
    ...means.map(([name, ms]) => element("li", {}, name, element("b", {}, ms.toFixed(2)))),
  );
  before = now;
}
