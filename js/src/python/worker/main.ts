// The sandboxed worker in which Python and the engine run. The build bundles it into one string.

import type {
  Attach,
  Call,
  Files,
  Load,
  Message,
  Packed,
  Replies,
  Request,
  Start,
} from "../messages.js";
import type { Pyodide, PyodideLoader, PyProxy } from "../pyodide.js";
import { type Engine, installRushlight, openEngine } from "./engine.js";
import { watchFiles, writeFiles } from "./files.js";
import { Interrupts, startBell } from "./interrupts.js";
import { limitFiles, limitGpuBuffers, withMemoryLimit } from "./limits.js";
import { Output } from "./output.js";

const HOME = "/home/pyodide";
const IDLE_POLL_MS = 100;

/** The Python module `rushlight._pyodide.session`. */
interface Session {
  why_no_gpu: string;
  serve(name: string, json: string, buffers: ArrayBuffer[], keep: unknown): Promise<string>;
  cancel(): void;
  cpu_bytes(): number;
}

const send = (message: Message) => postMessage(message);

/** Pyodide fetches its files and wheels; it gets the copies that the page has sent. */
const provided = new Map<string, BufferSource>();

async function withProvided<T>(files: Files, action: () => Promise<T>): Promise<T> {
  const usual = globalThis.fetch;
  for (const [url, content] of files) if (!provided.has(url)) provided.set(url, content);
  globalThis.fetch = async (url, options) => {
    const content = provided.get(String(url));
    const headers = { "content-type": "application/wasm" };
    return content ? new Response(content, { headers }) : usual(url, options);
  };
  try {
    return await action();
  } finally {
    globalThis.fetch = usual;
    provided.clear();
  }
}

async function startPyodide({ indexURL, pyodide: files, maxBytes }: Start): Promise<Pyodide> {
  const file = (name: string) => files.get(indexURL + name) as ArrayBuffer;
  const load = (name: string) =>
    import(URL.createObjectURL(new Blob([file(name)], { type: "text/javascript" })));
  const loader: PyodideLoader = await load("pyodide.mjs");
  const { default: createPyodideModule } = await load("pyodide.asm.mjs");
  provided.set(`${indexURL}pyodide.asm.wasm`, withMemoryLimit(file("pyodide.asm.wasm"), maxBytes));
  const env = { MPLBACKEND: "module://rushlight.display._matplotlib" };
  return withProvided(files, () => loader.loadPyodide({ indexURL, createPyodideModule, env }));
}

class Python {
  readonly #output: Output;
  readonly #interrupts = new Interrupts(() => this.#output.flushIfDue());
  readonly #fileBytes: () => number;
  #session: Session | undefined;
  #changes: ReturnType<typeof watchFiles> | undefined;

  static async start(request: Start): Promise<Python> {
    const { maxBytes } = request;
    const gpuBytes = limitGpuBuffers(maxBytes, () => {
      const reason = `the program needs more than ${maxBytes / 2 ** 20} MB of GPU memory (maxMemoryMB)`;
      send({ kind: "failure", reason, limit: "memory" });
      throw new RangeError(reason);
    });
    const [pyodide, engine] = await Promise.all([
      startPyodide(request),
      openEngine(withMemoryLimit(request.engine, maxBytes), request.enableWebGPU),
    ]);
    return new Python(pyodide, engine, gpuBytes, request);
  }

  private constructor(
    private readonly pyodide: Pyodide,
    private readonly engine: Engine,
    private readonly gpuBytes: () => number,
    { maxBytes, maxOutputLength }: Start,
  ) {
    this.#output = new Output(maxOutputLength, (items) => send({ kind: "output", items }));
    this.#fileBytes = limitFiles(pyodide, maxBytes);
    pyodide.setStdin({ error: true });
    pyodide.setStdout(this.#output.writer("stdout"));
    pyodide.setStderr(this.#output.writer("stderr"));
    // A fatal error, such as an overflow of the browser's stack, never settles a program's promise.
    pyodide._api.on_fatal = (error) => {
      this.#output.flush();
      fail("has stopped", error);
    };
  }

  async load({ packages, wheels }: Load): Promise<Replies["load"]> {
    const problems: string[] = [];
    const callbacks = {
      messageCallback() {},
      errorCallback: (text: string) => problems.push(text),
    };
    await withProvided(wheels, () => this.pyodide.loadPackage(packages, callbacks)).catch(
      (error: Error) => problems.push(error.message),
    );
    return { problems: problems.join("\n") };
  }

  attach({ sources, saved }: Attach): Replies["attach"] {
    const { pyodide } = this;
    const draw = (id: string, url: string, text: string) => this.#output.draw({ id, url, text });
    installRushlight(pyodide, this.engine, sources, { ...this.#interrupts.services, draw });
    this.#session = pyodide.pyimport("rushlight._pyodide.session") as Session;
    pyodide.setInterruptBuffer(this.#interrupts.buffer);
    if (saved) {
      writeFiles(pyodide.FS, HOME, saved);
      this.#changes = watchFiles(pyodide.FS, HOME);
    }
    return { whyNoGpu: this.#session.why_no_gpu };
  }

  async call(
    { name, arguments: { json, buffers } }: Call,
    token?: string,
  ): Promise<Replies["call"]> {
    const session = this.#session as Session;
    const value: Packed = { json: "", buffers: [] };
    const keep = (view: PyProxy) => {
      const buffer = view.getBuffer("u8");
      const place = value.buffers.push(buffer.data.slice().buffer) - 1;
      buffer.release();
      return place;
    };
    if (name.startsWith("run")) this.#output.startRun();
    this.#interrupts.watch(token);
    if (token) send({ kind: "token", url: token });
    // A program that awaits executes nothing that would notice an interrupt.
    const polling = setInterval(() => this.#interrupts.take() && session.cancel(), IDLE_POLL_MS);
    try {
      value.json = await session.serve(name, json, buffers, keep);
    } finally {
      clearInterval(polling);
      this.#interrupts.watch(undefined);
      this.#output.flush();
    }
    const memory = {
      python: this.pyodide._module.HEAPU8.length,
      cpu: session.cpu_bytes(),
      gpu: this.gpuBytes(),
      files: this.#fileBytes(),
    };
    return { value, memory, changes: this.#changes?.() };
  }
}

function fail(verdict: string, error: unknown): void {
  const cause = String(error instanceof Error ? error.message : error);
  const limit = /MemoryError|memory ran out/.test(cause) ? "memory" : undefined;
  send({ kind: "failure", reason: `Python ${verdict}: ${cause}`, limit });
}

/** The frame's first message calls this. */
export function serve(bellPort: MessagePort): void {
  const newToken = startBell(bellPort);
  let python: Python;
  const answer = async (request: Request) => {
    if (request.kind === "load") return python.load(request);
    if (request.kind === "attach") return python.attach(request);
    if (request.kind === "call") return python.call(request, await newToken());
    python = await Python.start(request);
    return null;
  };
  self.onmessage = async ({ data }: MessageEvent<Request>) => {
    try {
      send({ kind: "reply", reply: await answer(data) });
    } catch (error) {
      fail(data.kind === "call" ? "has stopped" : "could not start", error);
    }
  };
  send({ kind: "reply", reply: null });
}
