// A matrix of compressed rows. What must count entries gives a promise.

import { bind } from "../engine/call.js";
import type { Resource } from "../engine/resource.js";
import { dispose, tidy } from "../memory.js";
import { Tensor } from "../tensor.js";
import type { Device, DeviceName, DType } from "../types.js";

export type Shape = readonly [rows: number, columns: number];
export type Parts = [pattern: Resource, values: Tensor];
type Axis = 0 | 1;

const entry = <Result>(name: string) => bind<Result>("private", `sparse_${name}`);
const later = (name: string) => {
  const call = entry<Promise<Parts>>(name);
  return async (...args: unknown[]) => new SparseMatrix(await call(...args));
};

const engine = {
  align: entry<Promise<[Resource, Tensor, Tensor]>>("align"),
  band: later("band"),
  canonical: later("canonical"),
  counts: entry<Tensor>("counts"),
  csr: later("new"),
  diagonal: entry<Tensor>("diagonal"),
  equilibrate: entry<Promise<[Parts, Tensor, Tensor]>>("equilibrate"),
  filter: later("filter"),
  fromBlocks: later("from_blocks"),
  fromCoo: later("from_coo"),
  fromDense: later("from_dense"),
  fromDiagonals: later("from_diagonals"),
  gather: entry<Tensor>("gather"),
  get: entry<Promise<Tensor>>("get"),
  indices: entry<Tensor>("indices"),
  indptr: entry<Tensor>("indptr"),
  kron: later("kron"),
  matmul: later("matmul"),
  matmulDense: entry<Tensor>("matmul_dense"),
  mul: later("mul"),
  norm: entry<Promise<Tensor>>("norm"),
  norms: entry<Promise<Tensor>>("norms"),
  rowIndices: entry<Tensor>("row_indices"),
  selectColumns: later("select_columns"),
  selectRows: later("select_rows"),
  sizes: entry<[number, number, number]>("sizes"),
  sum: entry<Tensor>("sum"),
  to: later("to"),
  toDense: entry<Tensor>("to_dense"),
  transpose: entry<Parts>("transpose"),
  withValues: entry<Parts>("with_values"),
};

export function partsOf(matrix: SparseMatrix): Parts {
  if (matrix instanceof SparseMatrix) return [matrix._pattern, matrix.values];
  throw new TypeError(`expected a SparseMatrix, but got ${Object(matrix).constructor.name}`);
}

export class SparseMatrix {
  /** @internal */
  readonly _pattern: Resource;
  /** One for each stored entry, row after row. Gradients flow through them. */
  readonly values: Tensor;
  readonly shape: Shape;
  /** The number of stored entries. */
  readonly nnz: number;

  /** @internal */
  constructor([pattern, values]: Parts) {
    const [rows, columns, nnz] = engine.sizes(pattern);
    [this._pattern, this.values, this.shape, this.nnz] = [pattern, values, [rows, columns], nnz];
  }

  get dtype(): DType {
    return this.values.dtype;
  }

  get device(): Device {
    return this.values.device;
  }

  /** Where each row starts among the entries, and where the last one ends. */
  indptr(): Tensor {
    return tidy(() => engine.indptr(this._pattern).clone());
  }

  /** The column of each entry. */
  indices(): Tensor {
    return tidy(() => engine.indices(this._pattern).clone());
  }

  /** The row of each entry. */
  rowIndices(): Tensor {
    return tidy(() => engine.rowIndices(this._pattern).clone());
  }

  /** The same entries with other values. */
  withValues(values: Tensor): SparseMatrix {
    return new SparseMatrix(engine.withValues(this._pattern, values));
  }

  toDense(): Tensor {
    return engine.toDense(...partsOf(this));
  }

  to(device: DeviceName): Promise<SparseMatrix> {
    return engine.to(...partsOf(this), device);
  }

  /** With sorted rows, and repeated entries summed. */
  coalesce(): Promise<SparseMatrix> {
    return engine.canonical(...partsOf(this));
  }

  transpose(): SparseMatrix {
    return new SparseMatrix(engine.transpose(...partsOf(this)));
  }

  matmul(other: Tensor): Tensor;
  matmul(other: SparseMatrix): Promise<SparseMatrix>;
  matmul(other: Tensor | SparseMatrix): Tensor | Promise<SparseMatrix> {
    return other instanceof Tensor
      ? engine.matmulDense(...partsOf(this), other)
      : engine.matmul(...partsOf(this), ...partsOf(other));
  }

  /** `dense` times this matrix. */
  rmatmul(dense: Tensor): Tensor {
    return tidy(() => this.transpose().matmul(dense.t()).t());
  }

  add(other: SparseMatrix): Promise<SparseMatrix> {
    return this.#combine(other, (a, b) => a.add(b));
  }

  sub(other: SparseMatrix): Promise<SparseMatrix> {
    return this.#combine(other, (a, b) => a.sub(b));
  }

