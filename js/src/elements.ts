// Converts between a tensor's bytes and JavaScript's typed arrays and numbers.

import { Complex, type DType, type Nested, type Scalar, type TypedArray } from "./types.js";

type ArrayClass = new (buffer: ArrayBuffer) => TypedArray;

/** Narrow floats have no array that every runtime knows, and complex numbers lie as pairs. */
const ARRAY_CLASSES: Record<DType, ArrayClass> = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float8_e4m3fn: Float32Array,
  float8_e5m2: Float32Array,
  float16: Float32Array,
  bfloat16: Float32Array,
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

export function isDType(name: unknown): name is DType {
  return typeof name === "string" && Object.hasOwn(ARRAY_CLASSES, name);
}

/** `BigInt64Array` gives `"int64"`, and so on. */
export function dtypeOfArray(array: TypedArray): DType {
  return array[Symbol.toStringTag].replace(/Big|Clamped|Array/g, "").toLowerCase() as DType;
}

export function bytesOf(view: ArrayBufferView | ArrayBuffer): Uint8Array {
  if (!ArrayBuffer.isView(view)) {
    if (view instanceof ArrayBuffer) return new Uint8Array(view);
    throw new TypeError(`expected a typed array or an ArrayBuffer, but got ${typeof view}`);
  }
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function isNarrowFloat(dtype: DType): boolean {
  return dtype.endsWith("float16") || dtype.startsWith("float8");
}

/** Narrow floats must have been widened to float32. */
export function arrayOf(bytes: Uint8Array<ArrayBuffer>, dtype: DType): TypedArray {
  return new ARRAY_CLASSES[dtype](bytes.buffer);
}

function elementReader(array: TypedArray, dtype: DType): (place: number) => Scalar {
  if (dtype === "bool") return (place) => array[place] !== 0;
  if (dtype.startsWith("complex")) {
    return (place) => new Complex(Number(array[2 * place]), Number(array[2 * place + 1]));
  }
  if (!dtype.endsWith("int64")) return (place) => array[place];
  return (place) => {
    const number = Number(array[place]);
    return Number.isSafeInteger(number) ? number : array[place];
  };
}

export function nested(array: TypedArray, dtype: DType, shape: number[]): Nested<Scalar> {
  const read = elementReader(array, dtype);
  let next = 0;
  const build = (dim: number): Nested<Scalar> =>
    dim === shape.length ? read(next++) : Array.from({ length: shape[dim] }, () => build(dim + 1));
  return build(0);
}
