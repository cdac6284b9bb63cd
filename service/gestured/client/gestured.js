// A reconnecting client for gestured. It has no dependencies, and gestured.d.ts holds its types.

const DEFAULT_URL = "http://127.0.0.1:8765";
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4000;
const PROBE_TIMEOUT_MS = 2000;
const ENDED = 1000;
const NO_ANSWER = 1006;
const BAD_SUBSCRIPTION = 1008;
const BAD_TOKEN = 401;

export function connect({ url = DEFAULT_URL, ...parameters } = {}) {
  const given = new URL(String(url).replace(/^http/, "ws"));
  const address = new URL(`/v1/gestures${given.search}`, given);
  for (const [name, value] of Object.entries(parameters))
    if (String(value ?? "")) address.searchParams.set(name, value);
  return new Connection(address);
}

class Connection {
  #events = new EventTarget();
  #address;
  #socket;
  #timer;
  #pauseMs = 0;
  #closed = false;
  #greeted = false;
  #lastUs = 0;
  // For each press, hand in view and waking, the message that would end it.
  #endings = new Map();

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
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#endAll();
  }

  #open() {
    this.#greeted = false;
    this.#socket = new WebSocket(this.#address);
    this.#socket.onmessage = ({ data }) => {
      this.#pauseMs = 0;
      this.#greeted = true;
      this.#read(JSON.parse(data));
    };
    this.#socket.onclose = ({ code, reason }) => this.#lost(code, reason);
  }

  #read(message) {
    const { type, phase } = message;
    this.#lastUs = message.t_us ?? this.#lastUs;
    if (type === "pinch") this.#note(message, phase === "down" || phase === "move", { phase: "cancel" });
    if (type === "hand") this.#note(message, message.present, { present: false });
    if (type === "wake") this.#note(message, message.awake, { awake: false });
    if (["hello", "status", "gesture", "hand", "wake"].includes(type)) this.#emit(type, message);
    if (type === "gesture") this.#emit(message.gesture, message);
    if (type === "pinch") this.#emit(phase, message);
  }

  #note(message, lasts, ending) {
    const key = `${message.type} ${message.hand}`;
    if (lasts) this.#endings.set(key, { ...message, ...ending });
    else this.#endings.delete(key);
  }

  #endAll() {
    for (const type of ["pinch", "hand", "wake"])
      for (const ending of this.#endings.values())
        if (ending.type === type) this.#read({ ...ending, t_us: this.#lastUs });
  }

  async #lost(code, reason) {
    this.#endAll();
    if (code === NO_ANSWER && !this.#greeted) ({ code, reason } = (await this.#refusal()) ?? { code, reason });
    if (this.#closed) return;
    const refused = code === BAD_SUBSCRIPTION || code === BAD_TOKEN;
    const reconnecting = code !== ENDED && !refused;
    if (refused) console.error(`gestured: ${reason}`);
    if (reconnecting) {
      this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_PAUSE_MS) || FIRST_PAUSE_MS;
      this.#timer = setTimeout(() => this.#open(), this.#pauseMs);
    }
    this.#emit("close", { code, reason, reconnecting });
  }

  // A browser hides why a WebSocket's handshake failed, so ask again over HTTP.
  async #refusal() {
    const address = new URL(`/v1/schema.json${this.#address.search}`, this.#address.href.replace(/^ws/, "http"));
    try {
      const answer = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
      return answer.status === BAD_TOKEN ? { code: BAD_TOKEN, reason: (await answer.text()).trim() } : null;
    } catch {
      return null;
    }
  }

  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
