// The tests that every runtime runs on every device.

import * as gradients from "./gradients.js";
import * as layers from "./layers.js";
import * as memory from "./memory.js";
import * as saving from "./saving.js";
import * as tensors from "./tensors.js";

/** Gives each test's name, with its failure or null. */
export async function runSuites(rl, device, only = "") {
  rl.setDefaultDevice(device);
  const outcomes = {};
  for (const { tests } of [tensors, gradients, layers, saving, memory]) {
    for (const [name, test] of Object.entries(tests).filter(([name]) => name.includes(only))) {
      try {
        await test(rl, device);
        outcomes[name] = null;
      } catch (error) {
        outcomes[name] = `${error.message}\n${error.stack}`;
      }
    }
  }
  return outcomes;
}
