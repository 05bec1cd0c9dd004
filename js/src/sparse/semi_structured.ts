// Weights that keep two of every four elements along their rows.

import { bind } from "../engine/call.js";
import type { Tensor } from "../tensor.js";

const compress = bind<[Tensor, Tensor]>("private", "compress_2_4");
const expand = bind<Tensor>("private", "expand_2_4");
const linear = bind<Tensor>("private", "linear_2_4");

/** Zeroes the two of least magnitude in every four elements along the last dimension. */
export const prune24: (weight: Tensor) => Tensor = bind("private", "prune_2_4");

export class SemiStructured {
  /** The kept half of the elements. */
  readonly values: Tensor;
  /** Their places, in two bits each. */
  readonly metadata: Tensor;

  /** Keeps the two of greatest magnitude in every four elements of a matrix's rows. */
  constructor(weight: Tensor) {
    [this.values, this.metadata] = compress(weight);
  }

  toDense(): Tensor {
    return expand(this.values, this.metadata);
  }

  /** `input` times the transpose of this weight, plus `bias`. */
  linear(input: Tensor, bias: Tensor | null = null): Tensor {
    return linear(input, this.values, this.metadata, bias, false);
  }
}
