// Activation checkpointing: backward computes a part of the forward pass again, to save memory.

import type { Unpack } from "../autograd/backward.js";
import { enableGrad } from "../autograd/modes.js";
import { bind } from "../engine/call.js";
import { asHostObject } from "../engine/request.js";
import type { Resource } from "../engine/resource.js";
import { isGradEnabled } from "../generated/small/torch.js";
import { dispose, keep, tidy } from "../memory.js";
import { requireSynchronous } from "../options.js";
import { getRngState, setRngState } from "../random.js";
import { Tensor } from "../tensor.js";

type Saved = [node: Resource, slot: number, tensor: Tensor];

const watchSaved = bind("native", "watch_saved");
const takeSaved = bind<Saved[]>("native", "take_saved");
const packSaved = bind("native", "pack_saved");
const sameTensor = bind<Tensor>("wire", "same");
const version = bind<number>("property", "_version");

let isWatching = false;

/** Runs `block`, and gives also what the graph of its result saved. */
function watched<Result>(block: () => Result): [Result, Saved[]] {
  watchSaved(true);
  isWatching = true;
  try {
    return [tidy(block), takeSaved()];
  } finally {
    isWatching = false;
    watchSaved(false);
  }
}

const formsOf = (saved: Saved[]) =>
  saved.map(([, , { dtype, shape }]) => `${dtype}[${shape}]`).join();

/** `fn(...args)` in a `tidy`. The graph keeps only the arguments, and backward calls `fn` again. */
export function checkpoint<Args extends unknown[], Result>(
  fn: (...args: Args) => Result,
  ...args: Args
): Result {
  requireSynchronous("checkpoint", fn as () => Result);
  if (isWatching || !isGradEnabled()) return tidy(() => fn(...args));
  const inputs = args.map((arg) => (arg instanceof Tensor ? keep(sameTensor(arg)) : arg)) as Args;
  const versions = () =>
    inputs.map((input) => (input instanceof Tensor ? version(input) : 0)).join();
  const [randomState, firstVersions] = [keep(getRngState()), versions()];
  const [result, saved] = watched(() => fn(...args));
  const forms = formsOf(saved);
  let recomputed: (Tensor | undefined)[] = [];

  const recompute = () => {
    if (versions() !== firstVersions)
      throw new Error("checkpoint: an argument was written in place before the backward pass");
    const laterState = getRngState();
    setRngState(randomState);
    try {
      const [, again] = watched(() => enableGrad(() => fn(...inputs)));
      if (formsOf(again) !== forms)
        throw new Error("checkpoint: the function saved other tensors on its second run");
      return again.map(([, , tensor]) => keep(tensor.detach()));
    } finally {
      setRngState(laterState);
    }
  };
  for (const [place, [node, slot]] of saved.entries()) {
    const unpack: Unpack = () => {
      if (!recomputed[place]) {
        dispose(recomputed);
        recomputed = tidy(recompute);
      }
      const tensor = recomputed[place] as Tensor;
      recomputed[place] = undefined;
      return tensor;
    };
    packSaved(node, slot, asHostObject(unpack));
  }
  dispose(saved);
  return result;
}
