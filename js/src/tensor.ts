// The tensor class. Most of its methods come from the op table; these are the rest.

import {
  type BackwardOptions,
  backward,
  type Gradients,
  registerHook,
} from "./autograd/backward.js";
import { noGrad } from "./autograd/modes.js";
import { backwardAsync } from "./autograd/waiting.js";
import { autosave, type SaveWhen } from "./autosave.js";
import { tensor } from "./creation.js";
import { arrayOf, isNarrowFloat, nested } from "./elements.js";
import { bind, NotReadyError } from "./engine/call.js";
import { classes } from "./engine/reply.js";
import { Resource } from "./engine/resource.js";
import { tidy } from "./memory.js";
import { describe, edgesOf } from "./printing.js";
import type { Nested, Scalar, StateDict, TypedArray } from "./types.js";
import { Tag } from "./wire/protocol.js";

type Bytes = Uint8Array<ArrayBuffer>;

const readBytes = bind<Promise<Bytes>>("wire", "read_bytes");
const readBytesNow = bind<Bytes>("wire", "read_bytes", "now");
const readItem = bind<Promise<unknown>>("method", "item");
const readItemNow = bind<number>("method", "item", "now");
const index = bind<Tensor>("wire", "index");
const indexLater = bind<Promise<Tensor>>("wire", "index", "promise");
const assign = bind("wire", "assign");
const cat = bind<Tensor>("torch", "cat");
const requiresGrad = bind<boolean>("native", "requires_grad");
const grad = bind<Tensor | null>("native", "grad");
const setGrad = bind("native", "set_grad");

/**
 * One item of a subscript: a place, a range such as `":"`, `"2:5"` or `"::2"`, `"..."`, `null` for a
 * new dimension, or places or a mask as a list or a tensor.
 */
export type Index =
  number | bigint | string | null | boolean | Tensor | readonly number[] | readonly boolean[];

function withItems<Result>(items: readonly Index[], action: (items: unknown[]) => Result): Result {
  if (items.includes(undefined as never)) throw new TypeError("index: undefined is not an index");
  if (!items.some(Array.isArray)) return action(items as unknown[]);
  const asTensor = (list: readonly (number | boolean)[]) => {
    if (list.some((place) => typeof place === "number" && !Number.isInteger(place))) {
      throw new RangeError(`index: [${list}] are not all integers`);
    }
    return tensor(list, { dtype: typeof list[0] === "boolean" ? "bool" : "int64", device: "cpu" });
  };
  return tidy(() => action(items.map((item) => (Array.isArray(item) ? asTensor(item) : item))));
}

function readWidened<Result>(source: Tensor, read: (source: Tensor) => Result): Result {
  return isNarrowFloat(source.dtype) ? tidy(() => read(source.detach().float())) : read(source);
}

/** An array of numbers on a device, with PyTorch's operations, views, in-place writes and gradients. */
export class Tensor extends Resource {
  /** @internal */
  override get _tag(): Tag {
    return Tag.Tensor;
  }

  /** Whether a gradient flows to this tensor. */
  get requiresGrad(): boolean {
    return requiresGrad(this);
  }

  set requiresGrad(value: boolean) {
    this.requiresGrad_(value);
  }

  /** The gradient that backward passes have left here. */
  get grad(): Tensor | null {
    return grad(this);
  }

  set grad(value: Tensor | null) {
    setGrad(this, value ?? null);
  }

  /** Adds this tensor's gradient to the `grad` of each leaf that it depends on. */
  backward(gradient?: Tensor | null, options?: BackwardOptions): Gradients;
  backward(options: BackwardOptions): Gradients;
  backward(first?: Tensor | BackwardOptions | null, options?: BackwardOptions): Gradients {
    const isOptions = first && !(first instanceof Tensor);
    return isOptions ? backward(this, null, first) : backward(this, first, options);
  }

