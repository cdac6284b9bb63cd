/** The shipped model's gestures. Another model may publish others. */
export type GestureName = "swipe_left" | "swipe_right" | "pinch" | "double_pinch" | (string & {});

export type SourceState = "waiting" | "streaming" | "standby" | "ended";

export type Hand = "left" | "right";

export type Phase = "down" | "move" | "up" | "cancel";

/** The first message of every connection. */
export interface HelloMessage {
  type: "hello";
  protocol: number;
  version: string;
  model: string;
  /** The gestures that this connection will receive. */
  gestures: GestureName[];
  source: SourceState;
}

export interface GestureMessage {
  type: "gesture";
  /** Counts a connection's gestures from 1. */
  seq: number;
  gesture: GestureName;
  confidence: number;
  hand: Hand;
  /** Sensor time of the decision, in microseconds. */
  t_us: number;
  /** The host's clock at the decision. */
  unix_ms: number;
  /** Present if no hand made the gesture. */
  injected?: true;
}

/** With `events: ["pinch"]`. Every `down` ends in exactly one `up` or `cancel`, even if the connection drops. */
export interface PinchMessage {
  type: "pinch";
  phase: Phase;
  hand: Hand;
  /** Rightward from where the pinch went down, in palm lengths. */
  dx: number;
  /** Away from the body, likewise. */
  dy: number;
  t_us: number;
  injected?: true;
}

/** With `events: ["hand"]`: a hand came into view, or left it. */
export interface HandMessage {
  type: "hand";
  hand: Hand;
  present: boolean;
  t_us: number;
  injected?: true;
}

/** With `wake`: this connection woke, or went back to sleep. */
export interface WakeMessage {
  type: "wake";
  awake: boolean;
  t_us: number;
  injected?: true;
}

export interface StatusMessage {
  type: "status";
  source: SourceState;
  detail: string;
}

/** A connection was lost, or could not be made. */
export interface Close {
  /** The WebSocket's close code, or 401 for a missing or wrong token. */
  code: number;
  reason: string;
  /** False once a recording has ended (1000), or an option (1008) or the token (401) was refused. */
  reconnecting: boolean;
}

/** An option outranks the same parameter in `url`. */
export interface Options {
  /** The daemon's address. Default: http://127.0.0.1:8765. */
  url?: string | URL;
  token?: string | null;
  /** Default: all. Leave out `double_pinch` to get each pinch at once. */
  gestures?: readonly GestureName[];
  /** The score that a gesture needs, in place of the daemon's. */
  threshold?: number;
  /** Two pinches within this time are a double pinch. */
  pairing_ms?: number;
  hand?: Hand | "both";
  /** Sleep until this gesture. */
  wake?: GestureName;
  /** Sleep again after so long with no gesture. Default: 8. */
  awake_s?: number;
  /** Further types of message to receive. */
  events?: readonly ("pinch" | "hand")[];
  /** Keep these gestures from every other subscriber. */
  exclusive?: boolean;
}

/** `on` returns a function that removes the listener. */
export interface Connection {
  on(name: "hello", listener: (message: HelloMessage) => void): () => void;
  on(name: "status", listener: (message: StatusMessage) => void): () => void;
  on(name: "close", listener: (close: Close) => void): () => void;
  on(name: "wake", listener: (message: WakeMessage) => void): () => void;
  on(name: "hand", listener: (message: HandMessage) => void): () => void;
  on(name: Phase, listener: (message: PinchMessage) => void): () => void;
  on(name: "gesture" | GestureName, listener: (message: GestureMessage) => void): () => void;
  /** Disconnect for good. A pinch that is held gets its `cancel`. */
  close(): void;
}

export function connect(options?: Options): Connection;
