// Adam and its variants.

import { bind } from "../engine/call.js";
import type { Tensor } from "../tensor.js";
import { Optimizer, type Params } from "./optimizer.js";

const adamStep = bind("private", "adam_step");
const variantStep = bind("private", "adam_variant_step");

const ADAM_DEFAULTS = {
  lr: 1e-3,
  betas: [0.9, 0.999] as readonly [number, number],
  eps: 1e-8,
  weightDecay: 0,
  decoupledWeightDecay: false,
  amsgrad: false,
  maximize: false,
};
export type AdamOptions = typeof ADAM_DEFAULTS;

export class Adam extends Optimizer<AdamOptions> {
  constructor(params: Params<AdamOptions>, options: Partial<AdamOptions> = {}) {
    super(params, ADAM_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: AdamOptions): void {
    const { lr, betas, eps, weightDecay, decoupledWeightDecay, amsgrad, maximize } = options;
    const states = this.countedStates(params, [
      "exp_avg",
      "exp_avg_sq",
      ...(amsgrad ? ["max_exp_avg_sq"] : []),
    ]);
    adamStep(
      params,
      grads,
      states,
      lr,
      ...betas,
      eps,
      weightDecay,
      decoupledWeightDecay,
      amsgrad,
      maximize,
    );
  }
}

/** Adam, with a weight decay that shrinks the parameters and leaves the gradients alone. */
export class AdamW extends Adam {
  constructor(
    params: Params<AdamOptions>,
    options: Partial<Omit<AdamOptions, "decoupledWeightDecay">> = {},
  ) {
    if (typeof options !== "object")
      throw new TypeError("AdamW: expected an object of options, such as { lr }");
    super(params, {
      ...options,
      weightDecay: options.weightDecay ?? 0.01,
      decoupledWeightDecay: true,
    });
  }
}

const ADAMAX_DEFAULTS = {
  lr: 2e-3,
  betas: ADAM_DEFAULTS.betas,
  eps: 1e-8,
  weightDecay: 0,
  maximize: false,
};
const RADAM_DEFAULTS = { ...ADAMAX_DEFAULTS, lr: 1e-3, decoupledWeightDecay: false };
const NADAM_DEFAULTS = { ...RADAM_DEFAULTS, lr: 2e-3, momentumDecay: 4e-3 };
export type AdamaxOptions = typeof ADAMAX_DEFAULTS;
export type RAdamOptions = typeof RADAM_DEFAULTS;
export type NAdamOptions = typeof NADAM_DEFAULTS;

function variantSettings(options: AdamaxOptions & Partial<NAdamOptions>): unknown[] {
  const { lr, betas, eps, weightDecay, decoupledWeightDecay = false, momentumDecay = 0 } = options;
  return [lr, ...betas, eps, weightDecay, decoupledWeightDecay, momentumDecay, options.maximize];
}

export class Adamax extends Optimizer<AdamaxOptions> {
  constructor(params: Params<AdamaxOptions>, options: Partial<AdamaxOptions> = {}) {
    super(params, ADAMAX_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: AdamaxOptions): void {
    const states = this.countedStates(params, ["exp_avg", "exp_inf"]);
    variantStep(params, grads, states, "Adamax", ...variantSettings(options));
  }
}

export class RAdam extends Optimizer<RAdamOptions> {
  constructor(params: Params<RAdamOptions>, options: Partial<RAdamOptions> = {}) {
    super(params, RADAM_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: RAdamOptions): void {
    const states = this.countedStates(params, ["exp_avg", "exp_avg_sq"]);
    variantStep(params, grads, states, "RAdam", ...variantSettings(options));
  }
}

export class NAdam extends Optimizer<NAdamOptions> {
  constructor(params: Params<NAdamOptions>, options: Partial<NAdamOptions> = {}) {
    super(params, NADAM_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: NAdamOptions): void {
    const names = ["mu_product", "exp_avg", "exp_avg_sq"];
    const states = this.countedStates(params, names, { mu_product: 1 });
    variantStep(params, grads, states, "NAdam", ...variantSettings(options));
  }
}
