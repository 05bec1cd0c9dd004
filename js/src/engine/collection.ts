// Makes the garbage collector run, since it cannot see how much memory a small handle keeps alive.

import { withDefaults } from "../options.js";
import { builtin } from "../wire/host.js";
import { afterCollection, lifetimes, watchNewResources } from "./resource.js";

export interface MemoryOptions {
  /** Below this many bytes of tensors, no collection is forced for their sake. */
  lowerBoundThreshold: number;
  /** From this many bytes, every read forces one. */
  upperBoundThreshold: number;
  /** In between: the milliseconds from one to the next, unless memory grows by half sooner. */
  delayBetweenGCs: number;
}

let options: MemoryOptions = {
  lowerBoundThreshold: 100e6,
  upperBoundThreshold: 5e9,
  delayBetweenGCs: 1000,
};

/** Changes when reads force a collection. Gives all the settings. */
export function memoryOptions(changes: Partial<MemoryOptions> = {}): MemoryOptions {
  const changed = withDefaults("memoryOptions", options, changes);
  for (const [name, value] of Object.entries(changed)) {
    if (!(value >= 0)) throw new RangeError(`memoryOptions: ${name} must not be ${value}`);
  }
  options = changed;
  return { ...options };
}

/** Small tensors cost more than their bytes, so their number forces a collection too. */
const MANY_HANDLES = 100_000;
const MAX_ROUNDS = 24;
const BALLAST_BYTES = 48 << 20;

/** How things stood after the last collection. */
export const last = { time: 0, bytes: 0, watched: 0, count: 0 };
let running: Promise<void> | undefined;

export function collectIfDue(liveBytes: () => number): Promise<void> | undefined {
  watchNewResources();
  last.watched = Math.min(last.watched, lifetimes.watched);
  if (lifetimes.watched === last.watched) return undefined;
  const bytes = liveBytes();
  last.bytes = Math.min(last.bytes, bytes);
  const growth = bytes - last.bytes;
  const isDue =
    lifetimes.watched >= 2 * last.watched + MANY_HANDLES ||
    bytes >= options.upperBoundThreshold ||
    (bytes >= options.lowerBoundThreshold &&
      growth > 0 &&
      (growth >= Math.max(last.bytes / 2, options.lowerBoundThreshold) ||
        performance.now() - last.time >= options.delayBetweenGCs));
  return isDue ? collect(liveBytes) : undefined;
}

export function collect(liveBytes: () => number): Promise<void> {
  running ??= runCollector().then(() => {
    running = undefined;
    const [time, watched] = [performance.now(), lifetimes.watched];
    Object.assign(last, { time, watched, bytes: liveBytes(), count: last.count + 1 });
  });
  return running;
}

async function runCollector(): Promise<void> {
  // The caller's temporaries are out of reach only once it has suspended.
  await nextTask();
  let isDone = false;
  afterCollection(() => {
    isDone = true;
  });
  const collector = findCollector();
  const ballast: ArrayBuffer[] = [];
  for (let round = 0; round < MAX_ROUNDS && !isDone; round++) {
    if (!collector) addBallast(ballast);
    else if (round % 8 === 0) collector();
    await nextTask();
  }
}

/** A browser collects when array buffers pile up. Untouched ones take addresses, but no memory. */
function addBallast(ballast: ArrayBuffer[]): void {
  try {
    ballast.push(new ArrayBuffer(BALLAST_BYTES));
  } catch {
    // The browser has just collected all it could, before it refused.
    ballast.length = 0;
  }
}

let nodeCollector: (() => void) | undefined;

function findCollector(): (() => void) | undefined {
  const { Bun, gc } = globalThis as { Bun?: { gc(waits: boolean): void }; gc?: () => void };
  if (Bun) return () => Bun.gc(true);
  const v8 = builtin("node:v8");
  if (v8 && !gc && !nodeCollector) {
    v8.setFlagsFromString("--expose-gc");
    nodeCollector = builtin("node:vm")?.runInNewContext("globalThis.gc");
    v8.setFlagsFromString("--no-expose-gc");
  }
  return gc ?? nodeCollector;
}

function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") {
      setImmediate(resolve);
      return;
    }
    // Unlike a timer, a message is not delayed in a hidden tab.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
