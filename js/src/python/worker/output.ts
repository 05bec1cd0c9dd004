// Carries what Python prints and draws to the page, in few enough messages that it stays responsive.

import type { Printed, Stream } from "../messages.js";
import type { Picture } from "../results.js";

/** Beyond this many messages in a period, output is gathered until the period ends. */
const MESSAGES_IN_A_PERIOD = 20;
const PERIOD_MS = 50;

export class Output {
  #gathered: Printed[] = [];
  #room = 0;
  #periodEnd = 0;
  #messages = 0;

  constructor(
    private readonly maxLength: number,
    private readonly send: (items: Printed[]) => void,
  ) {}

  /** A writer for Pyodide's `setStdout` or `setStderr`. */
  writer(stream: Stream): { write(bytes: Uint8Array): number } {
    const decoder = new TextDecoder();
    return {
      write: (bytes) => {
        if (this.#room > 0) this.#write(stream, decoder.decode(bytes, { stream: true }));
        return bytes.length;
      },
    };
  }

  draw(picture: Picture): void {
    const earlier = this.#gathered.find(
      (item) => "picture" in item && item.picture.id === picture.id,
    );
    if (earlier) Object.assign(earlier, { picture });
    else this.#add({ picture });
  }

  startRun(): void {
    this.#room = this.maxLength + 1; // The one too many tells the page to stop the program.
  }

  /** A busy program lets no timer fire, so this is called as it runs. */
  flushIfDue(): void {
    if (this.#gathered.length > 0 && performance.now() > this.#periodEnd) this.flush();
  }

  flush(): void {
    if (this.#gathered.length === 0) return;
    if (performance.now() > this.#periodEnd) {
      [this.#periodEnd, this.#messages] = [performance.now() + PERIOD_MS, 0];
    }
    this.#messages++;
    this.send(this.#gathered.splice(0));
  }

  #write(stream: Stream, whole: string): void {
    const text = whole.slice(0, this.#room);
    this.#room -= text.length;
    const last = this.#gathered.at(-1);
    if (last && "text" in last && last.stream === stream) last.text += text;
    else if (text) this.#add({ stream, text });
  }

  #add(item: Printed): void {
    this.#gathered.push(item);
    if (this.#messages < MESSAGES_IN_A_PERIOD || performance.now() > this.#periodEnd) this.flush();
    else if (this.#gathered.length === 1) setTimeout(() => this.flush(), PERIOD_MS);
  }
}
