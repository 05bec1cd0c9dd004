// Reads the words of a reply as JavaScript's values.

import { camelCase } from "../names.js";
import { Complex } from "../types.js";
import { OutOfMemoryError } from "../wire/out_of_memory.js";
import type { Port } from "../wire/port.js";
import { DTYPES, deviceAt, ERROR_KINDS, Tag } from "../wire/protocol.js";
import { hostObjects } from "./request.js";
import { FROM_ENGINE, Resource } from "./resource.js";

/** `Tensor` puts itself here, since it is built on this module. */
export const classes = { Tensor: Resource };

class NamedResults {
  *[Symbol.iterator](): Iterator<unknown> {
    yield* Object.values(this);
  }
}

export class Reply {
  words: Float64Array = new Float64Array();
  at = 0;

  constructor(private readonly port: Port) {}

  word(): number {
    return this.words[this.at++];
  }

  #text(): string {
    let text = "";
    for (let left = this.word(); left > 0; left--) text += String.fromCodePoint(this.word());
    return text;
  }

  error(): Error {
    const kind = ERROR_KINDS[this.word()];
    const message = this.#text();
    if (kind === "Type") return new TypeError(message);
    if (kind === "Index" || kind === "Value") return new RangeError(message);
    if (kind === "OutOfMemory") return new OutOfMemoryError(message);
    const error = new Error(message);
    if (kind !== "Runtime") error.name = `${kind}Error`;
    return error;
  }

  /** The result of a call with these arguments. */
  result(receiver: Resource | undefined, args: readonly unknown[]): unknown {
    const tag = this.words[this.at];
    if (tag === Tag.Tensor) return new classes.Tensor(this.words[this.at + 1], FROM_ENGINE);
    if (tag !== Tag.Argument) return this.#value();
    const place = this.words[this.at + 1];
    if (receiver && place === 0) return receiver;
    // The tensor may also have been given as an option.
    const given = args[receiver ? place - 1 : place];
    return given instanceof Resource ? given : (args.at(-1) as { input: Resource }).input;
  }

  #list<T>(item: () => T): T[] {
    const items = [];
    for (let left = this.word(); left > 0; left--) items.push(item());
    return items;
  }

  #value(): unknown {
    const tag = this.word();
    switch (tag) {
      case Tag.None:
        return null;
      case Tag.False:
      case Tag.True:
        return tag === Tag.True;
      case Tag.Int:
      case Tag.Float:
        return this.word();
      case Tag.BigInt:
        return (BigInt(this.word()) << 32n) + BigInt(this.word());
      case Tag.Complex:
        return new Complex(this.word(), this.word());
      case Tag.Tensor:
        return new classes.Tensor(this.word(), FROM_ENGINE);
      case Tag.Handle:
        return new Resource(this.word(), FROM_ENGINE);
      case Tag.HostObject:
        return hostObjects.get(this.word());
      case Tag.Text:
        return this.#text();
      case Tag.DType:
        return DTYPES[this.word()];
      case Tag.Device:
        return deviceAt(this.word());
      case Tag.Bytes:
        return this.port.takeBytes(this.word());
      case Tag.Size:
        return this.#list(() => this.word());
      case Tag.List:
      case Tag.Array:
        return this.#list(() => this.#value());
      case Tag.Named:
        return this.#named();
      default:
        throw new Error(`internal error in Rushlight: a reply has the tag ${tag}`);
    }
  }

  #named(): NamedResults {
    const results = new NamedResults();
    const count = this.word();
    this.#text();
    for (let i = 0; i < count; i++) Reflect.set(results, camelCase(this.#text()), this.#value());
    return results;
  }
}
