// `Index` and `ITensor`: plain data around the op table's `network_` entries.

import { bind } from "../engine/call.js";
import { asText } from "../engine/request.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import type { DeviceName, DType, Scalar } from "../types.js";

type PlainIndex = [id: number, dim: number, plev: number, name: string, tags: string[]];
export type PlainITensor = [tensor: Tensor, inds: PlainIndex[]];

/** One index, or several. */
export type Indices = Index | readonly Index[];
/** A list of tags, or one string with commas between. */
export type Tags = string | readonly string[];

export const entry = <Result>(name: string) => bind<Result>("private", `network_${name}`);

const newIndex = entry<PlainIndex>("index");
const check = entry("check");
const hasTags = entry<boolean>("hastags");
const findIndex = entry<number | null>("findind");
const replaceIndices = entry<PlainITensor>("replaceinds");
const permuted = entry<PlainITensor>("permute");
const sum = entry<PlainITensor>("add");
const random = entry<PlainITensor>("random");
export const contracted = entry<PlainITensor>("contract");
const RELABELLINGS = {
  prime: entry("prime"),
  noprime: entry("noprime"),
  addtags: entry("addtags"),
  removetags: entry("removetags"),
};

const plainTags = (tags: Tags) => (typeof tags === "string" ? [tags] : tags).map(asText);

export function plainIndices(indices: Indices): unknown[] {
  return [indices].flat().map((index) => {
    if (!(index instanceof Index)) throw new TypeError("networks: expected an Index");
    return [index.id, index.dim, index.plev, asText(index.name), plainTags(index.tags)];
  });
}

export function plain(x: ITensor): unknown[] {
  if (!(x instanceof ITensor)) throw new TypeError("networks: expected an ITensor, with labels");
  return [x.tensor, plainIndices(x.inds)];
}

function fieldsOf([id, dim, plev, name, tags]: PlainIndex) {
  return { id, dim, plev, name, tags: Object.freeze(tags) };
}

function indexOf(data: PlainIndex): Index {
  return Object.freeze(Object.assign(Object.create(Index.prototype), fieldsOf(data)));
}

export function labelled([tensor, inds]: PlainITensor): ITensor {
  const fields = { tensor, inds: Object.freeze(inds.map(indexOf)) };
  return Object.assign(Object.create(ITensor.prototype), fields);
}

/** What an index and a labelled tensor share. `inds` chooses among a tensor's indices. */
abstract class Labelled {
  /** Adds primes. */
  prime(levels = 1, inds?: Indices): this {
    return relabelled(this, "prime", [levels], inds);
  }

  /** Removes all primes. */
  noprime(inds?: Indices): this {
    return relabelled(this, "noprime", [], inds);
  }

  addtags(tags: Tags, inds?: Indices): this {
    return relabelled(this, "addtags", [plainTags(tags)], inds);
  }

  removetags(tags: Tags, inds?: Indices): this {
    return relabelled(this, "removetags", [plainTags(tags)], inds);
  }
}

function relabelled<T>(x: T, how: keyof typeof RELABELLINGS, args: unknown[], inds?: Indices): T {
  const change = (data: unknown) =>
    RELABELLINGS[how](data, ...args, inds ? plainIndices(inds) : null);
  if (x instanceof Index) return indexOf(change(plainIndices(x)[0]) as PlainIndex) as T;
  return labelled(change(plain(x as ITensor)) as PlainITensor) as T;
}

/** An immutable label for an axis of size `dim`. */
export class Index extends Labelled {
  /** What the primed and tagged forms of one index share. */
  declare readonly id: number;
  declare readonly dim: number;
  /** The number of primes. */
  declare readonly plev: number;
  declare readonly name: string;
  declare readonly tags: readonly string[];

  constructor(dim: number, name = "", options: { tags?: Tags; plev?: number } = {}) {
    super();
    const { tags, plev } = withDefaults("Index", { tags: [] as Tags, plev: 0 }, options);
    Object.freeze(
      Object.assign(this, fieldsOf(newIndex(dim, asText(name), plainTags(tags), plev))),
    );
  }

  /** Whether both come from one `new Index` and have as many primes. Names and tags do not count. */
  equals(other: Index): boolean {
    return this.id === other.id && this.plev === other.plev;
  }

  /** Whether this index has all of `tags`. */
  hastags(tags: Tags): boolean {
    return hasTags(plainIndices(this)[0], plainTags(tags));
  }
}

/** A tensor with a different `Index` for each axis. It shares the tensor's memory and history. */
export class ITensor extends Labelled {
  readonly tensor: Tensor;
  readonly inds: readonly Index[];

  constructor(tensor: Tensor, inds: Indices) {
    super();
    this.tensor = tensor;
    this.inds = Object.freeze([inds].flat());
    check(plain(this));
  }

  /** The tensor's gradient, with the same labels. */
  get grad(): ITensor | null {
    const { grad } = this.tensor;
    return grad ? new ITensor(grad, this.inds) : null;
  }

  /** The axis that has this label, or `null`. */
  findind(index: Index): number | null {
    return findIndex(plain(this), plainIndices(index)[0]);
  }

  /** Swaps a label, or each of several, for another of the same size. */
  replaceind(old: Indices, replacement: Indices): ITensor {
    return labelled(replaceIndices(plain(this), plainIndices(old), plainIndices(replacement)));
  }

  /** A view whose axes are in this order. */
  permute(inds: Indices): ITensor {
    return labelled(permuted(plain(this), plainIndices(inds)));
  }

  conj(): ITensor {
    return new ITensor(this.tensor.conj(), this.inds);
  }

  /** The sum with a tensor that has the same indices, in any order. */
  add(other: ITensor): ITensor {
    return labelled(sum(plain(this), plain(other), false));
  }

  sub(other: ITensor): ITensor {
    return labelled(sum(plain(this), plain(other), true));
  }

  /** Scales by a number or a 0-d tensor; contracts the indices, if any, shared with an `ITensor`. */
  mul(other: ITensor | Tensor | Scalar): ITensor {
    if (other instanceof ITensor) {
      return labelled(contracted([plain(this), plain(other)], "auto", null, true));
    }
    if (other instanceof Tensor && other.ndim > 0) {
      throw new TypeError(
        "networks: an ITensor is scaled by a number, or by a tensor with no axes",
      );
    }
    return new ITensor(this.tensor.mul(other), this.inds);
  }
}

export interface RandomOptions {
  /** Elements on [0, 1), standard normal ones, or a matrix with orthonormal rows or columns. */
  distribution?: "uniform" | "normal" | "orthogonal";
  /** Without one, the draw comes from the stream that `manualSeed` sets. */
  seed?: number | null;
  dtype?: DType | null;
  device?: DeviceName | null;
}

export function randomITensor(inds: Indices, options: RandomOptions = {}): ITensor {
  const defaults: Required<RandomOptions> = {
    distribution: "uniform",
    seed: null,
    dtype: null,
    device: null,
  };
  const { distribution, seed, dtype, device } = withDefaults("randomITensor", defaults, options);
  return labelled(random(plainIndices(inds), distribution, seed, dtype, device));
}
