// Losses as modules: each keeps its options, and passes them to a function.

import * as F from "../generated/small/functional.js";
import type { Tensor } from "../tensor.js";
import { Layer } from "./module.js";

export interface Loss extends Layer {
  forward(input: Tensor, target: Tensor): Tensor;
}

interface Reduced {
  reduction?: "mean" | "sum" | "none";
}

interface Weighted extends Reduced {
  weight?: Tensor;
}

interface OfClasses extends Weighted {
  ignoreIndex?: number;
}

function lossOf<Options extends object>(
  apply: (input: Tensor, target: Tensor, options?: NoInfer<Options>) => Tensor,
): new (
  options?: Options,
) => Loss {
  return class extends Layer {
    constructor(private readonly options?: Options) {
      super();
    }

    forward(input: Tensor, target: Tensor): Tensor {
      return apply(input, target, this.options);
    }
  };
}

export class MSELoss extends lossOf<Reduced>(F.mseLoss) {}
export class L1Loss extends lossOf<Reduced>(F.l1Loss) {}
export class SmoothL1Loss extends lossOf<Reduced & { beta?: number }>(F.smoothL1Loss) {}
export class HuberLoss extends lossOf<Reduced & { delta?: number }>(F.huberLoss) {}
export class CrossEntropyLoss extends lossOf<OfClasses & { labelSmoothing?: number }>(
  F.crossEntropy,
) {}
export class NLLLoss extends lossOf<OfClasses>(F.nllLoss) {}
export class BCELoss extends lossOf<Weighted>(F.binaryCrossEntropy) {}
export class BCEWithLogitsLoss extends lossOf<Weighted & { posWeight?: Tensor }>(
  F.binaryCrossEntropyWithLogits,
) {}
export class KLDivLoss extends lossOf<{
  reduction?: Reduced["reduction"] | "batchmean";
  logTarget?: boolean;
}>(F.klDiv) {}
