// Named generators, and variates. Each sampler draws once for each element of its parameters.

import { bind } from "../engine/call.js";
import type { Resource } from "../engine/resource.js";
import { Generator } from "../random.js";
import type { Tensor } from "../tensor.js";
import type { Ints } from "../types.js";

type Sampler<Given extends unknown[]> = (...given: [...Given, generator?: Generator]) => Tensor;

const named = bind<Resource>("private", "bit_generator");
const sampler = (name: string) => bind<Tensor>("private", `sample_${name}`);

/** A generator of this algorithm. `PCG64` and `Philox` give NumPy's words for the seed. */
export function bitGenerator(
  algorithm: "PCG64" | "Philox" | "ThreeFry" | "Xoshiro256",
  seed: number | bigint,
): Generator {
  if (seed < 0) throw new RangeError(`bitGenerator: the seed must not be negative, but is ${seed}`);
  const words = [];
  for (let rest = BigInt(seed); rest > 0n || words.length === 0; rest >>= 32n) {
    words.push(Number(rest & 0xffff_ffffn));
  }
  return new Generator(named(algorithm, words, false));
}

/** The next 64-bit words of such a generator. */
export const randomRaw: (generator: Generator, size: Ints) => Tensor = bind(
  "private",
  "random_raw",
);

/** Gamma variates of scale 1. */
export const gamma: Sampler<[shape: Tensor]> = bind("private", "standard_gamma");
export const beta: Sampler<[a: Tensor, b: Tensor]> = sampler("beta");
export const chi2: Sampler<[df: Tensor]> = sampler("chi2");
export const studentT: Sampler<[df: Tensor]> = sampler("student_t");
export const fisherSnedecor: Sampler<[df1: Tensor, df2: Tensor]> = sampler("fisher_snedecor");
export const laplace: Sampler<[loc: Tensor, scale: Tensor]> = sampler("laplace");
/** Shares that add up to 1 along the last dimension. */
export const dirichlet: Sampler<[concentration: Tensor]> = sampler("dirichlet");
/** Normal vectors whose covariance is `factor` times its transpose. */
export const multivariateNormal: Sampler<[loc: Tensor, factor: Tensor]> =
  sampler("multivariate_normal");
/** Wishart matrices whose scale is `factor` times its transpose. */
export const wishart: Sampler<[df: Tensor, factor: Tensor]> = sampler("wishart");
/** How often each category comes up in so many trials. */
export const multinomial: Sampler<[weights: Tensor, trials: number]> = sampler("multinomial");
