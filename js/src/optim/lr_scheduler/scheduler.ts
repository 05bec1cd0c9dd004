// What all schedules share.

import { Optimizer } from "../optimizer.js";

/** One value for all groups of parameters, or one for each. */
export type PerGroup<Value> = Value | readonly Value[];

/** A schedule's progress and the rates that it set, fit for JSON. */
export interface SchedulerState {
  lastEpoch: number;
  lastLr: number[];
  baseLrs?: number[];
  /** `null` stands for an infinity, which JSON lacks. */
  best?: number | null;
  numBadEpochs?: number;
  cooldownCounter?: number;
  schedulers?: SchedulerState[];
}

/** Each group's rate before any schedule changed it. */
export const initialRates = new WeakMap<object, number>();

export function forEachGroup<Value>(
  optimizer: Optimizer,
  name: string,
  given: PerGroup<Value>,
): Value[] {
  const { length } = groupsOf(optimizer);
  if (!Array.isArray(given)) return Array(length).fill(given);
  if (given.length === length) return given;
  throw new RangeError(`expected ${length} values of ${name}, but got ${given.length}`);
}

export function groupsOf(optimizer: Optimizer): { lr: number }[] {
  if (optimizer instanceof Optimizer) return optimizer.paramGroups;
  throw new TypeError("a schedule needs an optimizer");
}

export function requireWithin(
  owner: string,
  low: number,
  high: number,
  values: Record<string, number>,
): void {
  for (const [name, value] of Object.entries(values)) {
    if (!(typeof value === "number" && value >= low && value <= high))
      throw new RangeError(`${owner}: ${name} cannot be ${value}`);
  }
}

export abstract class Schedule {
  /** How many steps have been taken. */
  lastEpoch = 0;

  constructor(readonly optimizer: Optimizer) {
    groupsOf(optimizer);
  }

  /** The rate of each group. */
  getLastLr(): number[] {
    return this.optimizer.paramGroups.map((group) => group.lr);
  }

  protected setRates(rates: readonly number[]): void {
    for (const [place, group] of this.optimizer.paramGroups.entries())
      group.lr = rates[place] ?? group.lr;
  }

  stateDict(): SchedulerState {
    return { lastEpoch: this.lastEpoch, lastLr: this.getLastLr() };
  }

  /** Goes on from a saved state, and gives the optimizer its rates. */
  loadStateDict(state: SchedulerState): void {
    if (!Number.isInteger(state?.lastEpoch) || !Array.isArray(state.lastLr))
      throw new TypeError("loadStateDict: this is not the state of a schedule");
    this.setRates(forEachGroup(this.optimizer, "lr", state.lastLr));
    this.lastEpoch = state.lastEpoch;
  }
}

/** For a schedule of your own, write `getLr`, and call `start` at the end of the constructor. */
export abstract class LRScheduler extends Schedule {
  baseLrs: number[];

  constructor(optimizer: Optimizer) {
    super(optimizer);
    this.baseLrs = optimizer.paramGroups.map((group) => initialRates.get(group) ?? group.lr);
    for (const [place, group] of optimizer.paramGroups.entries())
      initialRates.set(group, this.baseLrs[place]);
  }

  /** The rates for `lastEpoch`. A schedule that scales the present ones can be chained. */
  protected abstract getLr(): number[];

  /** Sets the rates of the first step. */
  start(): void {
    this.lastEpoch = 0;
    this.setRates(this.getLr());
  }

  step(): void {
    this.lastEpoch++;
    this.setRates(this.getLr());
  }

  override stateDict(): SchedulerState {
    return { ...super.stateDict(), baseLrs: [...this.baseLrs] };
  }

  override loadStateDict(state: SchedulerState): void {
    super.loadStateDict(state);
    this.baseLrs = [...(state.baseLrs ?? this.baseLrs)];
  }
}
