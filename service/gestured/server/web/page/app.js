// What an app hears. The page subscribes as any app would, through the JavaScript client.

import { connect } from "/gestured.js";
import { byId, element, token, whenChanged } from "./common.js";
import { flash } from "./guide.js";
import { causeOfClose } from "./socket.js";
import { tinted, title } from "./vocabulary.js";

const RECENT = 6;
const RETRY_MS = 2000;
const PAD_PALMS = 1.5;
const PALMS = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  signDisplay: "negative",
});
const PHASES = { down: "down", move: "held", up: "released", cancel: "cancelled" };

const wakeChoice = byId("wake");
const handsInView = new Set();
let gestures = [];
let listening = false;
let report;
let client;
let retry;

wakeChoice.onchange = () => follow(listening, gestures, wakeChoice.value);

/** Listens while `daemon` is given. `onChange` gets the cause when the subscription fails, and null when it works. */
export function setUpApp(daemon, onChange) {
  listening = Boolean(daemon);
  report = onChange;
  if (daemon) offerWakeGestures((gestures = daemon.gestures));
  follow(listening, gestures, wakeChoice.value);
}

const offerWakeGestures = whenChanged((names) => {
  const chosen = wakeChoice.value;
  const options = names.map((name) => new Option(title(name), name, false, name === chosen));
  wakeChoice.replaceChildren(new Option("None", ""), ...options);
  wakeChoice.value = names.includes(chosen) ? chosen : "";
});

const follow = whenChanged(subscribe);

function subscribe() {
  unsubscribe();
  if (!listening) return;
  const wake = wakeChoice.value || undefined;
  client = connect({ url: location.origin, token, wake, events: ["pinch", "hand"] });
  client.on("hello", () => {
    showAwake({ awake: !wake });
    showHands();
    showPinch(null, "open");
    report(null);
  });
  client.on("gesture", remember);
  client.on("wake", showAwake);
  client.on("hand", ({ hand, present }) => {
    handsInView[present ? "add" : "delete"](hand);
    showHands();
  });
  for (const [phase, word] of Object.entries(PHASES)) client.on(phase, (message) => showPinch(message, word));
  client.on("close", (close) => {
    unsubscribe();
    retry = setTimeout(subscribe, RETRY_MS);
    report(causeOfClose(close));
  });
}

function unsubscribe() {
  clearTimeout(retry);
  client?.close();
  client = null;
  handsInView.clear();
  byId("awake").textContent = byId("in-view").textContent = "–";
  delete byId("awake").dataset.awake;
  showPinch(null, "–");
}

function showAwake({ awake }) {
  byId("awake").textContent = awake ? "awake" : "asleep";
  byId("awake").dataset.awake = awake;
}

function showHands() {
  byId("in-view").textContent = [...handsInView].sort().join(" and ") || "none";
}

function showPinch(message, word) {
  const { phase, dx = 0, dy = 0 } = message ?? {};
  const place = (palms) => `${50 + 50 * Math.max(-1, Math.min(1, palms / PAD_PALMS))}%`;
  byId("phase").textContent = word;
  byId("drag").textContent = message ? [dx, dy].map(PALMS.format).join(", ") : "–";
  byId("pad").classList.toggle("held", phase === "down" || phase === "move");
  Object.assign(byId("pad").firstElementChild.style, { left: place(dx), bottom: place(dy) });
}

function remember({ gesture, confidence, hand, unix_ms, injected }) {
  const row = element(
    "li",
    {},
    element("b", {}, title(gesture)),
    element("span", { className: injected ? "tag" : "quiet" }, injected ? "injected" : hand),
    element("span", {}, confidence.toFixed(2)),
    element("time", { className: "quiet" }, new Date(unix_ms).toLocaleTimeString("en-GB")),
  );
  byId("none-yet").hidden = true;
  byId("recent").prepend(tinted(row, gesture, gestures));
  byId("recent").children[RECENT]?.remove();
  flash(gesture);
}
