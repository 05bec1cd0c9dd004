// Layers without parameters: each keeps its arguments, and passes them to a function.

import * as F from "../generated/small/functional.js";
import type { Tensor } from "../tensor.js";
import type { Window } from "./convolution.js";
import { Layer } from "./module.js";

export interface Stateless extends Layer {
  forward(input: Tensor): Tensor;
}

function layerOf<Args extends unknown[] = []>(
  apply: NoInfer<(input: Tensor, ...args: Args) => Tensor>,
): new (
  ...args: Args
) => Stateless {
  return class extends Layer {
    private readonly args: Args;

    constructor(...args: Args) {
      super();
      this.args = args;
    }

    forward(input: Tensor): Tensor {
      return apply(input, ...this.args);
    }
  };
}

export class Identity extends layerOf((x) => x) {}
export class Flatten extends layerOf<[startDim?: number, endDim?: number]>(
  (x, start = 1, end = -1) => x.flatten(start, end),
) {}
export class Unflatten extends layerOf<[dim: number, sizes: readonly number[]]>((x, dim, sizes) =>
  x.unflatten(dim, sizes),
) {}

export class ReLU extends layerOf(F.relu) {}
export class ReLU6 extends layerOf(F.relu6) {}
export class Sigmoid extends layerOf(F.sigmoid) {}
export class Tanh extends layerOf(F.tanh) {}
export class SiLU extends layerOf(F.silu) {}
export class SELU extends layerOf(F.selu) {}
export class Mish extends layerOf(F.mish) {}
export class Hardswish extends layerOf(F.hardswish) {}
export class Hardsigmoid extends layerOf(F.hardsigmoid) {}
export class LogSigmoid extends layerOf(F.logsigmoid) {}
export class GELU extends layerOf<[options?: { approximate?: "none" | "tanh" }]>(F.gelu) {}
export class ELU extends layerOf<[alpha?: number]>((x, alpha = 1) => F.elu(x, alpha)) {}
export class LeakyReLU extends layerOf<[negativeSlope?: number]>((x, slope = 0.01) =>
  F.leakyRelu(x, slope),
) {}
export class Softplus extends layerOf<[options?: { beta?: number; threshold?: number }]>(
  F.softplus,
) {}
export class CELU extends layerOf<[alpha?: number]>((x, alpha = 1) => F.celu(x, alpha)) {}
export class Hardtanh extends layerOf<[minVal?: number, maxVal?: number]>((x, low = -1, high = 1) =>
  F.hardtanh(x, low, high),
) {}
export class Threshold extends layerOf<[threshold: number, value: number]>(F.threshold) {}
export class Hardshrink extends layerOf<[lambd?: number]>((x, lambd = 0.5) =>
  F.hardshrink(x, lambd),
) {}
export class Softshrink extends layerOf<[lambd?: number]>((x, lambd = 0.5) =>
  F.softshrink(x, lambd),
) {}
export class Softsign extends layerOf(F.softsign) {}
export class Tanhshrink extends layerOf(F.tanhshrink) {}
export class Softmin extends layerOf<[dim: number]>(F.softmin) {}
export class GLU extends layerOf<[dim?: number]>((x, dim = -1) => F.glu(x, dim)) {}
export class Softmax extends layerOf<[dim: number]>(F.softmax) {}
export class LogSoftmax extends layerOf<[dim: number]>(F.logSoftmax) {}

interface PoolOptions {
  stride?: Window;
  padding?: Window;
  ceilMode?: boolean;
}

type MaxPool = [kernelSize: Window, options?: PoolOptions & { dilation?: Window }];
type AvgPool = [kernelSize: Window, options?: PoolOptions & { countIncludePad?: boolean }];
type Adaptive = [outputSize: number | readonly (number | null)[]];

