// Run `gestured demo`, then `python -m http.server --bind 127.0.0.1 --directory examples/media`.
// For a daemon on another port, open the page with ?port=PORT.

import { chime } from "./chime.js";

const url = `http://127.0.0.1:${Number(new URLSearchParams(location.search).get("port") ?? 8765)}`;
const { connect } = await import(`${url}/gestured.js`);

const [audio, list, picker, state] = ["audio", "ol", "input", "#state"].map((s) => document.querySelector(s));
let tracks, current;

load([chime("Low chime", 262), chime("Middle chime", 330), chime("High chime", 392)]);
picker.onchange = () => picker.files.length && load([...picker.files]);

const daemon = connect({ url });
daemon.on("swipe_left", () => select(current - 1));
daemon.on("swipe_right", () => select(current + 1));
daemon.on("pinch", () => (audio.paused ? play() : audio.pause()));
daemon.on("double_pinch", () => (audio.muted = !audio.muted));
daemon.on("gesture", ({ gesture }) => (state.textContent = `Last gesture: ${gesture}`));
daemon.on("hello", () => (state.textContent = "Connected"));
daemon.on("close", ({ reconnecting }) => (state.textContent = reconnecting ? "Reconnecting…" : "Ended"));

function load(files) {
  tracks = files;
  list.replaceChildren(
    ...files.map(({ name }) => Object.assign(document.createElement("li"), { textContent: name })),
  );
  select(0);
}

function select(index) {
  const playing = !audio.paused;
  current = (index + tracks.length) % tracks.length;
  [...list.children].forEach((item, place) => (item.ariaCurrent = place === current));
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(tracks[current]);
  if (playing) play();
}

function play() {
  audio.play().catch(({ name }) => {
    if (name === "NotAllowedError")
      state.textContent = "Click the page once: browsers need that before sound.";
  });
}
