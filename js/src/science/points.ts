// Quasi-random points in the unit cube, as the rows of a matrix.

import { bind } from "../engine/call.js";
import { withDefaults } from "../options.js";
import type { Generator } from "../random.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";

export interface SequenceOptions extends Placement {
  /** How many points to pass over first. */
  skip?: number;
  /** Scrambles the sequence. */
  seed?: number | bigint | null;
}

const sobolPoints = bind<Tensor>("private", "sobol_points");
const haltonPoints = bind<Tensor>("private", "halton_points");
const hypercube = bind<Tensor>("private", "latin_hypercube");
const unevenness = bind<Tensor>("private", "discrepancy");

const PLACED: Placement = { dtype: undefined, device: undefined };
const SEQUENCE: SequenceOptions = { ...PLACED, skip: 0, seed: null };

/** Points of Sobol's sequence, which has `2 ** bits` of them. */
export function sobol(
  count: number,
  dimensions: number,
  options: SequenceOptions & { bits?: number } = {},
): Tensor {
  const { bits, seed, skip, ...place } = withDefaults("sobol", { ...SEQUENCE, bits: 30 }, options);
  return sobolPoints(dimensions, bits, seed, skip, count, place);
}

/** Points of Halton's sequence. */
export function halton(count: number, dimensions: number, options: SequenceOptions = {}): Tensor {
  const { seed, skip, ...place } = withDefaults("halton", SEQUENCE, options);
  return haltonPoints(dimensions, seed, skip, count, place);
}

/** A sample with one point in each of the equal slices of every axis. */
export function latinHypercube(
  count: number,
  dimensions: number,
  options: Placement & { scramble?: boolean; strength?: 1 | 2; generator?: Generator } = {},
): Tensor {
  const defaults: typeof options = { ...PLACED, scramble: true, strength: 1, generator: undefined };
  const { scramble, strength, ...rest } = withDefaults("latinHypercube", defaults, options);
  return hypercube(dimensions, scramble, strength, count, rest);
}

/** How far points are from filling the unit cube evenly. */
export function discrepancy(points: Tensor, method: "CD" | "WD" | "MD" | "L2-star" = "CD"): Tensor {
  return unevenness(points, method, false);
}
