// Values that cross between the page and Python. `rushlight/_pyodide/values.py` is the other end.
//
// Strings, booleans, null and safe integers are themselves in JSON; all else is `[tag, ...parts]`.

import { arrayOf, bytesOf, dtypeOfArray, isDType, isNarrowFloat } from "../elements.js";
import type { DType, TypedArray } from "../types.js";
import type { Packed } from "./messages.js";

/** A tensor's elements in row-major order. Halves are float32 in `data`, and complex numbers pairs. */
export interface TensorValue {
  data: TypedArray;
  shape: number[];
  dtype?: DType;
}

/** A `Tensor` of the page's own engine, which is not loaded for its sake. */
interface PageTensor {
  data(): Promise<TypedArray>;
  shape: number[];
  dtype: DType;
}

const MAX_DEPTH = 100;

function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && !(value instanceof DataView);
}

function isTensor(value: object): value is TensorValue | PageTensor {
  const { data, shape } = value as PageTensor;
  if (!Array.isArray(shape)) return false;
  if (typeof data === "function") return true;
  return isTypedArray(data) && Object.keys(value).every((key) => /^(data|shape|dtype)$/.test(key));
}

/** Takes a copy of `value` as it is at this call. */
export async function pack(value: unknown): Promise<Packed> {
  const buffers: (ArrayBuffer | Promise<ArrayBuffer>)[] = [];
  const copy = (view: ArrayBufferView | ArrayBuffer) => bytesOf(view).slice().buffer;
  const keep = (buffer: ArrayBuffer | Promise<ArrayBuffer>) => buffers.push(buffer) - 1;

  const encodeTensor = (tensor: TensorValue | PageTensor) => {
    const { data, shape, dtype = dtypeOfArray(data as TypedArray) } = tensor;
    if (!isDType(dtype)) throw new TypeError(`"${dtype}" is not a dtype`);
    if (!isTypedArray(data)) {
      return ["tensor", dtype, shape, keep((tensor as PageTensor).data().then(copy))];
    }
    const expected = arrayOf(new Uint8Array(), dtype)[Symbol.toStringTag];
    if (dtypeOfArray(data) !== dtypeOfArray(arrayOf(new Uint8Array(), dtype))) {
      throw new TypeError(`the data of a ${dtype} tensor must be a ${expected}`);
    }
    const count = shape.reduce((all, size) => all * size, dtype.startsWith("complex") ? 2 : 1);
    if (count !== data.length || !shape.every((size) => Number.isInteger(size) && size >= 0)) {
      throw new RangeError(`${data.length} numbers do not fill the shape [${shape}]`);
    }
    return ["tensor", dtype, shape, keep(copy(data))];
  };

  const encode = (item: unknown, depth: number): unknown => {
    if (depth > MAX_DEPTH) throw new RangeError(`a value is nested more than ${MAX_DEPTH} deep`);
    const inner = (part: unknown) => encode(part, depth + 1);
    if (item === undefined || item === null) return null;
    if (typeof item === "string" || typeof item === "boolean") return item;
    if (typeof item === "bigint") return ["int", String(item)];
    if (typeof item === "number") {
      if (Object.is(item, -0)) return ["float", "-0"];
      return Number.isSafeInteger(item) ? item : ["float", String(item)];
    }
    if (Array.isArray(item) || item instanceof Set) return ["list", Array.from(item, inner)];
    if (item instanceof ArrayBuffer || item instanceof DataView) return ["bytes", keep(copy(item))];
    if (isTypedArray(item)) {
      const dtype = dtypeOfArray(item);
      if (isNarrowFloat(dtype))
        return ["array", "float32", keep(new Float32Array(item as never).buffer)];
      return ["array", dtype, keep(copy(item))];
    }
    if (item instanceof Map) return ["dict", Array.from(item, (pair) => pair.map(inner))];
    if (typeof item === "object" && isTensor(item)) return encodeTensor(item);
    if (![Object.prototype, null].includes(Object.getPrototypeOf(item))) {
      throw new TypeError(`a ${item.constructor?.name ?? typeof item} cannot be sent to Python`);
    }
    return ["dict", Object.entries(item).map(([key, part]) => [key, inner(part)])];
  };

  const json = JSON.stringify(encode(value, 0));
  return { json, buffers: await Promise.all(buffers) };
}

export function unpack({ json, buffers }: Packed): unknown {
  const elements = (dtype: unknown, at: unknown) => {
    const buffer = buffers[Number(at)];
    if (!isDType(dtype) || !(buffer instanceof ArrayBuffer)) throw new TypeError("a bad array");
    return arrayOf(new Uint8Array(buffer), dtype);
  };
  const decode = (item: unknown): unknown => {
    if (!Array.isArray(item)) return item;
    const [tag, first, second, third] = item;
    if (tag === "int") return BigInt(first);
    if (tag === "float") return Number(first);
    if (tag === "list") return first.map(decode);
    if (tag === "bytes") return elements("uint8", first);
    if (tag === "array") return elements(first, second);
    if (tag === "tensor") {
      return { data: elements(first, third), shape: second.map(Number), dtype: first };
    }
    const pairs: [unknown, unknown][] = first.map((pair: unknown[]) => pair.map(decode));
    const isRecord = pairs.every(([key]) => typeof key === "string");
    return isRecord ? Object.fromEntries(pairs) : new Map(pairs);
  };
  return decode(JSON.parse(json));
}
