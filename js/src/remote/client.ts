// Requests to a server: their names, their retries, and their replies.

import { WaitingRule } from "../autograd/waiting.js";
import { empty, isGradEnabled } from "../generated/small/torch.js";
import { keep } from "../memory.js";
import { withDefaults } from "../options.js";
import { Tensor } from "../tensor.js";
import type { DeviceName } from "../types.js";
import {
  BODY_TYPE,
  checkToken,
  decode,
  encode,
  type Metadata,
  messageOf,
  RemoteError,
} from "./body.js";
import { reuse } from "./spare.js";
import { ConnectionError, type Incoming, type Outgoing, send } from "./transport.js";

export interface CallerOptions {
  token?: string;
  /** The client whose state the server uses. By default, this process or page. */
  id?: string;
  /** In milliseconds, for each try. */
  timeout?: number;
  /** Asks for the server's figures, which `onStatistics` gets with each reply. */
  onStatistics?: (summary: Record<string, unknown>) => void;
}

export const CALLER_DEFAULTS: CallerOptions = {
  token: undefined,
  id: undefined,
  timeout: 300_000,
  onStatistics: undefined,
};

/** `randomUUID` is missing from pages that came over plain HTTP. */
export function randomName(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).reduce((a, b) => a + b.toString(36), "");
}

let processId: string | undefined;
/** A lane sends one request after another. Their numbers let a server know one that it has seen. */
const idleLanes: { name: string; count: number }[] = [];

export function parseUrl(url: string | URL): URL {
  const parsed = new URL(url, globalThis.location?.href);
  if (!/^https?:$/.test(parsed.protocol) || parsed.username)
    throw new RangeError("remote: expected a URL of the form http[s]://HOST[:PORT]/PATH");
  return parsed;
}

function read(
  { status, type, body }: Incoming,
  from: URL,
  device?: DeviceName,
): [unknown, Metadata] {
  const url = from.origin + from.pathname;
  if (status < 200 || status >= 300) {
    let cause = new TextDecoder().decode(body.subarray(0, 65536));
    try {
      cause = JSON.parse(cause).error ?? cause;
    } catch {
      cause = cause.slice(0, 500);
    }
    throw new RemoteError(`${url} answered ${status}: ${cause}`, status);
  }
  if (body.length === 0) return [null, {}];
  try {
    const isJson = type?.includes("json");
    return isJson ? [JSON.parse(new TextDecoder().decode(body)), {}] : decode(body, device);
  } catch (error) {
    throw new RemoteError(`${url} gave a malformed reply: ${messageOf(error)}`, status);
  }
}

/** The reply's value. After a connection error, waits for each of `waits` and tries again. */
export async function exchange(
  { token, id, timeout, onStatistics }: CallerOptions,
  target: URL,
  tensor: Tensor | null,
  metadata: Metadata | null,
  { waits, device }: { waits: readonly number[]; device?: DeviceName },
): Promise<unknown> {
  checkToken(token);
  processId ??= randomName();
  const [lane, url] = [idleLanes.pop() ?? { name: randomName(), count: 0 }, new URL(target)];
  try {
    const notes: Metadata = { id: id ?? processId, request: `${lane.name}:${++lane.count}` };
    if (onStatistics) notes.statistics = "true";
    const headers: Metadata = token ? { authorization: `Bearer ${token}` } : {};
    const request: Outgoing = { headers };
    if (metadata) {
      headers["content-type"] = BODY_TYPE;
      request.body = await encode(tensor, { ...notes, ...metadata });
    } else {
      for (const [name, note] of Object.entries(notes)) url.searchParams.set(name, note);
    }
    for (let tries = 0; ; tries++) {
      try {
        const reply = await send(url, request, timeout);
        const [value, { statistics }] = read(reply, url, device);
        reuse(reply.body);
        if (statistics) onStatistics?.(JSON.parse(statistics));
        return value;
      } catch (error) {
        if (!(error instanceof ConnectionError) || tries === waits.length) throw error;
        await new Promise((resolve) => setTimeout(resolve, waits[tries]));
      }
    }
  } finally {
    idleLanes.push(lane);
  }
}

/** An input that makes backward reach a function even if its others need no gradient. */
export function newAnchor(): Tensor {
  return keep(empty([0], { device: "cpu", requiresGrad: true }));
}

export interface FetchOptions extends CallerOptions {
  /** In `backwardAsync`, this gets the gradient of the reply, and gives that of the tensor sent. */
  gradFn?: (gradient: Tensor) => Tensor | null | Promise<Tensor | null>;
}

const FETCH_DEFAULTS: FetchOptions = { ...CALLER_DEFAULTS, gradFn: undefined };
let anchor: Tensor | undefined;

/** POSTs a tensor, or GETs without one. Gives the reply: a tensor, JSON's values, or `null`. */
export async function fetchTensor<Reply = Tensor>(
  url: string | URL,
  tensor: Tensor | null = null,
  options: FetchOptions = {},
): Promise<Reply> {
  const { gradFn, ...caller } = withDefaults("remote.fetch", FETCH_DEFAULTS, options);
  const records = isGradEnabled();
  const metadata = tensor === null ? null : { requires_grad: `${records && tensor.requiresGrad}` };
  // A server may have closed a connection that was kept, which shows only when it is used.
  const retry = { waits: [0], device: tensor?.device };
  const reply = await exchange(caller, parseUrl(url), tensor, metadata, retry);
  if (!(gradFn && records && reply instanceof Tensor)) return reply as Reply;
  const rule = new WaitingRule(async (gradient, [isNeeded]) => {
    const found = await gradFn(gradient);
    return [isNeeded && found ? found.detach() : null, null];
  });
  anchor ??= newAnchor();
  return rule.record([tensor, anchor], reply) as Reply;
}
