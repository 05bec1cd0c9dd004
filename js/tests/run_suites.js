// run_suites.js DEVICE [PART OF A NAME]: prints the suites' outcomes in this runtime, as JSON.

import * as rl from "../dist/index.js";
import { runSuites } from "./suites/index.js";

console.log(
  JSON.stringify({
    backend: rl.backend(),
    outcomes: await runSuites(rl, ...process.argv.slice(2)),
  }),
);
