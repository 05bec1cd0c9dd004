// Writes a call as the words of a request.

import { snakeCase } from "../names.js";
import { Complex } from "../types.js";
import { DTYPES, MEMORY_FORMATS, Tag } from "../wire/protocol.js";
import { lifetimes, Resource } from "./resource.js";

/** A value that is written as its tag says, where its JavaScript type would suggest another. */
export class Tagged {
  constructor(
    readonly tag: Tag.Text | Tag.Float | Tag.Handle | Tag.HostObject,
    readonly value: unknown,
  ) {}
}

/** A string that stays one even if it spells a dtype. */
export const asText = (text: string): Tagged => new Tagged(Tag.Text, text);
/** An object for the engine to keep, and to hand back as it is. */
export const asHostObject = (object: object): Tagged => new Tagged(Tag.HostObject, object);

/** The objects that the engine keeps, by number. */
export const hostObjects = new Map<number, unknown>();
let hostObjectCount = 0;

/** PyTorch's name for each option. The generated modules add those that follow no rule. */
export const keywords = new Map<string, string>();

const CONSTANTS = new Map<string, [Tag, number]>([
  ...DTYPES.map((name, place): [string, [Tag, number]] => [name, [Tag.DType, place]]),
  ...MEMORY_FORMATS.map((name, place): [string, [Tag, number]] => [
    name,
    [Tag.MemoryFormat, place],
  ]),
]);

const USUAL_WORDS = 4096;
const MAX_DEPTH = 8;
const NO_KEYS: string[] = [];

export const isInteger = (value: number): boolean =>
  Number.isSafeInteger(value) && !Object.is(value, -0);

function isOptions(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null || value instanceof Resource) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export class Request {
  readonly #usual = new Float64Array(USUAL_WORDS);
  words = this.#usual;
  length = 0;
  #name = "";

  /** The last argument may be an object of options, which become keywords. */
  write(name: string, id: number, receiver: Resource | undefined, args: readonly unknown[]): void {
    this.#name = name;
    this.words = this.#usual;
    this.length = 0;
    const { unsent } = lifetimes;
    this.#reserve(unsent.length + 4);
    const { words } = this;
    let at = 0;
    words[at++] = unsent.length;
    for (let i = 0; i < unsent.length; i++) words[at++] = unsent[i];

    let count = args.length;
    const last = count > 0 ? args[count - 1] : undefined;
    const options = isOptions(last) ? last : undefined;
    const keys = options
      ? Object.keys(options).filter((key) => options[key] !== undefined)
      : NO_KEYS;
    if (options) count--;
    while (count > 0 && args[count - 1] === undefined) count--;
    words[at++] = id;
    words[at++] = receiver ? count + 1 : count;
    words[at++] = keys.length;
    this.length = at;

    for (let i = 0; i < keys.length; i++) this.#text(keywords.get(keys[i]) ?? snakeCase(keys[i]));
    if (receiver) this.#resource(receiver);
    for (let i = 0; i < count; i++) this.#value(args[i], 0);
    if (options) for (const key of keys) this.#value(options[key], 0);
  }

  #reserve(count: number): void {
    if (this.length + count <= this.words.length) return;
    const larger = new Float64Array(2 * (this.length + count));
    larger.set(this.words);
    this.words = larger;
  }

  #word(word: number): void {
    this.#reserve(1);
    this.words[this.length++] = word;
  }

  #pair(tag: Tag, payload: number): void {
    this.#reserve(2);
    this.words[this.length++] = tag;
    this.words[this.length++] = payload;
  }

  #text(text: string): void {
    this.#reserve(text.length + 1);
    const start = this.length++;
    for (const letter of text) this.words[this.length++] = letter.codePointAt(0) as number;
    this.words[start] = this.length - start - 1;
  }

  #resource(resource: Resource): void {
    if (resource._handle === 0) {
      const remedy = "return it from tidy(), or keep() it";
      throw new Error(`${this.#name}: a tensor has been disposed; to use it later, ${remedy}`);
    }
    this.#pair(resource._tag, resource._handle);
  }

  #value(value: unknown, depth: number): void {
    if (value instanceof Resource) {
      this.#resource(value);
    } else if (typeof value === "number") {
      this.#pair(isInteger(value) ? Tag.Int : Tag.Float, value);
    } else {
      this.#rarerValue(value, depth);
    }
  }

  #rarerValue(value: unknown, depth: number): void {
    if (value === null || value === undefined) {
      this.#word(Tag.None);
    } else if (typeof value === "boolean") {
      this.#word(value ? Tag.True : Tag.False);
    } else if (typeof value === "string") {
      const constant = CONSTANTS.get(value);
      if (constant) this.#pair(constant[0], constant[1]);
      else this.#tagged(asText(value));
    } else if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) {
      if (depth >= MAX_DEPTH)
        throw new TypeError(`${this.#name}: an argument is nested too deeply`);
      const items = value as ArrayLike<unknown>;
      this.#pair(Tag.List, items.length);
      for (let i = 0; i < items.length; i++) this.#value(items[i], depth + 1);
    } else if (typeof value === "bigint") {
      if (value < -(2n ** 63n) || value >= 2n ** 64n) {
        throw new RangeError(`${this.#name}: ${value} does not fit 64 bits`);
      }
      this.#pair(Tag.BigInt, Number(value >> 32n));
      this.#word(Number(value & 0xffff_ffffn));
    } else if (value instanceof Complex) {
      this.#pair(Tag.Complex, value.re);
      this.#word(value.im);
    } else if (value instanceof Tagged) {
      this.#tagged(value);
    } else {
      this.#word(Tag.Other);
      const name = value instanceof Promise ? "a Promise (is an await missing?)" : undefined;
      this.#text(name ?? value.constructor?.name ?? typeof value);
    }
  }

  #tagged({ tag, value }: Tagged): void {
    if (tag === Tag.Text) {
      this.#word(tag);
      this.#text(value as string);
    } else if (tag === Tag.HostObject) {
      hostObjects.set(++hostObjectCount, value);
      this.#pair(tag, hostObjectCount);
    } else {
      this.#pair(tag, value as number);
    }
  }
}
