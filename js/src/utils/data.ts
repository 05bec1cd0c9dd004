// `utils.data`: samples in batches.

import { tensor } from "../creation.js";
import { bind } from "../engine/call.js";
import { rand, stack } from "../generated/small/torch.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import { type Generator, getRngState } from "../random.js";
import { Tensor } from "../tensor.js";
import type { Scalar, TypedArray } from "../types.js";

const readBytesNow = bind<Uint8Array<ArrayBuffer>>("wire", "read_bytes", "now");

/** Samples by place. An array is one. */
export interface Dataset<Sample> {
  readonly length: number;
  at(place: number): Sample | undefined;
}

/** What `defaultCollate` makes of samples. */
export type Batch<Sample> = Sample extends Tensor | TypedArray | Scalar
  ? Tensor
  : Sample extends string
    ? string[]
    : { [Key in keyof Sample]: Batch<Sample[Key]> };

/** Each sample is a row of each tensor. */
export class TensorDataset<Columns extends Tensor[]> implements Dataset<Columns> {
  readonly tensors: Columns;
  readonly length: number;

  constructor(...tensors: Columns) {
    const lengths = tensors.map((column) =>
      column instanceof Tensor ? column.shape[0] : undefined,
    );
    if (lengths[0] === undefined || lengths.some((length) => length !== lengths[0]))
      throw new RangeError(
        `TensorDataset: expected tensors with equally many rows, not [${lengths}]`,
      );
    this.tensors = tensors;
    this.length = lengths[0];
  }

  at(place: number): Columns {
    return this.tensors.map((column) => column.select(0, place)) as Columns;
  }
}

/** Stacks tensors, typed arrays and numbers, wherever they lie in the samples' arrays and objects. */
export function defaultCollate<Sample>(samples: readonly Sample[]): Batch<Sample> {
  return collated(samples) as Batch<Sample>;
}

function collated(samples: readonly unknown[]): unknown {
  const [first] = samples;
  if (typeof first === "string") return [...samples];
  if (first instanceof Tensor) return stack(samples as Tensor[]);
  if (ArrayBuffer.isView(first))
    return tidy(() => stack(samples.map((row) => tensor(row as TypedArray))));
  if (typeof first !== "object" || first === null) return tensor(samples as Scalar[]);
  const keys = Object.keys(first);
  if (samples.some((sample) => Object.keys(sample as object).length !== keys.length))
    throw new RangeError("defaultCollate: the samples differ in length");
  const columns = keys.map((key) =>
    collated(samples.map((sample) => Reflect.get(sample as object, key))),
  );
  return Array.isArray(first)
    ? columns
    : Object.fromEntries(keys.map((key, place) => [key, columns[place]]));
}

export interface DataLoaderOptions<Sample, Collated> {
  batchSize?: number;
  shuffle?: boolean;
  /** Leaves out a last batch that is not full. */
  dropLast?: boolean;
  collateFn?: (samples: Sample[]) => Collated;
  /** What `shuffle` draws from. */
  generator?: Generator;
}

/** Each iteration is one pass over a dataset. */
export class DataLoader<Sample, Collated = Batch<Sample>> implements Iterable<Collated> {
  readonly batchSize: number;
  readonly #options: DataLoaderOptions<Sample, Collated>;

  constructor(
    readonly dataset: Dataset<Sample>,
    options: DataLoaderOptions<Sample, Collated> = {},
  ) {
    const defaults = {
      batchSize: 1,
      shuffle: false,
      dropLast: false,
      collateFn: undefined,
      generator: undefined,
    };
    this.#options = withDefaults<typeof options>("DataLoader", defaults, options);
    this.batchSize = this.#options.batchSize as number;
    if (!Number.isInteger(dataset?.length) || typeof dataset.at !== "function")
      throw new TypeError("DataLoader: a dataset needs `length` and `at`");
    if (!Number.isInteger(this.batchSize) || this.batchSize < 1)
      throw new RangeError(
        `DataLoader: batchSize must be a positive integer, not ${this.batchSize}`,
      );
  }

  /** The number of batches. */
  get length(): number {
    return (this.#options.dropLast ? Math.floor : Math.ceil)(this.dataset.length / this.batchSize);
  }

  *[Symbol.iterator](): Iterator<Collated> {
    const { length } = this.dataset;
    const places = Int32Array.from({ length }, (_, place) => place);
    const { shuffle, generator } = this.#options;
    const order = shuffle ? shuffled(places, seedFrom(generator)) : places;
    for (let batch = 0; batch < this.length; batch++) {
      yield this.#gather(order.subarray(batch * this.batchSize, (batch + 1) * this.batchSize));
    }
  }

  #gather(places: Int32Array): Collated {
    const [{ dataset }, { collateFn }] = [this, this.#options];
    if (
      !collateFn &&
      dataset instanceof TensorDataset &&
      dataset.at === TensorDataset.prototype.at
    ) {
      const rows = (column: Tensor) =>
        column.indexSelect(0, tensor(places, { device: column.device }));
      return tidy(() => dataset.tensors.map(rows));
    }
    // No `tidy` here: a dataset may keep the tensors that it makes.
    const samples = Array.from(places, (place) => dataset.at(place) as Sample);
    return collateFn ? collateFn(samples) : (collated(samples) as Collated);
  }
}

/** A seed from the generator's state, which unlike a draw can be read while a browser's GPU is busy. */
function seedFrom(generator: Generator | undefined): Uint32Array {
  return tidy(() => {
    const state = readBytesNow(generator?.getState() ?? getRngState());
    rand([1], { generator, device: "cpu" });
    return new Uint32Array(state.buffer);
  });
}

function shuffled(order: Int32Array, seed: Uint32Array): Int32Array {
  // Doty-Humphrey's "small fast counting" generator. The first rounds only mix the seed.
  let [a, b, c, count] = seed;
  const next = () => {
    const sum = (a + b + count++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + sum) | 0;
    return (sum >>> 0) / 2 ** 32;
  };
  for (let round = 0; round < 20; round++) next();
  for (let last = order.length - 1; last > 0; last--) {
    const other = Math.floor(next() * (last + 1));
    [order[last], order[other]] = [order[other], order[last]];
  }
  return order;
}
