// One HTTP exchange: through Node's own client where there is one, since `fetch` takes several times
// as long there. Neither follows a redirection, which would take the body somewhere else.

import type { IncomingMessage } from "node:http";
import { builtin } from "../wire/host.js";
import { messageOf } from "./body.js";
import { roomFor } from "./spare.js";

export interface Outgoing {
  headers: Record<string, string>;
  body?: Uint8Array<ArrayBuffer>;
}

export interface Incoming {
  status: number;
  type?: string | null;
  body: Uint8Array;
}

export class ConnectionError extends Error {
  override name = "ConnectionError";
}

/** Room is made for a longer reply only as it arrives. */
const MOST_BYTES_UNSEEN = 1 << 30;

/** The reply, and a function that gives up on it. */
type Attempt = [Promise<Incoming>, () => void];

function withFetch(url: URL, { headers, body }: Outgoing): Attempt {
  const [stop, method] = [new AbortController(), body ? "POST" : "GET"];
  const read = async (response: Response) => ({
    status: response.status,
    type: response.headers.get("content-type"),
    body: new Uint8Array(await response.arrayBuffer()),
  });
  const reply = fetch(url, { method, headers, body, redirect: "manual", signal: stop.signal });
  return [reply.then(read), () => stop.abort()];
}

function withNode(
  http: Pick<typeof import("node:http"), "request">,
  url: URL,
  sent: Outgoing,
): Attempt {
  const request = http.request(url, { method: sent.body ? "POST" : "GET", headers: sent.headers });
  const reply = new Promise<Incoming>((resolve, reject) => {
    request.on("error", reject).on("response", (response: IncomingMessage) => {
      const [status, type] = [response.statusCode ?? 0, response.headers["content-type"]];
      const length = Number(response.headers["content-length"]);
      // Chunks that are copied at once are freed young, and their memory is used again.
      const whole = length <= MOST_BYTES_UNSEEN ? roomFor(length) : undefined;
      const chunks: Buffer[] = [];
      let filled = 0;
      response.on("error", reject).on("data", (chunk: Buffer) => {
        if (whole) filled += chunk.copy(whole, filled);
        else chunks.push(chunk);
      });
      const body = () => whole?.subarray(0, filled) ?? Buffer.concat(chunks);
      response.on("end", () => resolve({ status, type, body: body() }));
    });
  });
  request.end(sent.body);
  return [reply, () => request.destroy(new Error("timed out"))];
}

export async function send(url: URL, outgoing: Outgoing, timeout = 0): Promise<Incoming> {
  const http = builtin(url.protocol === "https:" ? "node:https" : "node:http");
  const [reply, giveUp] = http ? withNode(http, url, outgoing) : withFetch(url, outgoing);
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    giveUp();
  }, timeout);
  try {
    return await reply;
  } catch (cause) {
    const [shown, origin] = [url.origin + url.pathname, globalThis.location?.origin];
    if (isLate)
      throw new DOMException(`${shown} did not answer within ${timeout} ms`, "TimeoutError");
    const hint = origin ? `; is ${origin} among the server's origins?` : "";
    throw new ConnectionError(`no answer from ${shown}: ${messageOf(cause)}${hint}`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
