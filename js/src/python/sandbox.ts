// One life of Python: starts it in a frame, loads packages there, and calls its session.

import { Connection, type Listeners } from "./connection.js";
import { downloadEngine, downloadPyodide, folder, LOCK_FILE } from "./downloads.js";
import { MemoryLimitError, PythonError, RunError, withFate } from "./errors.js";
import type { Call, Outcome, Packed } from "./messages.js";
import type { RuntimeOptions } from "./options.js";
import { Packages } from "./packages.js";
import type { Memory } from "./results.js";
import { SavedFiles } from "./saved_files.js";
import { unpack } from "./values.js";

export const MB = 2 ** 20;
export const NO_MEMORY: Memory = { python: 0, cpu: 0, gpu: 0, files: 0 };
/** Memory that ran out and is fuller than this leaves the next program too little. */
const TOO_FULL = 0.75;

/** The options that a sandbox is built with, and that cannot change during its life. */
export const FIXED_OPTIONS = [
  "pyodideIndexURL",
  "enableWebGPU",
  "allowNetwork",
  "allowFileSystem",
  "maxMemoryMB",
  "maxOutputLength",
] as const;
type Fixed = Required<Pick<RuntimeOptions, (typeof FIXED_OPTIONS)[number]>>;

export class Sandbox {
  readonly connection: Connection;
  memory = NO_MEMORY;
  readonly #options: Fixed;
  readonly #saved: SavedFiles | undefined;
  #packages: Packages | undefined;

  constructor(options: Fixed, listeners: Listeners) {
    this.connection = new Connection(listeners);
    this.#options = options;
    this.#saved = options.allowFileSystem ? new SavedFiles(options.maxMemoryMB * MB) : undefined;
  }

  /** Bytes in the fullest of the memories that `maxMemoryMB` limits. */
  get fullest(): number {
    return Math.max(...Object.values(this.memory));
  }

  async startPython(): Promise<void> {
    const { connection } = this;
    const { pyodideIndexURL, enableWebGPU, allowNetwork, maxMemoryMB, maxOutputLength } =
      this.#options;
    const indexURL = folder(pyodideIndexURL);
    const [pyodide, engine] = await Promise.all([
      downloadPyodide(indexURL, connection.signal),
      downloadEngine(connection.signal),
      import("../generated/python_worker.js").then(({ WORKER_SOURCE }) =>
        connection.open(WORKER_SOURCE, allowNetwork),
      ),
    ]);
    const lockFile = pyodide.get(indexURL + LOCK_FILE) as ArrayBuffer;
    this.#packages = new Packages(lockFile, indexURL, connection.signal);
    const limits = { maxBytes: maxMemoryMB * MB, maxOutputLength };
    await connection.ask({ kind: "start", indexURL, pyodide, engine, enableWebGPU, ...limits });
  }

  /** Gives the reason if there is no GPU. */
  async startTorch(): Promise<string> {
    const { PYTHON_FILES: sources } = await import("../generated/python_files.js");
    const saved = await this.#saved?.read();
    return (await this.connection.ask({ kind: "attach", sources, saved })).reply.whyNoGpu;
  }

  /** `timed` is given Python's part of the work, which follows the downloads. */
  async loadPackage(
    name: string,
    packageIndexURL: string,
    timed: <T>(work: Promise<T>) => Promise<T>,
  ): Promise<void> {
    await this.#packages?.load(name, packageIndexURL && folder(packageIndexURL), async (load) => {
      const { problems } = (await timed(this.connection.ask(load))).reply;
      if (problems) throw new Error(String(problems));
    });
  }

  async call(name: Call["name"], packed: Packed): Promise<unknown> {
    const { reply, stoppedBy } = await this.connection.ask({
      kind: "call",
      name,
      arguments: packed,
    });
    const [result, traceback, isOutOfMemory] = this.#read(reply);
    if (reply.changes) {
      await this.#saved?.apply(reply.changes).catch((error: Error) => {
        throw new RunError(`the program's files could not be saved: ${error.message}`);
      });
    }
    if (stoppedBy) throw withFate(stoppedBy, false);
    if (isOutOfMemory) throw this.#outOfMemory(String(traceback));
    if (traceback) throw new PythonError(String(traceback));
    return result;
  }

  #read(outcome: Outcome): unknown[] {
    try {
      const { python, cpu, gpu, files } = outcome.memory;
      this.memory = { python: +python, cpu: +cpu, gpu: +gpu, files: +files };
      return [...(unpack(outcome.value) as unknown[])];
    } catch (cause) {
      const error = withFate(new RunError("Python sent a broken reply", { cause }), true);
      this.connection.close(error);
      throw error;
    }
  }

  #outOfMemory(traceback: string): Error {
    const { maxMemoryMB } = this.#options;
    const error = new MemoryLimitError(
      `the program needs more than ${maxMemoryMB} MB of memory (maxMemoryMB)`,
    );
    withFate(error, this.fullest > TOO_FULL * maxMemoryMB * MB).message += `\n${traceback}`;
    if (error.restarted) this.connection.close(error);
    return error;
  }
}
