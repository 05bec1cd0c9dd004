// The options of a `Runtime` and of a run, with their defaults and checks.

export interface RuntimeOptions {
  /** The folder that serves Pyodide's files. The default is `"/pyodide/"`. */
  pyodideIndexURL?: string;
  /** Serves PyPI's JSON API, for packages that Pyodide lacks. The default is PyPI; `""` is none. */
  packageIndexURL?: string;
  /** Whether `"cuda"` names the WebGPU device where there is one. The default is `true`. */
  enableWebGPU?: boolean;
  /** Pyodide's packages by name, or the URLs of wheels. The default is `["numpy"]`. */
  preloadPackages?: string[];
  /** Milliseconds that the start may take, or 0 for no limit. The default is 30,000. */
  initTimeout?: number;
  /** Whether programs may use the network. The default is `false`. */
  allowNetwork?: boolean;
  /** Whether the working directory is kept in the browser's storage. The default is `false`. */
  allowFileSystem?: boolean;
  /** Limits each of Python's heap, CPU tensors, GPU tensors and files. The default is 1,024. */
  maxMemoryMB?: number;
  /** The share of that limit above which a run ends with a collection. The default is 0.8. */
  gcThreshold?: number;
  /** Characters that one run may print. The default is 1,000,000. */
  maxOutputLength?: number;
  /** Whether each result has a `profile`. The default is `false`. */
  enableProfiling?: boolean;
}

export interface RunOptions {
  /** Milliseconds from when the program starts, or 0, the default, for no limit. */
  timeout?: number;
  /** Names this run in events. */
  taskId?: string;
  /** Variables to set first, as `setGlobal` does. */
  globals?: Record<string, unknown>;
  /** Whether the value of a last expression is shown, as in a notebook. The default is `false`. */
  showResult?: boolean;
  /** Whether the result has the printed text. This and the next three are `true` by default. */
  captureOutput?: boolean;
  /** Whether that text includes standard output. */
  captureStdout?: boolean;
  /** Whether it includes standard error. */
  captureStderr?: boolean;
  /** Whether text is sent to `execution:stdout` listeners as it is printed. */
  streamOutput?: boolean;
}

export const RUNTIME_DEFAULTS: Required<RuntimeOptions> = {
  pyodideIndexURL: "/pyodide/",
  packageIndexURL: "https://pypi.org/pypi/",
  enableWebGPU: true,
  preloadPackages: ["numpy"],
  initTimeout: 30_000,
  allowNetwork: false,
  allowFileSystem: false,
  maxMemoryMB: 1024,
  gcThreshold: 0.8,
  maxOutputLength: 1_000_000,
  enableProfiling: false,
};

export const RUN_DEFAULTS: Required<RunOptions> = {
  timeout: 0,
  taskId: "",
  globals: {},
  showResult: false,
  captureOutput: true,
  captureStdout: true,
  captureStderr: true,
  streamOutput: true,
};

/** Longer timers fire at once. */
const MILLISECONDS = [0, 2 ** 31 - 1];
const RANGES: Record<string, number[]> = {
  timeout: MILLISECONDS,
  initTimeout: MILLISECONDS,
  maxMemoryMB: [128, 4096],
  gcThreshold: [0, 1],
  maxOutputLength: [0, 2 ** 28],
};

/** Fills in the defaults. An unknown option is refused: ignoring a limit would be unsafe. */
export function withDefaults<T extends object>(caller: string, defaults: T, given: Partial<T>): T {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(defaults, name)) {
      const known = Object.keys(defaults).join(", ");
      throw new TypeError(`${caller}: there is no option "${name}"; there are ${known}`);
    }
    const expected = whatIsExpected(name, defaults[name as keyof T], value);
    if (expected) throw new TypeError(`${caller}: ${name} must be ${expected}`);
  }
  return { ...defaults, ...Object.fromEntries(entries) };
}

/** What `value` should have been, unless it is of the same kind as `usual`. */
function whatIsExpected(name: string, usual: unknown, value: unknown): string | false {
  if (Array.isArray(usual)) {
    const isSound = Array.isArray(value) && value.every((item) => typeof item === "string");
    return !isSound && "an array of strings";
  }
  if (typeof usual === "number") {
    const [least, most] = RANGES[name];
    const isSound = typeof value === "number" && value >= least && value <= most;
    return !isSound && `a number from ${least} to ${most}`;
  }
  if (typeof usual === "object") {
    return (typeof value !== "object" || !value || Array.isArray(value)) && "an object";
  }
  return typeof value !== typeof usual && `a ${typeof usual}`;
}
