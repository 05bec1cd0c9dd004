// Devices, and what the engine is doing.

import { bind, currentPort } from "./engine/call.js";
import type { Device, DeviceName } from "./types.js";

const waitFor = bind<Promise<null>>("native", "synchronize");
const resolveDevice = bind<Device>("native", "resolve_device");
const describeGpu = bind<[string, string, string, boolean, string[]]>("native", "gpu_info", "now");
const totals = bind<number[]>("native", "totals");

/** Whether the engine runs as a native module or as WebAssembly. */
export function backend(): "native" | "wasm" {
  return currentPort().kind;
}

/** Runs all queued work, on one device or on all, and resolves when it is done. */
export async function synchronize(device?: DeviceName): Promise<void> {
  await Promise.all((device ? [device] : ["cpu", "webgpu"]).map((name) => waitFor(name)));
}

/** The device of tensors that are made without one. */
export function getDefaultDevice(): Device {
  return resolveDevice();
}

export const setDefaultDevice: (device: DeviceName) => void = bind("native", "set_default_device");

export interface GpuInfo {
  /** Browsers often keep it to themselves. */
  name: string;
  api: string;
  driver: string;
  /** Whether it is a program on the CPU, which `"auto"` does not choose. */
  isSoftware: boolean;
  features: string[];
}

/** The adapter behind `"webgpu"`. If there is none, throws an error that says why. */
export function gpuInfo(): GpuInfo {
  const [name, api, driver, isSoftware, features] = describeGpu();
  return { name, api, driver, isSoftware, features };
}

export function isGpuAvailable(): boolean {
  try {
    describeGpu();
    return true;
  } catch {
    return false;
  }
}

export interface Counters {
  kernels: number;
  compiles: number;
  /** Steps for which a GPU borrowed the CPU. */
  fallbacks: number;
}

/** What all devices have done so far. */
export function counters(): Counters {
  const [kernels, compiles, fallbacks] = totals();
  return { kernels, compiles, fallbacks };
}
