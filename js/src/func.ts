// `rl.func`: derivatives as transforms of functions. They nest, in any order.

import { grad as gradOf } from "./autograd/backward.js";
import { enableGrad, swapTangentCeiling, withMode } from "./autograd/modes.js";
import { bind } from "./engine/call.js";
import { eye, isGradEnabled, onesLike, zerosLike } from "./generated/small/torch.js";
import { withDefaults } from "./options.js";
import { Tensor } from "./tensor.js";

export { functionalCall } from "./functional_call.js";

const graphMark = bind<number>("native", "graph_mark");
const transformInput = bind<Tensor>("native", "transform_input");
const isWatched = bind<boolean>("native", "is_watched");
const withoutHistory = bind<Tensor>("native", "without_history");
const enterBatchLevel = bind<number>("native", "enter_batch_level");
const exitBatchLevel = bind("native", "exit_batch_level");
const batch = bind<Tensor>("native", "batch");
const unbatch = bind<Tensor>("native", "unbatch");
const followSamples = bind("native", "follow_samples");
const version = bind<number>("property", "_version");
const enterDualLevel = bind<number>("native", "enter_dual_level");
const exitDualLevel = bind("native", "exit_dual_level");
const makeDual = bind<Tensor>("native", "make_dual");
const unpackDual = bind<[Tensor, Tensor | null]>("native", "unpack_dual");

const ANY_TIME = 2n ** 63n - 1n;
const ALL_LEVELS = 2 ** 32;

/** A function that is differentiated with respect to its first argument. */
type Differentiable<Rest extends unknown[]> = (x: Tensor, ...rest: Rest) => Tensor;

function requireTensor(owner: string, role: string, value: unknown): Tensor {
  if (value instanceof Tensor) return value;
  throw new TypeError(`${owner}: ${role} must be a tensor`);
}

/** `fn(...primals)`, and a function from a gradient of that to the gradients of `primals`. */
export function vjp<Primals extends Tensor[]>(
  fn: (...primals: Primals) => Tensor,
  ...primals: Primals
): [output: Tensor, pullBack: (cotangent: Tensor) => Tensor[]] {
  const mark = graphMark();
  const inputs = primals.map((primal) =>
    transformInput(requireTensor("vjp", "each input", primal)),
  );
  const output = requireTensor(
    "vjp",
    "the result",
    enableGrad(() => fn(...(inputs as Primals))),
  );
  // Could a gradient flow on from here, to the user's tensors or to an enclosing transform?
  const isNested = isGradEnabled() && isWatched([output], mark);
  const pullBack = (cotangent: Tensor) => {
    if (!output.requiresGrad) return inputs.map((input) => zerosLike(input));
    const createGraph = isGradEnabled() && (isNested || isWatched([cotangent], ANY_TIME));
    const options = {
      gradOutputs: cotangent,
      retainGraph: true,
      createGraph,
      materializeGrads: true,
    };
    return gradOf(output, inputs, options).map((found) =>
      createGraph ? found : withoutHistory(found),
    );
  };
  return [isNested ? output : withoutHistory(output), pullBack];
}

export interface VmapOptions {
  /** The dimension of the samples in every input, or in each; `null` passes an input as it is. */
  inDims?: number | readonly (number | null)[];
  /** Where the samples lie in every result. */
  outDims?: number;
  /** Whether random operations are refused, or give the same or different values to each sample. */
  randomness?: "error" | "same" | "different";
}

/** A function that applies `fn` to every sample of its inputs, in one call. */
export function vmap<Inputs extends Tensor[], Result extends Tensor | Tensor[]>(
  fn: (...inputs: Inputs) => Result,
  options: VmapOptions = {},
): (...inputs: Inputs) => Result {
  const defaults: Required<VmapOptions> = { inDims: 0, outDims: 0, randomness: "error" };
  const { inDims, outDims, randomness } = withDefaults("vmap", defaults, options);
  return (...inputs) => {
    const dims = typeof inDims === "number" ? inputs.map(() => inDims) : inDims;
    if (dims.length !== inputs.length) {
      throw new RangeError(`vmap: inDims has ${dims.length} items for ${inputs.length} inputs`);
    }
    const mapped = dims.flatMap((dim, place) => {
      if (dim === null) return [];
      const input = requireTensor("vmap", "each mapped input", inputs[place]);
      return [{ input, dim, place, size: input.size(dim), before: version(input) }];
    });
    const sizes = new Set(mapped.map(({ size }) => size));
    if (sizes.size !== 1)
      throw new RangeError(`vmap: expected one number of samples, but got [${[...sizes]}]`);
    const [size] = sizes;
    const level = enterBatchLevel(size, randomness);
    const samples = [...inputs] as Inputs;
    let result: Result;
    try {
      for (const { input, dim, place } of mapped) samples[place] = batch(input, dim, level, size);
      result = fn(...samples);
    } finally {
      exitBatchLevel(level);
    }
    for (const { input, dim, place, before } of mapped) {
      if (version(input) !== before) followSamples(input, samples[place], dim, level, size);
    }
    const joined = (part: Tensor) =>
      unbatch(requireTensor("vmap", "each result", part), outDims, level, size);
    return (Array.isArray(result) ? result.map(joined) : joined(result)) as Result;
  };
}

