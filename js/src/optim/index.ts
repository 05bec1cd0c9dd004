// `rl.optim`: the optimizers, with PyTorch's options. The updates themselves are the engine's.

import { bind } from "../engine/call.js";
import { keep } from "../memory.js";
import type { Tensor } from "../tensor.js";
import { Optimizer, type Params } from "./optimizer.js";

export { Optimizer, type ParamGroup, type Params } from "./optimizer.js";

const sgdStep = bind<(Tensor | null)[]>("private", "sgd_step");
const adamStep = bind("private", "adam_step");
const rmspropStep = bind("private", "rmsprop_step");
const adagradStep = bind("private", "adagrad_step");

const SGD_DEFAULTS = {
  lr: 1e-3,
  momentum: 0,
  dampening: 0,
  weightDecay: 0,
  nesterov: false,
  maximize: false,
};
export type SGDOptions = typeof SGD_DEFAULTS;

export class SGD extends Optimizer<SGDOptions> {
  constructor(params: Params<SGDOptions>, options: Partial<SGDOptions> = {}) {
    super(params, SGD_DEFAULTS, options);
    if (
      this.paramGroups.some(
        (group) => group.nesterov && (group.momentum === 0 || group.dampening !== 0),
      )
    ) {
      throw new RangeError("SGD: nesterov needs a momentum, and no dampening");
    }
  }

  protected update(params: Tensor[], grads: Tensor[], options: SGDOptions): void {
    const { lr, momentum, dampening, weightDecay, nesterov, maximize } = options;
    const before = params.map((param) => this.state.get(param)?.momentum_buffer ?? null);
    const after = sgdStep(
      params,
      grads,
      before,
      lr,
      momentum,
      dampening,
      weightDecay,
      nesterov,
      maximize,
    );
    after.forEach((buffer, place) => {
      if (buffer && !before[place]) this.stateOf(params[place]).momentum_buffer = keep(buffer);
    });
  }
}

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
    const states = this.countedStates(params, ["sum"], initialAccumulatorValue);
    adagradStep(params, grads, states, lr, lrDecay, eps, weightDecay, maximize);
  }
}
