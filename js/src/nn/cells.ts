// Single steps of recurrent layers, over `[batch, features]`.

import { bind } from "../engine/call.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { Layer } from "./module.js";
import type { Parameter } from "./parameter.js";
import { firstState, GATES, type Mode, modeOf } from "./recurrence.js";
import { ANYWHERE, requirePositive, scaledUniform } from "./weights.js";

const recurrentStep = bind<Tensor[]>("private", "recurrent_step");

export interface CellOptions extends Placement {
  bias?: boolean;
}

abstract class Cell extends Layer {
  weightIh: Parameter;
  weightHh: Parameter;
  biasIh: Parameter | null;
  biasHh: Parameter | null;

  protected constructor(
    private readonly mode: Mode,
    readonly inputSize: number,
    readonly hiddenSize: number,
    options: CellOptions,
  ) {
    super();
    const settings = withDefaults(new.target.name, { bias: true, ...ANYWHERE }, options);
    requirePositive(new.target.name, { inputSize, hiddenSize });
    const weight = (...columns: number[]) =>
      scaledUniform([GATES[mode] * hiddenSize, ...columns], hiddenSize, settings);
    this.weightIh = weight(inputSize);
    this.weightHh = weight(hiddenSize);
    this.biasIh = settings.bias ? weight() : null;
    this.biasHh = settings.bias ? weight() : null;
  }

  protected run(input: Tensor, state: readonly Tensor[] | undefined): Tensor[] {
    const [{ shape }, owner] = [input, this.constructor.name];
    if (shape.length > 2 || shape.at(-1) !== this.inputSize)
      throw new RangeError(
        `${owner}: expected 1 or 2 dimensions, the last of size ${this.inputSize}, but got shape [${shape}]`,
      );
    return tidy(() => {
      const first = firstState(
        owner,
        this.mode,
        input,
        [...shape.slice(0, -1), this.hiddenSize],
        state,
      );
      return recurrentStep(this.mode, input, first, [
        this.weightIh,
        this.weightHh,
        this.biasIh,
        this.biasHh,
        null,
      ]);
    });
  }
}

export class LSTMCell extends Cell {
  constructor(inputSize: number, hiddenSize: number, options: CellOptions = {}) {
    super("LSTM", inputSize, hiddenSize, options);
  }

  forward(input: Tensor, state?: readonly [h: Tensor, c: Tensor]): [h: Tensor, c: Tensor] {
    return this.run(input, state) as [Tensor, Tensor];
  }
}

abstract class CellWithOneState extends Cell {
  forward(input: Tensor, state?: Tensor): Tensor {
    return this.run(input, state && [state])[0];
  }
}

export class GRUCell extends CellWithOneState {
  constructor(inputSize: number, hiddenSize: number, options: CellOptions = {}) {
    super("GRU", inputSize, hiddenSize, options);
  }
}

export class RNNCell extends CellWithOneState {
  constructor(
    inputSize: number,
    hiddenSize: number,
    options: CellOptions & { nonlinearity?: "tanh" | "relu" } = {},
  ) {
    const { nonlinearity, ...rest } = options;
    super(modeOf("RNNCell", nonlinearity), inputSize, hiddenSize, rest);
  }
}
