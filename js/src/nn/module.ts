// The base of all models: finds the parameters, buffers and modules in its fields.

import { noGrad } from "../autograd/modes.js";
import { autosave, type SaveWhen } from "../autosave.js";
import { isDType } from "../elements.js";
import { bind } from "../engine/call.js";
import { tidy } from "../memory.js";
import { snakeCase } from "../names.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import type { DeviceName, DType, StateDict } from "../types.js";
import { Buffer, Parameter } from "./parameter.js";

const setData = bind("native", "set_data");

type Member = Module | Parameter | Buffer;

function* membersIn(name: string, value: unknown): Generator<[string, Member]> {
  if (value instanceof Module || value instanceof Parameter || value instanceof Buffer) {
    yield [name, value];
  } else if (Array.isArray(value) || value instanceof Map) {
    for (const [place, item] of value.entries())
      yield* membersIn(name ? `${name}.${place}` : `${place}`, item);
  }
}

function membersOf(module: Module): [string, Member][] {
  return Object.entries(module).flatMap(([field, value]) => [
    ...membersIn(module._keyOf(field), value),
  ]);
}

/** Every path to a module, parents first. */
function pathsFrom(module: Module, prefix = "", parents: Module[] = []): [string, Module][] {
  if (parents.includes(module)) return [];
  const below = membersOf(module).flatMap(([name, member]) =>
    member instanceof Module ? pathsFrom(member, `${prefix}${name}.`, [...parents, module]) : [],
  );
  return [[prefix, module], ...below];
}

function tensorsOf(root: Module): [string, Tensor][] {
  return pathsFrom(root).flatMap(([prefix, module]) =>
    membersOf(module).flatMap(([name, member]): [string, Tensor][] =>
      member instanceof Tensor ? [[prefix + name, member]] : [],
    ),
  );
}

/** A copy of a module, with parameters and buffers of its own. */
export function copyOf<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (copies.has(value)) return copies.get(value) as T;
  if (Array.isArray(value)) return value.map((item) => copyOf(item, copies)) as T;
  if (value instanceof Map) return new Map(copyOf([...value], copies)) as T;
  if (value instanceof Parameter || value instanceof Buffer) {
    const owned = (data: Tensor) =>
      value instanceof Parameter ? new Parameter(data, value.requiresGrad) : new Buffer(data);
    copies.set(
      value,
      tidy(() => owned(value.detach().clone())),
    );
  } else if (value instanceof Module) {
    const copy = Object.create(Object.getPrototypeOf(value));
    copies.set(value, copy);
    for (const [field, item] of Object.entries(value)) copy[field] = copyOf(item, copies);
  }
  return (copies.get(value) ?? value) as T;
}

function distinct<T>(entries: [string, T][]): [string, T][] {
  const seen = new Set<T>();
  return entries.filter(([, value]) => !seen.has(value) && seen.add(value));
}

type ForwardHook = (module: Module, inputs: unknown[], output: unknown) => unknown;
const forwardHooks = new WeakMap<Module, Set<{ hook: ForwardHook }>>();

/** The first hook hides the class's `forward` behind one that also calls the hooks. */
function forwardHooksOf(module: Module): Set<{ hook: ForwardHook }> {
  const known = forwardHooks.get(module);
  if (known) return known;
  const [forward, hooks] = [Reflect.get(module, "forward"), new Set<{ hook: ForwardHook }>()];
  if (typeof forward !== "function")
    throw new TypeError("registerForwardHook: this module has no forward()");
  const value = (...inputs: unknown[]) =>
    [...hooks].reduce(
      (output, { hook }) => hook(module, inputs, output) ?? output,
      forward.apply(module, inputs),
    );
  Object.defineProperty(module, "forward", { value, configurable: true, writable: true });
  forwardHooks.set(module, hooks);
  return hooks;
}

/** Extend this, put layers and parameters in public fields (or in arrays and maps there), and write `forward`. */
export abstract class Module {
  training = true;

  /** @internal What a field is called in a state dict. */
  _keyOf(field: string): string {
    return field;
  }

  /** This module, whose name is empty, and all those inside it. */
  namedModules(): [string, Module][] {
    return distinct(pathsFrom(this)).map(([prefix, module]) => [prefix.slice(0, -1), module]);
  }

  modules(): Module[] {
    return this.namedModules().map(([, module]) => module);
  }

