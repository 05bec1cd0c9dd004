// Loads the engine once, for whichever entry points a program imports.

import { openNative } from "../wire/native.js";
import type { Port } from "../wire/port.js";
import { bind, connect, currentPort } from "./call.js";

let opener: () => Promise<Port>;
let started: Promise<boolean> | undefined;
let wantsFull = false;

async function open(): Promise<boolean> {
  // Both entry points may be among one module's imports; by the next microtask each has spoken.
  await undefined;
  const isFull = wantsFull;
  connect(openNative() ?? (await opener()));
  bind("native", "set_recipes")(true);
  return isFull || currentPort().kind === "native";
}

export async function start(openWasm: () => Promise<Port>, isFull: boolean): Promise<void> {
  if (isFull || !wantsFull) [opener, wantsFull] = [openWasm, isFull];
  started ??= open();
  if (!(await started) && isFull) {
    throw new Error(
      '"rushlight/full" cannot be loaded after "rushlight", since two wasm modules cannot share ' +
        'tensors; import "rushlight/full" first, or everywhere',
    );
  }
}
