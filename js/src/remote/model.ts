// `Model`: a served model as a local, differentiable layer.

import { type Endings, WaitingRule } from "../autograd/waiting.js";
import { isGradEnabled } from "../generated/small/torch.js";
import { keep } from "../memory.js";
import { Module } from "../nn/module.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import type { DeviceName } from "../types.js";
import { type Metadata, RemoteError } from "./body.js";
import {
  CALLER_DEFAULTS,
  type CallerOptions,
  exchange,
  newAnchor,
  parseUrl,
  randomName,
} from "./client.js";

export interface ModelOptions extends CallerOptions {
  backwardUrl?: string | URL;
  /** If a call fails, what this gives stands in for the output or the gradient. */
  onError?: (error: Error) => Tensor | null | Promise<Tensor | null>;
}

const DEFAULTS: ModelOptions = { ...CALLER_DEFAULTS, backwardUrl: undefined, onError: undefined };
const WAITS = [2, 4, 8, 16, 32, 64, 128, 256, 512];

function routeOf(url: string | URL, name: string): URL {
  const route = parseUrl(url);
  route.pathname = `${route.pathname.replace(/(\/forward)?\/*$/, "")}/${name}`;
  return route;
}

/** The one update of a pass that may go through a model several times. */
interface Update {
  name: string;
  parts: number;
  run(): Promise<unknown>;
}

/**
 * Runs the model at a URL. Each `backwardAsync` that goes through it makes one update there. Only
 * connection errors are retried.
 */
export class Model extends Module {
  readonly #options: ModelOptions;
  readonly #forwardUrl: URL;
  readonly #backwardUrl: URL;
  /** It stands for the weights on the server. */
  readonly #anchor = newAnchor();
  /** The graphs that the server keeps for this client: those in use, and those given up. */
  readonly #wanted = new Set<string>();
  readonly #abandoned: string[] = [];
  readonly #finalizers = new FinalizationRegistry<string>((graph) => {
    if (this.#wanted.delete(graph)) this.#abandoned.push(graph);
  });

  constructor(url: string | URL, options: ModelOptions = {}) {
    super();
    this.#options = withDefaults("remote.Model", DEFAULTS, options);
    this.#forwardUrl = routeOf(url, "forward");
    const { backwardUrl } = this.#options;
    this.#backwardUrl = backwardUrl ? parseUrl(backwardUrl) : routeOf(url, "optimize");
  }

  /** Says whether backward passes from here update the weights. */
  override requiresGrad_(requiresGrad = true): this {
    this.#anchor.requiresGrad = requiresGrad;
    return this;
  }

  /** Inside `noGrad`, as in `await rl.noGrad(() => far.forward(x))`, the server keeps no graph. */
  async forward(input: Tensor): Promise<Tensor> {
    if (!(input instanceof Tensor)) throw new TypeError("remote.Model takes one tensor");
    const records = isGradEnabled() && (input.requiresGrad || this.#anchor.requiresGrad);
    const [graph, { device }] = [randomName(), input];
    // The caller may free or overwrite its own handle while this waits.
    const source = records && input.requiresGrad ? keep(input.clone()) : null;
    try {
      const output = await this.#send(this.#forwardUrl, input, device, {
        graph: records ? graph : "none",
        requires_grad: `${source !== null}`,
        training: `${this.training}`,
        release: this.#abandoned.splice(0, 1000).join(" "),
      });
      if (!output) throw new RemoteError(`${this.#forwardUrl} answered with no tensor`);
      if (!records) return output;
      const rule = new WaitingRule((gradient, needs, endings) =>
        this.#backward(graph, device, gradient, needs, endings),
      );
      this.#wanted.add(graph);
      this.#finalizers.register(rule, graph);
      return rule.record([source, this.#anchor], output);
    } catch (error) {
      return this.#handle(error) as Promise<Tensor>;
    } finally {
      source?.dispose();
    }
  }

  async #send(url: URL, tensor: Tensor | null, device: DeviceName, metadata: Metadata) {
    const reply = await exchange(this.#options, url, tensor, metadata, { waits: WAITS, device });
    if (reply === null || reply instanceof Tensor) return reply;
    throw new RemoteError(`${url} answered with JSON, and not with a tensor`);
  }

  async #handle(error: unknown): Promise<Tensor | null> {
    if (!this.#options.onError) throw error;
    return this.#options.onError(error as Error);
  }

  #optimize(gradient: Tensor | null, device: DeviceName, metadata: Metadata) {
    return this.#send(this.#backwardUrl, gradient, device, metadata).catch(async (error) => {
      if (error.name === "ConnectionError")
        error.message += ". The server may or may not have applied this update.";
      return (await this.#handle(error))?.detach() ?? null;
    });
  }

  #updateOf(endings: Endings): Update {
    const update: Update = (endings.get(this) as Update | undefined) ?? {
      name: randomName(),
      parts: 0,
      run: async () =>
        update.parts && this.#optimize(null, "cpu", { sum: update.name, parts: `${update.parts}` }),
    };
    endings.set(this, update);
    return update;
  }

  async #backward(
    graph: string,
    device: DeviceName,
    gradient: Tensor,
    [needsGradient, reachesWeights]: boolean[],
    endings: Endings,
  ) {
    this.#wanted.delete(graph);
    const [update, metadata] = [this.#updateOf(endings), { graph } as Metadata];
    if (!reachesWeights) metadata.update = "false";
    else if (this.#wanted.size > 0 || update.parts > 0) {
      metadata.sum = update.name;
      update.parts++;
    }
    const found = await this.#optimize(gradient, device, metadata);
    return [needsGradient ? found : null, null];
  }
}
