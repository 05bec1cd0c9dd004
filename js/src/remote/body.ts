// A body: a safetensors file of at most one tensor, which is named `tensor`.

import { fromBytes } from "../creation.js";
import { cat } from "../generated/small/torch.js";
import { dispose, keep, tidy } from "../memory.js";
import { getDefaultDevice } from "../runtime.js";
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

interface Header {
  tensor: { shape: readonly number[]; data_offsets: number[] };
}

function headerOf(body: Uint8Array): Header {
  const length = Number(new DataView(body.buffer, body.byteOffset).getBigUint64(0, true));
  if (length > PIECE) throw new RangeError("the header is too long to read in pieces");
  return JSON.parse(new TextDecoder().decode(body.subarray(8, 8 + length)));
}

/** A body with this header, but for a tensor of another shape. Its bytes are still to be filled in. */
function withForm(header: Header, shape: readonly number[], bytes: number) {
  const tensor = { ...header.tensor, shape, data_offsets: [0, bytes] };
  const text = new TextEncoder().encode(JSON.stringify({ ...header, tensor }));
  const start = 8 + Math.ceil(text.length / 8) * 8;
  const body = new Uint8Array(start + bytes).fill(SPACE, 8, start);
  new DataView(body.buffer).setBigUint64(0, BigInt(start - 8), true);
  body.set(text, 8);
  return body;
}

/** Touching fresh memory is most of what a large body costs, and this needs a third as much. */
async function encodeInPieces(tensor: Tensor, metadata: Metadata) {
  const { shape, nbytes, itemsize } = tensor;
  const flat = keep(tidy(() => tensor.detach().flatten().clone()));
  try {
    // The engine writes the header of an empty tensor, which then gets the real shape.
    const sample = await tidy(() => safetensors.encode({ tensor: flat.narrow(0, 0, 0) }, metadata));
    const body = withForm(headerOf(sample), shape, nbytes);
    const start = body.length - nbytes;
    for (let at = 0; at < nbytes; at += PIECE) {
      const count = Math.min(PIECE, nbytes - at) / itemsize;
      body.set(await tidy(() => flat.narrow(0, at / itemsize, count).bytes()), start + at);
    }
    return body;
  } finally {
    flat.dispose();
  }
}

function decodeInPieces(body: Uint8Array, device?: DeviceName): [Tensor, Metadata] {
  const header = headerOf(body);
  const [sample, metadata] = decodeWhole(withForm(header, [0], 0), "cpu") as [Tensor, Metadata];
  const data = body.subarray(
    8 + Number(new DataView(body.buffer, body.byteOffset).getUint32(0, true)),
  );
  const { shape, data_offsets: span } = header.tensor;
  if (
    `${span}` !== `0,${data.length}` ||
    !shape.every((size) => Number.isInteger(size) && size > 0)
  )
    throw new RangeError("the header does not describe the body");
  const pieces = Array.from({ length: Math.ceil(data.length / PIECE) }, (_, place) => {
    const piece = data.subarray(place * PIECE, (place + 1) * PIECE);
    return fromBytes(piece, sample.dtype, [piece.length / sample.itemsize], { device: "cpu" });
  });
  return [
    cat(pieces)
      .view(shape)
      .to(device ?? getDefaultDevice())
      .detach(),
    metadata,
  ];
}

export function decode(body: Uint8Array, device?: DeviceName): [Tensor | null, Metadata] {
  try {
    if (body.length > 2 * PIECE) return tidy(() => decodeInPieces(body, device));
  } catch {
    // The engine says what is wrong with it.
  }
  return decodeWhole(body, device);
}

function decodeWhole(body: Uint8Array, device?: DeviceName): [Tensor | null, Metadata] {
  const { tensors, metadata } = safetensors.decode(body, { device });
  const names = Object.keys(tensors);
  if (names.every((name) => name === "tensor")) return [tensors.tensor ?? null, metadata];
  dispose(tensors);
  const found = `${names}`.slice(0, 100);
  throw new RangeError(`safetensors: expected the name "tensor", but found ${found}`);
}
