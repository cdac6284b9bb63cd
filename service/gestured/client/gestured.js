// A reconnecting client for gestured. It has no dependencies, and gestured.d.ts holds its types.

const DEFAULT_URL = "http://127.0.0.1:8765";
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4000;
const ENDED = 1000;
const BAD_SUBSCRIPTION = 1008;

export function connect({ url = DEFAULT_URL, gestures = [], token } = {}) {
  const address = new URL("/v1/gestures", String(url).replace(/^http/, "ws"));
  if (gestures.length) address.searchParams.set("gestures", gestures.join(","));
  if (token) address.searchParams.set("token", token);
  return new Connection(address);
}

class Connection {
  #events = new EventTarget();
  #address;
  #socket;
  #timer;
  #pauseMs = 0;

  constructor(address) {
    this.#address = address;
    this.#open();
  }

  on(name, listener) {
    const unwrap = (event) => listener(event.detail);
    this.#events.addEventListener(name, unwrap);
    return () => this.#events.removeEventListener(name, unwrap);
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #open() {
    this.#socket = new WebSocket(this.#address);
    this.#socket.onmessage = ({ data }) => this.#read(JSON.parse(data));
    this.#socket.onclose = ({ code, reason }) => this.#lost(code, reason);
  }

  #read(message) {
    this.#pauseMs = 0;
    if (["hello", "status", "gesture"].includes(message.type)) this.#emit(message.type, message);
    if (message.type === "gesture") this.#emit(message.gesture, message);
  }

  #lost(code, reason) {
    const reconnecting = code !== ENDED && code !== BAD_SUBSCRIPTION;
    if (code === BAD_SUBSCRIPTION) console.error(`gestured: ${reason}`);
    if (reconnecting) {
      this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_PAUSE_MS) || FIRST_PAUSE_MS;
      this.#timer = setTimeout(() => this.#open(), this.#pauseMs);
    }
    this.#emit("close", { code, reason, reconnecting });
  }

  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
