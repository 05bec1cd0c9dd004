// The port of a wasm module: copies words and bytes to and from its memory, and explains its traps.

import type * as SmallGlue from "../../wasm/small.js";
import { fetched, readSource } from "./host.js";
import { noRoomFor, OutOfMemoryError } from "./out_of_memory.js";
import type { Port } from "./port.js";

/** What wasm-bindgen writes beside a module. */
export type Glue = Omit<typeof SmallGlue, "initSync" | "default"> & {
  default(options: {
    module_or_path: SmallGlue.InitInput;
  }): Promise<{ memory: WebAssembly.Memory }>;
};
export type WasmSource = URL | BufferSource | WebAssembly.Module;

const USUAL_WORDS = 4096;
/** Up to this many words, a loop is quicker than making a view to copy from. */
const FEW_WORDS = 64;

/** Starts the engine, and opens the GPU if there is one. */
export async function openWasm(glue: Glue, source: WasmSource): Promise<Port> {
  const module = source instanceof URL ? await download(source).catch(explainAbsence) : source;
  const { memory } = await glue.default({ module_or_path: module });
  const port = new WasmPort(glue, memory);
  await glue.start(port);
  return port;
}

async function download(url: URL): Promise<Response | BufferSource> {
  if (url.protocol === "file:") return readSource(url);
  const response = await fetched(url);
  if (response.headers.get("content-type")?.includes("text/html")) {
    throw new Error(`cannot load ${url}: the server sent a page; it must serve this file as it is`);
  }
  return response;
}

function explainAbsence(cause: Error): never {
  const remedy =
    'a bundler must copy this file of "rushlight", or leave that package out of the bundle';
  throw new Error(`${cause.message}; ${remedy}`, { cause });
}

function copy(from: Float64Array, to: Float64Array, count: number): void {
  if (count > FEW_WORDS) to.set(from.subarray(0, count));
  else for (let at = 0; at < count; at++) to[at] = from[at];
}

class WasmPort implements Port {
  readonly kind = "wasm";
  #address = 0;
  #capacity = 0;
  #view = new Float64Array();
  #waiting: (() => void)[] = [];
  /** A trap leaves the engine's state half changed, so it is never entered again. */
  #fatal: Error | undefined;
  readonly #arithmetic: Port["arithmetic"];

  constructor(
    private readonly glue: Glue,
    readonly memory: WebAssembly.Memory,
  ) {
    this.#arithmetic = glue.arithmetic;
    this.#resize(USUAL_WORDS);
  }

  #resize(count: number): void {
    const address = this.glue.resize_words(count);
    if (address === 0) throw noRoomFor(8 * count);
    this.#address = address;
    this.#capacity = count;
    this.#view = new Float64Array();
  }

  /** Growing the memory empties every view of it. */
  #words(): Float64Array {
    if (this.#view.length === 0) {
      this.#view = new Float64Array(this.memory.buffer, this.#address, this.#capacity);
    }
    return this.#view;
  }

  exchange(words: Float64Array, count: number): number {
    if (this.#fatal) throw this.#fatal;
    if (count > this.#capacity) this.#resize(count);
    copy(words, this.#words(), count);
    let length: number;
    try {
      length = this.glue.exchange(count);
    } catch (trap) {
      throw this.#explain(trap);
    }
    if (length > this.#capacity) {
      this.#resize(length);
      this.glue.copy_reply();
    }
    if (length <= words.length) this.#deliver(words, length);
    return length;
  }

  arithmetic(operation: number, left: number, right: number, number: number): number {
    if (this.#fatal) throw this.#fatal;
    try {
      return this.#arithmetic(operation, left, right, number);
    } catch (trap) {
      throw this.#explain(trap);
    }
  }

  copyReply(words: Float64Array): void {
    this.#deliver(words, Math.min(words.length, this.#capacity));
  }

  #deliver(words: Float64Array, length: number): void {
    copy(this.#words(), words, length);
    if (this.#capacity > USUAL_WORDS) this.#resize(USUAL_WORDS);
  }

  #bytes(handle: number): Uint8Array {
    const { glue } = this;
    return new Uint8Array(this.memory.buffer, glue.byte_address(handle), glue.byte_count(handle));
  }

  putBytes(bytes: Uint8Array): number {
    if (this.#fatal) throw this.#fatal;
    const handle = bytes.length < 2 ** 31 ? this.glue.new_bytes(bytes.length) : 0;
    if (handle === 0) throw noRoomFor(bytes.length);
    this.#bytes(handle).set(bytes);
    return handle;
  }

  takeBytes(handle: number): Uint8Array<ArrayBuffer> {
    try {
      return this.#bytes(handle).slice();
    } finally {
      this.glue.release(handle);
    }
  }

  async wait(task: number): Promise<void> {
    for (;;) {
      if (this.#fatal) throw this.#fatal;
      const woken = new Promise<void>((resolve) => this.#waiting.push(resolve));
      try {
        if (this.glue.poll(task)) return;
      } catch (trap) {
        throw this.#explain(trap);
      }
      await woken;
    }
  }

  /** The engine calls this once, for the seed of its random numbers. */
  entropy(): bigint {
    return crypto.getRandomValues(new BigUint64Array(1))[0];
  }

  /** The engine calls this when a task may get further. */
  wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  #explain(trap: unknown): Error {
    const after = "the engine has stopped, and must be loaded anew";
    this.#fatal = this.glue.ran_out_of_memory()
      ? new OutOfMemoryError(`cpu: WebAssembly's memory ran out inside an operation; ${after}`)
      : new Error(`internal error in Rushlight: ${this.glue.panic_message() || trap}; ${after}`, {
          cause: trap,
        });
    this.wake();
    return this.#fatal;
  }
}
