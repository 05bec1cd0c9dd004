// `Runtime`: starts Python in a worker when it is needed, and runs programs there in turn.

import { Connection } from "./connection.js";
import { PythonError, TimeoutError } from "./errors.js";
import { Emitter } from "./events.js";
import type { Notice, Start, Stream } from "./messages.js";
import {
  RUN_DEFAULTS,
  RUNTIME_DEFAULTS,
  type RunOptions,
  type RunResult,
  type RuntimeOptions,
  withDefaults,
} from "./options.js";

export class Runtime extends Emitter {
  readonly #options: Required<RuntimeOptions>;
  #connection: Connection | undefined;
  #started: Promise<Connection> | undefined;
  #lastRun: Promise<unknown> = Promise.resolve();
  #runs = 0;
  #destroyedBy: Error | undefined;
  /** Text that a background task prints between runs goes to the last run's listeners. */
  #print: (stream: Stream, text: string) => void = () => {};

  constructor(options: RuntimeOptions = {}) {
    super();
    this.#options = withDefaults("Runtime", RUNTIME_DEFAULTS, options);
  }

  /** Starts Python, unless it is running. `run` does this by itself. */
  async initialize(): Promise<void> {
    await this.#connect();
  }

  /**
   * Runs a program after those that came before it. Its variables stay for the next.
   *
   * Rejects with a `PythonError` if it raises. Past `timeout` it rejects with a `TimeoutError`, and
   * the next run starts a fresh Python.
   */
  async run(code: string, options: RunOptions = {}): Promise<RunResult> {
    if (typeof code !== "string") throw new TypeError("run: the code must be a string");
    const defaults = { ...RUN_DEFAULTS, taskId: `run-${++this.#runs}` };
    const settings = withDefaults("run", defaults, options);
    const run = this.#lastRun.then(() => this.#runNow(code, settings));
    this.#lastRun = run.catch(() => {});
    return run;
  }

  /** Ends Python for good. Unfinished runs reject. */
  async destroy(): Promise<void> {
    if (this.#destroyedBy) return;
    this.#destroyedBy = new Error("this Runtime has been destroyed");
    this.emit("destroy:start", {});
    this.#connection?.close(this.#destroyedBy);
    this.emit("destroy:complete", {});
  }

  async #connect(): Promise<Connection> {
    if (this.#destroyedBy) throw this.#destroyedBy;
    if (!this.#started || !this.#connection?.isOpen) {
      const connection = new Connection({
        onNotice: (notice) => this.#hear(notice),
        onFailure: (error) => this.emit("error", { error }),
      });
      this.#connection = connection;
      // Not at once: a listener of the first event may call `initialize`.
      this.#started = Promise.resolve(connection).then((fresh) => this.#start(fresh));
    }
    return this.#started;
  }

  async #start(connection: Connection): Promise<Connection> {
    const { pyodideIndexURL, preloadPackages, enableWebGPU, initTimeout } = this.#options;
    const began = performance.now();
    const late = () => new TimeoutError(`Python did not start within ${initTimeout} ms`);
    this.emit("init:start", {});
    try {
      const request: Start = {
        kind: "start",
        indexURL: absolute(pyodideIndexURL).replace(/\/?$/, "/"),
        packages: preloadPackages.map((name) => (name.endsWith(".whl") ? absolute(name) : name)),
        enableWebGPU,
      };
      const { whyNoGpu } = await connection.ask(request, initTimeout, late);
      const device = whyNoGpu ? "cpu" : "webgpu";
      this.emit("init:complete", { initTime: performance.now() - began, device, whyNoGpu });
      return connection;
    } catch (error) {
      connection.close(error as Error);
      this.emit("init:error", { error: error as Error });
      throw error;
    }
  }

  async #runNow(code: string, settings: Required<RunOptions>): Promise<RunResult> {
    const connection = await this.#connect();
    const { taskId, timeout, captureOutput, captureStdout, captureStderr } = settings;
    const isCaptured = { stdout: captureStdout, stderr: captureStderr };
    let output = "";
    this.#print = (stream, text) => {
      if (captureOutput && isCaptured[stream]) output += text;
      if (settings.streamOutput) {
        this.emit("execution:stdout", { taskId, output: text, stream, timestamp: Date.now() });
      }
    };
    const late = () => {
      this.emit("execution:timeout", { taskId, timeout });
      return new TimeoutError(
        `the program ran for more than ${timeout} ms; Python was stopped, and its variables are lost`,
      );
    };

    this.emit("operation:start", { taskId, codeLength: code.length });
    const began = performance.now();
    try {
      const { traceback, memoryUsage } = await connection.ask({ kind: "run", code }, timeout, late);
      if (traceback !== undefined) throw new PythonError(traceback, output);
      const executionTime = performance.now() - began;
      this.emit("operation:complete", { taskId, executionTime, memoryUsage });
      return { output, executionTime };
    } catch (error) {
      this.emit("operation:error", { taskId, error: error as Error });
      throw error;
    }
  }

  #hear(notice: Notice): void {
    if (notice.kind === "output") this.#print(notice.stream, notice.text);
    else this.emit(notice.name, notice.event);
  }
}

function absolute(url: string): string {
  return new URL(url, globalThis.document?.baseURI ?? location.href).href;
}
