// Freeing tensors in bulk, and seeing what they take.

import { bind, liveBytes } from "./engine/call.js";
import { collect, last } from "./engine/collection.js";
import { leaveToFinalizer, lifetimes, Resource } from "./engine/resource.js";
import { requireSynchronous } from "./options.js";
import type { DeviceName } from "./types.js";

const memory = bind<[number, number, number]>("native", "memory");
const emptyDeviceCache = bind("native", "empty_cache", "now");

/** The tensors in a value: itself, or those in its arrays, maps, sets and fields, to any depth. */
function reachable(root: unknown): Set<unknown> {
  const found = new Set<unknown>([root]);
  // A set's iterator also visits what is added meanwhile.
  for (const value of found) {
    if (typeof value !== "object" || value === null) continue;
    if (value instanceof Resource || ArrayBuffer.isView(value)) continue;
    const children =
      value instanceof Map
        ? [...value].flat()
        : value instanceof Set
          ? value
          : Object.values(value);
    for (const child of children) if (typeof child === "object") found.add(child);
  }
  return found;
}

/** Runs `block`, then frees the tensors it made, except those in its result and those kept. */
export function tidy<Result>(block: () => Result): Result {
  requireSynchronous("tidy", block);
  const outer = lifetimes.scope;
  const made: Resource[] = [];
  let result: Result | undefined;
  lifetimes.scope = made;
  try {
    result = block();
    return result;
  } finally {
    lifetimes.scope = outer;
    const isSimple =
      typeof result !== "object" || result instanceof Resource || result instanceof Promise;
    const wanted = isSimple ? undefined : reachable(result);
    for (const resource of made) {
      if (resource._isKept) leaveToFinalizer(resource);
      else if (resource !== result && !wanted?.has(resource)) resource.dispose();
      else if (outer) outer.push(resource);
      else leaveToFinalizer(resource);
    }
    if (!outer) lifetimes.send();
  }
}

/** Exempts from every enclosing `tidy` all that a block makes. */
export function keep<Result>(block: () => Result): Result;
/** Exempts from every enclosing `tidy` a tensor, or those in an array or object. */
export function keep<Value>(value: Value): Value;
export function keep(value: unknown): unknown {
  if (typeof value !== "function") {
    for (const found of reachable(value)) if (found instanceof Resource) found._isKept = true;
    return value;
  }
  const outer = lifetimes.scope;
  lifetimes.scope = undefined;
  try {
    return value();
  } finally {
    lifetimes.scope = outer;
  }
}

/** Frees a tensor, or those in an array, a module or another object. */
export function dispose(value: unknown): void {
  for (const found of reachable(value)) if (found instanceof Resource) found.dispose();
  lifetimes.send();
}

/** Frees the tensors that the program can no longer reach. */
export function collectGarbage(): Promise<void> {
  return collect(liveBytes);
}

export interface MemoryStats {
  /** The bytes of tensors that have been computed and are still held. */
  liveBytes: number;
  peakBytes: number;
  /** Live and pooled bytes together. */
  reservedBytes: number;
  /** How many collections have been forced, for all devices. */
  collections: number;
}

export function memoryStats(device?: DeviceName): MemoryStats {
  const [liveBytes, peakBytes, reservedBytes] = memory(device ?? null);
  return { liveBytes, peakBytes, reservedBytes, collections: last.count };
}

/** Restarts the record of `peakBytes`. */
export const resetPeakMemoryStats: () => void = bind("native", "reset_peak_bytes");

/** Frees the buffers that a device keeps for reuse. */
export function emptyCache(device?: DeviceName): void {
  emptyDeviceCache(device ?? null);
}
