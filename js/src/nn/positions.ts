// Tells attention where in a sequence each element is.

import { arange, where } from "../generated/small/torch.js";
import { keep, tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { Layer } from "./module.js";
import { requirePositive } from "./weights.js";

const FIRST_LENGTH = 256;

/** By layer, since a field would be shared by its copies. It is not part of a state dict. */
const tables = new WeakMap<PositionalEncoding, Tensor>();

function sinusoids(length: number, width: number): Tensor {
  const features = arange(width, { dtype: "float64", device: "cpu" });
  const isOdd = features.remainder(2);
  const rates = features
    .sub(isOdd)
    .mul(-Math.log(10_000) / width)
    .exp();
  const angles = arange(length, { device: "cpu" }).unsqueeze(1).mul(rates);
  return where(isOdd.bool(), angles.cos(), angles.sin());
}

/** Adds sines (even features) and cosines (odd ones) of each position, for sequences of any length. */
export class PositionalEncoding extends Layer {
  readonly batchFirst: boolean;

  constructor(
    readonly dModel: number,
    options: { batchFirst?: boolean } = {},
  ) {
    super();
    requirePositive("PositionalEncoding", { dModel });
    this.batchFirst = withDefaults("PositionalEncoding", { batchFirst: false }, options).batchFirst;
  }

  private table(length: number, { dtype, device }: Tensor): Tensor {
    const old = tables.get(this);
    if (old && old.size(0) >= length && old.dtype === dtype && old.device === device) return old;
    const rows = Math.max(FIRST_LENGTH, 2 ** Math.ceil(Math.log2(length)));
    const table = keep(sinusoids(rows, this.dModel).to(dtype).to(device));
    old?.dispose();
    tables.set(this, table);
    return table;
  }

  forward(input: Tensor): Tensor {
    const { shape } = input;
    if (shape.length < 2 || shape.at(-1) !== this.dModel || !input.isFloatingPoint())
      throw new RangeError(
        `PositionalEncoding: expected sequences of ${this.dModel} floats, but got ${input.dtype} of shape [${shape}]`,
      );
    const isTimeFirst = shape.length === 3 && !this.batchFirst;
    const length = shape[isTimeFirst ? 0 : shape.length - 2];
    return tidy(() => {
      const rows = this.table(length, input).narrow(0, 0, length);
      return input.add(isTimeFirst ? rows.unsqueeze(1) : rows);
    });
  }
}
