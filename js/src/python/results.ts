// What a `Runtime` gives back.

/** Something that `rushlight.display` drew. Show it as an `<img>`, where its scripts cannot run. */
export interface Picture {
  /** A later picture with the same id replaces this one. */
  id: string;
  /** A `data:` URL of an SVG or PNG image. */
  url: string;
  /** Describes it in words. */
  text: string;
}

/** What the engine did during a run. */
export interface Profile {
  kernels: number;
  compiles: number;
  fallbacks: number;
  peakBytes: number;
}

export interface RunResult {
  /** What the program printed, in order. */
  output: string;
  /** The last state of each picture. */
  pictures: Picture[];
  /** In milliseconds. */
  executionTime: number;
  /** With `enableProfiling`. */
  profile?: Profile;
}

/** Bytes. Python's heap does not shrink. */
export interface Memory {
  python: number;
  cpu: number;
  gpu: number;
  files: number;
}

export interface RuntimeStats {
  isInitialized: boolean;
  /** Unknown until Python has started. */
  device: "webgpu" | "cpu" | undefined;
  initTime: number;
  /** How often Python has been started. */
  starts: number;
  /** Finished runs, of which `errors` rejected. */
  operations: number;
  errors: number;
  totalExecutionTime: number;
  packages: string[];
  /** As of the last call that finished. */
  memory: Memory;
}
