// A body: a safetensors file of at most one tensor, which is named `tensor`.

import { dispose, keep, tidy } from "../memory.js";
import * as safetensors from "../safetensors.js";
import { Tensor } from "../tensor.js";
import type { DeviceName } from "../types.js";

export type Metadata = safetensors.Metadata;
export const BODY_TYPE = "application/octet-stream";
export const PIECE = 1 << 20;
const SPACE = 32;

/** A server refused a request, failed at it, or gave a reply that cannot be read. */
export class RemoteError extends Error {
  override name = "RemoteError";

  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export function checkToken(token: unknown): void {
  if (token !== undefined && !(typeof token === "string" && /^[!-~]+$/.test(token)))
    throw new RangeError("remote: a token must be ASCII text, not empty and without spaces");
}

export function encode(
  tensor: Tensor | null,
  metadata: Metadata,
): Promise<Uint8Array<ArrayBuffer>> {
  if (tensor !== null && !(tensor instanceof Tensor))
    throw new TypeError(`remote: expected a tensor, but got a ${typeof tensor}`);
  if (tensor?.isCpu && tensor.nbytes > PIECE) return encodeInPieces(tensor, metadata);
  return safetensors.encode(tensor ? { tensor } : {}, metadata);
}

/** Touching fresh memory is most of what a large body costs, and this needs a third as much. */
async function encodeInPieces(tensor: Tensor, metadata: Metadata) {
  const { shape, nbytes, itemsize } = tensor;
  const flat = keep(tidy(() => tensor.detach().flatten().clone()));
  try {
    // The engine writes the header of an empty tensor, which then gets the real shape.
    const sample = await tidy(() => safetensors.encode({ tensor: flat.narrow(0, 0, 0) }, metadata));
    const header = JSON.parse(new TextDecoder().decode(sample.subarray(8)));
    Object.assign(header.tensor, { shape, data_offsets: [0, nbytes] });
    const text = new TextEncoder().encode(JSON.stringify(header));
    const start = 8 + Math.ceil(text.length / 8) * 8;
    const body = new Uint8Array(start + nbytes).fill(SPACE, 8, start);
    new DataView(body.buffer).setBigUint64(0, BigInt(start - 8), true);
    body.set(text, 8);
    for (let at = 0; at < nbytes; at += PIECE) {
      const count = Math.min(PIECE, nbytes - at) / itemsize;
      body.set(await tidy(() => flat.narrow(0, at / itemsize, count).bytes()), start + at);
    }
    return body;
  } finally {
    flat.dispose();
  }
}

export function decode(body: Uint8Array, device?: DeviceName): [Tensor | null, Metadata] {
  const { tensors, metadata } = safetensors.decode(body, { device });
  const names = Object.keys(tensors);
  if (names.every((name) => name === "tensor")) return [tensors.tensor ?? null, metadata];
  dispose(tensors);
  const found = `${names}`.slice(0, 100);
  throw new RangeError(`safetensors: expected the name "tensor", but found ${found}`);
}
