// Blocks in which operations are recorded for gradients, or are not.

import { bind } from "../engine/call.js";
import { requireSynchronous } from "../options.js";

type Swap<Mode> = (mode: Mode) => Mode;

export const swapGradMode: Swap<boolean> = bind("native", "swap_grad_mode");
/** Tangents are carried only at the levels of forward mode below this. */
export const swapTangentCeiling: Swap<number> = bind("native", "swap_tangent_ceiling");
const swapInferenceMode: Swap<boolean> = bind("native", "swap_inference_mode");

export function withMode<Mode, Result>(swap: Swap<Mode>, mode: Mode, block: () => Result): Result {
  const outer = swap(mode);
  try {
    return block();
  } finally {
    swap(outer);
  }
}

/** Turns recording on or off from here on. */
export function setGradEnabled(mode: boolean): void {
  swapGradMode(mode);
}

/** Runs `block` without recording its operations. */
export function noGrad<Result>(block: () => Result): Result {
  requireSynchronous("noGrad", block);
  return withMode(swapGradMode, false, block);
}

/** Runs `block` and records its operations, even inside `noGrad`. */
export function enableGrad<Result>(block: () => Result): Result {
  requireSynchronous("enableGrad", block);
  return withMode(swapGradMode, true, block);
}

/** Like `noGrad`, and what `block` makes can never be saved for a backward pass. */
export function inferenceMode<Result>(block: () => Result): Result {
  requireSynchronous("inferenceMode", block);
  return withMode(swapInferenceMode, true, () => noGrad(block));
}
