// The HTTP side of a server: connections, their time limits, and bodies in and out.

import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Tensor } from "../tensor.js";
import { builtin } from "../wire/host.js";
import { type Access, Refusal } from "./access.js";
import { decode, type Metadata, messageOf, PIECE } from "./body.js";
import { reuse, roomFor } from "./spare.js";

export interface Request {
  route: string;
  tensor: Tensor | null;
  metadata: Metadata;
}

export class Reply {
  constructor(
    readonly status: number,
    readonly body?: Uint8Array,
    readonly type?: string,
  ) {}

  static json(status: number, value: unknown): Reply {
    return new Reply(status, Buffer.from(JSON.stringify(value)), "application/json");
  }

  static refusal(status: number, error: string): Reply {
    return Reply.json(status, { error });
  }
}

export interface Limits {
  maxBodyBytes: number;
  maxConnections: number;
  /** The milliseconds in which a request's headers, and then each MiB, must arrive. */
  timeout: number;
}

const LINGER = 2000;
const PREFLIGHT = {
  "access-control-allow-methods": "GET, POST",
  "access-control-allow-headers": "Authorization, Content-Type",
  "access-control-allow-private-network": "true",
  "access-control-max-age": "600",
};

function readBody(incoming: IncomingMessage, length: number, timeout: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const body = roomFor(length);
    const stall = () => reject(new Refusal(408, `the body stalled for ${timeout} ms`));
    const timer = setTimeout(stall, timeout);
    let [filled, renewedAt] = [0, 0];
    incoming.on("data", (chunk: Buffer) => {
      filled += chunk.copy(body, filled);
      if (filled - renewedAt < PIECE) return;
      renewedAt = filled;
      timer.refresh();
    });
    const end = () => {
      clearTimeout(timer);
      if (filled === length) resolve(body);
      else reject(new Refusal(400, "the body ends too soon"));
    };
    incoming.on("end", end).on("close", end).on("error", end);
  });
}

/** When all connections are taken, the longest idle one makes room. */
export class Listener {
  readonly #server: Server;
  /** The timer that ends each idle connection, longest idle first. */
  readonly #idle = new Map<Socket, NodeJS.Timeout>();
  readonly #busy = new Set<ServerResponse>();

  constructor(
    private readonly access: Access,
    private readonly limits: Limits,
    private readonly answer: (request: Request) => Promise<Reply>,
  ) {
    const http = builtin("node:http");
    if (!http) throw new Error("serve: a browser cannot listen; serve from Node, Bun or Python");
    const attend = this.#attend.bind(this);
    const options = { requestTimeout: 0, keepAliveTimeout: limits.timeout, noDelay: true };
    this.#server = http.createServer(options, attend).on("checkContinue", attend);
    this.#server.on("connection", (socket) => {
      const [oldest] = this.#idle.keys();
      if (oldest && this.#idle.size + this.#busy.size >= limits.maxConnections)
        this.#hangUp(oldest);
      this.#rest(socket, limits.timeout);
      socket.on("close", () => this.#wake(socket));
    });
  }

  listen(port: number, host: string): Promise<number> {
    return new Promise((resolve, reject) => {
      const listening = () => resolve((this.#server.address() as AddressInfo).port);
      this.#server.on("error", reject).listen({ port, host, backlog: 1024 }, listening);
    });
  }

  /** Takes no more requests, and gives those that have begun a moment to finish. */
  async stop(): Promise<void> {
    this.#server.close();
    const deadline = performance.now() + Math.min(this.limits.timeout, 5000);
    while (this.#busy.size > 0 && performance.now() < deadline)
      await new Promise((resolve) => setTimeout(resolve, 10));
    for (const socket of this.#idle.keys()) this.#hangUp(socket);
    this.#server.closeAllConnections();
  }

  #rest(socket: Socket, patience: number): void {
    this.#wake(socket);
    if (!socket.destroyed)
      this.#idle.set(
        socket,
        setTimeout(() => this.#hangUp(socket), patience),
      );
  }

  #wake(socket: Socket): void {
    clearTimeout(this.#idle.get(socket));
    this.#idle.delete(socket);
  }

  #hangUp(socket: Socket): void {
    this.#wake(socket);
    socket.destroy();
  }

  async #receive(incoming: IncomingMessage, response: ServerResponse): Promise<Request> {
    const [{ headers, socket }, { maxBodyBytes, maxConnections, timeout }] = [
      incoming,
      this.limits,
    ];
    this.access.checkCaller(headers);
    if (!/^(GET|POST)$/.test(incoming.method ?? "")) throw new Refusal(501, "use GET or POST");
    if (headers["transfer-encoding"])
      throw new Refusal(411, "send the body whole, with a Content-Length");
    const length = Number(headers["content-length"] ?? 0);
    if (length > maxBodyBytes)
      throw new Refusal(413, `the body has ${length} bytes, and the server takes ${maxBodyBytes}`);
    if (this.#busy.size >= maxConnections)
      throw new Refusal(503, `all ${maxConnections} connections are busy`);
    this.#wake(socket);
    this.#busy.add(response);
    response.on("close", () => this.#busy.delete(response) && this.#rest(socket, timeout));

    const { pathname, searchParams } = new URL(incoming.url ?? "/", "http://localhost");
    const route = decodeURIComponent(pathname.split("/").findLast(Boolean) ?? "");
    const metadata = Object.fromEntries(searchParams);
    if (length === 0) return { route, tensor: null, metadata };
    if (headers.expect) response.writeContinue();
    const body = await readBody(incoming, length, timeout);
    const [tensor, notes] = decode(body, "cpu");
    reuse(body);
    return { route, tensor, metadata: { ...metadata, ...notes } };
  }

  async #attend(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    let request: Request;
    response.setHeader("cache-control", "no-store");
    try {
      this.access.checkOrigin(incoming.headers);
      if (incoming.headers.origin) {
        response.setHeader("access-control-allow-origin", incoming.headers.origin);
        response.setHeader("vary", "Origin");
      }
      if (incoming.method === "OPTIONS") return void response.writeHead(204, PREFLIGHT).end();
      request = await this.#receive(incoming, response);
    } catch (error) {
      const status = error instanceof Refusal ? error.status : 400;
      return this.#refuse(incoming, response, Reply.refusal(status, messageOf(error)));
    }
    const reply = await this.answer(request);
    writeHead(response, reply);
    const timer = setTimeout(() => incoming.socket.destroy(), this.limits.timeout);
    response.on("close", () => clearTimeout(timer));
    const body = reply.body ?? new Uint8Array();
    const writeFrom = (start: number): void => {
      timer.refresh();
      if (body.length - start <= PIECE) response.end(body.subarray(start));
      else response.write(body.subarray(start, start + PIECE), () => writeFrom(start + PIECE));
    };
    if (response.destroyed) clearTimeout(timer);
    else writeFrom(0);
  }

  /** Closing with unread bytes would reset the connection, and could lose the answer. */
  #refuse(incoming: IncomingMessage, response: ServerResponse, reply: Reply): void {
    if (reply.status === 401) response.setHeader("www-authenticate", "Bearer");
    writeHead(response.setHeader("connection", "close"), reply);
    response.write(reply.body);
    this.#busy.delete(response);
    this.#rest(incoming.socket, LINGER);
    if (incoming.readableEnded) response.end();
    else incoming.on("end", () => response.end()).resume();
  }
}

function writeHead(response: ServerResponse, { status, body, type }: Reply): void {
  response.writeHead(status, body && { "content-type": type, "content-length": body.length });
}
