/** The shipped model's gestures. Another model may publish others. */
export type GestureName = "swipe_left" | "swipe_right" | "pinch" | "double_pinch" | (string & {});

export type SourceState = "waiting" | "streaming" | "standby" | "ended";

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
  hand: "left" | "right";
  /** Sensor time of the decision, in microseconds. */
  t_us: number;
  /** The host's clock at the decision. */
  unix_ms: number;
  /** Present if no hand made the gesture. */
  injected?: true;
}

export interface StatusMessage {
  type: "status";
  source: SourceState;
  detail: string;
}

/** A connection was lost, or could not be made. */
export interface Close {
  code: number;
  reason: string;
  /** False once a recording has ended (1000) or the filter was refused (1008). */
  reconnecting: boolean;
}

export interface Options {
  /** The daemon's address. Default: http://127.0.0.1:8765. */
  url?: string | URL;
  /** Default: all. Leave out `double_pinch` to get each pinch at once. */
  gestures?: readonly GestureName[];
  token?: string | null;
}

/** `on` returns a function that removes the listener. */
export interface Connection {
  on(name: "hello", listener: (message: HelloMessage) => void): () => void;
  on(name: "status", listener: (message: StatusMessage) => void): () => void;
  on(name: "close", listener: (close: Close) => void): () => void;
  on(name: "gesture" | GestureName, listener: (message: GestureMessage) => void): () => void;
  /** Disconnect for good. */
  close(): void;
}

export function connect(options?: Options): Connection;
