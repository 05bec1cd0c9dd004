// Modules that hold other modules.

import type { Tensor } from "../tensor.js";
import { Module } from "./module.js";

/** A module from one tensor to another. */
export type Transform = Module & { forward(input: Tensor): Tensor };

/** Modules under the names `0`, `1` and so on. */
export class ModuleList<Item = Module> extends Module implements Iterable<Item> {
  readonly items: Item[];

  constructor(items: Iterable<Item> = []) {
    super();
    this.items = [...items];
  }

  /** @internal */
  override _keyOf(field: string): string {
    return field === "items" ? "" : field;
  }

  get length(): number {
    return this.items.length;
  }

  /** Negative places count from the end. */
  at(place: number): Item {
    const item = this.items.at(place);
    if (item === undefined)
      throw new RangeError(`there is no module ${place} among ${this.length}`);
    return item;
  }

  append(item: Item): this {
    this.items.push(item);
    return this;
  }

  [Symbol.iterator](): Iterator<Item> {
    return this.items[Symbol.iterator]();
  }
}

/** Modules under names of your choice. */
export class ModuleDict<Item = Module> extends Module implements Iterable<[string, Item]> {
  readonly items = new Map<string, Item>();

  constructor(items: Record<string, Item> = {}) {
    super();
    for (const [name, item] of Object.entries(items)) this.set(name, item);
  }

  /** @internal */
  override _keyOf(field: string): string {
    return field === "items" ? "" : field;
  }

  get(name: string): Item {
    const item = this.items.get(name);
    if (item === undefined)
      throw new RangeError(
        `there is no module "${name}" among ${[...this.items.keys()].join(", ")}`,
      );
    return item;
  }

  set(name: string, item: Item): this {
    if (name === "" || name.includes("."))
      throw new RangeError(`ModuleDict: "${name}" cannot be a name`);
    this.items.set(name, item);
    return this;
  }

  [Symbol.iterator](): Iterator<[string, Item]> {
    return this.items.entries();
  }
}

type Step = Transform | ((input: Tensor) => Tensor);

/** Modules or plain functions, each applied to the result of the one before. */
export class Sequential extends ModuleList<Step> {
  constructor(...steps: Step[]) {
    super(steps);
    const place = steps.findIndex(
      (step) => typeof step !== "function" && !(step instanceof Module),
    );
    if (place >= 0)
      throw new TypeError(`Sequential: argument ${place} is neither a module nor a function`);
  }

  forward(input: Tensor): Tensor {
    return this.items.reduce(
      (x, step) => (typeof step === "function" ? step(x) : step.forward(x)),
      input,
    );
  }
}
