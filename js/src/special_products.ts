// Products of one-byte numbers, which PyTorch names with a leading underscore.

import { bind } from "./engine/call.js";
import type { Tensor } from "./tensor.js";
import type { DType } from "./types.js";

/** The product of two 8-bit float matrices, times their scales, summed in float32. */
export const scaledMm: (
  a: Tensor,
  b: Tensor,
  scaleA: Tensor,
  scaleB: Tensor,
  options?: { bias?: Tensor; scaleResult?: Tensor; outDtype?: DType; useFastAccum?: boolean },
) => Tensor = bind("torch", "_scaled_mm");

/** The product of two int8 matrices, as int32. */
export const intMm: (a: Tensor, b: Tensor) => Tensor = bind("torch", "_int_mm");
