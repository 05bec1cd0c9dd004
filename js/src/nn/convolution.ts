// Convolutions and their transposes.

import * as F from "../generated/small/functional.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { Layer } from "./module.js";
import type { Parameter } from "./parameter.js";
import { ANYWHERE, requirePositive, scaledUniform } from "./weights.js";

/** One number for all spatial dimensions, or one for each. */
export type Window = number | readonly number[];

interface Geometry {
  stride?: Window;
  dilation?: Window;
  groups?: number;
}

export interface ConvOptions extends Geometry, Placement {
  padding?: Window | "same" | "valid";
  bias?: boolean;
}

export interface ConvTransposeOptions extends Geometry, Placement {
  padding?: Window;
  outputPadding?: Window;
  bias?: boolean;
}

type Convolve = (input: Tensor, weight: Tensor, bias: Tensor | null, geometry: Geometry) => Tensor;

interface Kind {
  rank: number;
  isTransposed: boolean;
  convolve: Convolve;
}

export class Convolution extends Layer {
  weight: Parameter;
  bias: Parameter | null;
  private readonly geometry: Geometry;

  constructor(
    private readonly kind: Kind,
    readonly inChannels: number,
    readonly outChannels: number,
    readonly kernelSize: Window,
    options: ConvOptions = {},
  ) {
    super();
    const { rank, isTransposed } = kind;
    const owner = new.target.name;
    const usual = { stride: 1, padding: 0, dilation: 1, groups: 1, bias: true, ...ANYWHERE };
    const defaults: ConvOptions = { ...usual, ...(isTransposed && { outputPadding: 0 }) };
    const { bias, dtype, device, ...geometry } = withDefaults(owner, defaults, options);
    const { groups = 1 } = geometry;
    requirePositive(owner, { inChannels, outChannels, groups });
    if (inChannels % groups !== 0 || outChannels % groups !== 0) {
      throw new RangeError(
        `${owner}: ${groups} groups do not divide ${inChannels} and ${outChannels} channels`,
      );
    }
    const window =
      typeof kernelSize === "number" ? Array<number>(rank).fill(kernelSize) : kernelSize;
    if (window?.length !== rank)
      throw new RangeError(`${owner}: the kernel needs ${rank} sizes, not [${window}]`);
    const [rows, columns] = isTransposed ? [inChannels, outChannels] : [outChannels, inChannels];
    const fan = window.reduce((product, size) => product * size, columns / groups);
    this.weight = scaledUniform([rows, columns / groups, ...window], fan, { dtype, device });
    this.bias = bias ? scaledUniform([outChannels], fan, { dtype, device }) : null;
    this.geometry = geometry;
  }

  forward(input: Tensor): Tensor {
    return this.kind.convolve(input, this.weight, this.bias, this.geometry);
  }
}

type ConvolutionClass<Options extends ConvOptions> = new (
  inChannels: number,
  outChannels: number,
  kernelSize: Window,
  options?: Options,
) => Convolution;

function convolution<Options extends ConvOptions>(
  rank: number,
  isTransposed: boolean,
  convolve: Convolve,
): ConvolutionClass<Options> {
  return class extends Convolution {
    constructor(inChannels: number, outChannels: number, kernelSize: Window, options?: Options) {
      super({ rank, isTransposed, convolve }, inChannels, outChannels, kernelSize, options);
    }
  };
}

export class Conv1d extends convolution<ConvOptions>(1, false, F.conv1d) {}
export class Conv2d extends convolution<ConvOptions>(2, false, F.conv2d) {}
export class Conv3d extends convolution<ConvOptions>(3, false, F.conv3d) {}
export class ConvTranspose1d extends convolution<ConvTransposeOptions>(
  1,
  true,
  F.convTranspose1d,
) {}
export class ConvTranspose2d extends convolution<ConvTransposeOptions>(
  2,
  true,
  F.convTranspose2d,
) {}
export class ConvTranspose3d extends convolution<ConvTransposeOptions>(
  3,
  true,
  F.convTranspose3d,
) {}
