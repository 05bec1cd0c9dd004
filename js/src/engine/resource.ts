// The lifetime of the engine's handles: freed by `dispose`, at the end of a `tidy`, or by a finalizer.

/// <reference lib="esnext.disposable" preserve="true" />

import { Tag } from "../wire/protocol.js";

// Compilers look for this when they translate `using` for a runtime that lacks it.
if (!Symbol.dispose) Object.assign(Symbol, { dispose: Symbol.for("Symbol.dispose") });

/** What a finalizer knows of its resource. The handle is 0 once that is disposed. */
interface Ticket {
  handle: number;
  onCollected?: () => void;
}

/** Only the engine's results can be resources, since a made-up handle would be another's. */
export const FROM_ENGINE = Symbol("handle");

const MAX_UNWATCHED = 4096;
const MAX_UNSENT = 1024;

export const lifetimes = {
  /** Handles that the next request frees. */
  unsent: [] as number[],
  /** Sends them without waiting for a request. */
  send: () => {},
  /** What the innermost `tidy` has made. */
  scope: undefined as Resource[] | undefined,
  /** How many live resources only a finalizer will free. */
  watched: 0,
};

let isSendDue = false;
const finalizers = new FinalizationRegistry<Ticket>((ticket) => {
  ticket.onCollected?.();
  if (ticket.handle === 0) return;
  lifetimes.watched--;
  lifetimes.unsent.push(ticket.handle);
  if (isSendDue) return;
  isSendDue = true;
  Promise.resolve().then(() => {
    isSendDue = false;
    lifetimes.send();
  });
});

/** Calls `action` among the finalizers of the next collection. */
export function afterCollection(action: () => void): void {
  finalizers.register({}, { handle: 0, onCollected: action });
}

/** Finalizers are dear, and none runs before a task ends; what is disposed by then needs none. */
let unwatched: Resource[] = [];

export function watchNewResources(): void {
  for (const resource of unwatched) {
    if (resource._handle === 0) continue;
    resource._ticket = { handle: resource._handle };
    finalizers.register(resource, resource._ticket);
    lifetimes.watched++;
  }
  unwatched = [];
}

export function leaveToFinalizer(resource: Resource): void {
  const count = unwatched.push(resource);
  if (count === 1) Promise.resolve().then(watchNewResources);
  else if (count >= MAX_UNWATCHED) watchNewResources();
}

/** An object of the engine. */
export class Resource {
  /** @internal */
  declare _handle: number;
  /** @internal */
  declare _ticket: Ticket | undefined;
  /** @internal */
  declare _isKept: boolean;

  /** @internal */
  constructor(handle: number, proof: typeof FROM_ENGINE) {
    if (proof !== FROM_ENGINE)
      throw new TypeError("make tensors with tensor(), zeros() and the like");
    this._handle = handle;
    this._ticket = undefined;
    this._isKept = false;
    if (lifetimes.scope) lifetimes.scope.push(this);
    else leaveToFinalizer(this);
  }

  /** @internal */
  get _tag(): Tag {
    return Tag.Handle;
  }

  /** @internal Gives up the handle without freeing it. */
  _surrender(): number {
    const handle = this._handle;
    this._handle = 0;
    if (handle !== 0 && this._ticket) {
      this._ticket.handle = 0;
      lifetimes.watched--;
    }
    return handle;
  }

  get isDisposed(): boolean {
    return this._handle === 0;
  }

  /** Lets go of this object now. Its memory lasts while a view or a graph still needs it. */
  dispose(): void {
    if (this._handle === 0) return;
    if (lifetimes.unsent.push(this._surrender()) >= MAX_UNSENT) lifetimes.send();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