  /** Like `backward`, and also through remote models, whose gradients must be awaited. */
  backwardAsync(gradient?: Tensor | null, options?: { retainGraph?: boolean }): Promise<Gradients> {
    return backwardAsync(this, gradient, options);
  }

  /** Calls `hook` with this tensor's gradient, which it may replace. Gives a function that removes it. */
  registerHook(hook: (grad: Tensor) => unknown): () => void {
    return registerHook(this, hook);
  }

  /** Calls `hook` with this leaf whenever its `grad` is complete. Gives a function that removes it. */
  registerPostAccumulateGradHook(hook: (leaf: Tensor) => void): () => void {
    return registerHook(this, hook, true);
  }

  /** As `Module.checkpoint`, for one tensor. */
  checkpoint(path: string, when?: SaveWhen): this {
    const loadStateDict = ({ tensor: saved }: StateDict) => {
      if (`${saved?.shape}` !== `${this.shape}`)
        throw new RangeError(`checkpoint: ${path} holds no "tensor" of shape [${this.shape}]`);
      noGrad(() => this.copy_(saved));
    };
    autosave({ stateDict: () => ({ tensor: this }), loadStateDict }, [this], path, when);
    return this;
  }

  /**
   * The only element. That of a bool tensor is a boolean, and an integer that a number cannot hold
   * exactly is a bigint.
   */
  async item<T extends Scalar = number>(): Promise<T> {
    return readItem(this) as Promise<T>;
  }

  /** The elements as nested arrays, each as `item` gives it. */
  async tolist<T extends Nested<Scalar> = Nested>(): Promise<T> {
    const { dtype, shape } = this;
    return nested(await this.data(), dtype, shape) as T;
  }

  /** A copy of the elements in row-major order. Halves come as float32, and complex numbers as pairs. */
  async data<T extends TypedArray = Float32Array>(): Promise<T> {
    const { dtype } = this;
    return arrayOf(await readWidened(this, readBytes), dtype) as T;
  }

  /** A copy of the little-endian elements in row-major order. */
  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return readBytes(this);
  }

  /** `this[items]`, as in PyTorch: a view, unless an item is a list or a tensor. */
  index(...items: Index[]): Tensor {
    return withItems(items, (items) => index(this, ...items));
  }

  /** Like `index`, and also for a mask on a browser's GPU, where its count must be awaited. */
  async indexAsync(...items: Index[]): Promise<Tensor> {
    return withItems(items, (items) => indexLater(this, ...items));
  }

  /** `this[items] = value`, as in PyTorch. */
  assign_(items: readonly Index[], value: Tensor | Scalar): this {
    if (!Array.isArray(items)) throw new TypeError("assign_: the subscript must be an array");
    withItems(items, (items) => assign(this, value ?? null, ...items));
    return this;
  }

  /** The slices along the first dimension. */
  [Symbol.iterator](): Iterator<Tensor> {
    return this.unbind(0)[Symbol.iterator]();
  }

  /** The only element, without an `await`. That cannot be had from a browser's GPU. */
  valueOf(): number {
    return readItemNow(this);
  }

  /** Shows the values, unless they are on a browser's GPU. */
  override toString(): string {
    if (this.isDisposed) return "tensor(disposed)";
    let values: Nested<Scalar> | undefined;
    try {
      if (!this.isMeta) {
        values = tidy(() => {
          const edges = noGrad(() => edgesOf(this, cat));
          return nested(
            arrayOf(readWidened(edges, readBytesNow), edges.dtype),
            edges.dtype,
            edges.shape,
          );
        });
      }
    } catch (error) {
      if (!(error instanceof NotReadyError)) throw error;
    }
    return describe(this, values);
  }

  /** @internal So that `"loss " + x` prints, and `+x` reads. */
  [Symbol.toPrimitive](hint: string): string | number {
    const isNumeric = hint === "number" || (hint === "default" && this.numel() === 1);
    return isNumeric ? Number(this.valueOf()) : this.toString();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

classes.Tensor = Tensor;
