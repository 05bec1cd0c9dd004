// Schedules made of other schedules.

import type { Optimizer } from "../optimizer.js";
import { LRScheduler, type SchedulerState } from "./scheduler.js";

abstract class Combined extends LRScheduler {
  readonly schedulers: readonly LRScheduler[];

  constructor(optimizer: Optimizer, schedulers: readonly LRScheduler[]) {
    super(optimizer);
    const belongs = (inner: LRScheduler) =>
      inner instanceof LRScheduler && inner.optimizer === optimizer;
    if (schedulers.length === 0 || !schedulers.every(belongs))
      throw new RangeError(
        `${new.target.name}: expected schedules of one optimizer that need no metric`,
      );
    this.schedulers = [...schedulers];
  }

  protected getLr(): number[] {
    return this.getLastLr();
  }

  override stateDict(): SchedulerState {
    return { ...super.stateDict(), schedulers: this.schedulers.map((inner) => inner.stateDict()) };
  }

  override loadStateDict(state: SchedulerState): void {
    if (state?.schedulers?.length !== this.schedulers.length)
      throw new RangeError(
        `loadStateDict: expected the states of ${this.schedulers.length} schedules`,
      );
    for (const [place, inner] of state.schedulers.entries())
      this.schedulers[place].loadStateDict(inner);
    super.loadStateDict(state);
  }
}

/** Steps all of `schedulers` at each step. */
export class ChainedScheduler extends Combined {
  constructor(schedulers: readonly LRScheduler[]) {
    super(schedulers[0]?.optimizer, schedulers);
  }

  override start(): void {
    super.start();
    for (const inner of this.schedulers) inner.start();
  }

  override step(): void {
    super.step();
    for (const inner of this.schedulers) inner.step();
  }
}

/** Follows each of `schedulers` in turn, changing at the `milestones`. */
export class SequentialLR extends Combined {
  constructor(
    optimizer: Optimizer,
    schedulers: readonly LRScheduler[],
    readonly milestones: readonly number[],
  ) {
    super(optimizer, schedulers);
    if (milestones.length !== schedulers.length - 1)
      throw new RangeError(
        `SequentialLR: ${schedulers.length} schedules need ${schedulers.length - 1} milestones`,
      );
    this.start();
  }

  #enter(phase: number): void {
    this.setRates(this.baseLrs);
    this.schedulers[phase].start();
  }

  override start(): void {
    super.start();
    this.#enter(0);
  }

  override step(): void {
    super.step();
    const phase = this.milestones.filter((at) => at <= this.lastEpoch).length;
    if (this.milestones[phase - 1] === this.lastEpoch) this.#enter(phase);
    else this.schedulers[phase].step();
  }
}
