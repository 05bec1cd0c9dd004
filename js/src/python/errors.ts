// The errors with which `Runtime` rejects.

/** A program did not finish. */
export class RunError extends Error {
  override name = "RunError";
  /** What the program had printed. */
  output = "";
  /** Whether Python had to be ended, so that the next run starts without the variables. */
  restarted = false;
}

/** The program raised an exception. The message is Python's traceback. */
export class PythonError extends RunError {
  override name = "PythonError";
}

/** A program, or the start of Python, took longer than its limit. */
export class TimeoutError extends RunError {
  override name = "TimeoutError";
}

/** `interrupt` or `reset` stopped the program. */
export class InterruptError extends RunError {
  override name = "InterruptError";
}

/** The program wanted more than `maxMemoryMB`. */
export class MemoryLimitError extends RunError {
  override name = "MemoryLimitError";
}

/** The program printed more than `maxOutputLength`, or drew too much. */
export class OutputLimitError extends RunError {
  override name = "OutputLimitError";
}

/** Says in an error's message what became of the variables. */
export function withFate<E extends RunError>(error: E, restarted: boolean): E {
  error.restarted = restarted;
  error.message += restarted
    ? "; Python was restarted, and its variables are lost"
    : "; its variables are kept";
  return error;
}
