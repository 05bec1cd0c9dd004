// Iterative solvers of `A x = b`. Each stops when `|b - A x| <= max(rtol * |b|, atol)`.

import { swapGradMode, withMode } from "../autograd/modes.js";
import { WaitingRule } from "../autograd/waiting.js";
import type { Resource } from "../engine/resource.js";
import { keep } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { Driver, entry, type Operator } from "./operators.js";

export interface SolveOptions {
  x0?: Tensor | null;
  rtol?: number;
  atol?: number;
  maxiter?: number | null;
  /** Gets the solution so far after each step, or after each cycle of a restarted method. */
  callback?: ((x: Tensor) => unknown) | null;
}

export interface Preconditioned {
  /** A likeness of the inverse of `A`. */
  M?: Operator | null;
}

export interface Solution {
  x: Tensor;
  /** SciPy's code: 0 on success, the steps taken if they ran out, and negative on a breakdown. */
  info: number;
  converged: boolean;
  steps: number;
  /** `|b - A x|`, computed anew. */
  residualNorm: number;
  /** The method's own residual norm, before the first step and after each. */
  history: number[];
}

export type Solver<Options> = (
  A: Operator,
  b: Tensor,
  options?: SolveOptions & Options,
) => Promise<Solution>;

/** What the engine calls the settings that only some methods have. */
interface Tuning extends Preconditioned {
  weight?: number;
  restart?: number;
  extra?: number;
  right?: Operator | null;
}

type Found = [Tensor, number, [number, number[]], Tensor[], [Tensor, Resource] | null];

const methodOf = entry<Resource>("method");
const solveTask = entry<Resource>("solve");
const adjointTask = entry<Resource>("adjoint");

const USUAL: Required<SolveOptions> = {
  x0: null,
  rtol: 1e-5,
  atol: 0,
  maxiter: null,
  callback: null,
};
const PLAIN: Required<Preconditioned> = { M: null };

/** `x`, as a function of the residual, for a solve whose adjoint the engine cannot run alone. */
function withGradient(x: Tensor, [residual, adjoint]: [Tensor, Resource], driver: Driver): Tensor {
  const task = (grad: Tensor) => withMode(swapGradMode, false, () => adjointTask(adjoint, grad));
  const derive = async (grad: Tensor) => [await driver.run<Tensor>(task(grad), null, true)];
  keep(adjoint);
  const rule = new WaitingRule(derive, "SparseSolveBackward0", "a solve that must be awaited");
  return rule.record([residual], x);
}

function solver<Own extends object>(
  name: string,
  own: Own,
  tune: (settings: Own) => Tuning,
): Solver<Partial<Own>> {
  return async (A, b, options) => {
    const settings = withDefaults(name, { ...USUAL, ...own }, (options ?? {}) as never);
    const { x0, rtol, atol, maxiter, callback } = settings;
    const { M = null, right = null, weight = 0, restart = 0, extra = 0 } = tune(settings);
    const driver = new Driver();
    const [a, m, second] = [A, M, right].map((operator) => driver.handle(operator));
    const method = driver.own(methodOf(name, weight, restart, extra, false, second, []));
    const task = solveTask(method, a, b, x0, rtol, atol, maxiter, m, callback ? "x" : "nothing");
    const [x, info, [residualNorm, history], , adjoint] = await driver.run<Found>(task, callback);
    const report = {
      info,
      converged: info === 0,
      steps: history.length - 1,
      residualNorm,
      history,
    };
    return { x: adjoint ? withGradient(x, adjoint, driver) : x, ...report };
  };
}

const plain = (name: string): Solver<Preconditioned> => solver(name, PLAIN, ({ M }) => ({ M }));
const relaxed = (name: string, omega: number): Solver<{ omega?: number }> =>
  solver(name, { omega }, (settings) => ({ weight: settings.omega }));

/** Conjugate gradients, for a Hermitian definite matrix. */
export const cg = plain("cg");
/** Biconjugate gradients. `A` and `M` need their adjoints. */
export const bicg = plain("bicg");
/** Stabilised biconjugate gradients, for any matrix. */
export const bicgstab = plain("bicgstab");
/** Conjugate gradients squared, for any matrix. */
export const cgs = plain("cgs");
/** Jacobi's method: each step adds `omega` times the residual over the diagonal. */
export const jacobi = relaxed("jacobi", 2 / 3);
/** Successive over-relaxation, in the order of the rows. */
export const sor = relaxed("sor", 1.5);

/** Solves `(A - shift * I) x = b` for a Hermitian matrix, which may be indefinite. */
export const minres: Solver<Preconditioned & { shift?: number }> = solver(
  "minres",
  { ...PLAIN, shift: 0 },
  ({ M, shift }) => ({ M, weight: shift }),
);

/** Quasi-minimal residuals, with preconditioners on the left and right. All need adjoints. */
export const qmr: Solver<{ M1?: Operator | null; M2?: Operator | null }> = solver(
  "qmr",
  { M1: PLAIN.M, M2: PLAIN.M },
  ({ M1, M2 }) => ({ M: M1, right: M2 }),
);

/** Minimal residuals for any matrix, in at most `maxiter` cycles of `restart` steps. */
export const gmres: Solver<Preconditioned & { restart?: number }> = solver(
  "gmres",
  { ...PLAIN, restart: 20 },
  ({ M, restart }) => ({ M, restart }),
);

/** GMRES that adds its last `outerK` corrections to each cycle of `innerM` steps. */
export const lgmres: Solver<Preconditioned & { innerM?: number; outerK?: number }> = solver(
  "lgmres",
  { ...PLAIN, innerM: 30, outerK: 3 },
  ({ M, innerM, outerK }) => ({ M, restart: innerM, extra: outerK }),
);

/** GMRES with ILU(0), raised towards ILU(`maxLevel`) whenever a cycle fails to halve the residual. */
export const adaptiveGmres: Solver<{ restart?: number; maxLevel?: number }> = solver(
  "adaptive_gmres",
  { restart: 30, maxLevel: 2 },
  ({ restart, maxLevel }) => ({ restart, extra: maxLevel }),
);
