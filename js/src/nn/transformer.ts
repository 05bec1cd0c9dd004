// The layers of a transformer, and stacks of them.

import * as F from "../generated/small/functional.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { type AttentionCall, type AttentionOptions, MultiheadAttention } from "./attention.js";
import { ModuleList, type Transform } from "./container.js";
import { Linear } from "./linear.js";
import { copyOf, Layer } from "./module.js";
import { LayerNorm } from "./normalization.js";
import { ANYWHERE, requirePositive } from "./weights.js";

export interface TransformerLayerOptions extends AttentionOptions {
  dimFeedforward?: number;
  activation?: "relu" | "gelu" | ((input: Tensor) => Tensor);
  layerNormEps?: number;
  /** Whether each block normalises its input, and not the sum that follows it. */
  normFirst?: boolean;
}

export interface EncoderCall {
  srcMask?: Tensor;
  srcKeyPaddingMask?: Tensor;
  isCausal?: boolean;
}

export interface DecoderCall {
  tgtMask?: Tensor;
  memoryMask?: Tensor;
  tgtKeyPaddingMask?: Tensor;
  memoryKeyPaddingMask?: Tensor;
  tgtIsCausal?: boolean;
}

const ENCODER_CALL: EncoderCall = {
  srcMask: undefined,
  srcKeyPaddingMask: undefined,
  isCausal: false,
};
const DECODER_CALL: DecoderCall = {
  tgtMask: undefined,
  memoryMask: undefined,
  tgtKeyPaddingMask: undefined,
  memoryKeyPaddingMask: undefined,
  tgtIsCausal: false,
};

const DEFAULTS = {
  dimFeedforward: 2048,
  dropout: 0.1,
  activation: "relu" as Required<TransformerLayerOptions>["activation"],
  layerNormEps: 1e-5,
  batchFirst: false,
  normFirst: false,
  bias: true,
  ...ANYWHERE,
};

abstract class TransformerLayer extends Layer {
  selfAttn: MultiheadAttention;
  /** Only a decoder has these two. */
  multiheadAttn: MultiheadAttention | null;
  linear1: Linear;
  linear2: Linear;
  norm1: LayerNorm;
  norm2: LayerNorm;
  norm3: LayerNorm | null;
  readonly dropout: number;
  readonly normFirst: boolean;
  private readonly activation: (input: Tensor) => Tensor;

  protected constructor(
    isDecoder: boolean,
    dModel: number,
    nhead: number,
    options: TransformerLayerOptions,
  ) {
    super();
    const settings = withDefaults(new.target.name, DEFAULTS, options);
    const { dimFeedforward, dropout, activation, batchFirst, bias, dtype, device } = settings;
    if (typeof activation !== "function" && activation !== "relu" && activation !== "gelu") {
      throw new RangeError(
        `${new.target.name}: the activation is "relu", "gelu" or a function, not "${activation}"`,
      );
    }
    const weights = { bias, dtype, device };
    const attention = () =>
      new MultiheadAttention(dModel, nhead, { dropout, batchFirst, ...weights });
    const norm = () => new LayerNorm(dModel, { eps: settings.layerNormEps, ...weights });
    this.selfAttn = attention();
    this.multiheadAttn = isDecoder ? attention() : null;
    this.linear1 = new Linear(dModel, dimFeedforward, weights);
    this.linear2 = new Linear(dimFeedforward, dModel, weights);
    this.norm1 = norm();
    this.norm2 = norm();
    this.norm3 = isDecoder ? norm() : null;
    this.dropout = dropout;
    this.normFirst = settings.normFirst;
    this.activation = activation === "relu" ? F.relu : activation === "gelu" ? F.gelu : activation;
  }

  private residual(x: Tensor, norm: LayerNorm, block: (input: Tensor) => Tensor): Tensor {
    const sum = x.add(
      F.dropout(block(this.normFirst ? norm.forward(x) : x), this.dropout, this.training),
    );
    return this.normFirst ? sum : norm.forward(sum);
  }