  namedParameters(): [string, Parameter][] {
    return distinct(tensorsOf(this)).filter(
      (entry): entry is [string, Parameter] => entry[1] instanceof Parameter,
    );
  }

  parameters(): Parameter[] {
    return this.namedParameters().map(([, parameter]) => parameter);
  }

  namedBuffers(): [string, Buffer][] {
    return distinct(tensorsOf(this)).filter(
      (entry): entry is [string, Buffer] => entry[1] instanceof Buffer,
    );
  }

  /** Switches dropout and batch statistics on or off, here and in all modules inside. */
  train(mode = true): this {
    for (const module of this.modules()) module.training = mode;
    return this;
  }

  eval(): this {
    return this.train(false);
  }

  zeroGrad(): void {
    for (const parameter of this.parameters()) parameter.grad = null;
  }

  requiresGrad_(requiresGrad = true): this {
    for (const parameter of this.parameters()) parameter.requiresGrad = requiresGrad;
    return this;
  }

  /** Moves all tensors to a device, or casts the floating-point ones, in place. */
  to(target: DeviceName | DType): this {
    const moved = (tensor: Tensor) => {
      if (!isDType(target)) return tensor.detach().to(target);
      return tensor.isFloatingPoint() ? tensor.detach().to(target) : tensor;
    };
    for (const [, tensor] of distinct(tensorsOf(this))) {
      tidy(() => {
        const { grad } = tensor;
        setData(tensor, moved(tensor));
        if (grad) tensor.grad = moved(grad);
      });
    }
    return this;
  }

  cpu(): this {
    return this.to("cpu");
  }

  /** Calls `action` with each module inside, and then with this one. */
  apply(action: (module: Module) => void): this {
    for (const [, member] of distinct(membersOf(this)))
      if (member instanceof Module) member.apply(action);
    action(this);
    return this;
  }

  /** Calls `hook` after each `forward`, whose result it may replace. Gives a function that removes it. */
  registerForwardHook<Output = Tensor>(
    hook: (module: this, inputs: unknown[], output: Output) => unknown,
  ): () => void {
    const entry = { hook: hook as ForwardHook };
    const hooks = forwardHooksOf(this).add(entry);
    return () => void hooks.delete(entry);
  }

  /**
   * Loads this safetensors file if it exists, and else writes it. Writes it again after each step of
   * an optimizer for which `when(updates)` holds, by default all. Not in a browser.
   */
  checkpoint(path: string, when?: SaveWhen): this {
    autosave(this, this.parameters(), path, when);
    return this;
  }

  /** The parameters and buffers under PyTorch's names. They share this module's memory. */
  stateDict(): StateDict {
    return Object.fromEntries(tensorsOf(this).map(([name, tensor]) => [name, tensor.detach()]));
  }

  /** Copies values in. If a name or a shape is wrong, nothing is changed. */
  loadStateDict(
    state: StateDict,
    options: { strict?: boolean } = {},
  ): { missingKeys: string[]; unexpectedKeys: string[] } {
    const { strict } = withDefaults("loadStateDict", { strict: true }, options);
    const own = new Map(tensorsOf(this));
    const missingKeys = [...own.keys()].filter((name) => !Object.hasOwn(state, name));
    const unexpectedKeys = Object.keys(state).filter((name) => !own.has(name));
    const present = [...own].filter(([name]) => Object.hasOwn(state, name));
    const problems = present.flatMap(([name, { shape }]) => {
      if (!(state[name] instanceof Tensor)) return [`${name} is not a tensor`];
      return `${state[name].shape}` === `${shape}`
        ? []
        : [`${name} has shape [${state[name].shape}], not [${shape}]`];
    });
    if (strict && missingKeys.length > 0) problems.push(`missing: ${missingKeys.join(", ")}`);
    if (strict && unexpectedKeys.length > 0)
      problems.push(`unexpected: ${unexpectedKeys.join(", ")}`);
    if (problems.length > 0) throw new Error(`loadStateDict: ${problems.join("; ")}`);
    noGrad(() => {
      for (const [name, tensor] of present) tensor.copy_(state[name]);
    });
    return { missingKeys, unexpectedKeys };
  }

  /** Frees the parameters and buffers. */
  dispose(): void {
    for (const [, tensor] of tensorsOf(this)) tensor.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** A built-in module, whose fields have PyTorch's names in a state dict. */
export abstract class Layer extends Module {
  /** @internal */
  override _keyOf(field: string): string {
    return snakeCase(field);
  }
}
