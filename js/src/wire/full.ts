// The wasm module with every family of operations.

import type { Port } from "./port.js";
import { openWasm, type WasmSource } from "./wasm.js";

export async function openFull(
  source: WasmSource = new URL("../../wasm/full_bg.wasm", import.meta.url),
): Promise<Port> {
  return openWasm(await import("../../wasm/full.js"), source);
}
