// `rl.utils`, as in PyTorch.

export { checkpoint } from "./checkpoint.js";
export * as data from "./data.js";
