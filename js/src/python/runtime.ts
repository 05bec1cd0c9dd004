// `Runtime`: starts Python in a sandbox when it is needed, and serves calls there in turn.

import { InterruptError, OutputLimitError, RunError, TimeoutError, withFate } from "./errors.js";
import { Emitter } from "./events.js";
import type { Call, Packed } from "./messages.js";
import {
  RUN_DEFAULTS,
  RUNTIME_DEFAULTS,
  type RunOptions,
  type RuntimeOptions,
  withDefaults,
} from "./options.js";
import type { Profile, RunResult, RuntimeStats } from "./results.js";
import { FIXED_OPTIONS, MB, NO_MEMORY, Sandbox } from "./sandbox.js";
import { Transcript } from "./transcript.js";
import { pack } from "./values.js";

export class Runtime extends Emitter {
  #options: Required<RuntimeOptions>;
  #sandbox: Sandbox | undefined;
  #started: Promise<Sandbox> | undefined;
  /** Known once the current sandbox has started. */
  #device: RuntimeStats["device"];
  #lastCall: Promise<unknown> = Promise.resolve();
  /** Text that a background task prints between runs goes to the last run's listeners. */
  #transcript: Transcript | undefined;
  /** The run whose turn it is. It is stopped before it begins if Python is still starting. */
  #current: { done?: Promise<unknown>; isInterrupted: boolean } | undefined;
  /** Packages that `loadPackages` has added, which a restart loads again. */
  readonly #added = new Set<string>();
  readonly #loaded = new Set<string>();
  readonly #totals = { initTime: 0, starts: 0, operations: 0, errors: 0, totalExecutionTime: 0 };
  #runs = 0;
  #destroyedBy: Error | undefined;

  constructor(options: RuntimeOptions = {}) {
    super();
    this.#options = withDefaults("Runtime", RUNTIME_DEFAULTS, options);
  }

  /** Starts Python, unless it is running. The other methods do this by themselves. */
  async initialize(): Promise<void> {
    await this.#connect();
  }

