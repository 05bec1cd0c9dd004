// One end of the wire: the engine as a wasm module or as a native one. bindings/wire has the format.

export interface Port {
  readonly kind: "wasm" | "native";
  /** The engine's memory, in wasm. */
  readonly memory?: WebAssembly.Memory;
  /** Serves `words[0..count]`. Gives the reply's length; the reply replaces the request if it fits. */
  exchange(words: Float64Array, count: number): number;
  /** The handle of a sum, difference, product or quotient, or 0 if that takes a request. */
  arithmetic(operation: number, left: number, right: number, number: number): number;
  /** Fetches a reply that did not fit. */
  copyReply(words: Float64Array): void;
  /** A handle that stands for a copy of these bytes in a request. */
  putBytes(bytes: Uint8Array): number;
  /** The bytes behind a handle, which is freed. */
  takeBytes(handle: number): Uint8Array<ArrayBuffer>;
  /** Resolves when the service `finish` can give the outcome of a pending call. */
  wait(task: number): Promise<void>;
}
