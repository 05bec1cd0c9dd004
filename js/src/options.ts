// Fills in an options object, and refuses what it does not know.

export function withDefaults<Defaults extends object>(
  owner: string,
  defaults: Defaults,
  given: { [Key in keyof Defaults]?: Defaults[Key] | undefined },
): Defaults {
  if (typeof given !== "object" || given === null || Array.isArray(given)) {
    throw new TypeError(`${owner}: expected an object of options, but got ${given}`);
  }
  const settings = { ...defaults };
  for (const key of Object.keys(given) as (keyof Defaults & string)[]) {
    if (!Object.hasOwn(defaults, key)) {
      const known = Object.keys(defaults).join(", ");
      throw new TypeError(`${owner}: there is no option "${key}"; it takes ${known}`);
    }
    const value = given[key];
    if (value !== undefined) settings[key] = value;
  }
  return settings;
}

/** An `await` would let other code run inside the block, and the rest of the function outside it. */
export function requireSynchronous(owner: string, block: () => unknown): void {
  if (typeof block !== "function") throw new TypeError(`${owner}: expected a function`);
  if (block.constructor?.name === "AsyncFunction") {
    throw new TypeError(`${owner}: the function must not be async; await its result instead`);
  }
}
