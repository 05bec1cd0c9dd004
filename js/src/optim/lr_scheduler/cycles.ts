// Schedules that follow a cosine or a ramp between two rates.

import { withDefaults } from "../../options.js";
import type { Optimizer } from "../optimizer.js";
import {
  forEachGroup,
  initialRates,
  LRScheduler,
  type PerGroup,
  requireWithin,
  type SchedulerState,
} from "./scheduler.js";

const CURVES = {
  cos: (from: number, to: number, done: number) =>
    to + ((from - to) * (1 + Math.cos(Math.PI * done))) / 2,
  linear: (from: number, to: number, done: number) => from + (to - from) * done,
};

/** Lowers the rates to `etaMin` along half a cosine of `tMax` steps. */
export class CosineAnnealingLR extends LRScheduler {
  readonly etaMin: number;

  constructor(
    optimizer: Optimizer,
    readonly tMax: number,
    options: { etaMin?: number } = {},
  ) {
    super(optimizer);
    this.etaMin = withDefaults("CosineAnnealingLR", { etaMin: 0 }, options).etaMin;
    requireWithin("CosineAnnealingLR", 1, Infinity, { tMax });
  }

  protected getLr(): number[] {
    const { lastEpoch, tMax, etaMin } = this;
    if (lastEpoch === 0) return this.getLastLr();
    const [now, before] = [lastEpoch, lastEpoch - 1].map((step) => CURVES.cos(1, 0, step / tMax));
    // At the bottom there is nothing left to scale.
    const wasAtBottom = (lastEpoch - 1 - tMax) % (2 * tMax) === 0;
    return this.getLastLr().map((rate, place) =>
      wasAtBottom
        ? rate + ((this.baseLrs[place] ?? etaMin) - etaMin) * now
        : etaMin + ((rate - etaMin) * now) / before,
    );
  }
}

/** Anneals for `t0` steps, then starts again, each time for `tMult` times as long. */
export class CosineAnnealingWarmRestarts extends LRScheduler {
  readonly tMult: number;
  readonly etaMin: number;

  constructor(
    optimizer: Optimizer,
    readonly t0: number,
    options: { tMult?: number; etaMin?: number } = {},
  ) {
    super(optimizer);
    const { tMult, etaMin } = withDefaults(new.target.name, { tMult: 1, etaMin: 0 }, options);
    requireWithin(new.target.name, 1, Infinity, { t0, tMult });
    [this.tMult, this.etaMin] = [tMult, etaMin];
    this.start();
  }

  protected getLr(): number[] {
    let [step, period] = [this.tMult === 1 ? this.lastEpoch % this.t0 : this.lastEpoch, this.t0];
    while (step >= period) [step, period] = [step - period, period * this.tMult];
    return this.baseLrs.map((rate) => CURVES.cos(rate, this.etaMin, step / period));
  }
}

interface MomentumOptions {
  /** Whether the momentum, or the first of `betas`, falls as the rate rises. */
  cycleMomentum?: boolean;
  baseMomentum?: PerGroup<number>;
  maxMomentum?: PerGroup<number>;
}

/** Moves the rates and the momentum in opposite ways. */
abstract class Cycle extends LRScheduler {
  readonly #momenta: [base: number[], most: number[]] | undefined;

  constructor(optimizer: Optimizer, lowRates: number[], options: Required<MomentumOptions>) {
    super(optimizer);
    const { cycleMomentum, baseMomentum, maxMomentum } = options;
    if (cycleMomentum && !("betas" in optimizer.defaults || "momentum" in optimizer.defaults))
      throw new RangeError(
        `${new.target.name}: this optimizer has no momentum; set cycleMomentum to false`,
      );
    this.#momenta = cycleMomentum
      ? [
          forEachGroup(optimizer, "baseMomentum", baseMomentum),
          forEachGroup(optimizer, "maxMomentum", maxMomentum),
        ]
      : undefined;
    this.baseLrs = lowRates;
    for (const [place, group] of optimizer.paramGroups.entries())
      initialRates.set(group, lowRates[place]);
  }

  /** From 0 at the low rate to 1 at the peak. */
  protected abstract height(): number;

  protected override setRates(rates: readonly number[]): void {
    super.setRates(rates);
    const [base, most] = this.#momenta ?? [[], []];
    for (const [place, lowest] of base.entries()) {
      const momentum = CURVES.linear(most[place], lowest, this.height());
      const group = this.optimizer.paramGroups[place] as { betas?: number[]; momentum?: number };
      if (group.betas) group.betas = [momentum, group.betas[1]];
      else group.momentum = momentum;
    }
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    // The momentum follows from the step, which is only now known.
    this.setRates(state.lastLr);
  }
}

const ONE_CYCLE_DEFAULTS = {
  totalSteps: Number.NaN,
  epochs: Number.NaN,
  stepsPerEpoch: Number.NaN,
  pctStart: 0.3,
  annealStrategy: "cos" as keyof typeof CURVES,
  cycleMomentum: true,
  baseMomentum: 0.85 as PerGroup<number>,
  maxMomentum: 0.95 as PerGroup<number>,
  divFactor: 25,
  finalDivFactor: 1e4,
  threePhase: false,
};
export type OneCycleOptions = Partial<typeof ONE_CYCLE_DEFAULTS>;

