// The daemon's model, settings and timings.

import { byId, element, request } from "./common.js";

const AVERAGED_MS = 2000;

let before;

export async function fetchStatus() {
  const status = await request("/v1/status").then((response) => response.json());
  byId("model").textContent = `${status.model} on ${status.provider}`;
  byId("pairing").textContent = `${status.pairing_ms} ms`;
  before = null;
  return status;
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
    ...means.map(([name, ms]) => element("li", {}, element("b", {}, ms.toFixed(2)), name)),
  );
  before = now;
}
