// The port of the native module, on Node and Bun.

import { builtin } from "./host.js";
import { noRoomFor } from "./out_of_memory.js";
import type { Port } from "./port.js";

interface NativeModule {
  exchange(words: Float64Array, count: number): number;
  arithmetic: Port["arithmetic"];
  copyReply(words: Float64Array): void;
  putBytes(bytes: Uint8Array): number;
  byteCount(handle: number): number;
  copyBytes(handle: number, target: Uint8Array): void;
  release(handle: number): void;
}

/** Undefined where no native build fits, or `RUSHLIGHT_BACKEND=wasm` is set. */
export function openNative(): Port | undefined {
  const urls = builtin("node:url");
  if (!urls) return undefined;
  const wanted = process.env.RUSHLIGHT_BACKEND || "auto";
  if (wanted === "wasm") return undefined;
  if (wanted !== "native" && wanted !== "auto") {
    throw new RangeError(`RUSHLIGHT_BACKEND is "${wanted}"; expected "native", "wasm" or "auto"`);
  }
  const module = { exports: {} as NativeModule };
  try {
    // A variable keeps bundlers from taking the file for an asset of the page.
    const here = import.meta.url;
    const file = new URL(`../../native/${process.platform}-${process.arch}.node`, here);
    process.dlopen(module, urls.fileURLToPath(file));
  } catch (cause) {
    if (wanted === "native") throw new Error(`cannot load the native module: ${cause}`, { cause });
    return undefined;
  }
  return portOf(module.exports);
}

function portOf(native: NativeModule): Port {
  return {
    kind: "native",
    exchange: native.exchange,
    arithmetic: native.arithmetic,
    copyReply: native.copyReply,
    putBytes(bytes) {
      const handle = native.putBytes(bytes);
      if (handle === 0) throw noRoomFor(bytes.length);
      return handle;
    },
    takeBytes(handle) {
      try {
        const bytes = new Uint8Array(native.byteCount(handle));
        native.copyBytes(handle, bytes);
        return bytes;
      } finally {
        native.release(handle);
      }
    },
    wait: async () => {},
  };
}
