// A served model's weights, its optimizer's state and its count of updates, as one safetensors file.

import { dispose } from "../memory.js";
import type { Module } from "../nn/module.js";
import type { Optimizer } from "../optim/optimizer.js";
import * as safetensors from "../safetensors.js";
import type { StateDict } from "../types.js";
import { builtin } from "../wire/host.js";

const FORMAT = "rushlight-served-model-1";

const prefixed = (prefix: string, state: StateDict = {}) =>
  Object.entries(state).map(([name, tensor]) => [prefix + name, tensor]);

const under = (prefix: string, state: StateDict): StateDict =>
  Object.fromEntries(
    Object.entries(state).flatMap(([name, tensor]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), tensor]] : [],
    ),
  );

export async function save(path: string, updates: number, model: Module, optimizer?: Optimizer) {
  const tensors = Object.fromEntries([
    ...prefixed("model.", model.stateDict()),
    ...prefixed("optimizer.", optimizer?.stateDict()),
  ]);
  try {
    await safetensors.save(tensors, path, { format: FORMAT, updates: `${updates}` });
  } finally {
    dispose(tensors);
  }
}

/** Loads a checkpoint if there is one. Gives its count of updates. */
export async function resume(path: string, model: Module, optimizer?: Optimizer): Promise<number> {
  const files = builtin("node:fs");
  if (!files?.existsSync(path)) {
    files?.accessSync(path.replace(/[^/\\]*$/, "."), files.constants.W_OK);
    return 0;
  }
  const { tensors, metadata } = safetensors.decode(await files.promises.readFile(path));
  try {
    if (metadata.format !== FORMAT)
      throw new RangeError(`${path} is not a checkpoint of this version's serveModel`);
    model.loadStateDict(under("model.", tensors));
    await optimizer?.loadStateDict(under("optimizer.", tensors));
    return Number(metadata.updates);
  } finally {
    dispose(tensors);
  }
}
