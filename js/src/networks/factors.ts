// Factorisations of a labelled tensor, as a matrix between `rows` and its other indices.

import { withDefaults } from "../options.js";
import {
  entry,
  type Indices,
  type ITensor,
  labelled,
  type PlainITensor,
  plain,
  plainIndices,
} from "./labels.js";

function acrossRows<Result>(name: string) {
  const run = entry<Promise<Result>>(name);
  return (x: ITensor, rows: Indices, ...rest: unknown[]) =>
    run(plain(x), plainIndices(rows), ...rest);
}

const singular = acrossRows<[PlainITensor, PlainITensor, PlainITensor, number]>("svd");
const spectral = acrossRows<PlainITensor[]>("eigen");
const orthogonal = acrossRows<PlainITensor[]>("qr");
const triangular = acrossRows<PlainITensor[]>("lu");
const root = acrossRows<PlainITensor>("cholesky");
const pseudoinverse = acrossRows<PlainITensor>("pinv");
const solution = entry<Promise<PlainITensor>>("solve");

const DEGENERACY_TOL = 1e-10;

export interface SvdOptions {
  /** The most values to keep. */
  maxdim?: number | null;
  cutoff?: number;
  /** `"abs"` drops values below `cutoff`; `"rel"` at most that share of the sum of their squares. */
  cutoffMode?: "abs" | "rel";
  /** Gradients leave out terms that divide by at most this share of the largest value. */
  degeneracyTol?: number;
}

export interface Svd {
  u: ITensor;
  /** A diagonal matrix between two new indices. */
  s: ITensor;
  v: ITensor;
  kept: number;
  /** The sum of the squares of the values that were dropped. */
  truncationError: number;
}

/** The truncated singular value decomposition. At least one value is kept. */
export async function svd(x: ITensor, rows: Indices, options: SvdOptions = {}): Promise<Svd> {
  const defaults: Required<SvdOptions> = {
    maxdim: null,
    cutoff: 0,
    cutoffMode: "abs",
    degeneracyTol: DEGENERACY_TOL,
  };
  const { maxdim, cutoff, cutoffMode, degeneracyTol } = withDefaults("svd", defaults, options);
  const parts = await singular(x, rows, maxdim, cutoff, cutoffMode, degeneracyTol);
  const [u, s, v] = [parts[0], parts[1], parts[2]].map(labelled);
  return { u, s, v, kept: s.inds[0].dim, truncationError: parts[3] };
}

/** The eigenvalues, over a new index, and the right eigenvectors. A defective matrix is refused. */
export async function eigen(
  x: ITensor,
  rows: Indices,
  options: { ishermitian?: boolean; degeneracyTol?: number } = {},
): Promise<{ values: ITensor; vectors: ITensor }> {
  const defaults = { ishermitian: false, degeneracyTol: DEGENERACY_TOL };
  const { ishermitian, degeneracyTol } = withDefaults("eigen", defaults, options);
  const [values, vectors] = (await spectral(x, rows, ishermitian, degeneracyTol)).map(labelled);
  return { values, vectors };
}

/** An isometry from `rows` to a new index, and an upper triangle from there to the columns. */
export async function qr(x: ITensor, rows: Indices): Promise<{ q: ITensor; r: ITensor }> {
  const [q, r] = (await orthogonal(x, rows)).map(labelled);
  return { q, r };
}

/** A permutation, a unit lower triangle and an upper triangle, which contract to `x`. */
export async function lu(x: ITensor, rows: Indices): Promise<Record<"p" | "l" | "u", ITensor>> {
  const [p, l, u] = (await triangular(x, rows)).map(labelled);
  return { p, l, u };
}

/** The lower triangle, from `rows` to a new index, whose product with its adjoint is `x`. */
export async function cholesky(x: ITensor, rows: Indices): Promise<ITensor> {
  return labelled(await root(x, rows));
}

/** The pseudoinverse, with the columns first. Values up to `rcond` times the largest count as 0. */
export async function pinv(
  x: ITensor,
  rows: Indices,
  options: { rcond?: number } = {},
): Promise<ITensor> {
  const { rcond } = withDefaults("pinv", { rcond: 1e-10 }, options);
  return labelled(await pseudoinverse(x, rows, rcond));
}

/** The `x` for which `contract(a, x)` is `b`. `rows` are by default what `a` and `b` share. */
export async function solve(a: ITensor, b: ITensor, rows?: Indices): Promise<ITensor> {
  return labelled(await solution(plain(a), plain(b), rows ? plainIndices(rows) : null));
}
