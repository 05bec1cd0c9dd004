// The module `_rushlight_host`, through which `rushlight._pyodide` calls the engine.

import { reach_host_memory } from "../../wasm/full.js";
import type { Port } from "../wire/port.js";
import { Tag } from "../wire/protocol.js";
import type { Pyodide, PyProxy } from "./pyodide.js";

export interface GpuChoice {
  /** Empty if there is a GPU. */
  whyNoGpu: string;
  /** Whether a program that asks for one is told. */
  saysWhyNoGpu: boolean;
}

export function hostModule(pyodide: Pyodide, port: Port, gpu: GpuChoice): object {
  const emscripten = pyodide._module;
  let words: Float64Array = new Float64Array(0);
  const wordsAt = (address: number, room: number) => {
    // A view of memory that has grown has the length 0.
    if (words.length !== room || words.byteOffset !== address) {
      words = new Float64Array(emscripten.HEAPU8.buffer, address, room);
    }
    return words;
  };
  const withBytes = <T>(view: PyProxy, action: (bytes: Uint8Array) => T) => {
    const buffer = view.getBuffer("u8");
    try {
      return action(buffer.data);
    } finally {
      buffer.release();
    }
  };

  const memory = port.memory as WebAssembly.Memory;
  reach_host_memory({
    copy(host, own, count, toHost) {
      const inHost = new Uint8Array(emscripten.HEAPU8.buffer, host, count);
      const inEngine = new Uint8Array(memory.buffer, own, count);
      if (toHost) inHost.set(inEngine);
      else inEngine.set(inHost);
    },
  });
  return {
    ...gpu,
    exchange(address: number, room: number, count: number): number {
      const reply = wordsAt(address, room);
      const length = port.exchange(reply, count);
      const isTensor = length === 4 && reply[0] === 0 && reply[1] < 2;
      return isTensor && reply[2] === Tag.Tensor ? reply[3] : -length;
    },
    copyReply: (address: number, room: number) => port.copyReply(wordsAt(address, room)),
    putBytes: (view: PyProxy) => withBytes(view, (bytes) => port.putBytes(bytes)),
    addressOf: (view: PyProxy) => withBytes(view, (bytes) => bytes.byteOffset),
    takeBytes: (handle: number) => port.takeBytes(handle),
    wait: (task: number) => port.wait(task),
  };
}
