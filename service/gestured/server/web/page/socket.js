// A socket to the daemon that notices silence, and can say why it was lost.

import { request, socketUrl, token } from "./common.js";

const MAX_SILENCE_MS = 4000;
const ENDED = 1000;
const STOPPING = 1012;
const REFUSED = [1008, 1013];
const NO_ANSWER = { state: "offline", detail: "the daemon does not answer" };
const SILENT = { state: "not answering", detail: "the daemon has hung, or the connection has stalled" };
const BAD_TOKEN = {
  state: "refused",
  detail: "the token is missing or wrong. Put the daemon's token in the address, as ?token=TOKEN",
};

/**
 * The daemon speaks every second on both of the page's sockets, so a longer silence is a fault.
 * `onLost` gets a state and its detail, once. Nothing is called after `close`.
 */
export function openSocket(path, { greeting, onMessage, onLost }) {
  const socket = new WebSocket(socketUrl(path) + (token ? `?${new URLSearchParams({ token })}` : ""));
  let watchdog;
  let closed = false;
  const send = (text) => {
    const open = socket.readyState === WebSocket.OPEN;
    if (open) socket.send(text);
    return open;
  };
  const close = () => {
    closed = true;
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
  const lose = (cause) => {
    if (closed) return;
    close();
    onLost(cause);
  };
  const expectMore = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, MAX_SILENCE_MS, SILENT);
  };
  socket.binaryType = "arraybuffer";
  socket.onopen = () => greeting && send(greeting);
  socket.onmessage = ({ data }) => {
    expectMore();
    onMessage(typeof data === "string" ? JSON.parse(data) : data);
  };
  socket.onclose = async (event) => lose(event.reason ? causeOfClose(event) : await askWhy());
  expectMore();
  return { send, close };
}

export function causeOfClose({ code, reason }) {
  const state =
    { [ENDED]: "ended", [STOPPING]: "stopped" }[code] ?? (REFUSED.includes(code) ? "refused" : "offline");
  return reason ? { state, detail: reason } : NO_ANSWER;
}

/** A browser hides why a socket was refused, but not why a request was. */
async function askWhy() {
  try {
    const response = await request("/v1/status");
    if (response.ok) return { state: "offline", detail: "the connection was lost" };
    return response.status === 401 ? BAD_TOKEN : { state: "refused", detail: (await response.text()).trim() };
  } catch {
    return NO_ANSWER;
  }
}
