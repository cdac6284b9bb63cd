// The live view. It is connected only while it can be seen, so a hidden page costs the daemon nothing.

import { connect } from "/gestured.js";
import { plot, restartChart, setUpChart } from "./chart.js";
import { byId, element, openSocket, token } from "./common.js";
import { fetchStatus, showTimings } from "./facts.js";
import { flash, setUpGuide } from "./guide.js";
import { drawHand, drawPicture, setUpSensor } from "./sensor.js";
import { tinted, title } from "./vocabulary.js";

const RECENT = 6;

let published = [];
let lastSetup;

/** Follows the daemon until the function that it returns is called. Without `frames`, only its state. */
export function watch({ frames, onSetup }) {
  const daemon = connect({ url: location.origin, token });
  let view;
  const closeView = () => view?.close();
  daemon.on("hello", ({ source }) => {
    showSource(source, "");
    fetchStatus().then((status) => {
      if (byId("state").textContent === status.source) showSource(status.source, status.detail);
    }, console.warn);
    closeView();
    view = openView(frames, onSetup);
  });
  daemon.on("status", ({ source, detail }) => showSource(source, detail));
  daemon.on("gesture", remember);
  daemon.on("close", ({ reason, reconnecting }) => {
    if (reconnecting) showSource("offline", `${reason || "the daemon does not answer"}; trying again`);
  });
  return () => {
    daemon.close();
    closeView();
  };
}

export function showSource(state, detail) {
  byId("source").dataset.state = byId("state").textContent = state;
  byId("detail").textContent = detail;
}

function openView(frames, onSetup) {
  const socket = openSocket("/v1/view");
  let picture;
  socket.onopen = () => frames && restartChart();
  socket.onmessage = async ({ data }) => {
    if (data instanceof Blob) return void (picture = data);
    const message = JSON.parse(data);
    if (message.type === "frame") {
      if (picture) await drawPicture(picture);
      picture = null;
      drawHand(message.steps.at(-1));
      plot(message.steps);
      showTimings(message);
    } else if (data !== lastSetup) {
      lastSetup = data;
      ({ published } = message);
      for (const setUp of [setUpSensor, setUpChart, setUpGuide, onSetup]) setUp(message);
    }
    if (!frames) socket.close();
    else requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send("next"));
  };
  return socket;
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
  byId("recent").prepend(tinted(row, gesture, published));
  byId("recent").children[RECENT]?.remove();
  flash(gesture);
}
