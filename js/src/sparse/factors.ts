// Direct solvers, preconditioners and orderings.

import type { Resource } from "../engine/resource.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { type Parts, partsOf, SparseMatrix } from "./matrix.js";
import { entry, Inverse } from "./operators.js";

export type Ordering = "auto" | "NATURAL" | "COLAMD" | "MMD_AT_PLUS_A";
type Found = [handle: Resource, rank: number, nnz: number];

const factoring = (name: string) => {
  const call = entry<Promise<Found>>(name);
  return async (A: SparseMatrix, ...settings: unknown[]) =>
    new Factors(await call(...partsOf(A), ...settings));
};
const [lu, qr, triangle, ilu, cholesky] = ["lu", "qr", "triangular", "ilu", "ichol"].map(factoring);
const refactor = entry<Promise<Found>>("refactor");
const substitute = entry<Promise<Tensor>>("substitute");
const factor = entry<Promise<Parts>>("factor");
const order = entry<Tensor>("order");
const multigrid = entry<Promise<[Resource, [number, number][]]>>("multigrid");
const cycle = entry<Tensor>("cycle");
const columnOrder = entry<Promise<Tensor>>("colamd");
const matching = entry<Promise<[Tensor, Tensor]>>("matching");
const matchingSize = entry<Promise<number>>("structural_rank");

/** A factorisation. It can be passed to an iterative solver as `M`. */
export class Factors extends Inverse {
  readonly rank: number;
  /** The number of entries in the factors. */
  readonly nnz: number;

  /** @internal */
  constructor([handle, rank, nnz]: Found) {
    super(handle);
    [this.rank, this.nnz] = [rank, nnz];
  }

  /** Solves with the matrix (`N`), its transpose (`T`) or its adjoint (`H`). */
  solve(b: Tensor, trans: "N" | "T" | "H" = "N"): Promise<Tensor> {
    return substitute(this._handle, b, trans);
  }

  /** The factors of a matrix that stores the same entries, with no new ordering or analysis. */
  async refactor(A: SparseMatrix): Promise<Factors> {
    return new Factors(await refactor(this._handle, ...partsOf(A)));
  }

  async lower(): Promise<SparseMatrix> {
    return new SparseMatrix(await factor(this._handle, "lower"));
  }

  async upper(): Promise<SparseMatrix> {
    return new SparseMatrix(await factor(this._handle, "upper"));
  }

  /** The matrix's rows, in the order of the factors. */
  rows(): Tensor {
    return order(this._handle, true);
  }

  /** The matrix's columns, in the order of the factors. */
  columns(): Tensor {
    return order(this._handle, false);
  }
}

/** One V-cycle of algebraic multigrid, to be passed as `M`. */
export class Multigrid extends Inverse {
  /** @internal */
  constructor(
    handle: Resource,
    readonly levels: [unknowns: number, entries: number][],
  ) {
    super(handle);
  }

  apply(b: Tensor): Tensor {
    return cycle(this._handle, b, false);
  }
}

const ORDERED = { permcSpec: "auto" as Ordering };

/** LU with pivoting. */
export async function splu(
  A: SparseMatrix,
  options: { permcSpec?: Ordering; diagPivotThresh?: number | null } = {},
): Promise<Factors> {
  const defaults = { ...ORDERED, diagPivotThresh: null as number | null };
  const { permcSpec, diagPivotThresh } = withDefaults("splu", defaults, options);
  return lu(A, permcSpec, diagPivotThresh);
}

/** QR, whose `solve` gives least squares. `tol` decides the rank. */
export async function spqr(
  A: SparseMatrix,
  options: { permcSpec?: Ordering; tol?: number } = {},
): Promise<Factors> {
  const { permcSpec, tol } = withDefaults("spqr", { ...ORDERED, tol: 1e-12 }, options);
  return qr(A, permcSpec, tol);
}

async function solveOnce(factors: Factors, b: Tensor): Promise<Tensor> {
  try {
    return await factors.solve(b);
  } finally {
    factors.dispose();
  }
}

/** Solves `A x = b` by LU. A singular matrix is an error. */
export async function spsolve(A: SparseMatrix, b: Tensor): Promise<Tensor> {
  return solveOnce(await splu(A), b);
}

export async function spsolveTriangular(
  A: SparseMatrix,
  b: Tensor,
  options: { lower?: boolean; unitDiagonal?: boolean } = {},
): Promise<Tensor> {
  const defaults = { lower: true, unitDiagonal: false };
  const { lower, unitDiagonal } = withDefaults("spsolveTriangular", defaults, options);
  return solveOnce(await triangle(A, lower, unitDiagonal), b);
}

/** An incomplete LU: ILU(`level`), or else one that drops entries by their size. */
export async function spilu(
  A: SparseMatrix,
  options: { permcSpec?: Ordering; shift?: number } & (
    | { level: number }
    | { dropTol?: number; fillFactor?: number; diagPivotThresh?: number }
  ) = {},
): Promise<Factors> {
  const shared = { ...ORDERED, shift: 0 };
  if ("level" in options) {
    const { permcSpec, level, shift } = withDefaults("spilu", { ...shared, level: 0 }, options);
    return ilu(A, permcSpec, level, 0, 0, 0, shift);
  }
  const defaults = { ...shared, dropTol: 1e-4, fillFactor: 10, diagPivotThresh: 0.1 };
  const { permcSpec, shift, ...by } = withDefaults("spilu", defaults, options);
  return ilu(A, permcSpec, null, by.dropTol, by.fillFactor, by.diagPivotThresh, shift);
}

/** An incomplete Cholesky factorisation from the lower triangle: by default IC(0). */
export async function ichol(
  A: SparseMatrix,
  options: { dropTol?: number; shift?: number } = {},
): Promise<Factors> {
  const { dropTol, shift } = withDefaults("ichol", { dropTol: 0, shift: 0 }, options);
  return cholesky(A, dropTol, shift);
}

/** Classical algebraic multigrid. */
export async function amg(
  A: SparseMatrix,
  options: { strength?: number; sweeps?: number; maxLevels?: number; maxCoarse?: number } = {},
): Promise<Multigrid> {
  const defaults = { strength: 0.25, sweeps: 2, maxLevels: 25, maxCoarse: 10 };
  const { strength, sweeps, maxLevels, maxCoarse } = withDefaults("amg", defaults, options);
  return new Multigrid(...(await multigrid(...partsOf(A), strength, sweeps, maxLevels, maxCoarse)));
}

/** The columns in an order that keeps factors sparse. */
export async function colamd(A: SparseMatrix): Promise<Tensor> {
  return columnOrder(...partsOf(A));
}

/** The column that is matched to each row, and the row to each column, or -1. */
export async function maximumBipartiteMatching(
  A: SparseMatrix,
): Promise<{ columns: Tensor; rows: Tensor }> {
  const [columns, rows] = await matching(...partsOf(A));
  return { columns, rows };
}

export async function structuralRank(A: SparseMatrix): Promise<number> {
  return matchingSize(...partsOf(A));
}