  protected attend(
    x: Tensor,
    norm: LayerNorm,
    attention: MultiheadAttention,
    memory: Tensor | null,
    call: AttentionCall,
  ): Tensor {
    const options = { ...call, needWeights: false };
    return this.residual(
      x,
      norm,
      (query) => attention.forward(query, memory ?? query, memory ?? query, options)[0],
    );
  }

  protected feedForward(x: Tensor, norm: LayerNorm): Tensor {
    return this.residual(x, norm, (input) => {
      const hidden = this.activation(this.linear1.forward(input));
      return this.linear2.forward(F.dropout(hidden, this.dropout, this.training));
    });
  }
}

/** Self-attention and a feed-forward network, each with a residual connection and a norm. */
export class TransformerEncoderLayer extends TransformerLayer {
  constructor(dModel: number, nhead: number, options: TransformerLayerOptions = {}) {
    super(false, dModel, nhead, options);
  }

  forward(src: Tensor, options: EncoderCall = {}): Tensor {
    const { srcMask, srcKeyPaddingMask, isCausal } = withDefaults(
      "TransformerEncoderLayer",
      ENCODER_CALL,
      options,
    );
    const call = { attnMask: srcMask, keyPaddingMask: srcKeyPaddingMask, isCausal };
    return tidy(() =>
      this.feedForward(this.attend(src, this.norm1, this.selfAttn, null, call), this.norm2),
    );
  }
}

/** Like an encoder's layer, with attention to `memory` in the middle. */
export class TransformerDecoderLayer extends TransformerLayer {
  declare multiheadAttn: MultiheadAttention;
  declare norm3: LayerNorm;

  constructor(dModel: number, nhead: number, options: TransformerLayerOptions = {}) {
    super(true, dModel, nhead, options);
  }

  forward(tgt: Tensor, memory: Tensor, options: DecoderCall = {}): Tensor {
    const call = withDefaults("TransformerDecoderLayer", DECODER_CALL, options);
    const toSelf = {
      attnMask: call.tgtMask,
      keyPaddingMask: call.tgtKeyPaddingMask,
      isCausal: call.tgtIsCausal,
    };
    const toMemory = { attnMask: call.memoryMask, keyPaddingMask: call.memoryKeyPaddingMask };
    return tidy(() => {
      const x = this.attend(tgt, this.norm1, this.selfAttn, null, toSelf);
      return this.feedForward(
        this.attend(x, this.norm2, this.multiheadAttn, memory, toMemory),
        this.norm3,
      );
    });
  }
}

/** Copies of one layer, and perhaps a last norm. */
abstract class Stack<Item extends Layer> extends Layer {
  layers: ModuleList<Item>;
  norm: Transform | null;

  constructor(layer: Item, numLayers: number, options: { norm?: Transform } = {}) {
    super();
    requirePositive(new.target.name, { numLayers });
    this.layers = new ModuleList(Array.from({ length: numLayers }, () => copyOf(layer)));
    this.norm = withDefaults(new.target.name, { norm: null as Transform | null }, options).norm;
  }

  protected through(input: Tensor, apply: (layer: Item, x: Tensor) => Tensor): Tensor {
    return tidy(() => {
      const x = this.layers.items.reduce((x, layer) => apply(layer, x), input);
      return this.norm ? this.norm.forward(x) : x;
    });
  }
}

export class TransformerEncoder extends Stack<TransformerEncoderLayer> {
  forward(src: Tensor, options?: EncoderCall): Tensor {
    return this.through(src, (layer, x) => layer.forward(x, options));
  }
}

export class TransformerDecoder extends Stack<TransformerDecoderLayer> {
  forward(tgt: Tensor, memory: Tensor, options?: DecoderCall): Tensor {
    return this.through(tgt, (layer, x) => layer.forward(x, memory, options));
  }
}
