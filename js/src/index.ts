// `rushlight`: tensors, autograd, layers and optimizers. It is ready once imported.

import { start } from "./engine/start.js";
import { openSmall } from "./wire/small.js";

export * from "./api.js";
export * from "./generated/small/index.js";

await start(openSmall, false);