/** `fn(...primals)`, and its derivative in the direction of `tangents`. */
export function jvp<Primals extends Tensor[]>(
  fn: (...primals: Primals) => Tensor,
  primals: readonly [...Primals],
  tangents: readonly Tensor[],
): [output: Tensor, tangent: Tensor] {
  if (!Array.isArray(primals) || !Array.isArray(tangents) || primals.length !== tangents.length) {
    throw new TypeError("jvp: expected an array of inputs, and one of as many tangents");
  }
  return withMode(swapTangentCeiling, ALL_LEVELS, () => {
    const level = enterDualLevel();
    try {
      const duals = primals.map((primal, place) => makeDual(primal, tangents[place], level));
      const result = requireTensor("jvp", "the result", fn(...(duals as Primals)));
      const [output, tangent] = unpackDual(result, level);
      return [output, tangent ?? zerosLike(output)];
    } finally {
      exitDualLevel(level);
    }
  });
}

/** `fn(x)`, and `cotangent` pulled back to `x`. Without one, the gradient is that of the result's sum. */
export function reverseGrad(
  fn: (x: Tensor) => Tensor,
  x: Tensor,
  cotangent?: Tensor,
): { value: Tensor; gradient: Tensor } {
  const [value, pullBack] = vjp(fn, x);
  return { value, gradient: pullBack(cotangent ?? onesLike(value))[0] };
}

/** A sample of this shape for each element, with a 1 there. */
function basis(like: Tensor): Tensor {
  const { shape, dtype, device } = like;
  if (like.isComplex()) throw new TypeError("a Jacobian needs real inputs and results");
  return eye(like.numel(), { dtype, device }).reshape([like.numel(), ...shape]);
}

/** `fn(x)` and its Jacobian, of shape `[...value.shape, ...x.shape]`, by forward mode. */
export function forwardGrad(
  fn: (x: Tensor) => Tensor,
  x: Tensor,
): { value: Tensor; jacobian: Tensor } {
  const tangents = basis(requireTensor("forwardGrad", "the input", x));
  let value = x;
  const column = (tangent: Tensor) => {
    const [output, slope] = jvp(fn, [x], [tangent]);
    value = output;
    return slope;
  };
  const columns = vmap(column, { outDims: -1, randomness: "same" })(tangents);
  return { value, jacobian: columns.reshape([...value.shape, ...x.shape]) };
}

/** A function that gives the gradient of `fn`, which must give a 0-d tensor, and its value. */
export function gradAndValue<Rest extends unknown[]>(
  fn: Differentiable<Rest>,
): (x: Tensor, ...rest: Rest) => [gradient: Tensor, value: Tensor] {
  return (x, ...rest) => {
    const { value, gradient } = reverseGrad((input) => fn(input, ...rest), x);
    if (value.ndim > 0)
      throw new RangeError(`grad: the result must be 0-d, not of shape [${value.shape}]`);
    return [gradient, value];
  };
}

/** A function that gives the gradient of `fn`, which must give a 0-d tensor. */
export function grad<Rest extends unknown[]>(fn: Differentiable<Rest>): Differentiable<Rest> {
  return (x, ...rest) => gradAndValue(fn)(x, ...rest)[0];
}

/** A function that gives the Jacobian of `fn`, by forward mode: best with few inputs. */
export function jacfwd<Rest extends unknown[]>(fn: Differentiable<Rest>): Differentiable<Rest> {
  return (x, ...rest) => forwardGrad((input) => fn(input, ...rest), x).jacobian;
}

/** A function that gives the Jacobian of `fn`, by reverse mode: best with few results. */
export function jacrev<Rest extends unknown[]>(fn: Differentiable<Rest>): Differentiable<Rest> {
  return (x, ...rest) => {
    const [value, pullBack] = vjp((input) => fn(input, ...rest), x);
    const rows = vmap((cotangent: Tensor) => pullBack(cotangent)[0])(basis(value));
    return rows.reshape([...value.shape, ...x.shape]);
  };
}

/** A function that gives the second derivatives of `fn`. */
export function hessian<Rest extends unknown[]>(fn: Differentiable<Rest>): Differentiable<Rest> {
  return jacfwd(jacrev(fn));
}

/** `fn(x)`, and its second derivatives times `vector`, without ever making the whole Hessian. */
export function hvp(
  fn: (x: Tensor) => Tensor,
  x: Tensor,
  vector: Tensor,
): [value: Tensor, product: Tensor] {
  let value = x;
  const gradientAt = (point: Tensor) => {
    const [gradient, output] = gradAndValue(fn)(point);
    value = output;
    return gradient;
  };
  const [, product] = jvp(gradientAt, [x], [vector]);
  return [value, product];
}
