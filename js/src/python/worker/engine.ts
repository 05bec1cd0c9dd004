// Starts the engine beside Pyodide, and puts Rushlight's Python package there.

import * as glue from "../../../wasm/full.js";
import type { Port } from "../../wire/port.js";
import { openWasm, type WasmSource } from "../../wire/wasm.js";
import { type GpuChoice, hostModule } from "../host.js";
import type { Pyodide } from "../pyodide.js";
import { writeFiles } from "./files.js";

export interface Engine {
  port: Port;
  gpu: GpuChoice;
}

export async function openEngine(source: WasmSource, enableWebGPU: boolean): Promise<Engine> {
  const whyNoGpu = enableWebGPU ? whatTheBrowserLacks() : "enableWebGPU is false";
  // The engine opens whatever GPU it finds.
  if (whyNoGpu) Object.defineProperty(navigator, "gpu", { value: undefined });
  return { port: await openWasm(glue, source), gpu: { whyNoGpu, saysWhyNoGpu: enableWebGPU } };
}

function whatTheBrowserLacks(): string {
  if (!("gpu" in navigator)) return "this browser offers no WebGPU to the page";
  if (!("Suspending" in WebAssembly)) {
    return "this browser lacks JSPI, which Python needs to wait for the GPU";
  }
  return "";
}

/** `services` join the module `_rushlight_host`. */
export function installRushlight(
  pyodide: Pyodide,
  { port, gpu }: Engine,
  sources: Record<string, string>,
  services: object,
): void {
  pyodide.registerJsModule("_rushlight_host", { ...hostModule(pyodide, port, gpu), ...services });
  const root = pyodide.runPython("__import__('site').getsitepackages()[0]") as string;
  writeFiles(pyodide.FS, root, Object.entries(sources));
  pyodide.runPython("__import__('importlib').invalidate_caches()");
}
