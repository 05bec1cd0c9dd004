// Carries what Python prints to the page, in few enough messages that the page stays responsive.

import type { Stream } from "./messages.js";

/** Characters that one run may print. The rest is dropped. */
export const MAX_OUTPUT = 2 ** 24;
/** Beyond this many messages in a period, text is gathered until the period ends. */
const MESSAGES_IN_A_PERIOD = 100;
const PERIOD_MS = 50;

export class Output {
  readonly #send: (stream: Stream, text: string) => void;
  #gathered: { stream: Stream; text: string } | undefined;
  #room = MAX_OUTPUT;
  #periodEnd = 0;
  #messages = 0;

  constructor(send: (stream: Stream, text: string) => void) {
    this.#send = send;
  }

  /** A writer for Pyodide's `setStdout` or `setStderr`. */
  writer(stream: Stream): { write(bytes: Uint8Array): number } {
    const decoder = new TextDecoder();
    return {
      write: (bytes) => {
        if (this.#room >= 0) this.#write(stream, decoder.decode(bytes, { stream: true }));
        return bytes.length;
      },
    };
  }

  startRun(): void {
    this.#room = MAX_OUTPUT;
  }

  flush(): void {
    if (this.#gathered?.text) this.#send(this.#gathered.stream, this.#gathered.text);
    this.#gathered = undefined;
  }

  #write(stream: Stream, text: string): void {
    if (this.#gathered?.stream !== stream) this.flush();
    const isFirst = !this.#gathered;
    this.#gathered ??= { stream, text: "" };
    this.#gathered.text += text.slice(0, this.#room);
    this.#room -= text.length;
    if (this.#room < 0) {
      this.flush();
      this.#send("stderr", `\n[output beyond ${MAX_OUTPUT} characters is dropped]\n`);
      return;
    }
    if (performance.now() > this.#periodEnd) {
      [this.#periodEnd, this.#messages] = [performance.now() + PERIOD_MS, 0];
    }
    if (this.#messages++ < MESSAGES_IN_A_PERIOD) this.flush();
    else if (isFirst) setTimeout(() => this.flush(), PERIOD_MS);
  }
}
