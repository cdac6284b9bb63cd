// The form that plans a trial.

import { byId, element, whenChanged } from "./common.js";
import { title } from "./vocabulary.js";

const form = byId("plan");

/** The gestures of the daemon's model. */
export let published = [];

form.oninput = showLength;

export function setUpPlan({ gestures, trials }) {
  byId("trials-off").hidden = trials;
  byId("start").disabled = !trials;
  offerGestures(gestures);
}

const offerGestures = whenChanged((gestures) => {
  published = gestures;
  const choice = (value) =>
    element(
      "label",
      {},
      element("input", { type: "checkbox", name: "gestures", value, checked: true }),
      title(value),
    );
  byId("choices").replaceChildren(byId("choices").firstElementChild, ...gestures.map(choice));
  showLength();
});

export function readPlan() {
  const plan = { gestures: new FormData(form).getAll("gestures") };
  for (const { name, type, value } of form.querySelectorAll(".fields [name]")) {
    if (value) plan[name] = type === "number" ? Number(value) : value;
  }
  return plan;
}

/** So that no wearer's trial is saved with the details of the one before. */
export function forgetWearer() {
  for (const field of form.querySelectorAll(".personal [name]")) {
    field.value = field.options?.[0].value ?? "";
  }
}

function showLength() {
  const { gestures, repeats = 0, limit_s = 0, rest_s = 0, idle_s = 0 } = readPlan();
  const prompts = gestures.length * repeats;
  const minutes = Math.ceil((prompts * (limit_s + rest_s) + idle_s) / 60);
  byId("length").textContent = `${prompts} prompts, about ${minutes} min in all`;
}
