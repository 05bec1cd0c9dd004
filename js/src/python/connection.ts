// The page's end of one worker: sends it requests, and ends it.

import type { Message, Notice, Replies, Request } from "./messages.js";

export interface Listeners {
  onNotice(notice: Notice): void;
  /** The worker has failed, and is closed. */
  onFailure(error: Error): void;
}

export class Connection {
  readonly #worker: Worker;
  #waiting: { resolve(reply: never): void; reject(error: Error): void } | undefined;
  #closedBy: Error | undefined;

  constructor({ onNotice, onFailure }: Listeners) {
    if (typeof Worker === "undefined" || typeof location === "undefined") {
      throw new Error("Runtime needs a browser; elsewhere, use the Python package itself");
    }
    const fail = (reason: string) => {
      const error = new Error(reason);
      this.close(error);
      onFailure(error);
    };
    // Bundlers look for exactly this expression.
    this.#worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    this.#worker.onerror = (event) => {
      event.preventDefault();
      fail(`Python's worker failed: ${event.message ?? "its script could not be loaded"}`);
    };
    this.#worker.onmessage = ({ data }: MessageEvent<Message>) => {
      if (data.kind === "failure") fail(data.reason);
      else if (data.kind === "reply") this.#waiting?.resolve(data.reply as never);
      else onNotice(data);
    };
  }

  get isOpen(): boolean {
    return !this.#closedBy;
  }

  /** Past `timeout`, unless that is 0, the worker is closed with the error that `late` gives. */
  async ask<R extends Request>(
    request: R,
    timeout: number,
    late: () => Error,
  ): Promise<Replies[R["kind"]]> {
    if (this.#closedBy) throw this.#closedBy;
    const timer = timeout ? setTimeout(() => this.close(late()), timeout) : undefined;
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting = { resolve, reject };
        this.#worker.postMessage(request);
      });
    } finally {
      clearTimeout(timer);
    }
  }

  /** Ends the worker at once, which frees its memory and its GPU device. */
  close(cause: Error): void {
    this.#closedBy ??= cause;
    this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker.terminate();
    this.#waiting?.reject(cause);
  }
}
