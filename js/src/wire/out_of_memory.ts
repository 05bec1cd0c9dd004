// The error that a program may want to recover from.

/** A device has no room for a tensor. Freeing others makes it usable again. */
export class OutOfMemoryError extends Error {
  override name = "OutOfMemoryError";
}

export function noRoomFor(bytes: number): OutOfMemoryError {
  return new OutOfMemoryError(`cpu: out of memory: cannot allocate ${bytes} bytes`);
}
