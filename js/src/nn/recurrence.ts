// What recurrent layers and their single steps share.

import type { Tensor } from "../tensor.js";

export const GATES = { RNN_TANH: 1, RNN_RELU: 1, GRU: 3, LSTM: 4 };
export type Mode = keyof typeof GATES;

export function modeOf(owner: string, nonlinearity: string = "tanh"): Mode {
  if (nonlinearity === "tanh") return "RNN_TANH";
  if (nonlinearity === "relu") return "RNN_RELU";
  throw new RangeError(`${owner}: the nonlinearity is "tanh" or "relu", not "${nonlinearity}"`);
}

/** The given state if its parts have this shape, or zeros like `input` if none is given. */
export function firstState(
  owner: string,
  mode: Mode,
  input: Tensor,
  shape: number[],
  given: readonly Tensor[] | undefined,
): readonly Tensor[] {
  const count = mode === "LSTM" ? 2 : 1;
  if (!given) return Array.from({ length: count }, () => input.newZeros(shape));
  if (given.length !== count || given.some((part) => `${part.shape}` !== `${shape}`))
    throw new RangeError(`${owner}: expected a state of ${count} tensors of shape [${shape}]`);
  return given;
}