  /** Runs a program after those that came before it. Its variables stay for the next. */
  async run(code: string, options: RunOptions = {}): Promise<RunResult> {
    if (typeof code !== "string") throw new TypeError("run: the code must be a string");
    const defaults = { ...RUN_DEFAULTS, taskId: `run-${++this.#runs}` };
    const settings = withDefaults("run", defaults, options);
    const packed = packEarly([code, settings.globals, settings.showResult]);
    return this.#inTurn(() => {
      this.#current = { isInterrupted: false };
      const done = this.#runNow(code.length, packed, settings).finally(() => {
        this.#current = undefined;
      });
      this.#current.done = done;
      return done;
    });
  }

  /** Stops the program that is running, and resolves when it has. Later runs go ahead. */
  async interrupt(): Promise<void> {
    if (!this.#current) return;
    const { done } = Object.assign(this.#current, { isInterrupted: true });
    if (this.#device) this.#sandbox?.connection.stop(interrupted());
    await done?.catch(() => {});
  }

  /** Sets a variable to a copy of `value`. */
  async setGlobal(name: string, value: unknown): Promise<void> {
    await this.#call("set_globals", { [checkedName("setGlobal", name)]: value });
  }

  /** A copy of a variable's value, or `undefined` if there is none of that name. */
  async getGlobal<Value = unknown>(name: string): Promise<Value | undefined> {
    const found = await this.#call("get_global", checkedName("getGlobal", name));
    return (found as Value[])[0];
  }

  /** Gives whether there was such a variable. */
  async deleteGlobal(name: string): Promise<boolean> {
    return Boolean(await this.#call("delete_global", checkedName("deleteGlobal", name)));
  }

  /** Drops the programs' variables, and keeps what they imported. */
  async clearState(): Promise<void> {
    await this.#call("clear_state");
  }

  /** Loads Pyodide's packages, pure Python ones from the package index, or wheels by URL. */
  async loadPackages(packages: string | string[]): Promise<void> {
    const names = typeof packages === "string" ? [packages] : packages;
    withDefaults("loadPackages", { packages: [""] }, { packages: names ?? null });
    await this.#inTurn(async () => {
      const error = await this.#load(await this.#connect(), names);
      for (const name of names) if (this.#loaded.has(name)) this.#added.add(name);
      if (error) throw error;
    });
  }

  /** Frees what Python can no longer reach, and the buffers that the engine keeps for reuse. */
  async forceGC(): Promise<void> {
    await this.#inTurn(async () => this.#collect(await this.#connect()));
  }

  /** Changes options, after the calls made so far. A change to the sandbox restarts Python. */
  async updateConfig(changes: RuntimeOptions): Promise<void> {
    withDefaults("updateConfig", RUNTIME_DEFAULTS, changes);
    await this.#inTurn(async () => {
      await this.#started?.catch(() => {});
      if (this.#destroyedBy) throw this.#destroyedBy;
      const [old, running] = [this.#options, this.#running];
      const config = withDefaults("updateConfig", old, changes);
      this.#options = config;
      const restarted = !!running && FIXED_OPTIONS.some((name) => old[name] !== config[name]);
      if (restarted) running.connection.close(new Error("the options have changed"));
      else if (running && changes.preloadPackages)
        await this.#load(running, config.preloadPackages);
      this.emit("config:updated", { config: structuredClone(config), restarted });
    });
  }

  getStats(): RuntimeStats {
    const running = this.#running;
    return {
      ...this.#totals,
      isInitialized: !!running,
      device: running && this.#device,
      packages: running ? [...this.#loaded] : [],
      memory: { ...(running?.memory ?? NO_MEMORY) },
    };
  }

  /** Ends Python at once, and starts a fresh one with only `preloadPackages`. */
  async reset(): Promise<void> {
    this.#sandbox?.connection.close(withFate(new InterruptError("the Runtime was reset"), true));
    this.#added.clear();
    await this.#connect();
    this.emit("reset:complete", {});
  }

  /** Ends Python for good. Unfinished calls reject. */
  async destroy(): Promise<void> {
    if (this.#destroyedBy) return;
    this.#destroyedBy = new Error("this Runtime has been destroyed");
    this.emit("destroy:start", {});
    this.#sandbox?.connection.close(this.#destroyedBy);
    this.emit("destroy:complete", {});
  }

  get #running(): Sandbox | undefined {
    return this.#device && this.#sandbox?.connection.isOpen ? this.#sandbox : undefined;
  }

  #inTurn<T>(action: () => Promise<T>): Promise<T> {
    const done = this.#lastCall.then(action);
    this.#lastCall = done.catch(() => {});
    return done;
  }

  #call(name: Call["name"], ...values: unknown[]): Promise<unknown> {
    const packed = packEarly(values);
    return this.#inTurn(async () => {
      const ready = await packed;
      const sandbox = await this.#connect();
      return this.#promptly(sandbox, sandbox.call(name, ready));
    });
  }

  /** A program can leave a task behind that keeps Python from answering. */
  #promptly<T>(sandbox: Sandbox, work: Promise<T>): Promise<T> {
    const { initTimeout } = this.#options;
    return within(initTimeout, work, () =>
      sandbox.connection.stop(new TimeoutError(`Python did not answer within ${initTimeout} ms`)),
    );
  }

  async #connect(): Promise<Sandbox> {
    if (this.#destroyedBy) throw this.#destroyedBy;
    if (!this.#started || !this.#sandbox?.connection.isOpen) {
      this.#sandbox = new Sandbox(this.#options, {
        onOutput: (item) => this.#transcript?.add(item),
        onFailure: (error) => this.emit("error", { error }),
      });
      this.#device = undefined;
      this.#loaded.clear();
      // Not at once: a listener of the first event may call `initialize`.
      this.#started = Promise.resolve(this.#sandbox).then((fresh) => this.#start(fresh));
    }
    return this.#started;
  }

  async #start(sandbox: Sandbox): Promise<Sandbox> {
    const { preloadPackages, initTimeout } = this.#options;
    const stages = async () => {
      this.emit("init:progress", { stage: "python" });
      await sandbox.startPython();
      this.emit("init:progress", { stage: "packages" });
      await this.#load(sandbox, [...new Set([...preloadPackages, ...this.#added])]);
      this.emit("init:progress", { stage: "torch" });
      return sandbox.startTorch();
    };
    const late = () =>
      sandbox.connection.close(
        new TimeoutError(`Python did not start within ${initTimeout} ms (initTimeout)`),
      );

    const began = performance.now();
    this.emit("init:start", {});
    try {
      const whyNoGpu = await within(initTimeout, stages(), late);
      const [initTime, device] = [performance.now() - began, whyNoGpu ? "cpu" : "webgpu"] as const;
      this.#device = device;
      this.#totals.initTime = initTime;
      this.#totals.starts++;
      this.emit("init:complete", { initTime, device, whyNoGpu });
      return sandbox;
    } catch (error) {
      sandbox.connection.close(error as Error);
      this.emit("init:error", { error: error as Error });
      throw error;
    }
  }

  /** Loads those that it can, and gives the error of the others. */
  async #load(sandbox: Sandbox, packages: string[]): Promise<Error | undefined> {
    if (packages.length === 0) return;
    this.emit("packages:loading", { packages: [...packages] });
    const problems = new Map<string, string>();
    for (const name of packages) {
      try {
        await sandbox.loadPackage(name, this.#options.packageIndexURL, (work) =>
          this.#promptly(sandbox, work),
        );
        this.#loaded.add(name);
      } catch (error) {
        sandbox.connection.signal.throwIfAborted();
        problems.set(name, `cannot load ${name}: ${(error as Error).message}`);
      }
    }
    const loaded = packages.filter((name) => !problems.has(name));
    if (loaded.length > 0) this.emit("packages:loaded", { packages: loaded });
    if (problems.size === 0) return;
    const error = new Error([...problems.values()].join("\n"));
    this.emit("packages:error", { packages: [...problems.keys()], error });
    return error;
  }

  async #runNow(
    codeLength: number,
    packed: Promise<Packed>,
    settings: Required<RunOptions>,
  ): Promise<RunResult> {
    const ready = await packed;
    const sandbox = await this.#connect();
    const { taskId, timeout } = settings;
    const { maxOutputLength, enableProfiling } = this.#options;
    let isOver = false;
    const transcript = new Transcript(settings, maxOutputLength, {
      onText: (stream, output) =>
        this.emit("execution:stdout", { taskId, output, stream, timestamp: Date.now() }),
      onPicture: (picture) => this.emit("execution:picture", { taskId, ...picture }),
      onOverflow: (reason) => isOver || sandbox.connection.stop(new OutputLimitError(reason)),
    });
    this.#transcript = transcript;
    const late = () => {
      sandbox.connection.stop(new TimeoutError(`the program ran for more than ${timeout} ms`));
      this.emit("execution:timeout", { taskId, timeout });
    };

    this.emit("operation:start", { taskId, codeLength });
    const began = performance.now();
    let profile: unknown;
    try {
      if (this.#current?.isInterrupted) throw withFate(interrupted(), false);
      const name = enableProfiling ? "run_profiled" : "run";
      profile = await within(timeout, sandbox.call(name, ready), late);
    } catch (error) {
      if (error instanceof RunError) error.output = transcript.output;
      this.#totals.errors++;
      this.emit("operation:error", { taskId, error: error as Error });
      throw error;
    } finally {
      isOver = true;
      this.#totals.operations++;
      this.#totals.totalExecutionTime += performance.now() - began;
    }
    const executionTime = performance.now() - began;
    this.emit("operation:complete", { taskId, executionTime, memoryUsage: total(sandbox) });
    await this.#tidyIfFull(sandbox);
    const result = { output: transcript.output, pictures: [...transcript.pictures.values()] };
    return { ...result, executionTime, ...(enableProfiling && { profile: profile as Profile }) };
  }

  async #tidyIfFull(sandbox: Sandbox): Promise<void> {
    const { gcThreshold, maxMemoryMB } = this.#options;
    const memoryUsageMB = sandbox.fullest / MB;
    if (memoryUsageMB <= gcThreshold * maxMemoryMB) return;
    this.emit("memory:warning", { memoryUsageMB, maxMemoryMB });
    await this.#collect(sandbox).catch(() => {}); // The run itself has succeeded.
  }

  async #collect(sandbox: Sandbox): Promise<void> {
    const before = total(sandbox);
    this.emit("gc:start", {});
    await this.#promptly(sandbox, sandbox.call("collect", await pack([])));
    this.emit("gc:complete", { freedBytes: Math.max(0, before - total(sandbox)) });
  }
}

/** Copies values now, though they are sent, or refused, only in their turn. */
function packEarly(values: unknown[]): Promise<Packed> {
  const packed = pack(values);
  packed.catch(() => {});
  return packed;
}

/** Calls `late` if `work` takes more than `timeout`, unless that is 0. */
async function within<T>(timeout: number, work: Promise<T>, late: () => void): Promise<T> {
  const timer = timeout ? setTimeout(late, timeout) : undefined;
  try {
    return await work;
  } finally {
    clearTimeout(timer);
  }
}

function interrupted(): InterruptError {
  return new InterruptError("the program was interrupted");
}

function total({ memory }: Sandbox): number {
  return memory.python + memory.cpu + memory.gpu + memory.files;
}

function checkedName(caller: string, name: string): string {
  if (typeof name !== "string") throw new TypeError(`${caller}: the name must be a string`);
  return name;
}
