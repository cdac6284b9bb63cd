// Runs a trial. The daemon times the cues and keeps the files; the page shows each cue and confirms it.

import { byId, setNote } from "./common.js";
import { forgetWearer, published, readPlan } from "./plan.js";
import { showResult } from "./result.js";
import { keepScreenOn, letScreenLock } from "./screen.js";
import { openSocket } from "./socket.js";
import { art, help, title } from "./vocabulary.js";

const CUE_WORDS = {
  rest: ["Rest", "Relax your hand, and keep it in view."],
  idle: ["Carry on", "Do ordinary things with your hands, and make no gesture."],
};

let socket;
let cue;
let lastGesture;
let timer;

byId("plan").onsubmit = (event) => {
  event.preventDefault();
  start();
};
byId("plan").addEventListener("input", () => setNote("refusal", ""));
byId("stop").onclick = () => stopTrial("stopped");
byId("redo").onclick = () => {
  send({ type: "redo", prompt: cue.begun - 1 });
  byId("redo").disabled = true;
};
byId("repeat").onclick = () => show("plan", byId("start"));
byId("again").onclick = () => {
  forgetWearer();
  show("plan", byId("plan").elements.wearer);
};
addEventListener("keydown", ({ key, ctrlKey, metaKey, repeat }) => {
  if (key === "Escape") stopTrial("stopped");
  if (socket && key.toLowerCase() === "r" && !(ctrlKey || metaKey || repeat)) byId("redo").click();
});

export function stopTrial(why) {
  if (socket && !send({ type: "stop", why }))
    refuse("The trial was stopped before it began. Nothing was recorded.");
}

const send = (message) => socket?.send(JSON.stringify(message));

function show(part, focused) {
  for (const id of ["plan", "stage", "result"]) byId(id).hidden = id !== part;
  focused.focus();
}

function end() {
  socket?.close();
  socket = null;
  letScreenLock();
}

function refuse(reason) {
  end();
  setNote("refusal", reason);
  show("plan", byId("start"));
  byId("refusal").scrollIntoView({ block: "center" });
}

function start() {
  const plan = readPlan();
  cue = lastGesture = null;
  setNote("refusal", "");
  showWords("Get ready", "Waiting for the sensor.", "Not recording yet");
  show("stage", byId("stop"));
  keepScreenOn();
  const handlers = {
    alive: () => send({ type: "alive" }),
    cue: showCue,
    scoring: () => showWords("Scoring…", "", "The recording has ended"),
    result(result) {
      end();
      showResult(result);
      show("result", byId("again"));
    },
    refusal: ({ reason }) => refuse(`The trial ${cue ? "has ended" : "cannot run"}: ${reason}.`),
  };
  socket = openSocket("/v1/trial", {
    greeting: JSON.stringify(plan),
    onMessage: (message) => handlers[message.type](message),
    onLost: ({ detail }) => refuse(describeLoss(detail)),
  });
}

function describeLoss(detail) {
  if (!cue) return `The trial could not start: ${detail}. Nothing was recorded.`;
  const saved = cue.saved
    ? `At least ${cue.saved} of its ${cue.total} prompts are saved`
    : "No prompt is known to be saved";
  return `The trial was cut off: ${detail}. ${saved}.`;
}

function showWords(words, hint, progress, picture = "") {
  byId("cue").textContent = words;
  byId("cue-help").textContent = hint;
  byId("progress").textContent = progress;
  byId("cue-art").replaceChildren(picture);
  byId("redo").disabled = true;
  byId("redo-what").textContent = "";
  timer?.cancel();
}

function showCue(next) {
  const { number, part, gesture, begun, total, seconds } = next;
  const redoing = part === "rest" && begun < (cue?.begun ?? 0);
  cue = next;
  lastGesture = part === "rest" && !redoing ? lastGesture : gesture;
  const progress = `Recording · ${part === "idle" ? "idle part" : `${begun} of ${total}`}`;
  if (gesture) showWords(title(gesture), help(gesture), progress, art(gesture, published));
  else if (part === "idle" || lastGesture) showWords(...CUE_WORDS[part], progress);
  else showWords(redoing ? "Once more" : "Get ready", CUE_WORDS.rest[1], progress);
  byId("redo").disabled = !lastGesture;
  byId("redo-what").textContent = lastGesture ? title(lastGesture).toLowerCase() : "";
  timer = byId("timer").firstElementChild.animate({ scale: ["1 1", "0 1"] }, 1000 * seconds);
  // A page that is not being painted gets no frame, and so confirms nothing.
  requestAnimationFrame(() => cue === next && send({ type: "shown", cue: number }));
}
