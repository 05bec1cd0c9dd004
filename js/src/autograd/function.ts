// Operations whose derivatives the user states.

import { bind } from "../engine/call.js";
import { asHostObject, asText } from "../engine/request.js";
import type { Resource } from "../engine/resource.js";
import { dispose, keep } from "../memory.js";
import { Tensor } from "../tensor.js";
import { type Grads, listOf, type Rule } from "./backward.js";
import { swapGradMode, swapTangentCeiling, withMode } from "./modes.js";

const sameTensor = bind<Tensor>("wire", "same");
const recordFunction = bind<[Grads, Resource | null]>("native", "record_function");
const dualLevels = bind<number[]>("native", "dual_levels");
const tangentOf = bind<Tensor | null>("native", "tangent");
const setTangent = bind("native", "set_tangent");

/** What `forward` leaves for `backward` and `jvp`. Any other values may be set on it too. */
export class Context {
  // biome-ignore lint/suspicious/noExplicitAny: users keep what they like here, and read it back.
  [name: string]: any;

  /** What `saveForBackward` was given. */
  savedTensors: Tensor[] = [];
  /** @internal */
  _dirty: Tensor[] = [];
  /** @internal */
  _nonDifferentiable: Tensor[] = [];

  /** @internal */
  constructor(needs: boolean[]) {
    this.needsInputGrad = needs;
  }

  /** For each argument, whether its gradient is wanted. */
  needsInputGrad: boolean[];

  /** Hands tensors to the graph, which frees them after the backward pass. */
  saveForBackward(...tensors: Tensor[]): void {
    this.savedTensors = keep(tensors.map((tensor) => sameTensor(tensor)));
  }

  /** Declares inputs that `forward` wrote in place. It must also return them. */
  markDirty(...tensors: Tensor[]): void {
    this._dirty = tensors;
  }

  markNonDifferentiable(...outputs: Tensor[]): void {
    this._nonDifferentiable = outputs;
  }
}

type Derivative = (
  context: Context,
  ...grads: never[]
) => Tensor | null | readonly (Tensor | null)[];

interface Definition {
  name: string;
  forward(context: Context, ...args: never[]): unknown;
  backward?: Derivative;
  jvp?: Derivative;
}

type ArgumentsOf<F> = F extends (context: Context, ...args: infer Args) => unknown ? Args : never;

const tensorsIn = (values: unknown[]): Grads => values.map((x) => (x instanceof Tensor ? x : null));

function derive(
  owner: Definition,
  method: "backward" | "jvp",
  context: Context,
  given: Grads,
  count: number,
): Grads {
  const rule = owner[method];
  if (!rule) throw new Error(`${owner.name} has no static ${method}()`);
  const returned = rule.call(owner, context, ...(given as never[]));
  const results = Array.isArray(returned) ? returned : [returned];
  if (results.length !== count) {
    throw new Error(
      `${owner.name}.${method} returned ${results.length} values, but ${count} were expected`,
    );
  }
  if (results.some((result) => result !== null && !(result instanceof Tensor))) {
    throw new TypeError(`${owner.name}.${method} must return tensors or null`);
  }
  return results;
}

function ruleOf(owner: Definition, context: Context): Rule {
  return {
    run(grads, saved, needs) {
      Object.assign(context, { savedTensors: saved, needsInputGrad: needs });
      try {
        return derive(owner, "backward", context, grads, needs.length);
      } finally {
        context.savedTensors = [];
      }
    },
  };
}

function pushTangents(
  owner: Definition,
  context: Context,
  inputs: Grads,
  outputs: Grads,
  level: number,
) {
  const found = inputs.map((input) => input && tangentOf(input, level));
  if (!found.some(Boolean)) return;
  const given = inputs.map(
    (input, place) => input && (found[place] ?? input.newZeros(input.shape)),
  );
  const tangents = withMode(swapTangentCeiling, level, () =>
    derive(owner, "jvp", context, given, outputs.length),
  );
  outputs.forEach((output, place) => {
    if (output && tangents[place]) setTangent(output, tangents[place], level);
  });
}

function apply(owner: Definition, args: unknown[]): unknown {
  const inputs = tensorsIn(args);
  const context = new Context(inputs.map((input) => input?.requiresGrad ?? false));
  const [records, ceiling] = [swapGradMode(false), swapTangentCeiling(0)];
  let result: unknown;
  try {
    result = owner.forward(context, ...(args as never[]));
  } finally {
    swapGradMode(records);
    swapTangentCeiling(ceiling);
  }
  if (result instanceof Promise) throw new TypeError(`${owner.name}.forward must not be async`);
  const results = listOf(result);
  try {
    const [outputs, node] = recordFunction(
      asText(`${owner.name}Backward`),
      asHostObject(ruleOf(owner, context)),
      inputs,
      tensorsIn(results),
      context.savedTensors,
      context._dirty,
      context._nonDifferentiable,
      true,
    );
    node?.dispose();
    for (const level of dualLevels()) {
      if (level < ceiling) pushTangents(owner, context, inputs, outputs, level);
    }
    const merged = results.map((plain, place) => outputs[place] ?? plain);
    return Array.isArray(result) ? merged : merged[0];
  } finally {
    // The graph holds the context. Were that to hold an output, neither could ever be freed.
    dispose(context.savedTensors);
    Object.assign(context, { savedTensors: [], _dirty: [], _nonDifferentiable: [] });
  }
}

/**
 * Extend this with a static `forward(context, ...args)`, a static `backward(context, ...grads)` that
 * gives one gradient or null for each argument, and perhaps `jvp`. Call it through `apply`.
 */
// biome-ignore lint/complexity/noStaticOnlyClass: it is extended, as in PyTorch.
export abstract class CustomFunction {
  static apply<F extends Definition>(
    this: F,
    ...args: ArgumentsOf<F["forward"]>
  ): ReturnType<F["forward"]> {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass.
    return apply(this, args) as ReturnType<F["forward"]>;
  }
}

export interface GradientQuery {
  inputs: Tensor[];
  output: Tensor;
  /** The gradient of `output`. */
  gradient: Tensor;
  /** The input whose gradient is wanted. */
  index: number;
}

/** `forward`, with `rule` as its derivative. That is asked once for each input that needs a gradient. */
export function customGradient<Inputs extends Tensor[]>(
  forward: (...inputs: Inputs) => Tensor,
  rule: (query: GradientQuery) => Tensor | null,
): (...inputs: Inputs) => Tensor {
  const definition = {
    name: forward.name || "customGradient",
    forward(context: Context, ...inputs: Tensor[]) {
      const output = forward(...(inputs as Inputs));
      context.saveForBackward(output, ...inputs);
      return output;
    },
    backward({ savedTensors: [output, ...inputs], needsInputGrad }: Context, gradient: Tensor) {
      return needsInputGrad.map((needed, index) =>
        needed ? rule({ inputs, output, gradient, index }) : null,
      );
    },
  };
  return (...inputs) => apply(definition, inputs) as Tensor;
}
