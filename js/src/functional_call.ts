// Modules as functions of their parameters and buffers.

import type { Module } from "./nn/module.js";
import { Tensor } from "./tensor.js";

/**
 * `module.forward(...args)`, with other tensors in place of the parameters and buffers that
 * `tensors` names. Tied weights stay tied. `forward` must not be asynchronous.
 */
export function functionalCall<Args extends unknown[], Result>(
  module: Module & { forward(...args: Args): Result },
  tensors: Readonly<Record<string, Tensor>>,
  ...args: Args
): Result {
  const own = new Map<string, Tensor>([...module.namedParameters(), ...module.namedBuffers()]);
  const standIns = new Map<unknown, Tensor>();
  for (const [name, tensor] of Object.entries(tensors)) {
    if (!own.has(name)) throw new RangeError(`functionalCall: the module has no tensor "${name}"`);
    if (!(tensor instanceof Tensor)) throw new TypeError(`functionalCall: "${name}" is no tensor`);
    standIns.set(own.get(name), tensor);
  }
  const places = module.modules().flatMap(placesIn);
  const replaced = places.filter(([, , value]) => standIns.has(value));
  try {
    for (const [holder, key, value] of replaced) Reflect.set(holder, key, standIns.get(value));
    return module.forward(...args);
  } finally {
    for (const [holder, key, value] of replaced) Reflect.set(holder, key, value);
  }
}

/** The fields of a module, and the items of its arrays. */
function placesIn(holder: object): [holder: object, key: string, value: unknown][] {
  return Object.entries(holder).flatMap(([key, value]) =>
    Array.isArray(value) ? placesIn(value) : [[holder, key, value] as [object, string, unknown]],
  );
}
