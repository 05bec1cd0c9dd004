// `rl.optim`: the optimizers, with PyTorch's options. The updates themselves are the engine's.

export * from "./adam.js";
export * from "./descent.js";
export * as lrScheduler from "./lr_scheduler/index.js";
export { Optimizer, type ParamGroup, type Params } from "./optimizer.js";
export * from "./scaled.js";
