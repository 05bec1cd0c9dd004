// The options of a `Runtime` and of a run, with their defaults and checks.

export interface RuntimeOptions {
  /** The folder that serves Pyodide's files. The default is `"/pyodide/"`. */
  pyodideIndexURL?: string;
  /** Whether `"cuda"` names the WebGPU device where there is one. The default is `true`. */
  enableWebGPU?: boolean;
  /** Pyodide's packages by name, or the URLs of wheels. The default is `["numpy"]`. */
  preloadPackages?: string[];
  /** Milliseconds that the start may take, or 0 for no limit. The default is 30,000. */
  initTimeout?: number;
}

export interface RunOptions {
  /** Milliseconds from when the program starts, or 0, the default, for no limit. */
  timeout?: number;
  /** Names this run in events. */
  taskId?: string;
  /** Whether the result has the printed text. This and the next three are `true` by default. */
  captureOutput?: boolean;
  /** Whether that text includes standard output. */
  captureStdout?: boolean;
  /** Whether it includes standard error. */
  captureStderr?: boolean;
  /** Whether text is sent to `execution:stdout` listeners as it is printed. */
  streamOutput?: boolean;
}

export interface RunResult {
  /** What the program printed, in order. */
  output: string;
  /** In milliseconds. */
  executionTime: number;
}

export const RUNTIME_DEFAULTS: Required<RuntimeOptions> = {
  pyodideIndexURL: "/pyodide/",
  enableWebGPU: true,
  preloadPackages: ["numpy"],
  initTimeout: 30_000,
};

export const RUN_DEFAULTS: Required<RunOptions> = {
  timeout: 0,
  taskId: "",
  captureOutput: true,
  captureStdout: true,
  captureStderr: true,
  streamOutput: true,
};

/** Longer timers fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Fills in the defaults. An unknown option is refused: ignoring a limit would be unsafe. */
export function withDefaults<T extends object>(caller: string, defaults: T, given: Partial<T>): T {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(defaults, name)) {
      const known = Object.keys(defaults).join(", ");
      throw new TypeError(`${caller}: there is no option "${name}"; there are ${known}`);
    }
    const expected = whatIsExpected(defaults[name as keyof T], value);
    if (expected) throw new TypeError(`${caller}: ${name} must be ${expected}`);
  }
  return { ...defaults, ...Object.fromEntries(entries) };
}

/** What `value` should have been, unless it is of the same kind as `usual`. */
function whatIsExpected(usual: unknown, value: unknown): string | false {
  if (Array.isArray(usual)) {
    const isSound = Array.isArray(value) && value.every((item) => typeof item === "string");
    return !isSound && "an array of strings";
  }
  if (typeof usual === "number") {
    const isSound = typeof value === "number" && value >= 0 && value <= LONGEST_TIMER;
    return !isSound && `a number from 0 to ${LONGEST_TIMER}`;
  }
  return typeof value !== typeof usual && `a ${typeof usual}`;
}
