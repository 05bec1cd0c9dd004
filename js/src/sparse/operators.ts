// Drives an iterative method. The engine hands products and callbacks back here to be made.

import { swapGradMode, withMode } from "../autograd/modes.js";
import { bind } from "../engine/call.js";
import type { Resource } from "../engine/resource.js";
import { dispose } from "../memory.js";
import { Tensor } from "../tensor.js";
import type { Device, DType } from "../types.js";
import { partsOf, type Shape, SparseMatrix } from "./matrix.js";

/** A matrix that is known by its products with a vector, or with columns. */
export interface LinearOperator {
  shape: Shape;
  dtype: DType;
  device: Device;
  matvec(x: Tensor): Tensor | Promise<Tensor>;
  /** The product with the adjoint. */
  rmatvec?(x: Tensor): Tensor | Promise<Tensor>;
}

/** An operator that the engine applies by itself. */
export class Inverse {
  /** @internal */
  constructor(readonly _handle: Resource) {}

  dispose(): void {
    dispose(this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

export type Operator = SparseMatrix | Tensor | LinearOperator | Inverse;

type Step<Result> =
  ["done", Result] | ["pause"] | ["watch", Tensor] | ["apply", number, boolean, Tensor];

export const entry = <Result>(name: string) => bind<Result>("private", `solver_${name}`);

const ofSparse = entry<Resource>("sparse");
const ofDense = entry<Resource>("dense");
const ofCallback = entry<Resource>("callback");
const advance = entry<Promise<Step<unknown>>>("advance");

/** The operators of one call. The first is its matrix. */
export class Driver {
  readonly #operators: Operator[] = [];
  readonly #handles: Resource[] = [];

  handle(operator: Operator | null): Resource | null {
    if (operator === null) return null;
    const number = this.#operators.push(operator) - 1;
    if (operator instanceof Inverse) return operator._handle;
    if (operator instanceof SparseMatrix) return this.own(ofSparse(...partsOf(operator)));
    if (operator instanceof Tensor) return this.own(ofDense(operator));
    if (typeof operator?.matvec !== "function") {
      throw new TypeError("expected a SparseMatrix, a tensor, or an object with `matvec`");
    }
    return this.own(ofCallback(number, ...operator.shape, operator.dtype, operator.device));
  }

  /** A handle that is freed when the next task has run. */
  own(handle: Resource): Resource {
    this.#handles.push(handle);
    return handle;
  }

  async run<Result>(
    task: Resource,
    watch: ((x: Tensor) => unknown) | null = null,
    isBackward = false,
  ): Promise<Result> {
    dispose(this.#handles.splice(0));
    try {
      for (let reply: Tensor | null = null; ; ) {
        const step = (await advance(task, reply)) as Step<Result>;
        if (step[0] === "done") return step[1];
        reply = step[0] === "apply" ? await this.#product(step, isBackward) : null;
        if (step[0] === "watch") await watch?.(step[1]);
      }
    } finally {
      task.dispose();
    }
  }

  #product([, number, isAdjoint, x]: ["apply", number, boolean, Tensor], isBackward: boolean) {
    const operator = this.#operators[number] as LinearOperator;
    const product = isAdjoint ? operator.rmatvec : operator.matvec;
    const apply = () => product?.call(operator, x) as Tensor | Promise<Tensor>;
    if (product) return isBackward ? withMode(swapGradMode, false, apply) : apply();
    // The adjoint system can do without a preconditioner that has no adjoint.
    if (isBackward && number > 0) return x;
    throw new TypeError("this method needs the operator's `rmatvec`");
  }
}
