// `rushlight/python`: runs Python, with Rushlight as `torch`, in a sandbox of the page.

export {
  InterruptError,
  MemoryLimitError,
  OutputLimitError,
  PythonError,
  RunError,
  TimeoutError,
} from "./errors.js";
export type { RuntimeEvents } from "./events.js";
export type { RunOptions, RuntimeOptions } from "./options.js";
export type { Picture, Profile, RunResult, RuntimeStats } from "./results.js";
export { Runtime } from "./runtime.js";
export type { TensorValue } from "./values.js";
