// The trial app. The daemon times the prompts and keeps the files; the page only shows them.

import { byId, element, openSocket } from "./common.js";
import { art, help, title } from "./vocabulary.js";

const form = byId("plan");
let published = [];
let socket;

form.oninput = showLength;
form.onsubmit = (event) => {
  event.preventDefault();
  start();
};
byId("stop").onclick = stopTrial;
byId("again").onclick = () => show("plan", byId("start"));
addEventListener("keydown", ({ key }) => key === "Escape" && stopTrial());

export function setUpTrial(setup) {
  ({ published } = setup);
  byId("trials-off").hidden = setup.trials;
  byId("start").disabled = !setup.trials;
  const choice = (value) =>
    element(
      "label",
      {},
      element("input", { type: "checkbox", name: "gestures", value, checked: true }),
      title(value),
    );
  byId("choices").replaceChildren(byId("choices").firstElementChild, ...published.map(choice));
  showLength();
}

export function stopTrial() {
  if (socket?.readyState === WebSocket.OPEN) socket.send("stop");
}

function readPlan() {
  const plan = { gestures: new FormData(form).getAll("gestures") };
  for (const { name, type, value } of form.querySelectorAll(".fields [name]")) {
    if (value) plan[name] = type === "number" ? Number(value) : value;
  }
  return plan;
}

function showLength() {
  const { gestures, repeats = 0, limit_s = 0, rest_s = 0 } = readPlan();
  const prompts = gestures.length * repeats;
  byId("length").textContent =
    `${prompts} prompts, about ${Math.ceil((prompts * (limit_s + rest_s)) / 60)} min`;
}

function show(part, focused) {
  for (const id of ["plan", "stage", "result"]) byId(id).hidden = id !== part;
  focused.focus();
}

function refuse(reason) {
  Object.assign(byId("refusal"), { hidden: false, textContent: reason });
  show("plan", byId("start"));
}

function start() {
  const plan = readPlan();
  if (!plan.gestures.length) return refuse("Choose at least one gesture.");
  byId("refusal").hidden = true;
  showWords("Get ready", "Waiting for the sensor.");
  byId("progress").textContent = "";
  show("stage", byId("stop"));
  const handlers = {
    cue: showCue,
    scoring: () => showWords("Scoring…", ""),
    result: showResult,
    refusal: ({ reason }) => refuse(`The trial cannot run: ${reason}.`),
  };
  socket = openSocket("/v1/trial");
  socket.onopen = () => socket.send(JSON.stringify(plan));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    handlers[message.type](message);
  };
  socket.onclose = ({ reason }) => {
    if (byId("stage").hidden) return;
    refuse(`The trial was cut off: ${reason || "the daemon does not answer"}. Finished prompts are saved.`);
  };
}

function showWords(words, hint, picture = "") {
  byId("cue").textContent = words;
  byId("cue-help").textContent = hint;
  byId("cue-art").replaceChildren(picture);
}

function showCue({ gesture, done, total, seconds }) {
  if (gesture) showWords(title(gesture), help(gesture), art(gesture, published));
  else showWords(done ? "Rest" : "Get ready", "Rest your thumb on your index finger.");
  byId("progress").textContent = `Recording · ${done} of ${total} done`;
  byId("timer").firstElementChild.animate({ scale: ["1 1", "0 1"] }, 1000 * seconds);
}

function showResult({ file, done, total, interruption, gestures, macro_f1 }) {
  const ratio = (value, cases) => (cases ? value.toFixed(2) : "–");
  const rows = Object.entries(gestures).map(([name, { tp, fp, fn, precision, recall, f1 }]) => {
    const cells = [ratio(precision, tp + fp), ratio(recall, tp + fn), f1.toFixed(2), tp, fp, fn];
    const head = element("th", { scope: "row" }, title(name));
    return element("tr", {}, head, ...cells.map((cell) => element("td", {}, cell)));
  });
  byId("figures").replaceChildren(...rows);
  byId("outcome").textContent =
    `${done} of ${total} prompts${interruption ? `; cut short: ${interruption}` : ""}`;
  byId("macro-f1").textContent = ratio(macro_f1, rows.length);
  byId("file").textContent = file;
  show("result", byId("again"));
}
