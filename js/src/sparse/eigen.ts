// A few eigenpairs or singular triplets.

import type { Resource } from "../engine/resource.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Complex } from "../types.js";
import { Driver, entry, type Operator } from "./operators.js";

export interface SearchOptions<Which> {
  /** `L` or `S`, for largest or smallest, and then magnitude, algebraic, real or imaginary. */
  which?: Which;
  v0?: Tensor | null;
  /** The size of the Krylov basis. */
  ncv?: number | null;
  /** The most restarts. */
  maxiter?: number | null;
  /** The residual, relative to the value. 0 asks for all of the precision. */
  tol?: number;
  seed?: number | null;
}

export interface EigenOptions<Which> extends SearchOptions<Which> {
  /** The matrix on the right of `A x = w M x`. */
  M?: Operator | null;
  /** With a shift, `which` applies to `1 / (w - sigma)`. */
  sigma?: number | Complex | null;
  /** The inverse of `A - sigma M`, or without a shift that of `M`, if it is not to be factored. */
  inverse?: Operator | null;
}

export interface Eigenpairs {
  values: Tensor;
  /** Columns. */
  vectors: Tensor;
}

const searchOf = entry<Resource>("search");
const eigenTask = entry<Resource>("eigen");
const svdTask = entry<Resource>("svds");

const SEARCH: Required<SearchOptions<string>> = {
  which: "LM",
  v0: null,
  ncv: null,
  maxiter: null,
  tol: 0,
  seed: null,
};
const EIGEN: Required<EigenOptions<string>> = { ...SEARCH, M: null, sigma: null, inverse: null };

function search(k: number, { which, ncv, tol, maxiter, v0, seed }: typeof SEARCH): Resource {
  return searchOf(k, which, ncv, tol, maxiter, v0, seed);
}

function requireConverged(name: string, converged: boolean): void {
  if (!converged) throw new Error(`${name}: no convergence; raise maxiter or ncv, or give a sigma`);
}

async function pairs(name: string, A: Operator, k: number, options: EigenOptions<string>) {
  const [settings, driver] = [withDefaults(name, EIGEN, options), new Driver()];
  const handles = [A, settings.M, settings.inverse].map((operator) => driver.handle(operator));
  const wanted = driver.own(search(k, settings));
  const task = eigenTask(wanted, name === "eigsh", ...handles, settings.sigma, "normal");
  const [values, vectors, converged] = await driver.run<[Tensor, Tensor, boolean]>(task);
  requireConverged(name, converged);
  return { values, vectors };
}

/** `k` eigenpairs of a Hermitian matrix, in rising order. `BE` takes from both ends. */
export function eigsh(
  A: Operator,
  k = 6,
  options: EigenOptions<"LM" | "SM" | "LA" | "SA" | "BE"> = {},
): Promise<Eigenpairs> {
  return pairs("eigsh", A, k, options);
}

/** `k` complex eigenpairs, best first. */
export function eigs(
  A: Operator,
  k = 6,
  options: EigenOptions<"LM" | "SM" | "LR" | "SR" | "LI" | "SI"> = {},
): Promise<Eigenpairs> {
  return pairs("eigs", A, k, options);
}

/** The `k` largest or smallest singular values, which rise, and their vectors. */
export async function svds(
  A: Operator,
  k = 6,
  options: SearchOptions<"LM" | "SM"> = {},
): Promise<{ u: Tensor; s: Tensor; vh: Tensor }> {
  const driver = new Driver();
  const wanted = driver.own(search(k, withDefaults("svds", SEARCH, options)));
  const task = svdTask(wanted, driver.handle(A));
  const [u, s, vh, converged] = await driver.run<[Tensor, Tensor, Tensor, boolean]>(task);
  requireConverged("svds", converged);
  return { u, s, vh };
}
