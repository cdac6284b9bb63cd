// A trial's result, and the button that discards the trial.

import { byId, element, setNote } from "./common.js";
import { openSocket } from "./socket.js";
import { title } from "./vocabulary.js";

const ratio = (value, cases) => (cases ? value.toFixed(2) : "–");

export function showResult({
  file,
  key,
  done,
  total,
  interruption,
  gestures,
  macro_f1,
  idle_s,
  false_while_idle,
}) {
  const rows = Object.entries(gestures).map(([name, { tp, fp, fn, precision, recall, f1 }]) => {
    const cells = [ratio(precision, tp + fp), ratio(recall, tp + fn), f1.toFixed(2), tp, fp, fn];
    const headings = byId("result").querySelectorAll("thead th");
    const row = element("tr", {}, element("th", { scope: "row" }, title(name)));
    for (const cell of cells) {
      const heading = headings[row.children.length].textContent;
      row.appendChild(element("td", {}, cell)).dataset.heading = heading;
    }
    return row;
  });
  byId("figures").replaceChildren(...rows);
  byId("outcome").textContent =
    `${done} of ${total} prompts${interruption ? `; cut short: ${interruption}` : ""}`;
  byId("macro-f1").textContent = ratio(macro_f1, done);
  setNote(
    "idle-result",
    idle_s && `False gestures in ${Math.round(idle_s)} s of the idle part: ${false_while_idle}`,
  );
  byId("file").textContent = file;
  byId("discard").onclick = () => confirm("Delete this trial's recording, labels and notes?") && discard(key);
  showSaved(Boolean(file), file ? "" : "Nothing was finished, so nothing was saved.");
}

function showSaved(saved, note) {
  byId("saved").hidden = byId("discard").hidden = !saved;
  setNote("result-note", note);
}

function discard(key) {
  const fail = (reason) => setNote("result-note", `The trial was not discarded: ${reason}.`);
  const socket = openSocket("/v1/trial", {
    greeting: JSON.stringify({ discard: key }),
    onMessage({ type, reason }) {
      if (type === "alive") return;
      socket.close();
      if (type === "discarded") showSaved(false, "Discarded. Its files are deleted.");
      else fail(reason);
    },
    onLost: ({ detail }) => fail(detail),
  });
}
