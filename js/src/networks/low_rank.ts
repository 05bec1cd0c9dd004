// Low-rank decompositions of plain tensors. Modes are numbered and unfolded as in TensorLy.

import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Ints } from "../types.js";
import { entry } from "./labels.js";

const fitTucker = entry<Promise<[Tensor, Tensor[]]>>("tucker");
const fitCp = entry<Promise<[Tensor, Tensor[]]>>("parafac");
const fitTrain = entry<Promise<Tensor[]>>("tensor_train");
const wholeTucker = entry<Tensor>("tucker_to_tensor");
const wholeCp = entry<Tensor>("cp_to_tensor");

/** The matrix with a row for each place along `mode`, and the other modes in row-major order. */
export const unfold: (x: Tensor, mode: number) => Tensor = entry("unfold");
/** Undoes `unfold` for a tensor of this shape. */
export const fold: (matrix: Tensor, mode: number, shape: Ints) => Tensor = entry("fold");
/** Multiplies along `mode` by a matrix, or by a vector, which removes that mode. */
export const modeDot: (x: Tensor, factor: Tensor, mode: number) => Tensor = entry("mode_dot");
/** The whole tensor of a train. */
export const ttToTensor: (cores: readonly Tensor[]) => Tensor = entry("tt_to_tensor");

export interface Tucker {
  core: Tensor;
  /** One `[size, rank]` matrix with orthonormal columns for each mode. */
  factors: Tensor[];
}

export interface Cp {
  weights: Tensor;
  /** One `[size, rank]` matrix with columns of length 1 for each mode. */
  factors: Tensor[];
}

export interface IterationOptions {
  nIterMax?: number;
  /** A sweep that changes the relative error by less than this is the last. */
  tol?: number;
}

const ITERATION = { nIterMax: 100, tol: 1e-6 };

/** The higher-order SVD, cut to one rank for all modes or one for each. */
export function hosvd(x: Tensor, rank: Ints | null = null): Promise<Tucker> {
  return tucker(x, rank, { nIterMax: 0 });
}

/** Improves on `hosvd` by orthogonal iteration. */
export async function tucker(
  x: Tensor,
  rank: Ints | null,
  options: IterationOptions = {},
): Promise<Tucker> {
  const { nIterMax, tol } = withDefaults("tucker", ITERATION, options);
  const [core, factors] = await fitTucker(x, rank, nIterMax, tol);
  return { core, factors };
}

/** Fits `rank` outer products by alternating least squares, from a random start. */
export async function parafac(
  x: Tensor,
  rank: number,
  options: IterationOptions & { seed?: number | null } = {},
): Promise<Cp> {
  const defaults = { ...ITERATION, seed: null as number | null };
  const { nIterMax, tol, seed } = withDefaults("parafac", defaults, options);
  const [weights, factors] = await fitCp(x, rank, nIterMax, tol, seed);
  return { weights, factors };
}

/** The cores `[rank, size, next rank]`: within `tol` times the norm, as far as `rank` allows. */
export async function tensorTrain(
  x: Tensor,
  rank: Ints | null = null,
  options: { tol?: number } = {},
): Promise<Tensor[]> {
  return fitTrain(x, rank, withDefaults("tensorTrain", { tol: 0 }, options).tol);
}

export function tuckerToTensor({ core, factors }: Tucker): Tensor {
  return wholeTucker(core, factors);
}

export function cpToTensor({ weights, factors }: Cp): Tensor {
  return wholeCp(weights, factors);
}
