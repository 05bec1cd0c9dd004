// Gives tensors the op table's methods and properties, for the generated modules.

import { Tensor } from "../tensor.js";
import { ARITHMETIC } from "../wire/protocol.js";
import { arithmetic, Callee, call, type Timing } from "./call.js";

const NO_ARGUMENTS: unknown[] = [];

export function defineMethods(names: string[], timing: Timing): void {
  for (const name of names) {
    const callee = new Callee("method", name, timing);
    const general = function (this: Tensor, ...args: unknown[]) {
      return call(callee, this, args);
    };
    const operation = ARITHMETIC.indexOf(name);
    const short = function (this: Tensor, ...args: unknown[]) {
      return (
        (args.length === 1 && arithmetic(operation, this, args[0])) || general.apply(this, args)
      );
    };
    Object.defineProperty(Tensor.prototype, callee.label, {
      value: operation < 0 ? general : short,
      configurable: true,
      writable: true,
    });
  }
}

export function defineProperties(names: string[]): void {
  for (const name of names) {
    const callee = new Callee("property", name, "table");
    const get = function (this: Tensor) {
      return call(callee, this, NO_ARGUMENTS);
    };
    Object.defineProperty(Tensor.prototype, callee.label, { get, configurable: true });
  }
}
