// Makes the parameters of built-in layers, with PyTorch's initial values.

import { full } from "../creation.js";
import { tidy } from "../memory.js";
import type { Placement } from "../types.js";
import { uniform_ } from "./init.js";
import { Parameter } from "./parameter.js";

/** The defaults of the options that every layer with parameters takes. */
export const ANYWHERE: Placement = { dtype: undefined, device: undefined };

export function filled(shape: number[], value: number, { dtype, device }: Placement): Parameter {
  return tidy(() => new Parameter(full(shape, value, { dtype, device })));
}

/** Uniform within `1 / sqrt(fan)`. */
export function scaledUniform(shape: number[], fan: number, placement: Placement): Parameter {
  const bound = fan > 0 ? 1 / Math.sqrt(fan) : 0;
  return uniform_(filled(shape, 0, placement), -bound, bound);
}

export function requirePositive(owner: string, sizes: Record<string, number>): void {
  for (const [name, size] of Object.entries(sizes)) {
    if (!Number.isInteger(size) || size <= 0) {
      throw new RangeError(`${owner}: ${name} must be a positive integer, not ${size}`);
    }
  }
}
