// The plain values that operations take and give.

import type { Tensor } from "./tensor.js";
import type { DTYPES, MEMORY_FORMATS } from "./wire/protocol.js";

export type DType = (typeof DTYPES)[number];
export type Device = "cpu" | "webgpu" | "cuda" | `cuda:${number}` | "meta";
/** `"auto"` is a real GPU if there is one, and otherwise the CPU. */
export type DeviceName = Device | "auto";
export type MemoryFormat = (typeof MEMORY_FORMATS)[number];

export class Complex {
  constructor(
    readonly re: number,
    readonly im: number,
  ) {}

  toString(): string {
    return `${this.re}${this.im < 0 ? "" : "+"}${this.im}i`;
  }
}

export type Scalar = number | bigint | boolean | Complex;
/** Sizes or dimensions. One number stands for a list of one. */
export type Ints = number | readonly (number | bigint)[] | Int32Array | Uint32Array | BigInt64Array;
export type Floats = number | readonly number[] | Float32Array | Float64Array;

/** Results that are read by name, or in order: `{ values, indices }` or `[values, indices]`. */
export type Results<Field extends string> = Record<Field, Tensor> & Iterable<Tensor>;

export type TypedArray =
  | Uint8Array
  | Uint8ClampedArray
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

/** Numbers in lists, to any depth. */
export type Nested<T = number> = T | Nested<T>[];

/** Where a new tensor lives, and what it holds. */
export interface Placement {
  dtype?: DType;
  device?: DeviceName;
}

/** Tensors by name, as a safetensors file holds them. */
export type StateDict = Record<string, Tensor>;
