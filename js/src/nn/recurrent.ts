// Stacks of recurrent layers over `[time, batch, features]`.

import { bind } from "../engine/call.js";
import { dropout } from "../generated/small/functional.js";
import { cat, stack } from "../generated/small/torch.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import type { Placement } from "../types.js";
import { Layer } from "./module.js";
import type { Parameter } from "./parameter.js";
import { firstState, GATES, type Mode, modeOf } from "./recurrence.js";
import { ANYWHERE, requirePositive, scaledUniform } from "./weights.js";

const recurrentRun = bind<[outputs: Tensor, state: Tensor[]]>("private", "recurrent_run");

/** In the order that the engine takes them. No layer here has the last, a projection. */
const WEIGHTS = ["weightIh", "weightHh", "biasIh", "biasHh", "weightHr"];

export interface RecurrentOptions extends Placement {
  numLayers?: number;
  bias?: boolean;
  /** Whether inputs and outputs are `[batch, time, features]`. */
  batchFirst?: boolean;
  /** Applied between layers. */
  dropout?: number;
  bidirectional?: boolean;
}

abstract class Recurrent extends Layer {
  /** `weightIhL0`, `biasHhL1Reverse` and so on. */
  [weight: `${"weight" | "bias"}${"Ih" | "Hh"}L${string}`]: Parameter;
  readonly numLayers: number;
  readonly batchFirst: boolean;
  readonly dropout: number;
  private readonly directions: string[];

  protected constructor(
    private readonly mode: Mode,
    readonly inputSize: number,
    readonly hiddenSize: number,
    options: RecurrentOptions,
  ) {
    super();
    const defaults = {
      numLayers: 1,
      bias: true,
      batchFirst: false,
      dropout: 0,
      bidirectional: false,
      ...ANYWHERE,
    };
    const settings = withDefaults(new.target.name, defaults, options);
    requirePositive(new.target.name, { inputSize, hiddenSize, numLayers: settings.numLayers });
    this.numLayers = settings.numLayers;
    this.batchFirst = settings.batchFirst;
    this.dropout = settings.dropout;
    this.directions = settings.bidirectional ? ["", "Reverse"] : [""];
    const rows = GATES[mode] * hiddenSize;
    for (let layer = 0; layer < this.numLayers; layer++) {
      const inputs = layer > 0 ? hiddenSize * this.directions.length : inputSize;
      const shapes = [
        [rows, inputs],
        [rows, hiddenSize],
        ...(settings.bias ? [[rows], [rows]] : []),
      ];
      for (const direction of this.directions) {
        for (const [place, shape] of shapes.entries()) {
          Reflect.set(
            this,
            `${WEIGHTS[place]}L${layer}${direction}`,
            scaledUniform(shape, hiddenSize, settings),
          );
        }
      }
    }
  }

  protected run(input: Tensor, state: readonly Tensor[] | undefined): [Tensor, Tensor[]] {
    const { shape } = input;
    if (![2, 3].includes(shape.length) || shape.at(-1) !== this.inputSize) {
      const expected = `2 or 3 dimensions, the last of size ${this.inputSize}`;
      throw new RangeError(
        `${this.constructor.name}: expected ${expected}, but got shape [${shape}]`,
      );
    }
    const swapped = (x: Tensor) => (this.batchFirst && shape.length === 3 ? x.transpose(0, 1) : x);
    return tidy(() => {
      let x = swapped(input);
      const sizes = [
        this.numLayers * this.directions.length,
        ...x.shape.slice(1, -1),
        this.hiddenSize,
      ];
      const first = firstState(this.constructor.name, this.mode, x, sizes, state);
      const finals: Tensor[][] = [];
      for (let layer = 0; layer < this.numLayers; layer++) {
        if (layer > 0) x = dropout(x, this.dropout, this.training);
        const outputs = this.directions.map((direction) => {
          const weights = WEIGHTS.map(
            (name) => Reflect.get(this, `${name}L${layer}${direction}`) ?? null,
          );
          const start = first.map((part) => part.select(0, finals.length));
          const [steps, last] = recurrentRun(this.mode, x, start, weights, direction !== "");
          finals.push(last);
          return steps;
        });
        x = outputs.length > 1 ? cat(outputs, -1) : outputs[0];
      }
      return [swapped(x), first.map((_, part) => stack(finals.map((last) => last[part])))];
    });
  }
}

export class LSTM extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, options: RecurrentOptions = {}) {
    super("LSTM", inputSize, hiddenSize, options);
  }

  forward(
    input: Tensor,
    state?: readonly [h: Tensor, c: Tensor],
  ): [output: Tensor, state: [h: Tensor, c: Tensor]] {
    return this.run(input, state) as [Tensor, [Tensor, Tensor]];
  }
}

abstract class WithOneState extends Recurrent {
  forward(input: Tensor, state?: Tensor): [output: Tensor, state: Tensor] {
    const [output, [last]] = this.run(input, state && [state]);
    return [output, last];
  }
}

export class GRU extends WithOneState {
  constructor(inputSize: number, hiddenSize: number, options: RecurrentOptions = {}) {
    super("GRU", inputSize, hiddenSize, options);
  }
}

export class RNN extends WithOneState {
  constructor(
    inputSize: number,
    hiddenSize: number,
    options: RecurrentOptions & { nonlinearity?: "tanh" | "relu" } = {},
  ) {
    const { nonlinearity, ...rest } = options;
    super(modeOf("RNN", nonlinearity), inputSize, hiddenSize, rest);
  }
}
