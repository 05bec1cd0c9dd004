// Contracting networks, and reducing one tensor over some of its axes.

import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Ints } from "../types.js";
import {
  contracted,
  entry,
  type Indices,
  ITensor,
  labelled,
  type PlainITensor,
  plain,
  plainIndices,
} from "./labels.js";

const sequence = entry<[[number, number][], number, number[]]>("sequence");
const kronecker = entry<PlainITensor>("kron");
const reduceIndices = entry<PlainITensor>("reduce");
const reduceDims = entry<Tensor>("reduce_dims");

export interface ContractOptions {
  /** `"exact"` takes at most 30 tensors; `"auto"` is exact for up to 16. */
  algorithm?: "auto" | "exact" | "greedy";
  /** The most elements that the result of a step may have. */
  maxSize?: number;
}

const CONTRACT_DEFAULTS: Required<ContractOptions> = { algorithm: "auto", maxSize: 2 ** 31 };

/** Sums over every index that two of the tensors share. The others stay, in order of appearance. */
export function contract(...tensors: ITensor[]): ITensor;
export function contract(tensors: readonly ITensor[], options?: ContractOptions): ITensor;
export function contract(...args: unknown[]): ITensor {
  const [tensors, options = {}] = (Array.isArray(args[0]) ? args : [args]) as [
    ITensor[],
    ContractOptions?,
  ];
  const { algorithm, maxSize } = withDefaults("contract", CONTRACT_DEFAULTS, options);
  return labelled(contracted(tensors.map(plain), algorithm, maxSize, false));
}

export interface ContractionSequence {
  /** The pair of each step. The `n` inputs are numbered from 0, and the results from `n` on. */
  order: [number, number][];
  /** The sum, over the steps, of the product of the sizes of their shared and free indices. */
  cost: number;
  /** The number of elements in each step's result. */
  sizes: number[];
}

/** The order that `contract` takes. A list of indices may stand for a tensor. */
export function optimalContractionSequence(
  tensors: readonly (ITensor | Indices)[],
  options: ContractOptions = {},
): ContractionSequence {
  const { algorithm, maxSize } = withDefaults("contract", CONTRACT_DEFAULTS, options);
  const lists = tensors.map((x) => plainIndices(x instanceof ITensor ? x.inds : x));
  const [order, cost, sizes] = sequence(lists, algorithm, maxSize);
  return { order, cost, sizes };
}

/** The Kronecker product of tensors of one rank. Each pair of axes gets a new index. */
export function kron(a: ITensor, b: ITensor): ITensor {
  return labelled(kronecker(plain(a), plain(b)));
}

type Axes<T> = T extends ITensor ? Indices : Ints;

function reduce<T extends Tensor | ITensor>(how: string, order: number, x: T, axes: unknown): T {
  if (!(x instanceof ITensor)) return reduceDims(x, how, order, axes ?? [], false) as T;
  return labelled(reduceIndices(plain(x), how, order, plainIndices((axes ?? []) as Indices))) as T;
}

/** The greatest element over some axes, by default all. The first of a tie gets the gradient. */
export function max<T extends Tensor | ITensor>(x: T, axes?: Axes<T>): T {
  return reduce("max", 0, x, axes);
}

/** The least element over some axes, by default all. The first of a tie gets the gradient. */
export function min<T extends Tensor | ITensor>(x: T, axes?: Axes<T>): T {
  return reduce("min", 0, x, axes);
}

/** The vector norm over some axes, by default all. For `Infinity`, ties are as in `max`. */
export function norm<T extends Tensor | ITensor>(x: T, ord = 2, axes?: Axes<T>): T {
  return reduce("norm", ord, x, axes);
}
