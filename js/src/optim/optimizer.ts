// What all optimizers share: groups of parameters, and the state of each.

import { noGrad } from "../autograd/modes.js";
import { tensor } from "../creation.js";
import { bind } from "../engine/call.js";
import { zerosLike } from "../generated/small/torch.js";
import { dispose, keep, tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import type { StateDict } from "../types.js";

const flush = bind("native", "flush", "now");

/** Parameters with the options that apply to them. Change `lr` here to follow a schedule. */
export type ParamGroup<Options> = Options & { params: Tensor[] };
export type Params<Options> =
  Iterable<Tensor> | Iterable<Partial<Options> & { params: Iterable<Tensor> }>;

/** The engine reads this at every step, so it stays on the CPU. */
function stepCount(steps: number): Tensor {
  return keep(tensor(steps, { dtype: "float32", device: "cpu" }));
}

function check(owner: string, options: object): void {
  for (const [name, value] of Object.entries(options)) {
    const isValid =
      name === "betas"
        ? Array.isArray(value) && value.length === 2 && value.every((beta) => beta >= 0 && beta < 1)
        : typeof value === "boolean" || (typeof value === "number" && value >= 0);
    if (!isValid) throw new RangeError(`${owner}: ${name} cannot be ${value}`);
  }
}

export abstract class Optimizer<Options extends { lr: number } = { lr: number }> {
  readonly paramGroups: ParamGroup<Options>[] = [];
  /** Each parameter's state, under PyTorch's names. */
  readonly state = new Map<Tensor, StateDict>();
  readonly defaults: Options;

  protected constructor(params: Params<Options>, defaults: Options, options: Partial<Options>) {
    const owner = new.target.name;
    if (params instanceof Tensor)
      throw new TypeError(`${owner}: expected an array of tensors, not one tensor`);
    this.defaults = withDefaults(owner, defaults, options);
    const given = [...params];
    if (given.length === 0) throw new RangeError(`${owner}: there are no parameters`);
    const groups = given[0] instanceof Tensor ? [{ params: given }] : given;
    for (const group of groups) this.addParamGroup(group as ParamGroup<Options>);
  }

  addParamGroup(group: Partial<Options> & { params: Iterable<Tensor> }): void {
    const owner = this.constructor.name;
    const { params: given, ...options } = group;
    const settings = withDefaults(owner, this.defaults, options as object);
    check(owner, settings);
    const params = [...given];
    if (!params.every((param) => param instanceof Tensor && param.isLeaf)) {
      throw new TypeError(`${owner}: can only optimize leaf tensors`);
    }
    const all = [...this.parameters(), ...params];
    if (new Set(all).size < all.length)
      throw new RangeError(`${owner}: a parameter is given twice`);
    this.paramGroups.push({ ...settings, params });
  }

  private parameters(): Tensor[] {
    return this.paramGroups.flatMap((group) => group.params);
  }

  /** Drops the gradients. */
  zeroGrad(): void {
    for (const group of this.paramGroups) for (const param of group.params) param.grad = null;
  }

  /** Updates each parameter that has a gradient. */
  step(): void {
    tidy(() =>
      noGrad(() => {
        for (const group of this.paramGroups) {
          const grads = group.params.map((param) => param.grad);
          const params = group.params.filter((_, place) => grads[place]);
          if (params.length > 0)
            this.update(
              params,
              grads.filter((grad) => grad !== null),
              group,
            );
        }
      }),
    );
    // Ending the queue here gives every step the same plan.
    flush();
  }

  protected abstract update(params: Tensor[], grads: Tensor[], options: Options): void;

  protected stateOf(param: Tensor): StateDict {
    const state = this.state.get(param) ?? {};
    this.state.set(param, state);
    return state;
  }

  /** For each parameter in turn, its count of steps and these states, which start as `initial`. */
  protected countedStates(params: Tensor[], names: string[], initial = 0): Tensor[] {
    return params.flatMap((param) => {
      const state = this.stateOf(param);
      state.step ??= stepCount(0);
      for (const name of names) state[name] ??= keep(zerosLike(param).fill_(initial));
      return [state.step, ...names.map((name) => state[name])];
    });
  }

  /** The state, as `"0.exp_avg"` and so on, for a safetensors file. The options are not in it. */
  stateDict(): StateDict {
    const entries = this.parameters().flatMap((param, place) =>
      Object.entries(this.state.get(param) ?? {}).map(([name, value]) => [
        `${place}.${name}`,
        value.detach(),
      ]),
    );
    return Object.fromEntries(entries);
  }

  /** Replaces the state with a copy of this one. That waits only for step counts that are on a GPU. */
  async loadStateDict(saved: StateDict): Promise<void> {
    const params = this.parameters();
    const entries = Object.entries(saved).map(([key, value]) => {
      const [, place, name] = /^(\d+)\.([a-z][a-z_]*)$/.exec(key) ?? [];
      const param = params[Number(place)];
      if (
        !param ||
        !(value instanceof Tensor) ||
        `${value.shape}` !== `${name === "step" ? [] : param.shape}`
      ) {
        throw new RangeError(
          `loadStateDict: "${key}" fits none of the ${params.length} parameters`,
        );
      }
      return { param, name, value };
    });
    for (const entry of entries) {
      const { param, name, value } = entry;
      if (name !== "step") entry.value = keep(value.to(param, { copy: true }));
      else entry.value = stepCount(value.isCpu ? value.valueOf() : await value.item());
    }
    this.dispose();
    for (const { param, name, value } of entries) this.stateOf(param)[name] = value;
  }

  /** Frees the state, so that the next step is a first one. */
  dispose(): void {
    dispose([...this.state.values()]);
    this.state.clear();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
