// Schedules that multiply the rates by a function of the step.

import { withDefaults } from "../../options.js";
import type { Optimizer } from "../optimizer.js";
import { forEachGroup, LRScheduler, type PerGroup, requireWithin } from "./scheduler.js";

type Factor = (epoch: number) => number;

/** Multiplies the present rates at each step. */
abstract class Scaling extends LRScheduler {
  readonly #changes: Factor[];

  constructor(optimizer: Optimizer, change: PerGroup<Factor>) {
    super(optimizer);
    this.#changes = forEachGroup(optimizer, "lrLambda", change);
    this.start();
  }

  protected getLr(): number[] {
    return this.getLastLr().map(
      (rate, place) => rate * (this.#changes[place] ?? this.#changes[0])(this.lastEpoch),
    );
  }
}

/** The changes from step to step whose product so far is `factor`. */
function changesOf(factor: Factor): Factor {
  return (epoch) => {
    const before = epoch > 0 ? factor(epoch - 1) : 1;
    return before === 0 ? 1 : factor(epoch) / before;
  };
}

function gammaOf(owner: string, options: { gamma?: number }): number {
  const { gamma } = withDefaults(owner, { gamma: 0.1 }, options);
  requireWithin(owner, 0, Infinity, { gamma });
  return gamma;
}

/** Multiplies the rates by `gamma` every `stepSize` steps. */
export class StepLR extends Scaling {
  constructor(optimizer: Optimizer, stepSize: number, options: { gamma?: number } = {}) {
    requireWithin("StepLR", 1, Infinity, { stepSize });
    const gamma = gammaOf("StepLR", options);
    super(optimizer, (epoch) => (epoch > 0 && epoch % stepSize === 0 ? gamma : 1));
  }
}

/** Multiplies the rates by `gamma` at each of the `milestones`. */
export class MultiStepLR extends Scaling {
  constructor(
    optimizer: Optimizer,
    milestones: Iterable<number>,
    options: { gamma?: number } = {},
  ) {
    const [all, gamma] = [[...milestones], gammaOf("MultiStepLR", options)];
    super(optimizer, (epoch) => gamma ** all.filter((at) => at === epoch).length);
  }
}

/** Multiplies the rates by `gamma` at every step. */
export class ExponentialLR extends Scaling {
  constructor(optimizer: Optimizer, gamma: number) {
    requireWithin("ExponentialLR", 0, Infinity, { gamma });
    super(optimizer, (epoch) => (epoch > 0 ? gamma : 1));
  }
}

/** Holds the rates at `factor` times their value for the first `totalIters` steps. */
export class ConstantLR extends Scaling {
  constructor(optimizer: Optimizer, options: { factor?: number; totalIters?: number } = {}) {
    const { factor, totalIters } = withDefaults(
      "ConstantLR",
      { factor: 1 / 3, totalIters: 5 },
      options,
    );
    requireWithin("ConstantLR", Number.MIN_VALUE, 1, { factor });
    requireWithin("ConstantLR", 0, Infinity, { totalIters });
    super(
      optimizer,
      changesOf((epoch) => (epoch < totalIters ? factor : 1)),
    );
  }
}

/** Moves a factor on the rates from `startFactor` to `endFactor` in `totalIters` steps. */
export class LinearLR extends Scaling {
  constructor(
    optimizer: Optimizer,
    options: { startFactor?: number; endFactor?: number; totalIters?: number } = {},
  ) {
    const defaults = { startFactor: 1 / 3, endFactor: 1, totalIters: 5 };
    const { startFactor, endFactor, totalIters } = withDefaults("LinearLR", defaults, options);
    requireWithin("LinearLR", Number.MIN_VALUE, 1, { startFactor });
    requireWithin("LinearLR", 0, 1, { endFactor });
    requireWithin("LinearLR", 1, Infinity, { totalIters });
    const factor: Factor = (epoch) =>
      startFactor + (endFactor - startFactor) * Math.min(epoch / totalIters, 1);
    super(optimizer, changesOf(factor));
  }
}

/** Lowers the rates to zero in `totalIters` steps, as a `power` of the share that is left. */
export class PolynomialLR extends Scaling {
  constructor(optimizer: Optimizer, options: { totalIters?: number; power?: number } = {}) {
    const { totalIters, power } = withDefaults(
      "PolynomialLR",
      { totalIters: 5, power: 1 },
      options,
    );
    requireWithin("PolynomialLR", 1, Infinity, { totalIters });
    requireWithin("PolynomialLR", 0, Infinity, { power });
    super(
      optimizer,
      changesOf((epoch) => Math.max(1 - epoch / totalIters, 0) ** power),
    );
  }
}

/** Multiplies the rates by `lrLambda(step)` at every step. */
export class MultiplicativeLR extends Scaling {
  constructor(optimizer: Optimizer, lrLambda: PerGroup<Factor>) {
    const factors = forEachGroup(optimizer, "lrLambda", lrLambda);
    super(
      optimizer,
      factors.map((factor) => (epoch: number) => (epoch > 0 ? factor(epoch) : 1)),
    );
  }
}

/** Sets the rates to their first values times `lrLambda(step)`. */
export class LambdaLR extends LRScheduler {
  readonly #factors: Factor[];

  constructor(optimizer: Optimizer, lrLambda: PerGroup<Factor>) {
    super(optimizer);
    this.#factors = forEachGroup(optimizer, "lrLambda", lrLambda);
    this.start();
  }

  protected getLr(): number[] {
    return this.baseLrs.map((rate, place) => rate * this.#factors[place](this.lastEpoch));
  }
}
