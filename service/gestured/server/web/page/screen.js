// Keeps the screen from locking during a trial, which would end it.

import { byId, element } from "./common.js";

const video = byId("keep-awake");
let lock;
let repainting;

/** Browsers grant a wake lock only to HTTPS and loopback. Elsewhere a playing video usually does the same. */
export async function keepScreenOn() {
  lock = navigator.wakeLock?.request("screen").catch(() => null);
  const asked = lock;
  if ((await asked) || asked !== lock || byId("stage").hidden) return;
  const canvas = element("canvas", { width: 2, height: 2 });
  const repaint = () => canvas.getContext("2d").fillRect(0, 0, 2, 2);
  video.srcObject = canvas.captureStream();
  repainting = setInterval(repaint, 1000);
  repaint();
  video.play().catch(console.warn);
}

export function letScreenLock() {
  lock?.then((held) => held?.release());
  lock = null;
  clearInterval(repainting);
  video.srcObject = null;
}

byId("lock-note").hidden = Boolean(navigator.wakeLock);
