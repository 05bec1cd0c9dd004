// The `Runtime`s of a page's cells. Cells of one session share one, and so their variables.

import { Runtime, type RuntimeOptions } from "../python/index.js";
import { RUNTIME_DEFAULTS, withDefaults } from "../python/options.js";

// A visitor's first download can be slow.
let options: Required<RuntimeOptions> = { ...RUNTIME_DEFAULTS, initTimeout: 300_000 };
const sessions = new Map<string, { runtime: Runtime; cells: Set<object> }>();

/** Sets the options of the `Runtime`s that cells start from now on. */
export function configureCells(changes: RuntimeOptions): void {
  options = withDefaults("configureCells", options, changes);
}

export function joinSession(cell: object, name: string, own: RuntimeOptions): Runtime {
  const key = JSON.stringify([name, own]);
  const session = sessions.get(key) ?? {
    runtime: new Runtime(withDefaults("rushlight-cell", options, own)),
    cells: new Set(),
  };
  sessions.set(key, session);
  session.cells.add(cell);
  return session.runtime;
}

/** A session ends with its last cell. */
export function leaveSessions(cell: object): void {
  for (const [key, { runtime, cells }] of sessions) {
    if (cells.delete(cell) && cells.size === 0) {
      sessions.delete(key);
      void runtime.destroy();
    }
  }
}
