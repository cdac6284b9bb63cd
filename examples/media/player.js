// Run `gestured demo`, then `python -m http.server --bind 127.0.0.1 --directory examples/media`.
// The page's address takes ?port=PORT, ?token=TOKEN and ?awake_s=SECONDS.

import { chime } from "./chime.js";
import { followPresses } from "./presses.js";

const VOLUME_PER_PALM = 0.4;

const asked = new URLSearchParams(location.search);
const url = `http://127.0.0.1:${Number(asked.get("port") ?? 8765)}`;
const { connect } = await import(`${url}/gestured.js`);

const parts = ["audio", "meter", "ol", "form", "#picker", "#exclusive", "#state"];
const [audio, meter, list, form, picker, exclusive, state] = parts.map((each) => document.querySelector(each));
let tracks, current, daemon;
let token = asked.get("token");

audio.onvolumechange = () => (meter.value = audio.volume);
audio.volume = 0.5;
load([chime("Low chime", 262), chime("Middle chime", 330), chime("High chime", 392)]);
picker.onchange = () => picker.files.length && load([...picker.files]);
exclusive.onchange = listen;
form.onsubmit = (event) => {
  event.preventDefault();
  token = form.token.value.trim();
  listen();
};
listen();

function listen() {
  daemon?.close();
  daemon = connect({
    url,
    token,
    gestures: ["swipe_left", "swipe_right", "pinch"],
    wake: "double_pinch",
    awake_s: asked.get("awake_s"),
    events: ["pinch", "hand"],
    exclusive: exclusive.checked,
  });
  showState();
  daemon.on("swipe_left", () => select(current - 1));
  daemon.on("swipe_right", () => select(current + 1));

  let volumeBefore;
  followPresses(daemon, {
    press() {
      volumeBefore = audio.volume;
      state.classList.add("pressed");
    },
    tap: () => (audio.paused ? play() : audio.pause()),
    drag(dx) {
      audio.volume = Math.min(Math.max(volumeBefore + VOLUME_PER_PALM * dx, 0), 1);
      say(`Volume ${Math.round(100 * audio.volume)}%`);
    },
    hold() {
      audio.muted = true;
      say("Listening…");
    },
    end(kind, cancelled) {
      state.classList.remove("pressed");
      if (kind === "tap" && !cancelled) say(audio.paused ? "Paused" : "Playing");
      if (kind === "drag" && cancelled) audio.volume = volumeBefore;
      if (kind === "hold") audio.muted = false;
      if (cancelled) say("Cancelled");
      else if (kind === "hold") say("Heard you");
    },
  });
}

function showState() {
  const hands = new Set();
  let awake = false;
  const show = () => {
    state.classList.toggle("awake", awake);
    if (state.classList.contains("pressed")) return;
    if (!awake) say("Asleep. Double pinch to wake");
    else say(hands.size ? "Ready" : "Awake. Raise your hand");
  };
  daemon.on("hello", () => {
    form.hidden = true;
    show();
  });
  daemon.on("wake", (message) => {
    awake = message.awake;
    show();
  });
  daemon.on("hand", ({ hand, present }) => {
    if (present) hands.add(hand);
    else hands.delete(hand);
    show();
  });
  daemon.on("close", ({ code, reason, reconnecting }) => {
    form.hidden = code !== 401;
    if (code === 401) say("The daemon's token is missing or wrong");
    else say(reconnecting ? "Reconnecting…" : `Disconnected: ${reason}`);
  });
}

function say(text) {
  state.textContent = text;
}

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
    if (name === "NotAllowedError") say("Click the page once: browsers need that before sound.");
  });
}
