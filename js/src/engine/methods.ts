// Gives tensors the op table's methods and properties, for the generated modules.

import { Tensor } from "../tensor.js";
import { Callee, call, type Timing } from "./call.js";

const NO_ARGUMENTS: unknown[] = [];

export function defineMethods(names: string[], timing: Timing): void {
  for (const name of names) {
    const callee = new Callee("method", name, timing);
    const value = function (this: Tensor, ...args: unknown[]) {
      return call(callee, this, args);
    };
    Object.defineProperty(Tensor.prototype, callee.label, {
      value,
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
