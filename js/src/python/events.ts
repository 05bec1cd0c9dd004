// What a `Runtime` reports, and the means to listen.

import type { RuntimeOptions } from "./options.js";
import type { Picture } from "./results.js";

/** Each event, with what its listeners receive. Times are in milliseconds. */
export interface RuntimeEvents {
  "init:start": Record<string, never>;
  "init:progress": { stage: "python" | "packages" | "torch" };
  "init:complete": { initTime: number; device: "webgpu" | "cpu"; whyNoGpu: string };
  "init:error": { error: Error };
  "packages:loading": { packages: string[] };
  "packages:loaded": { packages: string[] };
  "packages:error": { packages: string[]; error: Error };
  "operation:start": { taskId: string; codeLength: number };
  "operation:complete": { taskId: string; executionTime: number; memoryUsage: number };
  "operation:error": { taskId: string; error: Error };
  "execution:stdout": {
    taskId: string;
    output: string;
    stream: "stdout" | "stderr";
    timestamp: number;
  };
  "execution:picture": Picture & { taskId: string };
  "execution:timeout": { taskId: string; timeout: number };
  "memory:warning": { memoryUsageMB: number; maxMemoryMB: number };
  "gc:start": Record<string, never>;
  "gc:complete": { freedBytes: number };
  "config:updated": { config: Required<RuntimeOptions>; restarted: boolean };
  "reset:complete": Record<string, never>;
  "destroy:start": Record<string, never>;
  "destroy:complete": Record<string, never>;
  /** Python has stopped for good; the next run starts it again. */
  error: { error: Error };
}

type Name = keyof RuntimeEvents;
type Listener<N extends Name> = (event: RuntimeEvents[N]) => void;

export class Emitter {
  /** For each listener, whether it is called only once. */
  readonly #listeners = new Map<Name, Map<Listener<never>, boolean>>();

  on<N extends Name>(name: N, listener: Listener<N>): this {
    return this.#add(name, listener, false);
  }

  once<N extends Name>(name: N, listener: Listener<N>): this {
    return this.#add(name, listener, true);
  }

  off<N extends Name>(name: N, listener: Listener<N>): this {
    this.#listeners.get(name)?.delete(listener);
    return this;
  }

  #add(name: Name, listener: Listener<never>, isOnce: boolean): this {
    if (typeof listener !== "function") {
      throw new TypeError(`the listener of "${name}" must be a function`);
    }
    this.#listeners.set(name, (this.#listeners.get(name) ?? new Map()).set(listener, isOnce));
    return this;
  }

  protected emit<N extends Name>(name: N, event: RuntimeEvents[N]): void {
    for (const [listener, isOnce] of [...(this.#listeners.get(name) ?? [])]) {
      if (isOnce) this.#listeners.get(name)?.delete(listener);
      try {
        (listener as Listener<N>)(event);
      } catch (error) {
        reportError(error); // One listener's fault must not stop a run.
      }
    }
  }
}
