// Tells a tap, a drag and a hold apart. It follows one hand at a time.

const DRAG_PALMS = 0.3;
const HOLD_MS = 600;

// Calls `on.press()` at once. Then comes `on.tap()`; or `on.drag(dx)` again and again; or `on.hold()`.
// Last comes `on.end(kind, cancelled)`.
export function followPresses(daemon, on) {
  let press = null;

  daemon.on("down", ({ hand }) => {
    if (press) return;
    press = { hand, kind: "tap", timer: setTimeout(hold, HOLD_MS) };
    on.press();
  });

  daemon.on("move", ({ hand, dx }) => {
    if (hand !== press?.hand) return;
    if (press.kind === "tap" && Math.abs(dx) >= DRAG_PALMS) become("drag");
    if (press.kind === "drag") on.drag(dx);
  });

  daemon.on("up", end);
  daemon.on("cancel", end);

  function become(kind) {
    clearTimeout(press.timer);
    press.kind = kind;
  }

  function hold() {
    become("hold");
    on.hold();
  }

  function end({ hand, phase }) {
    if (hand !== press?.hand) return;
    const { kind, timer } = press;
    clearTimeout(timer);
    press = null;
    if (kind === "tap" && phase === "up") on.tap();
    on.end(kind, phase === "cancel");
  }
}
