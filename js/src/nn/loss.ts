// Losses as modules: each keeps its options, and passes them to a function.

import * as F from "../generated/small/functional.js";
import type { Tensor } from "../tensor.js";
import { Layer } from "./module.js";

type Pair = [input: Tensor, target: Tensor];

export interface Loss<Inputs extends unknown[] = Pair, Result = Tensor> extends Layer {
  forward(...inputs: Inputs): Result;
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

interface WithMargin extends Reduced {
  margin?: number;
}

/** `arity` is the number of inputs, after which `apply` gets the options. */
function lossOf<Options extends object, Inputs extends unknown[] = Pair, Result = Tensor>(
  apply: NoInfer<(...args: [...Inputs, options: Options]) => Result>,
  arity = 2,
): new (
  options?: Options,
) => Loss<Inputs, Result> {
  return class extends Layer {
    constructor(private readonly options = {} as Options) {
      super();
    }

    forward(...inputs: Inputs): Result {
      if (inputs.slice(arity).some((extra) => extra !== undefined))
        throw new TypeError(`${this.constructor.name}: forward takes ${arity} arguments`);
      return apply(...(inputs.slice(0, arity) as Inputs), this.options);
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
export class PoissonNLLLoss extends lossOf<
  Reduced & { logInput?: boolean; full?: boolean; eps?: number }
>(F.poissonNllLoss) {}
export class SoftMarginLoss extends lossOf<Reduced>(F.softMarginLoss) {}
export class HingeEmbeddingLoss extends lossOf<WithMargin>(F.hingeEmbeddingLoss) {}
export class MultiMarginLoss extends lossOf<WithMargin & Weighted & { p?: number }>(
  F.multiMarginLoss,
) {}
export class MultiLabelSoftMarginLoss extends lossOf<Weighted>(F.multilabelSoftMarginLoss) {}

type Comparison = [input1: Tensor, input2: Tensor, target: Tensor];

export class CosineEmbeddingLoss extends lossOf<WithMargin, Comparison>(F.cosineEmbeddingLoss, 3) {}
export class MarginRankingLoss extends lossOf<WithMargin, Comparison>(F.marginRankingLoss, 3) {}
export class TripletMarginLoss extends lossOf<
  WithMargin & { p?: number; eps?: number; swap?: boolean },
  [anchor: Tensor, positive: Tensor, negative: Tensor]
>(F.tripletMarginLoss, 3) {}
export class GaussianNLLLoss extends lossOf<
  Reduced & { full?: boolean; eps?: number },
  [...Pair, variance: Tensor | number]
>(F.gaussianNllLoss, 3) {}

type Lengths = Tensor | readonly number[];

/** It reads the lengths, so `forward` gives a promise. */
export class CTCLoss extends lossOf<
  Reduced & { blank?: number; zeroInfinity?: boolean },
  [logProbs: Tensor, targets: Tensor, inputLengths: Lengths, targetLengths: Lengths],
  Promise<Tensor>
>(F.ctcLoss, 4) {}
