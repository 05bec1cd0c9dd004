// Answers a repeated request from memory, so that it is never carried out twice.
//
// A request's name is `LANE:NUMBER`. A lane sends one request at a time with rising numbers, so only
// its last reply can be asked for again.

import { Reply } from "./listener.js";

const MOST_LANES = 20_000;
const MOST_BYTES = 256 << 20;
const LONGEST_AGE = 60_000;

interface Last {
  number: number;
  reply?: Promise<Reply>;
}

export class Replies {
  readonly #lanes = new Map<string, Last>();
  /** The lanes that still have their reply, oldest first. */
  readonly #held = new Map<string, { last: Last; bytes: number; since: number }>();
  #bytes = 0;

  async once(name: string, carryOut: () => Promise<Reply>): Promise<Reply> {
    const [, lane, digits] = /^([^:]{0,64}):(\d{1,15})$/.exec(name) ?? [];
    if (!digits) return Reply.refusal(400, 'the metadata "request" must be LANE:NUMBER');
    const [number, known] = [Number(digits), this.#lanes.get(lane)];
    if (known && known.number >= number) {
      const cause = "this request was carried out before, and its reply is no longer kept";
      return (known.number === number && known.reply) || Reply.refusal(409, cause);
    }
    this.#drop(lane);
    if (this.#lanes.size >= MOST_LANES) this.#drop(this.#lanes.keys().next().value as string);
    const last = { number, reply: carryOut() };
    this.#lanes.set(lane, last);
    const reply = await last.reply;
    if (this.#lanes.get(lane) === last) {
      const bytes = reply.body?.length ?? 0;
      this.#held.set(lane, { last, bytes, since: performance.now() });
      this.#bytes += bytes;
      this.tidy();
    }
    return reply;
  }

  #drop(lane: string): void {
    this.#forget(lane);
    this.#lanes.delete(lane);
  }

  #forget(lane: string): void {
    const held = this.#held.get(lane);
    if (!held) return;
    this.#held.delete(lane);
    this.#bytes -= held.bytes;
    held.last.reply = undefined;
  }

  tidy(): void {
    for (const [lane, { since }] of this.#held) {
      const isCrowded = this.#bytes > MOST_BYTES && this.#held.size > 1;
      if (!isCrowded && performance.now() - since < LONGEST_AGE) return;
      this.#forget(lane);
    }
  }
}
