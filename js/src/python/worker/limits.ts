// Holds wasm memories, GPU buffers and files to a number of bytes.

import type { Pyodide } from "../pyodide.js";
import { listFiles } from "./files.js";

const MEMORY_SECTION = 5;
const PAGE_BYTES = 2 ** 16;

function leb128(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >>> 7)];
}

/** A wasm module whose memory declares this maximum, which the browser then enforces. */
export function withMemoryLimit(module: ArrayBuffer, maxBytes: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(module);
  let at = 8;
  const read = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      value += (bytes[at] & 127) * 2 ** shift;
      if (!(bytes[at++] >= 128)) return value;
    }
  };
  while (at < bytes.length) {
    const start = at++;
    const end = read() + at;
    if (bytes[start] === MEMORY_SECTION) {
      const [count, flags, initial] = [read(), read(), read()];
      if (count !== 1 || flags > 1) break;
      const maximum = Math.min(flags ? read() : PAGE_BYTES, Math.floor(maxBytes / PAGE_BYTES));
      const body = [1, 1, ...leb128(initial), ...leb128(maximum)];
      const section = [MEMORY_SECTION, body.length, ...body];
      const limited = new Uint8Array(bytes.length - (end - start) + section.length);
      limited.set(bytes.subarray(0, start));
      limited.set(section, start);
      limited.set(bytes.subarray(end), start + section.length);
      return limited;
    }
    at = end;
  }
  throw new Error("a wasm module is damaged, or its memory cannot be limited");
}

interface GpuBuffer {
  destroy(): void;
}
interface GpuDevice {
  createBuffer(descriptor: { size: number }): GpuBuffer;
}

/** Calls `onFull`, which must throw, in place of too large a request. Gives the bytes in use. */
export function limitGpuBuffers(maxBytes: number, onFull: () => never): () => number {
  const device: GpuDevice | undefined = Reflect.get(globalThis, "GPUDevice")?.prototype;
  let used = 0;
  if (device) {
    const buffer: GpuBuffer = Reflect.get(globalThis, "GPUBuffer").prototype;
    const [{ createBuffer }, { destroy }] = [device, buffer];
    const sizes = new WeakMap<GpuBuffer, number>();
    device.createBuffer = function (descriptor) {
      if (used + descriptor.size > maxBytes) onFull();
      const made = createBuffer.call(this, descriptor);
      sizes.set(made, descriptor.size);
      used += descriptor.size;
      return made;
    };
    buffer.destroy = function () {
      used -= sizes.get(this) ?? 0;
      sizes.delete(this);
      destroy.call(this);
    };
  }
  return () => used;
}

/** Makes a write past the limit fail as on a full disk. Gives the bytes in use. */
export function limitFiles({ FS: files, ERRNO_CODES }: Pyodide, maxBytes: number): () => number {
  const count = () => [...listFiles(files, "").values()].reduce((sum, { size }) => sum + size, 0);
  /** An upper bound, since removals are noticed only by counting. */
  let used = count();
  let isStale = false;
  const grow = (size: number | undefined, newSize: number) => {
    if (size === undefined || newSize <= size) return;
    if (used + newSize - size > maxBytes) used = count();
    if (used + newSize - size > maxBytes) throw new files.ErrnoError(ERRNO_CODES.ENOSPC);
    [used, isStale] = [used + newSize - size, true];
  };
  const { write, doTruncate } = files;
  files.write = (stream, ...rest) => {
    grow(stream.node.usedBytes, (rest[3] ?? stream.position) + rest[2]);
    return write(stream, ...rest);
  };
  files.doTruncate = (stream, node, length) => {
    grow(node.usedBytes, length);
    doTruncate(stream, node, length);
  };
  return () => {
    if (isStale || used > maxBytes / 2) [used, isStale] = [count(), false];
    return used;
  };
}
