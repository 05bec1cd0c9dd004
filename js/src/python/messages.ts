// What the page and the worker say to each other. The worker serves one request at a time.

import type { RuntimeEvents } from "./events.js";

export type Stream = "stdout" | "stderr";

export interface Start {
  kind: "start";
  /** These URLs are absolute. */
  indexURL: string;
  packages: string[];
  enableWebGPU: boolean;
}

export interface Run {
  kind: "run";
  code: string;
}

export type Request = Start | Run;

export interface Replies {
  start: { whyNoGpu: string };
  run: { traceback: string | undefined; memoryUsage: number };
}

type ProgressName = "init:progress" | `packages:${"loading" | "loaded" | "error"}`;
export type Progress = { [N in ProgressName]: { name: N; event: RuntimeEvents[N] } }[ProgressName];

/** What the worker says while it works. */
export type Notice =
  { kind: "output"; stream: Stream; text: string } | ({ kind: "progress" } & Progress);

export type Message =
  | Notice
  | { kind: "reply"; reply: Replies[keyof Replies] }
  /** The worker is of no more use. */
  | { kind: "failure"; reason: string };
