// Keeps the last large buffer that received a body for a moment, for the next body. Node only.

import { PIECE } from "./body.js";

const KEPT_FOR = 5000;
let spare: ArrayBufferLike | undefined;
let timer: NodeJS.Timeout | undefined;

/** Bytes of any content. */
export function roomFor(length: number): Buffer {
  if (!spare || length < PIECE || length > spare.byteLength) return Buffer.allocUnsafe(length);
  const room = Buffer.from(spare, 0, length);
  spare = undefined;
  return room;
}

/** Takes back a body that `roomFor` gave, once it has been read. */
export function reuse(body: Uint8Array): void {
  if (body.length < PIECE || !globalThis.Buffer?.isBuffer(body)) return;
  spare = body.buffer;
  clearTimeout(timer);
  timer = setTimeout(() => {
    spare = undefined;
  }, KEPT_FOR).unref();
}