/** Raises the rates to `maxLr`, then lowers them far below where they began. */
export class OneCycleLR extends Cycle {
  readonly totalSteps: number;
  readonly #curve: typeof CURVES.cos;
  /** Where each phase ends: its step, its rate as a share of the first, and its height. */
  readonly #corners: [step: number, rate: number, height: number][];

  /** It needs `totalSteps`, or `epochs` and `stepsPerEpoch`. */
  constructor(optimizer: Optimizer, maxLr: PerGroup<number>, options: OneCycleOptions) {
    const settings = withDefaults("OneCycleLR", ONE_CYCLE_DEFAULTS, options);
    const { pctStart, annealStrategy, divFactor, finalDivFactor } = settings;
    const totalSteps = options.totalSteps ?? settings.epochs * settings.stepsPerEpoch;
    requireWithin("OneCycleLR", 1, Infinity, { totalSteps });
    requireWithin("OneCycleLR", 0, 1, { pctStart });
    if (!Object.hasOwn(CURVES, annealStrategy))
      throw new RangeError(
        `OneCycleLR: annealStrategy is "cos" or "linear", not "${annealStrategy}"`,
      );
    super(
      optimizer,
      forEachGroup(optimizer, "maxLr", maxLr).map((rate) => rate / divFactor),
      settings,
    );
    const peak = pctStart * totalSteps - 1;
    this.totalSteps = totalSteps;
    this.#curve = CURVES[annealStrategy];
    this.#corners = [
      [0, 1, 0],
      [peak, divFactor, 1],
      [totalSteps - 1, 1 / finalDivFactor, 0],
    ];
    if (settings.threePhase) this.#corners.splice(2, 0, [2 * peak, 1, 0]);
    this.start();
  }

  #follow(column: 1 | 2): number {
    const corners = this.#corners;
    const next = corners.findIndex(
      ([step], place) => place > 0 && (this.lastEpoch <= step || place === corners.length - 1),
    );
    const [from, to] = [corners[next - 1], corners[next]];
    const done = to[0] === from[0] ? 1 : (this.lastEpoch - from[0]) / (to[0] - from[0]);
    return this.#curve(from[column], to[column], done);
  }

  protected height(): number {
    return this.#follow(2);
  }

  protected getLr(): number[] {
    if (this.lastEpoch > this.totalSteps)
      throw new RangeError(
        `OneCycleLR: step ${this.lastEpoch} is past the ${this.totalSteps} planned`,
      );
    return this.baseLrs.map((rate) => rate * this.#follow(1));
  }
}

const CYCLIC_DEFAULTS = {
  stepSizeUp: 2000,
  stepSizeDown: null as number | null,
  mode: "triangular" as "triangular" | "triangular2" | "exp_range",
  gamma: 1,
  scaleFn: null as ((count: number) => number) | null,
  scaleMode: "cycle" as "cycle" | "iterations",
  cycleMomentum: true,
  baseMomentum: 0.8 as PerGroup<number>,
  maxMomentum: 0.9 as PerGroup<number>,
};
export type CyclicOptions = Partial<typeof CYCLIC_DEFAULTS>;

/** Ramps the rates up to `maxLr` and back, again and again. */
export class CyclicLR extends Cycle {
  readonly #peaks: number[];
  readonly #ramps: [up: number, down: number];
  readonly #scale: (cycle: number, step: number) => number;

  constructor(
    optimizer: Optimizer,
    baseLr: PerGroup<number>,
    maxLr: PerGroup<number>,
    options: CyclicOptions = {},
  ) {
    const settings = withDefaults("CyclicLR", CYCLIC_DEFAULTS, options);
    const { stepSizeUp, mode, gamma, scaleFn, scaleMode } = settings;
    const stepSizeDown = settings.stepSizeDown ?? stepSizeUp;
    requireWithin("CyclicLR", 1, Infinity, { stepSizeUp, stepSizeDown });
    const scales = {
      triangular: () => 1,
      triangular2: (cycle: number) => 0.5 ** (cycle - 1),
      exp_range: (_: number, step: number) => gamma ** step,
    };
    if (!Object.hasOwn(scales, mode) || !["cycle", "iterations"].includes(scaleMode))
      throw new RangeError(`CyclicLR: there is no mode "${mode}" with scaleMode "${scaleMode}"`);
    super(optimizer, [...forEachGroup(optimizer, "baseLr", baseLr)], settings);
    this.#peaks = forEachGroup(optimizer, "maxLr", maxLr);
    this.#ramps = [stepSizeUp, stepSizeDown];
    this.#scale = scaleFn
      ? (cycle, step) => scaleFn(scaleMode === "cycle" ? cycle : step)
      : scales[mode];
    this.start();
  }

  protected height(): number {
    const [up, down] = this.#ramps;
    const [cycle, step] = [
      Math.floor(this.lastEpoch / (up + down)) + 1,
      this.lastEpoch % (up + down),
    ];
    return (
      (step <= up ? step / up : (up + down - step) / down) * this.#scale(cycle, this.lastEpoch)
    );
  }

  protected getLr(): number[] {
    return this.baseLrs.map((rate, place) =>
      CURVES.linear(rate, this.#peaks[place], this.height()),
    );
  }
}
