// `serveModel`: the routes `forward`, `optimize` and `status`.

import { enableGrad, noGrad } from "../autograd/modes.js";
import { backwardAsync } from "../autograd/waiting.js";
import { bind } from "../engine/call.js";
import type { Resource } from "../engine/resource.js";
import { dispose, tidy } from "../memory.js";
import { Sequential } from "../nn/container.js";
import { Module } from "../nn/module.js";
import { Optimizer } from "../optim/optimizer.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import { Refusal } from "./access.js";
import { messageOf } from "./body.js";
import * as checkpoints from "./checkpoint.js";
import { Graphs } from "./graphs.js";
import type { Request } from "./listener.js";
import * as server from "./server.js";

type Forward = (input: Tensor) => Tensor | Promise<Tensor>;
export type Servable = Forward | { forward(input: Tensor): unknown };

export interface ModelServerOptions extends server.ServerOptions {
  routes?: Record<string, server.Handler>;
  /** A file to resume from, and to write after every `checkpointEvery` updates. */
  checkpoint?: string;
  checkpointEvery?: number;
  maxGraphs?: number;
  /** In milliseconds. */
  maxGraphAge?: number;
  /** A gradient is refused if more updates than this have come since its forward pass. */
  maxStaleness?: number;
}

const DEFAULTS = {
  ...server.SERVER_DEFAULTS,
  routes: {} as Record<string, server.Handler>,
  checkpoint: undefined as string | undefined,
  checkpointEvery: 1,
  maxGraphs: 256,
  maxGraphAge: 300_000,
  maxStaleness: Number.POSITIVE_INFINITY,
};

const generator = bind<Resource>("native", "generator");
const stateOf = bind<Tensor>("native", "generator_state");
const setState = bind("native", "set_generator_state");
const dataOf = bind<Tensor>("native", "data");
const randomState = () => tidy(() => stateOf(generator(null)));
const setRandomState = (state: Tensor) => tidy(() => setState(generator(null), state));
const formOf = ({ dtype, shape }: Tensor) => `${dtype} of shape [${shape}]`;

/** All that is needed to run a forward pass again. An update frees its `output`. */
interface Pass {
  input: Tensor;
  isTraining: boolean;
  randomState: Tensor;
  updates: number;
  output: Tensor;
  form: string;
}

/** The gradients so far of a client's pass that goes through the model several times. */
interface Sum {
  grads: (Tensor | null)[];
  parts: number;
  /** The count at its oldest forward pass. */
  updates: number;
}

class ServedModel implements server.Service {
  readonly routes = {
    forward: (request: Request) => this.#inTurn(() => this.#forward(request), request),
    optimize: (request: Request) => this.#inTurn(() => this.#optimize(request), request),
    status: () => ({ updates: this.#updates, late: this.#late, graphs: this.#graphs.size }),
  };
  readonly #graphs: Graphs<Pass | Sum>;
  readonly #module: Module;
  readonly #optimizer: Optimizer | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #updates = 0;
  #saved = 0;
  #late = 0;

  constructor(
    private readonly model: Servable,
    private readonly updater: Optimizer | (() => unknown) | null,
    private readonly settings: typeof DEFAULTS,
  ) {
    this.#graphs = new Graphs(settings.maxGraphs, settings.maxGraphAge);
    this.#module = model instanceof Module ? model : new Sequential();
    this.#optimizer = updater instanceof Optimizer ? updater : undefined;
  }

  async resume(path: string): Promise<void> {
    this.#saved = this.#updates = await checkpoints.resume(path, this.#module, this.#optimizer);
  }

  tidy(): void {
    this.#graphs.expire();
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      dispose(this.#graphs.values());
      await this.#save(1);
    });
  }

  /** One request at a time has the model, also while it waits. */
  #inTurn<Result>(action: () => Promise<Result>, request?: Request): Promise<Result> {
    const result = this.#turn.then(action).finally(() => request?.tensor?.dispose());
    this.#turn = result.catch(() => {});
    return result;
  }

