// `rl.remote`: tensors and gradients over HTTP. A page never loads the code of servers.

import type { Optimizer } from "../optim/optimizer.js";
import type { ModelServerOptions, Servable } from "./served_model.js";
import type { Handler, Server, ServerOptions } from "./server.js";

export { RemoteError } from "./body.js";
export { type FetchOptions, fetchTensor as fetch } from "./client.js";
export { Model, type ModelOptions } from "./model.js";
export type { Handler, ModelServerOptions, Server, ServerOptions };

/** Answers with the handler that the path's last segment names, or else with `default`. */
export async function serve(
  routes: Record<string, Handler>,
  options: ServerOptions = {},
): Promise<Server> {
  return (await import("./server.js")).start(routes, { routes: {} }, options);
}

/**
 * Serves a model to `remote.Model`. `optimizer` is one, or a function that updates the weights.
 * A gradient that arrives after other updates is taken at the present weights.
 */
export async function serveModel(
  model: Servable,
  optimizer: Optimizer | (() => unknown) | null = null,
  options: ModelServerOptions = {},
): Promise<Server> {
  return (await import("./served_model.js")).start(model, optimizer, options);
}
