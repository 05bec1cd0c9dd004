// Files that follow their tensors through training, on Node and Bun.

import { bind } from "./engine/call.js";
import { asText } from "./engine/request.js";
import { tidy } from "./memory.js";
import { decode } from "./safetensors.js";
import type { Tensor } from "./tensor.js";
import type { StateDict } from "./types.js";
import { builtin } from "./wire/host.js";

const encodeNow = bind<Uint8Array>("wire", "encode_safetensors", "now");

/** Whether to write the file after this many updates. */
export type SaveWhen = (updates: number) => boolean;

interface Saved {
  stateDict(): StateDict;
  loadStateDict(state: StateDict): unknown;
}

/** What each tensor's updates are reported to. */
const listeners = new WeakMap<Tensor, (() => void)[]>();

/** Loads the file or else writes it, and writes it again when an optimizer has updated `trained`. */
export function autosave(
  owner: Saved,
  trained: Tensor[],
  path: string,
  when: SaveWhen = () => true,
): void {
  const files = builtin("node:fs");
  if (!files) throw new Error("checkpoint: a browser has no files; use safetensors.encode()");
  if (typeof path !== "string" || typeof when !== "function")
    throw new TypeError("checkpoint: expected a path, and perhaps a function of the update count");
  const write = () => {
    const bytes = tidy(() => {
      const state = owner.stateDict();
      return encodeNow(Object.keys(state).map(asText), Object.values(state), [], []);
    });
    const partial = `${path}.${crypto.randomUUID()}.partial`;
    try {
      files.writeFileSync(partial, bytes);
      files.renameSync(partial, path);
    } finally {
      files.rmSync(partial, { force: true });
    }
  };
  if (files.existsSync(path)) {
    tidy(
      () => void owner.loadStateDict(decode(files.readFileSync(path), { device: "cpu" }).tensors),
    );
  } else {
    write();
  }
  let updates = 0;
  const listener = () => {
    if (when(++updates)) write();
  };
  for (const tensor of trained) listeners.set(tensor, [...(listeners.get(tensor) ?? []), listener]);
}

/** Says that one step of an optimizer has changed these groups of tensors. */
export function noteUpdate(groups: Tensor[][]): void {
  let due: Set<() => void> | undefined;
  for (const group of groups) {
    for (const tensor of group) {
      const found = listeners.get(tensor);
      if (found) due = new Set([...(due ?? []), ...found]);
    }
  }
  for (const listener of due ?? []) listener();
}
