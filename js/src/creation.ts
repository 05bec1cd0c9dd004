// Makes tensors from JavaScript's numbers, arrays and bytes.

import { bytesOf, dtypeOfArray, isDType } from "./elements.js";
import { bind, withBytes } from "./engine/call.js";
import { Tagged } from "./engine/request.js";
import { lifetimes, Resource } from "./engine/resource.js";
import { withDefaults } from "./options.js";
import type { Tensor } from "./tensor.js";
import {
  Complex,
  type DeviceName,
  type DType,
  type Ints,
  type Placement,
  type Scalar,
  type TypedArray,
} from "./types.js";
import { Tag } from "./wire/protocol.js";

const tensorFromBytes = bind<Tensor>("wire", "from_bytes");
const tensorFromNumbers = bind<Tensor>("wire", "from_numbers");
const defaultDType = bind<DType>("torch", "get_default_dtype");
const resolveDevice = bind<DeviceName>("native", "resolve_device");
const fullOfTable = bind<Tensor>("torch", "full");

const MAX_RANK = 64;

export type TensorData = Scalar | TypedArray | readonly TensorData[];

export interface TensorOptions extends Placement {
  /** Lays the elements out in this shape, in row-major order. */
  shape?: Ints;
  requiresGrad?: boolean;
}

const NO_OPTIONS: TensorOptions = {
  dtype: undefined,
  device: undefined,
  shape: undefined,
  requiresGrad: false,
};

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

function sizes(shape: Ints): unknown {
  return isList(shape) ? shape : [shape];
}

function checkedDType(owner: string, dtype: unknown): DType {
  if (isDType(dtype)) return dtype;
  throw new TypeError(`${owner}: "${dtype}" is not a dtype, such as "float32" or "int64"`);
}

/**
 * A tensor with a copy of `data`. A typed array keeps its type; otherwise numbers become float32,
 * bigints int64, and booleans bool.
 */
export function tensor(data: TensorData, options: TensorOptions = {}): Tensor {
  const { dtype, device, shape, requiresGrad } = withDefaults("tensor", NO_OPTIONS, options);
  if (dtype !== undefined) checkedDType("tensor", dtype);
  const made =
    ArrayBuffer.isView(data) && isList(data)
      ? fromTypedArray(data, shape ?? data.length, dtype, device)
      : fromLists(data, shape, dtype, device);
  return requiresGrad ? made.requiresGrad_() : made;
}

function fromTypedArray(
  array: TypedArray,
  shape: Ints,
  dtype?: DType,
  device?: DeviceName,
): Tensor {
  const own = dtypeOfArray(array);
  if (dtype === undefined || dtype === own) return fromBytes(array, own, shape, { device });
  const source = fromBytes(array, own, shape, { device: "cpu" });
  try {
    return source.to(device ?? resolveDevice(), dtype);
  } finally {
    source.dispose();
  }
}

function fromLists(data: unknown, given?: Ints, wanted?: DType, device?: DeviceName): Tensor {
  const { elements, shape, kinds } = flatten(data);
  const dtype = wanted ?? inferDType(kinds);
  if (kinds === Kind.Number && (dtype === "float32" || dtype === "float64")) {
    const array = new (dtype === "float32" ? Float32Array : Float64Array)(elements as number[]);
    return fromBytes(array, dtype, given ?? shape, { device });
  }
  // A long request may find no room, and the frees that travel with it would be lost.
  lifetimes.send();
  return tensorFromNumbers(elements, sizes(given ?? shape), dtype, device ?? null);
}

const enum Kind {
  Boolean = 1,
  BigInt = 2,
  Number = 4,
  Complex = 8,
}

function inferDType(kinds: number): DType {
  if (kinds & Kind.Complex) return defaultDType() === "float64" ? "complex128" : "complex64";
  if (kinds & Kind.Number || kinds === 0) return defaultDType();
  return kinds & Kind.BigInt ? "int64" : "bool";
}

function kindOf(element: unknown, dim: number): Kind {
  if (typeof element === "number") return Kind.Number;
  if (typeof element === "bigint") return Kind.BigInt;
  if (typeof element === "boolean") return Kind.Boolean;
  if (element instanceof Complex) return Kind.Complex;
  if (element instanceof Resource)
    throw new TypeError("tensor: got a tensor; use clone() or stack()");
  const found = isList(element) ? "a list" : element === null ? "null" : typeof element;
  throw new TypeError(`tensor: expected a number at dim ${dim}, but got ${found}`);
}

function flatten(data: unknown): { elements: unknown[]; shape: number[]; kinds: number } {
  const shape: number[] = [];
  for (let first = data; isList(first); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK) {
      throw new RangeError(`tensor: the lists are nested more than ${MAX_RANK} deep`);
    }
  }
  const elements: unknown[] = [];
  let kinds = 0;
  const visit = (item: unknown, dim: number): void => {
    if (dim === shape.length) {
      kinds |= kindOf(item, dim);
      elements.push(item);
    } else if (isList(item) && item.length === shape[dim]) {
      for (let i = 0; i < item.length; i++) visit(item[i], dim + 1);
    } else {
      const found = isList(item) ? `one of ${item.length}` : `a ${typeof item}`;
      throw new RangeError(
        `tensor: expected a list of ${shape[dim]} at dim ${dim}, but got ${found}`,
      );
    }
  };
  visit(data, 0);
  return { elements, shape, kinds };
}

/** A tensor with a copy of these little-endian elements, in row-major order. */
export function fromBytes(
  bytes: ArrayBufferView | ArrayBuffer,
  dtype: DType,
  shape: Ints,
  options: { device?: DeviceName } = {},
): Tensor {
  const { device } = withDefaults<typeof options>("fromBytes", { device: undefined }, options);
  checkedDType("fromBytes", dtype);
  return withBytes(bytesOf(bytes), (lent) =>
    tensorFromBytes(lent, sizes(shape), dtype, device ?? null),
  );
}

/** A tensor filled with one value. As in `tensor`, any number gives float32 unless told otherwise. */
export function full(
  size: Ints,
  fillValue: Scalar,
  options: Omit<TensorOptions, "shape"> = {},
): Tensor {
  const isInferred = typeof fillValue === "number" && options.dtype === undefined;
  return fullOfTable(size, isInferred ? new Tagged(Tag.Float, fillValue) : fillValue, options);
}
