// `rushlight/full`: all of `rushlight`, with linear algebra and the other families of operations.

import { start } from "./engine/start.js";
import { openFull } from "./wire/full.js";

export * from "./api.js";
export * from "./generated/full/index.js";
export * as networks from "./networks/index.js";
export * as science from "./science/index.js";
export * as sparse from "./sparse/index.js";
export * from "./special_products.js";

await start(openFull, true);
