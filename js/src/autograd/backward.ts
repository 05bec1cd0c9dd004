// Drives a backward pass. The engine hands hooks and custom functions back here to be called.

import { bind } from "../engine/call.js";
import { asHostObject } from "../engine/request.js";
import { Resource } from "../engine/resource.js";
import { dispose, keep, tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { swapGradMode } from "./modes.js";

export type Grads = (Tensor | null)[];
type Hook = (grad: Tensor) => unknown;
/** A node's identity, name, custom function and handle. */
type Node = [number, string, unknown, Resource];

/** What the graph keeps of a call of a custom function. */
export interface Rule {
  run(grads: Grads, saved: Grads, needs: boolean[]): Grads;
}

/** What the graph keeps in place of a saved tensor. It gives that up to the caller. */
export type Unpack = () => Tensor;

export type Step =
  | ["done", Grads]
  | ["pause"]
  | ["tensor_hook" | "accumulated", Hook, Tensor]
  | ["unpack", Unpack[]]
  | ["function", Rule, Grads, Grads, boolean[]];

const startBackward = bind<Resource>("native", "start_backward");
const advanceBackward = bind<Step>("native", "advance_backward", "now");
const addHook = bind<Resource>("native", "add_tensor_hook");
const addAccumulatedHook = bind<Resource>("native", "add_accumulated_hook");
const removeHook = bind("native", "remove_hook");
const gradFn = bind<Node | null>("native", "grad_fn");
const nextFunctions = bind<[Node | null, number][]>("native", "next_functions");
const nodeVariable = bind<Tensor | null>("native", "node_variable");

export interface BackwardOptions {
  /** Keeps what the graph saved, for another pass. By default, `createGraph`. */
  retainGraph?: boolean;
  /** Records the pass itself, for higher derivatives. */
  createGraph?: boolean;
}

export interface GradOptions extends BackwardOptions {
  /** The gradient of each output; a 0-d one needs none. */
  gradOutputs?: Tensor | readonly (Tensor | null)[] | null;
  /** Gives zeros for an input that the outputs do not depend on, and not an error. */
  materializeGrads?: boolean;
}

const BACKWARD_DEFAULTS: BackwardOptions = { retainGraph: undefined, createGraph: false };
const GRAD_DEFAULTS: GradOptions = {
  ...BACKWARD_DEFAULTS,
  gradOutputs: null,
  materializeGrads: false,
};

export function listOf<T>(given: T | readonly T[] | null | undefined): T[] {
  return Array.isArray(given) ? given : given === null || given === undefined ? [] : [given as T];
}

export function answer(step: Exclude<Step, ["done", Grads]>): Grads {
  if (step[0] === "pause") return [];
  if (step[0] === "function") return step[1].run(step[2], step[3], step[4]);
  if (step[0] === "unpack") return step[1].map((unpack) => unpack());
  const replacement = step[1](step[2]);
  return step[0] === "tensor_hook" && replacement instanceof Resource
    ? [replacement as Tensor]
    : [];
}

function run(outputs: Tensor[], seeds: Grads, inputs: Tensor[], options: GradOptions): Grads {
  const { createGraph = false, retainGraph = createGraph, materializeGrads = true } = options;
  const accumulates = inputs.length === 0;
  const pass = startBackward(
    outputs,
    seeds,
    inputs,
    accumulates,
    retainGraph,
    createGraph,
    materializeGrads,
  );
  const outer = swapGradMode(createGraph);
  try {
    let step = advanceBackward(pass, []);
    while (step[0] !== "done") {
      const [isUnpacked, reply]: [boolean, Grads] = [step[0] === "unpack", answer(step)];
      step = advanceBackward(pass, reply);
      if (isUnpacked) dispose(reply);
    }
    return step[1];
  } finally {
    pass.dispose();
    swapGradMode(outer);
  }
}

/** The leaves that a gradient of `outputs` would reach. */
function leavesOf(outputs: Tensor[]): Tensor[] {
  return tidy(() => {
    const leaves = outputs.filter((output) => output.isLeaf && output.requiresGrad);
    const waiting = outputs.map((output) => gradFn(output));
    const seen = new Set<number>();
    for (const node of waiting) {
      if (!node || seen.has(node[0])) continue;
      seen.add(node[0]);
      const edges = nextFunctions(node[3]);
      leaves.push(...listOf(edges.length === 0 ? nodeVariable(node[3]) : null));
      for (const [next] of edges) waiting.push(next);
    }
    return leaves;
  });
}

/** Each leaf that a backward pass reached, with its `grad`. They are looked up only when asked for. */
export class Gradients implements Iterable<[leaf: Tensor, grad: Tensor]> {
  readonly #outputs: Tensor[];

  /** @internal */
  constructor(outputs: Tensor[]) {
    this.#outputs = outputs;
  }

  get(leaf: Tensor): Tensor | null {
    return leaf.grad;
  }

  *[Symbol.iterator](): Iterator<[leaf: Tensor, grad: Tensor]> {
    for (const leaf of leavesOf(this.#outputs)) {
      const { grad } = leaf;
      if (grad) yield [leaf, grad];
    }
  }
}

/** Adds the gradient of `outputs` to the `grad` of each leaf that they depend on. */
export function backward(
  outputs: Tensor | readonly Tensor[],
  gradients?: Tensor | readonly (Tensor | null)[] | null,
  options: BackwardOptions = {},
): Gradients {
  run(listOf(outputs), listOf(gradients), [], withDefaults("backward", BACKWARD_DEFAULTS, options));
  return new Gradients(listOf(outputs));
}

/** The gradient of `outputs` with respect to each of `inputs`. No `grad` changes. */
export function grad(
  outputs: Tensor | readonly Tensor[],
  inputs: Tensor | readonly Tensor[],
  options: GradOptions = {},
): Tensor[] {
  const [starts, settings] = [listOf(inputs), withDefaults("grad", GRAD_DEFAULTS, options)];
  if (starts.length === 0) throw new RangeError("grad: there are no inputs");
  const grads = run(listOf(outputs), listOf(settings.gradOutputs), starts, settings);
  return grads.map((found, place) => found ?? starts[place].newZeros(starts[place].shape));
}

export function registerHook(tensor: Tensor, hook: Hook, isAfterAccumulation = false): () => void {
  if (typeof hook !== "function") throw new TypeError("registerHook: expected a function");
  const handle = keep(
    (isAfterAccumulation ? addAccumulatedHook : addHook)(tensor, asHostObject(hook)),
  );
  return () => void removeHook(handle);
}
