// The buttons and keys that inject a gesture, a hold or a drag, where the daemon allows it.

import { byId, element, request, setNote, whenChanged } from "./common.js";
import { title } from "./vocabulary.js";

const NOTE_MS = 6000;
const PRESSES = {
  hold: { gesture: "pinch", hold_s: 1.5 },
  drag: { gesture: "pinch", hold_s: 1.5, dx: 1, dy: 0.5 },
};

let buttons = [];
let noteTimer;

addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.altKey || event.metaKey || event.repeat);
  if (plain && !byId("live-view").hidden) buttons.find((button) => button.value === event.key)?.click();
});

/** Call it after the guide's cards are made. A note of failure goes when the page's `state` changes. */
export function setUpInjection(daemon, state) {
  if (daemon) placeButtons(daemon.inject, daemon.gestures);
  enable(Boolean(daemon), state, daemon?.inject);
}

const enable = whenChanged((connected) => {
  for (const button of buttons) button.disabled = !connected;
  note("");
});

const placeButtons = whenChanged((allowed, gestures) => {
  for (const button of buttons) button.remove();
  buttons = [];
  if (!allowed) return;
  for (const [index, gesture] of gestures.entries()) {
    byId("guide").children[index].append(
      makeButton("Inject", `Inject ${title(gesture).toLowerCase()}`, { gesture }),
    );
  }
  for (const [name, body] of gestures.includes("pinch") ? Object.entries(PRESSES) : []) {
    byId("presses").append(makeButton(`Inject ${name}`, `Inject ${name}`, body));
  }
});

function makeButton(text, ariaLabel, body) {
  const key = buttons.length + 1;
  const properties = { onclick: () => inject(body), ariaLabel, value: key };
  buttons.push(element("button", properties, `${text} `, key < 10 ? element("kbd", {}, key) : ""));
  return buttons.at(-1);
}

async function inject(body) {
  note("");
  try {
    const response = await request("/v1/inject", { method: "POST", body: JSON.stringify(body) });
    if (response.ok) return;
    const json = response.headers.get("content-type")?.includes("json");
    note(`Not injected: ${json ? (await response.json()).reason : await response.text()}`);
  } catch {
    note("Not injected: the daemon does not answer");
  }
}

function note(text) {
  setNote("inject-note", text);
  clearTimeout(noteTimer);
  if (text) noteTimer = setTimeout(note, NOTE_MS, "");
}
