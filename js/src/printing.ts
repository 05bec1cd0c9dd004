// A tensor as text for people: aligned, and with the middle left out if it is large.

import type { Tensor } from "./tensor.js";
import { Complex, type Nested, type Scalar } from "./types.js";

const MAX_PRINTED = 1000;
const EDGE = 3;
const PREFIX = "tensor(";

function numberText(value: Scalar): string {
  if (value instanceof Complex)
    return `${new Complex(+numberText(value.re), +numberText(value.im))}`;
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
  return String(Number(value.toPrecision(5)));
}

/** Only the first and last few places along each long dimension. */
export function edgesOf(tensor: Tensor, join: (parts: Tensor[], dim: number) => Tensor): Tensor {
  if (tensor.numel() <= MAX_PRINTED) return tensor;
  return tensor.shape.reduce((rest, size, dim) => {
    if (size <= 2 * EDGE) return rest;
    return join([rest.narrow(dim, 0, EDGE), rest.narrow(dim, size - EDGE, EDGE)], dim);
  }, tensor);
}

/** `values` are those of `edgesOf(tensor)`, if they could be read. */
export function describe(tensor: Tensor, values: Nested<Scalar> | undefined): string {
  const { shape, dtype, device } = tensor;
  const isWhole = values !== undefined && tensor.numel() > 0 && tensor.numel() <= MAX_PRINTED;
  const notes = [
    isWhole ? "" : `shape: [${shape.join(", ")}]`,
    dtype === "float32" ? "" : `dtype: "${dtype}"`,
    device === "cpu" ? "" : `device: "${device}"`,
    tensor.requiresGrad ? "requiresGrad: true" : "",
  ].filter(Boolean);
  const body = values === undefined ? "..." : layOut(values, shape);
  return `${PREFIX}${body}${notes.length > 0 ? `, { ${notes.join(", ")} }` : ""})`;
}

function layOut(values: Nested<Scalar>, shape: number[]): string {
  const widest = (item: Nested<Scalar>): number =>
    Array.isArray(item) ? Math.max(0, ...item.map(widest)) : numberText(item).length;
  const width = widest(values);
  const write = (item: Nested<Scalar>, dim: number): string => {
    if (!Array.isArray(item)) return numberText(item).padStart(width);
    const parts = item.map((part) => write(part, dim + 1));
    if (item.length < shape[dim]) parts.splice(EDGE, 0, "...");
    const breaks = "\n".repeat(shape.length - dim - 1);
    return `[${parts.join(breaks ? `,${breaks}${" ".repeat(PREFIX.length + dim + 1)}` : ", ")}]`;
  };
  return write(values, 0);
}
