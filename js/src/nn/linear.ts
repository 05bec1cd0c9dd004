// Linear and piecewise linear maps, and embeddings.

import { bilinear, embedding, linear } from "../generated/small/functional.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { normal_ } from "./init.js";
import { Layer } from "./module.js";
import type { Parameter } from "./parameter.js";
import { ANYWHERE, filled, scaledUniform } from "./weights.js";

/** `input @ weight.T + bias`. */
export class Linear extends Layer {
  weight: Parameter;
  bias: Parameter | null;

  constructor(
    readonly inFeatures: number,
    readonly outFeatures: number,
    options: Placement & { bias?: boolean } = {},
  ) {
    super();
    const settings = withDefaults("Linear", { bias: true, ...ANYWHERE }, options);
    this.weight = scaledUniform([outFeatures, inFeatures], inFeatures, settings);
    this.bias = settings.bias ? scaledUniform([outFeatures], inFeatures, settings) : null;
  }

  forward(input: Tensor): Tensor {
    return linear(input, this.weight, this.bias);
  }
}

/** `input1 @ weight[k] @ input2 + bias[k]` for each output feature `k`. */
export class Bilinear extends Layer {
  weight: Parameter;
  bias: Parameter | null;

  constructor(
    readonly in1Features: number,
    readonly in2Features: number,
    readonly outFeatures: number,
    options: Placement & { bias?: boolean } = {},
  ) {
    super();
    const settings = withDefaults("Bilinear", { bias: true, ...ANYWHERE }, options);
    this.weight = scaledUniform([outFeatures, in1Features, in2Features], in1Features, settings);
    this.bias = settings.bias ? scaledUniform([outFeatures], in1Features, settings) : null;
  }

  forward(input1: Tensor, input2: Tensor): Tensor {
    return bilinear(input1, input2, this.weight, this.bias);
  }
}

/** A leaky ReLU whose slopes are learned: one for all channels, or one for each. */
export class PReLU extends Layer {
  weight: Parameter;

  constructor(
    readonly numParameters = 1,
    options: Placement & { init?: number } = {},
  ) {
    super();
    const settings = withDefaults("PReLU", { init: 0.25, ...ANYWHERE }, options);
    this.weight = filled([numParameters], settings.init, settings);
  }

  forward(input: Tensor): Tensor {
    return input.prelu(this.weight);
  }
}

export interface EmbeddingOptions extends Placement {
  /** A row that starts as zeros and gets no gradient. */
  paddingIdx?: number;
}

/** A table of vectors, looked up by integer. */
export class Embedding extends Layer {
  weight: Parameter;
  readonly paddingIdx: number | undefined;

  constructor(
    readonly numEmbeddings: number,
    readonly embeddingDim: number,
    options: EmbeddingOptions = {},
  ) {
    super();
    const settings = withDefaults<EmbeddingOptions>(
      "Embedding",
      { paddingIdx: undefined, ...ANYWHERE },
      options,
    );
    const { paddingIdx } = settings;
    this.paddingIdx = paddingIdx;
    this.weight = normal_(filled([numEmbeddings, embeddingDim], 0, settings));
    if (paddingIdx !== undefined)
      tidy(() => void this.weight.detach().select(0, paddingIdx).zero_());
  }

  forward(input: Tensor): Tensor {
    return embedding(input, this.weight, { paddingIdx: this.paddingIdx });
  }
}
