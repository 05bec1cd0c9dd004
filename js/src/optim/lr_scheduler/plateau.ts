// The schedule that follows a metric.

import { withDefaults } from "../../options.js";
import type { Optimizer } from "../optimizer.js";
import {
  forEachGroup,
  type PerGroup,
  requireWithin,
  Schedule,
  type SchedulerState,
} from "./scheduler.js";

const DEFAULTS = {
  mode: "min" as "min" | "max",
  factor: 0.1,
  patience: 10,
  threshold: 1e-4,
  thresholdMode: "rel" as "rel" | "abs",
  cooldown: 0,
  minLr: 0 as PerGroup<number>,
  eps: 1e-8,
};
export type PlateauOptions = Partial<typeof DEFAULTS>;

/** Multiplies the rates by `factor` once a metric has not improved for `patience` steps. */
export class ReduceLROnPlateau extends Schedule {
  best: number;
  numBadEpochs = 0;
  cooldownCounter = 0;
  readonly #settings: typeof DEFAULTS;
  /** 1 if higher is better, and else -1. */
  readonly #sign: number;

  constructor(optimizer: Optimizer, options: PlateauOptions = {}) {
    super(optimizer);
    this.#settings = withDefaults("ReduceLROnPlateau", DEFAULTS, options);
    const { mode, thresholdMode, factor, minLr } = this.#settings;
    if (!["min", "max"].includes(mode) || !["rel", "abs"].includes(thresholdMode))
      throw new RangeError(
        `ReduceLROnPlateau: there is no mode "${mode}" with thresholdMode "${thresholdMode}"`,
      );
    requireWithin("ReduceLROnPlateau", 0, 1 - Number.EPSILON, { factor });
    forEachGroup(optimizer, "minLr", minLr);
    this.#sign = mode === "max" ? 1 : -1;
    this.best = -this.#sign * Infinity;
  }

  /** Takes note of the metric's latest value. */
  step(metric: number): void {
    if (typeof metric !== "number")
      throw new TypeError("ReduceLROnPlateau: step needs a number, such as `await loss.item()`");
    const { threshold, thresholdMode, patience, cooldown } = this.#settings;
    const margin = this.#sign * threshold;
    const goal = thresholdMode === "rel" ? this.best * (1 + margin) : this.best + margin;
    this.lastEpoch++;
    if (this.#sign * metric > this.#sign * goal) [this.best, this.numBadEpochs] = [metric, 0];
    else this.numBadEpochs++;
    if (this.cooldownCounter > 0)
      [this.cooldownCounter, this.numBadEpochs] = [this.cooldownCounter - 1, 0];
    if (this.numBadEpochs > patience) {
      this.#reduce();
      [this.cooldownCounter, this.numBadEpochs] = [cooldown, 0];
    }
  }

  #reduce(): void {
    const { factor, minLr, eps } = this.#settings;
    const floors = forEachGroup(this.optimizer, "minLr", minLr);
    for (const [place, group] of this.optimizer.paramGroups.entries()) {
      const lowered = Math.max(group.lr * factor, floors[place]);
      if (group.lr - lowered > eps) group.lr = lowered;
    }
  }

  override stateDict(): SchedulerState {
    const { best, numBadEpochs, cooldownCounter } = this;
    return { ...super.stateDict(), best, numBadEpochs, cooldownCounter };
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    this.best = state.best ?? -this.#sign * Infinity;
    this.numBadEpochs = state.numBadEpochs ?? 0;
    this.cooldownCounter = state.cooldownCounter ?? 0;
  }
}
