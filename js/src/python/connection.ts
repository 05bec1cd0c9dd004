// The page's end of one sandbox: sends it requests, interrupts them, and ends it.

import { MemoryLimitError, OutputLimitError, RunError, withFate } from "./errors.js";
import { openFrame } from "./frame.js";
import type { Message, Printed, Replies, Request } from "./messages.js";

/** How long a program has to heed an interrupt, before Python is ended. */
const GRACE_MS = 2000;
const PING_MS = 1000;
/** A frame that misses this many pings has crashed, or never ran. */
const MAX_SILENCE = 15;

export interface Listeners {
  onOutput(item: Printed): void;
  /** The worker has failed, and is closed. */
  onFailure(error: Error): void;
}

interface Pending {
  resolve(reply: never): void;
  reject(error: Error): void;
  token?: string;
  stoppedBy?: RunError;
  grace?: ReturnType<typeof setTimeout>;
}

export class Connection {
  readonly #listeners: Listeners;
  readonly #relay = new MessageChannel();
  /** Leads to a second worker, which can listen while Python's is busy. */
  readonly #bell = new MessageChannel();
  readonly #closing = new AbortController();
  #frame: HTMLIFrameElement | undefined;
  #pending: Pending | undefined;
  #pinging: ReturnType<typeof setInterval> | undefined;
  #silence = 0;
  #hasAnswered = false;

  constructor(listeners: Listeners) {
    if (typeof document === "undefined") {
      throw new Error("Runtime needs a browser's page; elsewhere, use the Python package itself");
    }
    this.#listeners = listeners;
  }

  /** Aborted, with the cause, when this is closed. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  get isOpen(): boolean {
    return !this.signal.aborted;
  }

  /** Starts the worker, and waits until it listens. */
  async open(source: string, allowNetwork: boolean): Promise<void> {
    await this.#expectReply(() => {
      this.#relay.port1.onmessage = ({ data }) => this.#hear(data);
      this.#frame = openFrame(source, allowNetwork, [this.#relay.port2, this.#bell.port2]);
      this.#pinging = setInterval(() => this.#ping(), PING_MS);
    });
  }

  /** `stoppedBy` is what `stop` was given meanwhile, if the worker heeded it. */
  async ask<R extends Request>(
    request: R,
  ): Promise<{ reply: Replies[R["kind"]]; stoppedBy?: RunError }> {
    return this.#expectReply(() => this.#relay.port1.postMessage(request));
  }

  /** Interrupts the current request. If that does not end it soon, closes with `cause`. */
  stop(cause: RunError): void {
    const pending = this.#pending;
    if (!pending || pending.stoppedBy) return;
    pending.stoppedBy = cause;
    pending.grace = setTimeout(() => this.close(withFate(cause, true)), GRACE_MS);
    this.#ring();
  }

  /** Ends the worker, which frees its memory and its GPU device. */
  close(cause: Error): void {
    if (!this.isOpen) return;
    this.#closing.abort(cause);
    clearInterval(this.#pinging);
    for (const { port1 } of [this.#relay, this.#bell]) {
      port1.onmessage = null;
      port1.close();
    }
    this.#frame?.remove();
    this.#pending?.reject(cause);
  }

  async #expectReply<Reply>(send: () => void): Promise<{ reply: Reply; stoppedBy?: RunError }> {
    this.signal.throwIfAborted();
    try {
      const reply = await new Promise<Reply>((resolve, reject) => {
        this.#pending = { resolve, reject };
        send();
      });
      return { reply, stoppedBy: this.#pending?.stoppedBy };
    } finally {
      clearTimeout(this.#pending?.grace);
      this.#pending = undefined;
    }
  }

  #ring(): void {
    const { token, stoppedBy } = this.#pending ?? {};
    if (token && stoppedBy) this.#bell.port1.postMessage(token);
  }

  #ping(): void {
    if (!this.#frame?.isConnected) this.#fail("Python's frame was removed from the page");
    else if (this.#silence++ < MAX_SILENCE) this.#relay.port1.postMessage("ping");
    else if (this.#hasAnswered)
      this.#fail("Python's frame has crashed, perhaps for lack of memory");
    else
      this.#fail("Python's frame did not start; the page's content security policy may forbid it");
  }

  #fail(reason: string, limit?: string): void {
    const kind =
      limit === "memory" ? MemoryLimitError : limit === "output" ? OutputLimitError : RunError;
    const error = new kind(reason);
    if (this.#hasAnswered) withFate(error, true);
    this.close(error);
    this.#listeners.onFailure(error);
  }

  #hear(message: Message | "pong" | null): void {
    [this.#silence, this.#hasAnswered] = [0, true];
    if (message === "pong" || !message) return;
    if (message.kind === "reply") this.#pending?.resolve(message.reply as never);
    else if (message.kind === "failure" && typeof message.reason === "string") {
      this.#fail(message.reason.slice(0, 2000), message.limit);
    } else if (message.kind === "token" && this.#pending) {
      this.#pending.token = message.url;
      this.#ring();
    } else if (message.kind === "output" && Array.isArray(message.items)) {
      for (const item of message.items) if (item) this.#listeners.onOutput(item);
    }
  }
}
