// The errors with which `Runtime` rejects.

/** The program raised an exception. The message is Python's traceback. */
export class PythonError extends Error {
  override name = "PythonError";
  /** What the program had printed. */
  readonly output: string;

  constructor(traceback: string, output: string) {
    super(traceback);
    this.output = output;
  }
}

/** A program, or the start of Python, took longer than its limit. */
export class TimeoutError extends Error {
  override name = "TimeoutError";
}
