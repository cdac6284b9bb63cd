// Follows the daemon's state and its frames, and connects again for as long as the page is in sight.

import { openSocket } from "./socket.js";

const RETRY_MS = 1000;
const RETRY_REFUSED_MS = 3000;

export function followDaemon({ onState, onFrame, onLost }) {
  let socket;
  let retry;
  let picture;
  let farewell;
  let wanted = false;
  let asked = false;

  function ask() {
    if (wanted !== asked && socket.send(wanted ? "next" : "pause")) asked = wanted;
  }

  async function read(message) {
    if (message instanceof ArrayBuffer) return void (picture = message);
    if (message.type === "state") {
      farewell = null;
      onState(message);
      return ask();
    }
    const deflated = picture;
    picture = null;
    if (!wanted) return;
    await onFrame(message, deflated);
    requestAnimationFrame(() => wanted && socket.send("next"));
  }

  function open() {
    asked = false;
    picture = null;
    socket = openSocket("/v1/view", {
      onMessage: read,
      onLost(cause) {
        // Once the daemon has said why it went, that says more than each failed try does.
        if (cause.state !== "offline") farewell = ["ended", "stopped"].includes(cause.state) ? cause : null;
        onLost(farewell ?? cause);
        retry = setTimeout(open, cause.state === "refused" ? RETRY_REFUSED_MS : RETRY_MS);
      },
    });
  }

  open();
  return {
    wantFrames(given) {
      wanted = given;
      ask();
    },
    close() {
      wanted = false;
      clearTimeout(retry);
      socket.close();
    },
  };
}
