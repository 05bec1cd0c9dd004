// `rushlight/python`: runs Python, with Rushlight as `torch`, in a worker of the page.

export { PythonError, TimeoutError } from "./errors.js";
export type { RuntimeEvents } from "./events.js";
export type { RunOptions, RunResult, RuntimeOptions } from "./options.js";
export { Runtime } from "./runtime.js";
