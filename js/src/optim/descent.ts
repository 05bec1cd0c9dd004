// Optimizers that follow the gradient, its momentum or its sign.

import { bind } from "../engine/call.js";
import { keep } from "../memory.js";
import type { Tensor } from "../tensor.js";
import { Optimizer, type ParamGroup, type Params } from "./optimizer.js";

const sgdStep = bind<(Tensor | null)[]>("private", "sgd_step");
const asgdStep = bind("private", "asgd_step");
const rpropStep = bind("private", "rprop_step");
const muonStep = bind("private", "muon_step");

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
  }

  protected override checkGroup({ nesterov, momentum, dampening }: SGDOptions): void {
    if (nesterov && (momentum === 0 || dampening !== 0))
      throw new RangeError("SGD: nesterov needs a momentum, and no dampening");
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

const ASGD_DEFAULTS = {
  lr: 0.01,
  lambd: 1e-4,
  alpha: 0.75,
  t0: 1e6,
  weightDecay: 0,
  maximize: false,
};
export type ASGDOptions = typeof ASGD_DEFAULTS;

/** Also keeps, from step `t0` on, the average of each parameter, as its state `ax`. */
export class ASGD extends Optimizer<ASGDOptions> {
  constructor(params: Params<ASGDOptions>, options: Partial<ASGDOptions> = {}) {
    super(params, ASGD_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: ASGDOptions): void {
    const { lr, lambd, alpha, t0, weightDecay, maximize } = options;
    const first = { eta: lr, mu: 1 };
    const states = this.countedStates(params, ["eta", "mu", "ax"], first);
    asgdStep(params, grads, states, lr, lambd, alpha, t0, weightDecay, maximize);
  }
}

const RPROP_DEFAULTS = {
  lr: 0.01,
  etas: [0.5, 1.2] as readonly [number, number],
  stepSizes: [1e-6, 50] as readonly [number, number],
  maximize: false,
};
export type RpropOptions = typeof RPROP_DEFAULTS;

export class Rprop extends Optimizer<RpropOptions> {
  constructor(params: Params<RpropOptions>, options: Partial<RpropOptions> = {}) {
    super(params, RPROP_DEFAULTS, options);
  }

  protected update(params: Tensor[], grads: Tensor[], options: RpropOptions): void {
    const { lr, etas, stepSizes, maximize } = options;
    const states = this.countedStates(params, ["prev", "step_size"], { step_size: lr });
    rpropStep(params, grads, states, ...etas, ...stepSizes, maximize);
  }
}

/** The factor on Muon's learning rate, from a matrix's rows and columns. */
const GAINS = {
  original: (rows: number, columns: number) => Math.sqrt(Math.max(1, rows / columns)),
  match_rms_adamw: (rows: number, columns: number) => 0.2 * Math.sqrt(Math.max(rows, columns)),
  spectral_unclamped: (rows: number, columns: number) => Math.sqrt(rows / columns),
};

const MUON_DEFAULTS = {
  lr: 1e-3,
  weightDecay: 0.1,
  momentum: 0.95,
  nesterov: true,
  nsCoefficients: [3.4445, -4.775, 2.0315] as readonly [number, number, number],
  eps: 1e-7,
  nsSteps: 5,
  adjustLrFn: "original" as keyof typeof GAINS,
};
export type MuonOptions = typeof MUON_DEFAULTS;

/** Steps each matrix along its momentum, made nearly orthogonal. */
export class Muon extends Optimizer<MuonOptions> {
  constructor(params: Params<MuonOptions>, options: Partial<MuonOptions> = {}) {
    super(params, MUON_DEFAULTS, options);
  }

  protected override checkGroup({ params, adjustLrFn }: ParamGroup<MuonOptions>): void {
    const other = params.find((param) => param.ndim !== 2);
    if (other) throw new RangeError(`Muon: expected matrices, but got shape [${other.shape}]`);
    if (!Object.hasOwn(GAINS, adjustLrFn))
      throw new RangeError(`Muon: adjustLrFn is one of ${Object.keys(GAINS).join(", ")}`);
  }

  protected update(params: Tensor[], grads: Tensor[], options: MuonOptions): void {
    const { lr, weightDecay, momentum, nesterov, nsCoefficients, nsSteps, eps } = options;
    for (const [place, param] of params.entries()) {
      const state = this.stateOf(param);
      state.momentum_buffer ??= keep(param.newZeros(param.shape));
      const gain = GAINS[options.adjustLrFn](param.size(0), param.size(1));
      const settings = [lr, gain, weightDecay, momentum, nesterov, ...nsCoefficients, nsSteps, eps];
      muonStep(param, grads[place], state.momentum_buffer, ...settings);
    }
  }
}
