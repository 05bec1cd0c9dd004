// A body: a safetensors file of at most one tensor, which is named `tensor`.

import { dispose } from "../memory.js";
import * as safetensors from "../safetensors.js";
import { Tensor } from "../tensor.js";
import type { DeviceName } from "../types.js";

export type Metadata = safetensors.Metadata;
export const BODY_TYPE = "application/octet-stream";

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
  return safetensors.encode(tensor ? { tensor } : {}, metadata);
}

export function decode(body: Uint8Array, device?: DeviceName): [Tensor | null, Metadata] {
  const { tensors, metadata } = safetensors.decode(body, { device });
  const names = Object.keys(tensors);
  if (names.every((name) => name === "tensor")) return [tensors.tensor ?? null, metadata];
  dispose(tensors);
  const found = `${names}`.slice(0, 100);
  throw new RangeError(`safetensors: expected the name "tensor", but found ${found}`);
}