  async #run(input: Tensor, isTraining: boolean, records = true): Promise<Tensor> {
    const { model } = this;
    const switched = isTraining ? [] : this.#module.modules().filter((module) => module.training);
    for (const module of switched) module.training = false;
    try {
      // The model may write to its input. It may also be async, or keep tensors, so no `tidy`.
      const call = () => (typeof model === "function" ? model(own) : model.forward(own));
      const own = enableGrad(() => input.clone());
      const output = await (records ? enableGrad(call) : noGrad(call));
      if (!(output instanceof Tensor)) throw new TypeError("a served model must give one tensor");
      return output.view(output.shape);
    } finally {
      for (const module of switched) module.training = true;
    }
  }

  async #forward({ tensor, metadata }: Request) {
    if (!tensor) throw new Refusal(400, "forward needs a tensor");
    const { id = "", graph = "", release = "", requires_grad, training } = metadata;
    for (const name of release.split(" ").filter(Boolean)) dispose(this.#graphs.take(id, name));
    const device = this.#module.parameters()[0]?.device ?? "cpu";
    const input = tidy(() => tensor.to(device).detach());
    input.requiresGrad = server.isDifferentiable(input) && requires_grad !== "false";
    const [isTraining, state, updates] = [training !== "false", randomState(), this.#updates];
    const output = await this.#run(input, isTraining, graph !== "none");
    // A copy, since the next request may change what the output shows.
    const reply = new server.Spent(noGrad(() => output.clone()));
    const pass = { input, isTraining, randomState: state, updates, output, form: formOf(output) };
    if (graph === "none") dispose(pass);
    else this.#graphs.put(id, graph, pass);
    return reply;
  }

  #take(client: string, name: string, gradient: Tensor): Pass {
    const pass = this.#graphs.find(client, name);
    if (!pass || !("form" in pass)) throw this.#graphs.gone();
    if (formOf(gradient) !== pass.form)
      throw new Refusal(
        400,
        `the gradient is ${formOf(gradient)}, but the output was ${pass.form}`,
      );
    this.#graphs.take(client, name);
    return pass;
  }

  #checkStaleness(updatesThen: number): void {
    const [staleness, { maxStaleness }] = [this.#updates - updatesThen, this.settings];
    if (staleness <= maxStaleness) return;
    throw new Refusal(
      409,
      `the weights have had ${staleness} updates since that forward pass, and the server allows ` +
        `${maxStaleness}; run forward again`,
    );
  }

  #parameters(): Tensor[] {
    const trained = this.#optimizer?.paramGroups.flatMap((group) => group.params) ?? [];
    return this.updater ? [...new Set([...this.#module.parameters(), ...trained])] : [];
  }

  async #optimize({ tensor: gradient, metadata }: Request) {
    const { id = "", graph = "", sum, parts, update } = metadata;
    if (!gradient && !sum) throw new Refusal(400, "optimize needs the gradient of an output");
    const soFar = (sum && this.#graphs.find(id, sum)) || {
      grads: [],
      parts: 0,
      updates: this.#updates,
    };
    const pass = gradient && this.#take(id, graph, gradient);
    if (!("parts" in soFar) || !(pass || parts === `${soFar.parts}`)) throw this.#graphs.gone();
    if (sum) this.#graphs.take(id, sum);
    const parameters = this.#parameters();
    for (const [place, parameter] of parameters.entries()) parameter.grad = soFar.grads[place];
    dispose(soFar);
    let found: Tensor | null = null;
    try {
      const updates = Math.min(soFar.updates, (pass ?? soFar).updates);
      this.#checkStaleness(updates);
      if (pass) found = await this.#backward(pass, gradient, update !== "false");
      if (pass && sum) {
        const grads = parameters.map((parameter) => parameter.grad);
        this.#graphs.put(id, sum, { grads, parts: soFar.parts + 1, updates });
      } else if (update !== "false" && this.updater) await this.#update(this.updater);
      return new server.Spent(found);
    } finally {
      for (const parameter of parameters) parameter.grad = null;
      dispose(pass);
    }
  }

  async #backward(pass: Pass, gradient: Tensor, reachesWeights: boolean): Promise<Tensor | null> {
    const { input } = pass;
    // A late gradient meets the present weights, the old random numbers, and spare buffers.
    const isLate = pass.output.isDisposed;
    const buffers = isLate ? this.#module.namedBuffers().map(([, buffer]) => buffer) : [];
    const before = buffers.map((buffer) => tidy(() => buffer.detach().clone()));
    const state = isLate ? randomState() : null;
    try {
      if (isLate) {
        this.#late++;
        setRandomState(pass.randomState);
        pass.output = await this.#run(input, pass.isTraining);
      }
      if (pass.output.requiresGrad && (reachesWeights || input.requiresGrad)) {
        const seed = tidy(() => gradient.to(pass.output.device).detach());
        const only = reachesWeights ? [] : [input];
        await backwardAsync(pass.output, seed, {}, only).finally(() => seed.dispose());
      }
    } finally {
      if (state) setRandomState(state);
      tidy(() => void buffers.map((buffer, place) => dataOf(buffer).copy_(before[place])));
      dispose([state, before]);
    }
    return input.requiresGrad ? (input.grad ?? input.newZeros(input.shape)) : null;
  }

  async #update(updater: Optimizer | (() => unknown)): Promise<void> {
    for (const pass of this.#graphs.values()) if ("form" in pass) pass.output.dispose();
    await noGrad(() => (updater instanceof Optimizer ? updater.step() : updater()));
    this.#updates++;
    await this.#save(this.settings.checkpointEvery).catch((error) => {
      throw new Refusal(500, `the update was applied, but not saved: ${messageOf(error)}`);
    });
  }

  async #save(every: number): Promise<void> {
    const { checkpoint } = this.settings;
    if (!checkpoint || this.#updates - this.#saved < every) return;
    await checkpoints.save(checkpoint, this.#updates, this.#module, this.#optimizer);
    this.#saved = this.#updates;
  }
}

export async function start(
  model: Servable,
  optimizer: Optimizer | (() => unknown) | null,
  options: ModelServerOptions,
): Promise<server.Server> {
  const settings = withDefaults("serveModel", DEFAULTS, options);
  const { routes, checkpoint, checkpointEvery, maxGraphs, maxGraphAge, maxStaleness, ...rest } =
    settings;
  server.checkLimits({ checkpointEvery, maxGraphs, maxGraphAge });
  if (!(maxStaleness >= 0))
    throw new RangeError(`serveModel: maxStaleness cannot be ${maxStaleness}`);
  if (typeof model !== "function" && typeof model?.forward !== "function")
    throw new TypeError("serveModel: expected a module or a function");
  if (optimizer !== null && !(optimizer instanceof Optimizer) && typeof optimizer !== "function")
    throw new TypeError("serveModel: optimizer must be an optimizer, a function or null");
  if ((checkpoint || typeof optimizer === "function") && !(model instanceof Module))
    throw new TypeError("serveModel: a checkpoint, or a function as optimizer, needs an nn.Module");
  const service = new ServedModel(model, optimizer, settings);
  if (checkpoint) await service.resume(checkpoint);
  return server.start(routes, service, rest);
}
