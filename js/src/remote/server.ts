// `serve`: functions of tensors, as routes.

import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import { Access, Refusal } from "./access.js";
import { BODY_TYPE, encode } from "./body.js";
import { type Limits, Listener, Reply, type Request } from "./listener.js";
import { Replies } from "./replies.js";
import { measured } from "./statistics.js";

// biome-ignore lint/suspicious/noExplicitAny: users keep what they like here, and read it back.
type State = { id: string; [name: string]: any };

/**
 * Gets an object that is kept for its client, and a CPU tensor or `null`. Gives a tensor, a value for
 * JSON or nothing, or a promise of one.
 */
export type Handler = (state: State, tensor: Tensor) => unknown;
type Route = (request: Request) => unknown;

export interface ServerOptions extends Partial<Limits> {
  port?: number;
  /** Any but a loopback address needs a token. */
  hostname?: string;
  token?: string;
  /** Those of the pages that may call. */
  origins?: readonly string[];
  /** Answers in place of a handler that throws. */
  onError?: (error: unknown) => unknown;
  maxClients?: number;
}

export interface Server {
  readonly url: string;
  readonly port: number;
  /** Resolves when the server is closed. */
  wait(): Promise<void>;
  close(): Promise<void>;
}

/** Routes that see the whole request, and what must be done for them besides. */
export interface Service {
  routes: Record<string, Route>;
  tidy?(): void;
  close?(): Promise<void>;
}

export const SERVER_DEFAULTS = {
  port: 3000,
  hostname: "127.0.0.1",
  token: undefined as string | undefined,
  origins: [] as readonly string[],
  onError: undefined as ServerOptions["onError"],
  maxBodyBytes: 256 << 20,
  maxConnections: 256,
  maxClients: 10_000,
  timeout: 30_000,
};
const LONGEST_ID = 200;

export function checkLimits(limits: Record<string, number>): void {
  for (const [name, limit] of Object.entries(limits)) {
    if (!(Number.isFinite(limit) && limit > 0))
      throw new RangeError(`serve: ${name} must be a positive number, not ${limit}`);
  }
}

export const isDifferentiable = (tensor: Tensor) => tensor.isFloatingPoint() || tensor.isComplex();

/** A tensor that the server frees once it has read it. */
export class Spent {
  constructor(readonly tensor: Tensor | null) {}
}

async function asReply(result: unknown, statistics?: string): Promise<Reply> {
  const value = (result instanceof Spent ? result.tensor : result) ?? null;
  try {
    if (value instanceof Tensor || (value === null && statistics))
      return new Reply(200, await encode(value, statistics ? { statistics } : {}), BODY_TYPE);
    return value === null ? new Reply(204) : Reply.json(200, value);
  } finally {
    if (result instanceof Spent) result.tensor?.dispose();
  }
}

function routesOf(handlers: Record<string, Handler>, service: Service, maxClients: number) {
  const [routes, states] = [new Map(Object.entries(service.routes)), new Map<string, State>()];
  for (const [path, handler] of Object.entries(handlers)) {
    const name = path.replace(/^\/+|\/+$/g, "");
    if (routes.has(name) || name.includes("/") || typeof handler !== "function")
      throw new RangeError(`serve: "${name}" must be a free path segment, with a function`);
    routes.set(name, ({ tensor, metadata: { id = "", requires_grad } }) => {
      const state = states.get(id) ?? { id };
      states.delete(id);
      states.set(id, state);
      if (states.size > maxClients) states.delete(states.keys().next().value as string);
      if (tensor && requires_grad === "true") tensor.requiresGrad = isDifferentiable(tensor);
      return handler(state, tensor as Tensor);
    });
  }
  return routes;
}

async function carryOut(route: Route, request: Request, onError: ServerOptions["onError"]) {
  try {
    try {
      if (request.metadata.statistics !== "true") return await asReply(await route(request));
      return await asReply(...(await measured(() => route(request))));
    } catch (error) {
      if (error instanceof Refusal || !onError) throw error;
      return await asReply(await onError(error));
    }
  } catch (error) {
    if (error instanceof Refusal) return Reply.refusal(error.status, error.message);
    console.error(`rushlight: the route ${JSON.stringify(request.route)} failed:`, error);
    return Reply.refusal(500, `${error}`);
  }
}

export async function start(
  handlers: Record<string, Handler>,
  service: Service,
  options: ServerOptions,
): Promise<Server> {
  const settings = withDefaults("serve", SERVER_DEFAULTS, options);
  const { port: wanted, hostname, token, origins, onError, ...limits } = settings;
  checkLimits(limits);
  const [routes, replies] = [routesOf(handlers, service, limits.maxClients), new Replies()];

  async function answer(request: Request): Promise<Reply> {
    const { metadata } = request;
    const route = routes.get(request.route) ?? routes.get("default");
    if (!route) return Reply.refusal(404, `there is no route "${request.route.slice(0, 100)}"`);
    if ([metadata.id, metadata.graph, metadata.sum].some((id) => id?.length > LONGEST_ID))
      return Reply.refusal(400, `an id may have at most ${LONGEST_ID} characters`);
    const run = () => carryOut(route, request, onError);
    return metadata.request === undefined ? run() : replies.once(metadata.request, run);
  }

  const listener = new Listener(new Access(hostname, token, origins), limits, answer);
  const port = await listener.listen(wanted, hostname);
  const chores = setInterval(() => {
    replies.tidy();
    service.tidy?.();
  }, 250);
  const host = { "": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1" }[hostname] ?? hostname;
  let close = () => {};
  const closed = new Promise<void>((resolve) => {
    close = resolve;
  }).then(async () => {
    clearInterval(chores);
    await listener.stop();
    await service.close?.();
  });
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    port,
    wait: () => closed,
    close() {
      close();
      return closed;
    },
  };
}
