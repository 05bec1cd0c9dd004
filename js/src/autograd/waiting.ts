// Backward passes through functions whose gradients must be awaited, such as remote models.

import { bind } from "../engine/call.js";
import { asHostObject, asText } from "../engine/request.js";
import type { Resource } from "../engine/resource.js";
import { dispose } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { answer, type BackwardOptions, Gradients, type Grads, type Step } from "./backward.js";
import { swapGradMode, withMode } from "./modes.js";

const recordFunction = bind<[Grads, Resource | null]>("native", "record_function");
const startBackward = bind<Resource>("native", "start_backward");
const advanceBackward = bind<Step>("native", "advance_backward", "now");

/** What is to be done when a pass has succeeded, by whoever asked for it. */
export type Endings = Map<unknown, { run(): Promise<unknown> }>;

export class WaitingRule {
  /** `derive` gives a gradient for each input, which it gives up to the pass. */
  constructor(
    readonly derive: (grad: Tensor, needs: boolean[], endings: Endings) => Promise<Grads>,
    readonly name = "RemoteBackward",
    readonly part = "a remote part",
  ) {}

  run(): never {
    throw new Error(`backward: this graph has ${this.part}; use \`await loss.backwardAsync()\``);
  }

  /** `output`, as a function of `inputs` with this rule. */
  record(inputs: Grads, output: Tensor): Tensor {
    const [name, rule] = [asText(this.name), asHostObject(this)];
    const [[recorded], node] = recordFunction(name, rule, inputs, [output], [], [], [], true);
    node?.dispose();
    if (recorded && recorded !== output) output.dispose();
    return recorded ?? output;
  }
}

/** With `inputs`, only they get gradients. */
export async function backwardAsync(
  output: Tensor,
  gradient: Tensor | null | undefined,
  options: Pick<BackwardOptions, "retainGraph"> = {},
  inputs: Tensor[] = [],
): Promise<Gradients> {
  const { retainGraph } = withDefaults("backwardAsync", { retainGraph: false }, options);
  const seeds = gradient ? [gradient] : [];
  const pass = startBackward([output], seeds, inputs, true, retainGraph, false, true);
  const endings: Endings = new Map();
  const unrecorded = <Result>(block: () => Result) => withMode(swapGradMode, false, block);
  const advance = (reply: Grads) => unrecorded(() => advanceBackward(pass, reply));
  try {
    for (let step = advance([]); step[0] !== "done"; ) {
      const asked = step;
      if (asked[0] === "function" && asked[1] instanceof WaitingRule) {
        const reply = await asked[1].derive(asked[2][0] as Tensor, asked[4], endings);
        step = advance(reply);
        dispose(reply);
      } else {
        step = advance(unrecorded(() => answer(asked)));
      }
    }
  } finally {
    pass.dispose();
  }
  for (const ending of endings.values()) await ending.run();
  return new Gradients([output]);
}
