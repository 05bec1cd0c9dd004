// The wasm module with tensors, autograd and layers.

import type { Port } from "./port.js";
import { openWasm, type WasmSource } from "./wasm.js";

export async function openSmall(
  source: WasmSource = new URL("../../wasm/small_bg.wasm", import.meta.url),
): Promise<Port> {
  return openWasm(await import("../../wasm/small.js"), source);
}
