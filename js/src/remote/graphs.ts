// What a served model keeps for its clients between forward and backward, within limits.

import { dispose } from "../memory.js";
import { Refusal } from "./access.js";

/** It frees the tensors of what it drops. When it is full, the client with the most loses its oldest. */
export class Graphs<Value> {
  readonly #kept = new Map<string, { client: string; since: number; value: Value }>();

  constructor(
    private readonly most: number,
    private readonly longestAge: number,
  ) {}

  get size(): number {
    return this.#kept.size;
  }

  values(): Value[] {
    return [...this.#kept.values()].map(({ value }) => value);
  }

  put(client: string, name: string, value: Value): void {
    dispose(this.take(client, name));
    this.#kept.set(JSON.stringify([client, name]), { client, since: performance.now(), value });
    if (this.#kept.size <= this.most) return;
    const owned = new Map<string, string[]>();
    for (const [key, { client }] of this.#kept)
      if (!owned.get(client)?.push(key)) owned.set(client, [key]);
    const [oldest] = [...owned.values()].reduce((a, b) => (b.length > a.length ? b : a));
    this.#drop(oldest);
  }

  find(client: string, name: string): Value | undefined {
    this.expire();
    return this.#kept.get(JSON.stringify([client, name]))?.value;
  }

  /** Hands a value over to the caller. */
  take(client: string, name: string): Value | undefined {
    const key = JSON.stringify([client, name]);
    const found = this.#kept.get(key);
    this.#kept.delete(key);
    return found?.value;
  }

  gone(): Refusal {
    return new Refusal(
      410,
      "the graph of that forward pass is gone: backward has used it, the server has restarted, or it " +
        `was dropped (at most ${this.most} are kept, for ${this.longestAge} ms); run forward again`,
    );
  }

  expire(): void {
    for (const [key, { since }] of this.#kept) {
      if (performance.now() - since < this.longestAge) return;
      this.#drop(key);
    }
  }

  #drop(key: string): void {
    dispose(this.#kept.get(key)?.value);
    this.#kept.delete(key);
  }
}
