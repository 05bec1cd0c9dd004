// `rl.io`: one tensor as bytes, as base64, or as readable text.

import { type TensorData, tensor } from "./creation.js";
import { isDType } from "./elements.js";
import { dispose } from "./memory.js";
import * as safetensors from "./safetensors.js";
import type { Tensor } from "./tensor.js";
import { Complex, type DType, type Nested, type Scalar } from "./types.js";

const BYTES_AT_A_TIME = 8192;

/** A safetensors file whose only tensor is named `tensor`. */
export async function encode(value: Tensor): Promise<Uint8Array<ArrayBuffer>>;
export async function encode(value: Tensor, form: "base64"): Promise<string>;
export async function encode(value: Tensor, form?: "base64"): Promise<Uint8Array | string> {
  if (form !== undefined && form !== "base64")
    throw new RangeError(`encode: there is no form "${form}"`);
  const bytes = await safetensors.encode({ tensor: value });
  if (!form) return bytes;
  let letters = "";
  for (let at = 0; at < bytes.length; at += BYTES_AT_A_TIME) {
    letters += String.fromCharCode(...bytes.subarray(at, at + BYTES_AT_A_TIME));
  }
  return btoa(letters);
}

/** The tensor that `encode` wrote, in either form. */
export function decode(
  encoded: ArrayBufferView | ArrayBuffer | string,
  options?: safetensors.DecodeOptions,
): Tensor {
  const bytes =
    typeof encoded === "string" ? Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0)) : encoded;
  const { tensors } = safetensors.decode(bytes, options);
  const names = Object.keys(tensors);
  if (names.length === 1) return tensors[names[0]];
  dispose(tensors);
  throw new RangeError(`decode: expected one tensor, but the file holds ${names.length}`);
}

function write(item: Nested<Scalar>): string {
  if (Array.isArray(item)) return `[${item.map(write).join(", ")}]`;
  if (item instanceof Complex) return `(${write(item.re)} ${write(item.im)})`;
  return Object.is(item, -0) ? "-0" : String(item);
}

/** Nested brackets with exact values, then `:dtype` unless that is float32: `[[1, 2], [3, 4]]:int32`. */
export async function toText(value: Tensor): Promise<string> {
  const { dtype } = value;
  return write(await value.tolist<Nested<Scalar>>()) + (dtype === "float32" ? "" : `:${dtype}`);
}

function readElement(word: string, dtype: DType): Scalar {
  if (word === "true" || word === "false") return word === "true";
  if (dtype.endsWith("int64") && /^-?\d+$/.test(word)) return BigInt(word);
  const pair = /^\((\S+) +(\S+)\)$/.exec(word);
  if (pair)
    return new Complex(Number(readElement(pair[1], dtype)), Number(readElement(pair[2], dtype)));
  if (word === "NaN" || !Number.isNaN(Number(word))) return Number(word);
  throw new SyntaxError(`fromText: "${word.slice(0, 40)}" is not a number`);
}

/** The tensor that `toText` wrote. */
export function fromText(text: string, options: safetensors.DecodeOptions = {}): Tensor {
  const [body, suffix = "float32", ...extra] = text.split(":");
  const dtype = suffix.trim();
  if (!isDType(dtype) || extra.length > 0)
    throw new SyntaxError(`fromText: "${dtype.slice(0, 40)}" is not a dtype`);
  const open: TensorData[][] = [[]];
  let previous = ",";
  for (const [word] of body.matchAll(/\([^()]*\)|[[\],]|[^[\],\s]+/g)) {
    const needsItem = previous === "," || previous === "[";
    const fits = word === "]" ? previous !== "," : word === "," ? !needsItem : needsItem;
    if (!fits || (open.length === 1 && (word === "]" || word === ","))) {
      throw new SyntaxError(`fromText: did not expect "${word.slice(0, 40)}"`);
    }
    if (word === "[") open.push([]);
    else if (word !== ",") {
      const item = word === "]" ? (open.pop() as TensorData) : readElement(word, dtype);
      open[open.length - 1].push(item);
    }
    previous = word;
  }
  if (open.length > 1 || open[0].length === 0)
    throw new SyntaxError("fromText: the text ends too soon");
  return tensor(open[0][0], { ...options, dtype });
}
