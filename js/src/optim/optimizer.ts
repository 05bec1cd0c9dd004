// What all optimizers share: groups of parameters, and the state of each.

import { noGrad } from "../autograd/modes.js";
import { noteUpdate } from "../autosave.js";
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

/** The states that are one number each. The engine reads them at every step, so they stay on the CPU. */
const HOST_STATES = new Set(["step", "mu_product", "eta", "mu"]);

function hostNumber(value: number): Tensor {
  return keep(tensor(value, { dtype: "float32", device: "cpu" }));
}

function stateShape(name: string, { shape }: Tensor): number[] {
  if (name === "row_var") shape[shape.length - 1] = 1;
  if (name === "col_var") shape[shape.length - 2] = 1;
  return HOST_STATES.has(name) ? [] : shape;
}

function newState(name: string, param: Tensor, value: number): Tensor {
  if (HOST_STATES.has(name)) return hostNumber(value);
  const isFactor = name === "row_var" || name === "col_var";
  return keep((isFactor ? param.newZeros(stateShape(name, param)) : zerosLike(param)).fill_(value));
}

/** The numbers that an option may hold, where those are not all from 0 up. */
const RANGES: Record<string, (value: number, place: number) => boolean> = {
  betas: (beta) => beta >= 0 && beta < 1,
  beta2Decay: (decay) => decay <= 0,
  d: (threshold) => threshold >= 1,
  etas: (eta, place) => (place === 0 ? eta > 0 && eta < 1 : eta > 1),
  nsCoefficients: Number.isFinite,
  rho: (rho) => rho >= 0 && rho <= 1,
};

function fits(name: string, value: unknown, usual: unknown, place = 0): boolean {
  if (Array.isArray(usual)) {
    const isAsLong = Array.isArray(value) && value.length === usual.length;
    return isAsLong && value.every((item, place) => fits(name, item, usual[place], place));
  }
  if (typeof value !== "number")
    return usual === null ? value === null : typeof value === typeof usual;
  return (
    (usual === null || typeof usual === "number") && (RANGES[name]?.(value, place) ?? value >= 0)
  );
}

export abstract class Optimizer<Options extends { lr: number } = { lr: number }> {
  readonly paramGroups: ParamGroup<Options>[] = [];
  /** Each parameter's state, under PyTorch's names. */
  readonly state = new Map<Tensor, StateDict>();
  readonly defaults: Options;
  readonly #usual: Options;

  protected constructor(params: Params<Options>, defaults: Options, options: Partial<Options>) {
    const owner = new.target.name;
    if (params instanceof Tensor)
      throw new TypeError(`${owner}: expected an array of tensors, not one tensor`);
    this.#usual = defaults;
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
    for (const [name, value] of Object.entries(settings)) {
      if (!fits(name, value, Reflect.get(this.#usual, name)))
        throw new RangeError(`${owner}: ${name} cannot be ${value}`);
    }
    const params = [...given];
    if (!params.every((param) => param instanceof Tensor && param.isLeaf)) {
      throw new TypeError(`${owner}: can only optimize leaf tensors`);
    }
    const all = [...this.parameters(), ...params];
    if (new Set(all).size < all.length)
      throw new RangeError(`${owner}: a parameter is given twice`);
    this.checkGroup({ ...settings, params });
    this.paramGroups.push({ ...settings, params });
  }

  /** Throws if a group's options do not go together, or with its parameters. */
  protected checkGroup(_group: ParamGroup<Options>): void {}

  private parameters(): Tensor[] {
    return this.paramGroups.flatMap((group) => group.params);
  }

  /** Drops the gradients. */
  zeroGrad(): void {
    for (const group of this.paramGroups) for (const param of group.params) param.grad = null;
  }

  /** Updates each parameter that has a gradient. */
  step(): void {
    const updated: Tensor[][] = [];
    tidy(() =>
      noGrad(() => {
        for (const group of this.paramGroups) {
          const grads = group.params.map((param) => param.grad);
          const params = group.params.filter((_, place) => grads[place]);
          updated.push(params);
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
    noteUpdate(updated);
  }

  protected abstract update(params: Tensor[], grads: Tensor[], options: Options): void;

  protected stateOf(param: Tensor): StateDict {
    const state = this.state.get(param) ?? {};
    this.state.set(param, state);
    return state;
  }

  /** For each parameter in turn, its count of steps and these states, which start as `first` says, or as 0. */
  protected countedStates(
    params: Tensor[],
    names: string[],
    first: Record<string, number> = {},
  ): Tensor[] {
    return params.flatMap((param) => {
      const state = this.stateOf(param);
      return ["step", ...names].map(
        (name) => (state[name] ??= newState(name, param, first[name] ?? 0)),
      );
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
        `${value.shape}` !== `${stateShape(name, param)}`
      ) {
        throw new RangeError(
          `loadStateDict: "${key}" fits none of the ${params.length} parameters`,
        );
      }
      return { param, name, value };
    });
    for (const entry of entries) {
      const { param, name, value } = entry;
      if (!HOST_STATES.has(name)) entry.value = keep(value.to(param, { copy: true }));
      else entry.value = hostNumber(value.isCpu ? value.valueOf() : await value.item());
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
