// Calls the engine's functions, and turns those that wait for values into promises.

import { camelCase } from "../names.js";
import type { Port } from "../wire/port.js";
import { ARITHMETIC, Flag, IS_INTEGER, LOOKUP, Status, Tag } from "../wire/protocol.js";
import { collectIfDue } from "./collection.js";
import { classes, Reply } from "./reply.js";
import { asText, hostObjects, isInteger, Request, Tagged } from "./request.js";
import { FROM_ENGINE, lifetimes, Resource } from "./resource.js";

/** Whether a call gives a promise: as the op table says, or regardless. */
export type Timing = "table" | "now" | "promise";

export class Callee {
  /** Found on the first call. */
  id = -1;
  readonly label: string;

  constructor(
    readonly namespace: string,
    readonly name: string,
    readonly timing: Timing,
  ) {
    this.label = camelCase(name);
  }
}

/** The values of a browser's GPU cannot be had without an `await`. */
export class NotReadyError extends Error {}

const request = new Request();
let port: Port;
let reply: Reply;

const lookup = Object.assign(new Callee("wire", "lookup", "now"), { id: LOOKUP });
const nothing = bind("wire", "nothing", "now");
const finish = new Callee("wire", "finish", "now");
const droppedObjects = bind<number[]>("wire", "dropped_objects", "now");
export const liveBytes = bind<number>("wire", "live_bytes", "now");

export function connect(opened: Port): void {
  port = opened;
  reply = new Reply(opened);
  // Looked up later, the reply to that would itself ask for this call.
  droppedObjects();
  lifetimes.send = () => {
    if (lifetimes.unsent.length > 0) nothing();
  };
}

export function currentPort(): Port {
  return port;
}

/** A function of the engine. */
export function bind<Result = unknown>(
  namespace: string,
  name: string,
  timing: Timing = "table",
): (...args: unknown[]) => Result {
  const callee = new Callee(namespace, name, timing);
  const general = (...args: unknown[]) => call(callee, undefined, args) as Result;
  const operation = namespace === "torch" ? ARITHMETIC.indexOf(name) : -1;
  if (operation < 0) return general;
  return (...args) =>
    ((args.length === 2 && arithmetic(operation, args[0], args[1])) || general(...args)) as Result;
}

/** The result of one of the four operations, if it can be had without a request. */
export function arithmetic(operation: number, left: unknown, right: unknown): Resource | undefined {
  if (!(left instanceof Resource)) return undefined;
  let handle = 0;
  if (typeof right === "number") {
    handle = port.arithmetic(
      isInteger(right) ? operation | IS_INTEGER : operation,
      left._handle,
      0,
      right,
    );
  } else if (right instanceof Resource && right._handle !== 0) {
    handle = port.arithmetic(operation, left._handle, right._handle, 0);
  }
  return handle === 0 ? undefined : new classes.Tensor(handle, FROM_ENGINE);
}

export function call(
  callee: Callee,
  receiver: Resource | undefined,
  args: readonly unknown[],
): unknown {
  const words = exchange(callee, receiver, args);
  const isPlain = words[0] === Status.Done && words[1] === 0 && callee.timing !== "promise";
  return isPlain ? reply.result(receiver, args) : conclude(callee, receiver, args);
}

function exchange(callee: Callee, receiver: Resource | undefined, args: readonly unknown[]) {
  if (callee.id < 0) callee.id = find(callee);
  request.write(callee.label, callee.id, receiver, args);
  if (lifetimes.unsent.length > 0) lifetimes.unsent.length = 0;
  let { words } = request;
  const length = port.exchange(words, request.length);
  if (length > words.length) {
    words = new Float64Array(length);
    port.copyReply(words);
  }
  reply.words = words;
  reply.at = 2;
  return words;
}

function find({ namespace, name, label }: Callee): number {
  const id = call(lookup, undefined, [asText(namespace), asText(name)]);
  if (id === null) throw new Error(`${label}: this operation is only in "rushlight/full"`);
  return id as number;
}

function conclude(
  callee: Callee,
  receiver: Resource | undefined,
  args: readonly unknown[],
): unknown {
  const [status, flags] = [reply.words[0], reply.words[1]];
  const { timing } = callee;
  const isPromise = timing === "promise" || (timing === "table" && (flags & Flag.Reads) !== 0);
  const { scope } = lifetimes;
  // A promised tensor arrives after the enclosing `tidy` has ended.
  if (isPromise) lifetimes.scope = undefined;
  try {
    if (status === Status.Failed) {
      if (isPromise) return Promise.reject(reply.error());
      throw reply.error();
    }
    if (status === Status.Done) {
      const result = reply.result(receiver, args);
      return isPromise ? deliver(result) : result;
    }
    if (isPromise) return finishLater(reply.word(), receiver, args);
    lifetimes.unsent.push(reply.word());
    throw new NotReadyError(
      `${callee.label}: this needs values that are on the GPU, or on their way from it; await ` +
        "an operation that gives a promise instead, or move them to the CPU and await synchronize()",
    );
  } finally {
    lifetimes.scope = scope;
    if (flags & Flag.HasDropped) for (const id of droppedObjects()) hostObjects.delete(id);
  }
}

/** A read is where a loop lets finalizers run. */
function deliver(result: unknown): Promise<unknown> {
  return collectIfDue(liveBytes)?.then(() => result) ?? Promise.resolve(result);
}

async function finishLater(task: number, receiver: Resource | undefined, args: readonly unknown[]) {
  let result: unknown;
  try {
    await port.wait(task);
    exchange(finish, undefined, [new Tagged(Tag.Handle, task)]);
    result = conclude(finish, receiver, args);
  } finally {
    lifetimes.unsent.push(task);
  }
  return deliver(result);
}

/** Lends the engine a copy of some bytes for the length of one call. */
export function withBytes<Result>(bytes: Uint8Array, action: (lent: Tagged) => Result): Result {
  lifetimes.send();
  const handle = port.putBytes(bytes);
  try {
    return action(new Tagged(Tag.Handle, handle));
  } finally {
    lifetimes.unsent.push(handle);
  }
}
