// Layers that give their inputs a mean of 0 and a variance of 1.

import { full } from "../creation.js";
import * as F from "../generated/small/functional.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { Layer } from "./module.js";
import { Buffer, type Parameter } from "./parameter.js";
import { ANYWHERE, filled, requirePositive } from "./weights.js";

export interface LayerNormOptions extends Placement {
  eps?: number;
  elementwiseAffine?: boolean;
  bias?: boolean;
}

/** Normalises the last dimensions, then scales and shifts them. */
export class LayerNorm extends Layer {
  weight: Parameter | null;
  bias: Parameter | null;
  readonly normalizedShape: number[];
  readonly eps: number;

  constructor(normalizedShape: number | readonly number[], options: LayerNormOptions = {}) {
    super();
    const settings = withDefaults(
      "LayerNorm",
      { eps: 1e-5, elementwiseAffine: true, bias: true, ...ANYWHERE },
      options,
    );
    this.normalizedShape = [normalizedShape].flat();
    this.eps = settings.eps;
    this.weight = settings.elementwiseAffine ? filled(this.normalizedShape, 1, settings) : null;
    this.bias = this.weight && settings.bias ? filled(this.normalizedShape, 0, settings) : null;
  }

  forward(input: Tensor): Tensor {
    return F.layerNorm(input, this.normalizedShape, this.weight, this.bias, this.eps);
  }
}

/** Divides the last dimensions by their root mean square, then scales them. */
export class RMSNorm extends Layer {
  weight: Parameter | null;
  readonly normalizedShape: number[];
  readonly eps: number | null;

  constructor(
    normalizedShape: number | readonly number[],
    options: Omit<LayerNormOptions, "bias"> = {},
  ) {
    super();
    const defaults = { eps: null as number | null, elementwiseAffine: true, ...ANYWHERE };
    const settings = withDefaults("RMSNorm", defaults, options);
    this.normalizedShape = [normalizedShape].flat();
    this.eps = settings.eps;
    this.weight = settings.elementwiseAffine ? filled(this.normalizedShape, 1, settings) : null;
  }

  forward(input: Tensor): Tensor {
    return F.rmsNorm(input, this.normalizedShape, this.weight, this.eps);
  }
}

export interface GroupNormOptions extends Placement {
  eps?: number;
  affine?: boolean;
}

/** Normalises each group of channels, then scales and shifts each channel. */
export class GroupNorm extends Layer {
  weight: Parameter | null;
  bias: Parameter | null;
  readonly eps: number;

  constructor(
    readonly numGroups: number,
    readonly numChannels: number,
    options: GroupNormOptions = {},
  ) {
    super();
    const settings = withDefaults("GroupNorm", { eps: 1e-5, affine: true, ...ANYWHERE }, options);
    requirePositive("GroupNorm", { numGroups, "numChannels / numGroups": numChannels / numGroups });
    this.eps = settings.eps;
    this.weight = settings.affine ? filled([numChannels], 1, settings) : null;
    this.bias = settings.affine ? filled([numChannels], 0, settings) : null;
  }

  forward(input: Tensor): Tensor {
    return F.groupNorm(input, this.numGroups, this.weight, this.bias, this.eps);
  }
}

export interface BatchNormOptions extends GroupNormOptions {
  momentum?: number;
  trackRunningStats?: boolean;
}

abstract class ChannelNorm extends Layer {
  weight: Parameter | null;
  bias: Parameter | null;
  runningMean: Buffer | null;
  runningVar: Buffer | null;
  numBatchesTracked: Buffer | null;
  readonly eps: number;
  readonly momentum: number;
  protected abstract readonly ranks: number[];

  constructor(
    readonly numFeatures: number,
    options: BatchNormOptions,
    isFullByDefault: boolean,
  ) {
    super();
    const defaults = {
      eps: 1e-5,
      momentum: 0.1,
      affine: isFullByDefault,
      trackRunningStats: isFullByDefault,
      ...ANYWHERE,
    };
    const settings = withDefaults(new.target.name, defaults, options);
    const statistic = (shape: number[], value: number, dtype = settings.dtype) =>
      settings.trackRunningStats
        ? tidy(() => new Buffer(full(shape, value, { dtype, device: settings.device })))
        : null;
    this.eps = settings.eps;
    this.momentum = settings.momentum;
    this.weight = settings.affine ? filled([numFeatures], 1, settings) : null;
    this.bias = settings.affine ? filled([numFeatures], 0, settings) : null;
    this.runningMean = statistic([numFeatures], 0);
    this.runningVar = statistic([numFeatures], 1);
    this.numBatchesTracked = statistic([], 0, "int64");
  }

  protected checkRank(input: Tensor): void {
    if (!this.ranks.includes(input.ndim)) {
      const expected = this.ranks.join(" or ");
      throw new RangeError(
        `${this.constructor.name}: expected ${expected} dimensions, but got shape [${input.shape}]`,
      );
    }
  }
}

/** Normalises each channel: over the batch in training, and else by the running statistics. */
abstract class BatchNorm extends ChannelNorm {
  constructor(numFeatures: number, options: BatchNormOptions = {}) {
    super(numFeatures, options, true);
  }

  forward(input: Tensor): Tensor {
    this.checkRank(input);
    if (this.training) this.numBatchesTracked?.add_(1);
    const { runningMean, runningVar, weight, bias } = this;
    return F.batchNorm(
      input,
      runningMean,
      runningVar,
      weight,
      bias,
      this.training || !runningMean,
      this.momentum,
      this.eps,
    );
  }
}

export class BatchNorm1d extends BatchNorm {
  protected readonly ranks = [2, 3];
}

export class BatchNorm2d extends BatchNorm {
  protected readonly ranks = [4];
}

export class BatchNorm3d extends BatchNorm {
  protected readonly ranks = [5];
}

/** Normalises each channel of each sample. By default it has no parameters and keeps no statistics. */
abstract class InstanceNorm extends ChannelNorm {
  constructor(numFeatures: number, options: BatchNormOptions = {}) {
    super(numFeatures, options, false);
  }

  forward(input: Tensor): Tensor {
    this.checkRank(input);
    const { runningMean, runningVar, weight, bias, momentum, eps } = this;
    const usesInput = this.training || !runningMean;
    const normalized = (batch: Tensor) =>
      F.instanceNorm(batch, runningMean, runningVar, weight, bias, usesInput, momentum, eps);
    return input.ndim === this.ranks[1]
      ? normalized(input)
      : tidy(() => normalized(input.unsqueeze(0)).squeeze(0));
  }
}

export class InstanceNorm1d extends InstanceNorm {
  protected readonly ranks = [2, 3];
}

export class InstanceNorm2d extends InstanceNorm {
  protected readonly ranks = [3, 4];
}

export class InstanceNorm3d extends InstanceNorm {
  protected readonly ranks = [4, 5];
}