export class MaxPool1d extends layerOf<MaxPool>(F.maxPool1d) {}
export class MaxPool2d extends layerOf<MaxPool>(F.maxPool2d) {}
export class MaxPool3d extends layerOf<MaxPool>(F.maxPool3d) {}
export class AvgPool1d extends layerOf<AvgPool>(F.avgPool1d) {}
export class AvgPool2d extends layerOf<AvgPool>(F.avgPool2d) {}
export class AvgPool3d extends layerOf<AvgPool>(F.avgPool3d) {}
export class AdaptiveAvgPool1d extends layerOf<Adaptive>(F.adaptiveAvgPool1d) {}
export class AdaptiveAvgPool2d extends layerOf<Adaptive>(F.adaptiveAvgPool2d) {}
export class AdaptiveAvgPool3d extends layerOf<Adaptive>(F.adaptiveAvgPool3d) {}
export class AdaptiveMaxPool1d extends layerOf<Adaptive>(F.adaptiveMaxPool1d) {}
export class AdaptiveMaxPool2d extends layerOf<Adaptive>(F.adaptiveMaxPool2d) {}
export class AdaptiveMaxPool3d extends layerOf<Adaptive>(F.adaptiveMaxPool3d) {}

/** `padding` is one width for all sides, or two for each dimension, from the last. */
function padded(
  x: Tensor,
  rank: number,
  padding: Window,
  mode: string,
  value: number | null = null,
): Tensor {
  return F.pad(
    x,
    typeof padding === "number" ? Array(2 * rank).fill(padding) : padding,
    mode,
    value,
  );
}

const padLayer = (rank: number, mode: string) =>
  layerOf<[padding: Window]>((x, padding) => padded(x, rank, padding, mode));
const constantPadLayer = (rank: number) =>
  layerOf<[padding: Window, value: number]>((x, padding, value) =>
    padded(x, rank, padding, "constant", value),
  );

export class ZeroPad1d extends padLayer(1, "constant") {}
export class ZeroPad2d extends padLayer(2, "constant") {}
export class ZeroPad3d extends padLayer(3, "constant") {}
export class ReflectionPad1d extends padLayer(1, "reflect") {}
export class ReflectionPad2d extends padLayer(2, "reflect") {}
export class ReflectionPad3d extends padLayer(3, "reflect") {}
export class ReplicationPad1d extends padLayer(1, "replicate") {}
export class ReplicationPad2d extends padLayer(2, "replicate") {}
export class ReplicationPad3d extends padLayer(3, "replicate") {}
export class CircularPad1d extends padLayer(1, "circular") {}
export class CircularPad2d extends padLayer(2, "circular") {}
export class CircularPad3d extends padLayer(3, "circular") {}
export class ConstantPad1d extends constantPadLayer(1) {}
export class ConstantPad2d extends constantPadLayer(2) {}
export class ConstantPad3d extends constantPadLayer(3) {}

export class PixelShuffle extends layerOf<[upscaleFactor: number]>(F.pixelShuffle) {}
export class PixelUnshuffle extends layerOf<[downscaleFactor: number]>(F.pixelUnshuffle) {}
export class Upsample extends layerOf<
  [options: { size?: Window; scaleFactor?: Window; mode?: string; alignCorners?: boolean }]
>(F.interpolate) {}

/** In training, zeroes each element with probability `p` and scales up the rest. */
export class Dropout extends Layer {
  constructor(readonly p = 0.5) {
    super();
    if (!(p >= 0 && p <= 1)) throw new RangeError(`Dropout: ${p} is not a probability`);
  }

  forward(input: Tensor): Tensor {
    return F.dropout(input, this.p, this.training);
  }
}

/** Drops whole channels of images. */
export class Dropout2d extends Dropout {
  override forward(input: Tensor): Tensor {
    return F.dropout2d(input, this.p, this.training);
  }
}

/** Drops whole channels of sequences. */
export class Dropout1d extends Dropout {
  override forward(input: Tensor): Tensor {
    return F.dropout1d(input, this.p, this.training);
  }
}

/** Drops whole channels of volumes. */
export class Dropout3d extends Dropout {
  override forward(input: Tensor): Tensor {
    return F.dropout3d(input, this.p, this.training);
  }
}
