// `nn.init`: functions that fill a tensor with initial values, outside autograd.

import { noGrad } from "../autograd/modes.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";

export type Nonlinearity = "linear" | "sigmoid" | "tanh" | "relu" | "leaky_relu" | "selu";

export interface KaimingOptions {
  /** The slope of a leaky ReLU. */
  a?: number;
  mode?: "fan_in" | "fan_out";
  nonlinearity?: Nonlinearity;
}

/** The factor on a weight's standard deviation that makes up for a nonlinearity. */
export function calculateGain(nonlinearity: Nonlinearity, slope = 0.01): number {
  const leaky = Math.sqrt(2 / (1 + slope ** 2));
  const gains = {
    linear: 1,
    sigmoid: 1,
    tanh: 5 / 3,
    relu: Math.SQRT2,
    leaky_relu: leaky,
    selu: 3 / 4,
  };
  if (!Object.hasOwn(gains, nonlinearity))
    throw new RangeError(`there is no gain for "${nonlinearity}"`);
  return gains[nonlinearity];
}

function fans({ shape }: Tensor): { fan_in: number; fan_out: number } {
  if (shape.length < 2)
    throw new RangeError(`a weight needs two dimensions, but has shape [${shape}]`);
  const window = shape.slice(2).reduce((product, size) => product * size, 1);
  return { fan_in: shape[1] * window, fan_out: shape[0] * window };
}

function xavierStd(weight: Tensor, gain: number): number {
  const { fan_in, fan_out } = fans(weight);
  return gain * Math.sqrt(2 / Math.max(fan_in + fan_out, 1));
}

function kaimingStd(weight: Tensor, options: KaimingOptions): number {
  const defaults: Required<KaimingOptions> = { a: 0, mode: "fan_in", nonlinearity: "leaky_relu" };
  const { a, mode, nonlinearity } = withDefaults("kaiming", defaults, options);
  if (mode !== "fan_in" && mode !== "fan_out")
    throw new RangeError(`kaiming: there is no mode "${mode}"`);
  return calculateGain(nonlinearity, a) / Math.sqrt(Math.max(fans(weight)[mode], 1));
}

function uniformWithStd<T extends Tensor>(tensor: T, std: number): T {
  return uniform_(tensor, -Math.sqrt(3) * std, Math.sqrt(3) * std);
}

export function uniform_<T extends Tensor>(tensor: T, low = 0, high = 1): T {
  return noGrad(() => tensor.uniform_(low, high) as T);
}

export function normal_<T extends Tensor>(tensor: T, mean = 0, std = 1): T {
  return noGrad(() => tensor.normal_(mean, std) as T);
}

export function constant_<T extends Tensor>(tensor: T, value: number): T {
  return noGrad(() => tensor.fill_(value) as T);
}

export function zeros_<T extends Tensor>(tensor: T): T {
  return constant_(tensor, 0);
}

export function ones_<T extends Tensor>(tensor: T): T {
  return constant_(tensor, 1);
}

export function xavierUniform_<T extends Tensor>(weight: T, gain = 1): T {
  return uniformWithStd(weight, xavierStd(weight, gain));
}

export function xavierNormal_<T extends Tensor>(weight: T, gain = 1): T {
  return normal_(weight, 0, xavierStd(weight, gain));
}

export function kaimingUniform_<T extends Tensor>(weight: T, options: KaimingOptions = {}): T {
  return uniformWithStd(weight, kaimingStd(weight, options));
}

export function kaimingNormal_<T extends Tensor>(weight: T, options: KaimingOptions = {}): T {
  return normal_(weight, 0, kaimingStd(weight, options));
}
