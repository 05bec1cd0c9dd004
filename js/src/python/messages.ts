// What the page and the worker say to each other. The worker serves one request at a time.
//
// Untrusted code can send any message, so the page checks each, and none can make it fetch anything.

import type { Memory, Picture } from "./results.js";

export type Stream = "stdout" | "stderr";
/** Contents, by absolute URL or by path. */
export type Files = Map<string, ArrayBuffer>;

/** A value as JSON, and the buffers that it refers to. */
export interface Packed {
  json: string;
  buffers: ArrayBuffer[];
}

export interface Start {
  kind: "start";
  indexURL: string;
  pyodide: Files;
  engine: ArrayBuffer;
  enableWebGPU: boolean;
  maxBytes: number;
  maxOutputLength: number;
}

export interface Load {
  kind: "load";
  /** Names in Pyodide's lock file, and URLs. */
  packages: string[];
  wheels: Files;
}

export interface Attach {
  kind: "attach";
  sources: Record<string, string>;
  /** The working directory, if it is to be saved after each call. */
  saved: Files | undefined;
}

/** Calls a function of `rushlight._pyodide.session`. */
export interface Call {
  kind: "call";
  name:
    | "run"
    | "run_profiled"
    | "set_globals"
    | "get_global"
    | "delete_global"
    | "clear_state"
    | "collect";
  arguments: Packed;
}

export type Request = Start | Load | Attach | Call;

/** `undefined` for a file that was removed. */
export type FileChanges = Map<string, ArrayBuffer | undefined>;

export interface Outcome {
  /** `[result, traceback, whether memory ran out]`. */
  value: Packed;
  memory: Memory;
  changes: FileChanges | undefined;
}

export interface Replies {
  start: null;
  load: { problems: string };
  attach: { whyNoGpu: string };
  call: Outcome;
}

export type Printed = { stream: Stream; text: string } | { picture: Picture };

export type Message =
  | { kind: "output"; items: Printed[] }
  /** Revoking this URL interrupts the current call. */
  | { kind: "token"; url: string }
  | { kind: "reply"; reply: Replies[keyof Replies] }
  /** The worker is of no more use. */
  | { kind: "failure"; reason: string; limit?: "memory" | "output" };
