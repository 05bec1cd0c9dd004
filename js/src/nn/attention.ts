// Attention with several heads, and its projections.

import * as F from "../generated/small/functional.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { xavierUniform_, zeros_ } from "./init.js";
import { Linear } from "./linear.js";
import { Layer } from "./module.js";
import type { Parameter } from "./parameter.js";
import { ANYWHERE, filled, requirePositive } from "./weights.js";

export interface AttentionOptions extends Placement {
  dropout?: number;
  bias?: boolean;
  /** Whether inputs and outputs are `[batch, time, features]`, and not `[time, batch, features]`. */
  batchFirst?: boolean;
}

/** A mask is added to the scores; a bool one is true where attention is forbidden. */
export interface AttentionCall {
  /** `[queries, keys]`, or `[batch * heads, queries, keys]`. */
  attnMask?: Tensor;
  /** `[batch, keys]`. */
  keyPaddingMask?: Tensor;
  /** Hides later keys from each query. Unlike in PyTorch, it needs no `attnMask`. */
  isCausal?: boolean;
  /** Without the weights, attention is one fused routine. */
  needWeights?: boolean;
  averageAttnWeights?: boolean;
}

const USUAL_CALL: AttentionCall = {
  attnMask: undefined,
  keyPaddingMask: undefined,
  isCausal: false,
  needWeights: true,
  averageAttnWeights: true,
};

function additive(name: string, mask: Tensor, like: Tensor, ...shapes: number[][]): Tensor {
  if (!shapes.some((shape) => `${shape}` === `${mask.shape}`)) {
    throw new RangeError(
      `MultiheadAttention: ${name} has shape [${mask.shape}], not [${shapes.join("] or [")}]`,
    );
  }
  if (mask.dtype === "bool") return like.newZeros(mask.shape).maskedFill(mask, -Infinity);
  if (!mask.isFloatingPoint())
    throw new TypeError(`MultiheadAttention: ${name} must be bool or floating point`);
  return mask.to(like.dtype);
}

/** All masks as one, which broadcasts to the scores of `q` and `k`: `[batch, heads, queries, keys]`. */
function joinMasks(q: Tensor, k: Tensor, call: AttentionCall): Tensor | null {
  const [[batch, heads, queries], keys] = [q.shape, k.size(2)];
  const masks = [];
  if (call.isCausal) masks.push(q.newFull([queries, keys], -Infinity).triu(1));
  if (call.attnMask) {
    const mask = additive(
      "attnMask",
      call.attnMask,
      q,
      [queries, keys],
      [batch * heads, queries, keys],
    );
    masks.push(mask.ndim === 3 ? mask.unflatten(0, [batch, heads]) : mask);
  }
  if (call.keyPaddingMask) {
    const shapes = batch === 1 ? [[batch, keys], [keys]] : [[batch, keys]];
    masks.push(
      additive("keyPaddingMask", call.keyPaddingMask, q, ...shapes).reshape(batch, 1, 1, keys),
    );
  }
  return masks.length > 0 ? masks.reduce((sum, mask) => sum.add(mask)) : null;
}

/** Projects queries, keys and values, attends with each head, and projects the results. */
export class MultiheadAttention extends Layer {
  inProjWeight: Parameter;
  inProjBias: Parameter | null;
  outProj: Linear;
  readonly dropout: number;
  readonly batchFirst: boolean;

  constructor(
    readonly embedDim: number,
    readonly numHeads: number,
    options: AttentionOptions = {},
  ) {
    super();
    const defaults = { dropout: 0, bias: true, batchFirst: false, ...ANYWHERE };
    const { dropout, batchFirst, ...weights } = withDefaults(
      "MultiheadAttention",
      defaults,
      options,
    );
    requirePositive("MultiheadAttention", {
      embedDim,
      numHeads,
      "embedDim / numHeads": embedDim / numHeads,
    });
    this.dropout = dropout;
    this.batchFirst = batchFirst;
    this.outProj = new Linear(embedDim, embedDim, weights);
    this.inProjWeight = xavierUniform_(filled([3 * embedDim, embedDim], 0, weights));
    this.inProjBias = weights.bias ? filled([3 * embedDim], 0, weights) : null;
    if (this.outProj.bias) zeros_(this.outProj.bias);
  }

  private project(query: Tensor, key: Tensor, value: Tensor): Tensor[] {
    const { inProjWeight, inProjBias } = this;
    if (query === key && key === value)
      return F.linear(query, inProjWeight, inProjBias).chunk(3, -1);
    const [weights, biases] = [inProjWeight.chunk(3), inProjBias?.chunk(3)];
    return [query, key, value].map((x, place) =>
      F.linear(x, weights[place], biases?.[place] ?? null),
    );
  }

  forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    options: AttentionCall = {},
  ): [output: Tensor, weights: Tensor | null] {
    const call = withDefaults("MultiheadAttention", USUAL_CALL, options);
    const ranks = [query.ndim, key.ndim, value.ndim];
    if (!ranks.every((rank) => rank === 2) && !ranks.every((rank) => rank === 3)) {
      throw new RangeError(
        `MultiheadAttention: the inputs must all have 2 or all 3 dimensions, not ${ranks}`,
      );
    }
    const isSingle = ranks[0] === 2;
    const swapped = (x: Tensor) => (isSingle || this.batchFirst ? x : x.transpose(0, 1));
    const byHead = (x: Tensor) =>
      (isSingle ? x.unsqueeze(0) : swapped(x)).unflatten(-1, [this.numHeads, -1]).transpose(1, 2);
    const unbatched = (x: Tensor) => (isSingle ? x.squeeze(0) : x);
    return tidy(() => {
      const [q, k, v] = this.project(query, key, value).map(byHead);
      const isOnlyCausal = Boolean(
        call.isCausal && !call.attnMask && !call.keyPaddingMask && !call.needWeights,
      );
      const mask = isOnlyCausal ? null : joinMasks(q, k, call);
      const dropout = this.training ? this.dropout : 0;
      let weights: Tensor | null = null;
      if (call.needWeights) {
        const scores = q.mul(q.size(-1) ** -0.5).matmul(k.mT);
        weights = F.dropout((mask ? scores.add(mask) : scores).softmax(-1), dropout);
      }
      const mixed =
        weights?.matmul(v) ?? F.scaledDotProductAttention(q, k, v, mask, dropout, isOnlyCausal);
      const output = this.outProj.forward(swapped(mixed.transpose(1, 2)).flatten(2));
      return [
        unbatched(output),
        weights && unbatched(call.averageAttnWeights ? weights.mean(1) : weights),
      ];
    });
  }
}