  /** The elementwise product. A tensor is broadcast, so a column scales rows and a row columns. */
  mul(other: number | Tensor): SparseMatrix;
  mul(other: SparseMatrix): Promise<SparseMatrix>;
  mul(other: number | Tensor | SparseMatrix): SparseMatrix | Promise<SparseMatrix> {
    if (other instanceof SparseMatrix) return engine.mul(...partsOf(this), ...partsOf(other));
    return tidy(() => this.withValues(this.values.mul(this.#atEntries(other))));
  }

  /** Divides the stored entries. */
  div(other: number | Tensor): SparseMatrix {
    return tidy(() => this.withValues(this.values.div(this.#atEntries(other))));
  }

  kron(other: SparseMatrix): Promise<SparseMatrix> {
    return engine.kron(...partsOf(this), ...partsOf(other));
  }

  /** The sum of everything, of each column (0), or of each row (1). */
  sum(axis?: Axis): Tensor {
    return axis === undefined ? this.values.sum() : engine.sum(...partsOf(this), axis);
  }

  /** The number of entries in each column (0) or row (1). */
  counts(axis: Axis): Tensor {
    return engine.counts(this._pattern, axis);
  }

  /** The Frobenius norm, or the `p`-norm of each column (0) or row (1). */
  norm(): Promise<Tensor>;
  norm(axis: Axis, p?: number): Promise<Tensor>;
  norm(axis?: Axis, p?: number): Promise<Tensor> {
    return axis === undefined && p === undefined
      ? engine.norm(...partsOf(this))
      : engine.norms(...partsOf(this), axis, p ?? 2);
  }

  diagonal(offset = 0): Tensor {
    return engine.diagonal(...partsOf(this), offset);
  }

  tril(offset = 0): Promise<SparseMatrix> {
    return engine.band(...partsOf(this), null, offset);
  }

  triu(offset = 0): Promise<SparseMatrix> {
    return engine.band(...partsOf(this), offset, null);
  }

  /** The elements at these rows and columns. */
  get(rows: Tensor, columns: Tensor): Promise<Tensor> {
    return engine.get(...partsOf(this), rows, columns);
  }

  selectRows(index: Tensor): Promise<SparseMatrix> {
    return engine.selectRows(...partsOf(this), index);
  }

  selectColumns(index: Tensor): Promise<SparseMatrix> {
    return engine.selectColumns(...partsOf(this), index);
  }

  /** The entries for which `keep` is true. */
  filter(keep: Tensor): Promise<SparseMatrix> {
    return engine.filter(...partsOf(this), keep);
  }

  /** Scales rows and columns so that the largest magnitude in each is 1. */
  async equilibrate(): Promise<{ matrix: SparseMatrix; rowScales: Tensor; columnScales: Tensor }> {
    const [parts, rowScales, columnScales] = await engine.equilibrate(...partsOf(this));
    return { matrix: new SparseMatrix(parts), rowScales, columnScales };
  }

  dispose(): void {
    dispose(this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #atEntries(other: number | Tensor): number | Tensor {
    return other instanceof Tensor ? engine.gather(this._pattern, other) : other;
  }

  async #combine(other: SparseMatrix, operation: (a: Tensor, b: Tensor) => Tensor) {
    const [pattern, a, b] = await engine.align(...partsOf(this), ...partsOf(other));
    const result = new SparseMatrix([pattern, operation(a, b)]);
    dispose([a, b]);
    return result;
  }
}

/** From coordinates in any order. Repeated ones are summed. */
export function coo(
  rows: Tensor,
  columns: Tensor,
  values: Tensor,
  shape: Shape,
): Promise<SparseMatrix> {
  return engine.fromCoo(shape, rows, columns, values);
}

/** From compressed rows. */
export function csr(
  indptr: Tensor,
  indices: Tensor,
  values: Tensor,
  shape: Shape,
): Promise<SparseMatrix> {
  return engine.csr(shape, indptr, indices, values);
}

/** From compressed columns. */
export async function csc(
  indptr: Tensor,
  indices: Tensor,
  values: Tensor,
  shape: Shape,
): Promise<SparseMatrix> {
  const flipped = await engine.csr([...shape].reverse(), indptr, indices, values);
  const matrix = flipped.transpose();
  flipped.dispose();
  return matrix;
}

/** The elements that are not zero. */
export function fromDense(dense: Tensor): Promise<SparseMatrix> {
  return engine.fromDense(dense);
}

/** A matrix with each of `diagonals` at its offset above the main one. */
export function diags(
  diagonals: readonly Tensor[],
  offsets: readonly number[],
  shape: Shape,
): Promise<SparseMatrix> {
  return engine.fromDiagonals(shape, offsets, diagonals);
}

/** A matrix of blocks, each with the row and the column of its corner. */
export async function block(
  blocks: readonly (readonly [row: number, column: number, matrix: SparseMatrix])[],
  shape: Shape,
): Promise<SparseMatrix> {
  const corners = blocks.flatMap((placed) => placed.slice(0, 2));
  const parts = blocks.map(([, , matrix]) => partsOf(matrix));
  return engine.fromBlocks(shape, corners, ...[0, 1].map((at) => parts.map((pair) => pair[at])));
}
