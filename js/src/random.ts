// Seeds and generators. One seed gives one stream on every device, and in Python.

import { bind } from "./engine/call.js";
import { FROM_ENGINE, Resource } from "./engine/resource.js";
import { tidy } from "./memory.js";
import type { Tensor } from "./tensor.js";

const newGenerator = bind<Resource>("native", "generator");
const seedGenerator = bind("native", "seed_generator");
const initialSeed = bind<number | bigint>("native", "initial_seed");
const generatorState = bind<Tensor>("native", "generator_state");
const setGeneratorState = bind("native", "set_generator_state");

function checked(seed: number | bigint): bigint {
  if (typeof seed === "bigint" || Number.isSafeInteger(seed)) return BigInt(seed);
  throw new TypeError(`a seed must be an integer, not ${seed}`);
}

/** A stream of random numbers of its own, for the `generator` option. */
export class Generator extends Resource {
  constructor(seed: number | bigint);
  /** @internal */
  constructor(stream: Resource);
  constructor(source: number | bigint | Resource) {
    const stream = source instanceof Resource ? source : newGenerator(checked(source));
    super(stream._surrender(), FROM_ENGINE);
    this._isKept = true;
  }

  manualSeed(seed: number | bigint): this {
    seedGenerator(this, checked(seed));
    return this;
  }

  initialSeed(): bigint {
    return BigInt(initialSeed(this));
  }

  getState(): Tensor {
    return generatorState(this);
  }

  setState(state: Tensor): this {
    setGeneratorState(this, state);
    return this;
  }
}

/** Restarts the stream that operations use when given no generator. */
export function manualSeed(seed: number | bigint): void {
  const global = newGenerator(null);
  seedGenerator(global, checked(seed));
  global.dispose();
}

/** The state of that stream, as bytes on the CPU. */
export function getRngState(): Tensor {
  return tidy(() => generatorState(newGenerator(null)));
}

export function setRngState(state: Tensor): void {
  tidy(() => setGeneratorState(newGenerator(null), state));
}
