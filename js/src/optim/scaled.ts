// Optimizers that divide the gradient by its past size.

import { bind } from "../engine/call.js";
import type { Tensor } from "../tensor.js";
import { Optimizer, type Params } from "./optimizer.js";

const rmspropStep = bind("private", "rmsprop_step");
const adagradStep = bind("private", "adagrad_step");
const adadeltaStep = bind("private", "adadelta_step");
const adafactorStep = bind("private", "adafactor_step");

const RMSPROP_DEFAULTS = {
  lr: 0.01,
  alpha: 0.99,
  eps: 1e-8,
  weightDecay: 0,
  momentum: 0,
  centered: false,
  maximize: false,
};
export type RMSpropOptions = typeof RMSPROP_DEFAULTS;

export class RMSprop extends Optimizer<RMSpropOptions> {
  constructor(params: Params<RMSpropOptions>, options: Partial<RMSpropOptions> = {}) {
    super(params, RMSPROP_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: RMSpropOptions): void {
    const { lr, alpha, eps, weightDecay, momentum, centered, maximize } = options;
    const names = [
      "square_avg",
      ...(momentum > 0 ? ["momentum_buffer"] : []),
      ...(centered ? ["grad_avg"] : []),
    ];
    rmspropStep(
      params,
      grads,
      this.countedStates(params, names),
      lr,
      alpha,
      eps,
      weightDecay,
      momentum,
      centered,
      maximize,
    );
  }
}

const ADAGRAD_DEFAULTS = {
  lr: 0.01,
  lrDecay: 0,
  weightDecay: 0,
  initialAccumulatorValue: 0,
  eps: 1e-10,
  maximize: false,
};
export type AdagradOptions = typeof ADAGRAD_DEFAULTS;

export class Adagrad extends Optimizer<AdagradOptions> {
  constructor(params: Params<AdagradOptions>, options: Partial<AdagradOptions> = {}) {
    super(params, ADAGRAD_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: AdagradOptions): void {
    const { lr, lrDecay, eps, weightDecay, initialAccumulatorValue, maximize } = options;
    const states = this.countedStates(params, ["sum"], { sum: initialAccumulatorValue });
    adagradStep(params, grads, states, lr, lrDecay, eps, weightDecay, maximize);
  }
}

const ADADELTA_DEFAULTS = { lr: 1, rho: 0.9, eps: 1e-6, weightDecay: 0, maximize: false };
export type AdadeltaOptions = typeof ADADELTA_DEFAULTS;

export class Adadelta extends Optimizer<AdadeltaOptions> {
  constructor(params: Params<AdadeltaOptions>, options: Partial<AdadeltaOptions> = {}) {
    super(params, ADADELTA_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: AdadeltaOptions): void {
    const { lr, rho, eps, weightDecay, maximize } = options;
    const states = this.countedStates(params, ["square_avg", "acc_delta"]);
    adadeltaStep(params, grads, states, lr, rho, eps, weightDecay, maximize);
  }
}

const ADAFACTOR_DEFAULTS = {
  lr: 0.01,
  beta2Decay: -0.8,
  eps: [null, 1e-3] as readonly [number | null, number],
  d: 1,
  weightDecay: 0,
  maximize: false,
};
export type AdafactorOptions = typeof ADAFACTOR_DEFAULTS;

/** Keeps a matrix's running squares as a column and a row. */
export class Adafactor extends Optimizer<AdafactorOptions> {
  constructor(params: Params<AdafactorOptions>, options: Partial<AdafactorOptions> = {}) {
    super(params, ADAFACTOR_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: AdafactorOptions): void {
    const { lr, beta2Decay, eps, d, weightDecay, maximize } = options;
    for (const [place, param] of params.entries()) {
      const names = param.ndim > 1 ? ["row_var", "col_var"] : ["variance"];
      const states = this.countedStates([param], names);
      adafactorStep(
        [param],
        [grads[place]],
        states,
        lr,
        beta2Decay,
        ...eps,
        d,
        weightDecay,
        maximize,
      );
    }
  }
}
