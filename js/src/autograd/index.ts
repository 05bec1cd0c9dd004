// `rl.autograd`: backward passes, and operations with derivatives of the user's own.

export {
  type BackwardOptions,
  backward,
  type Gradients,
  type GradOptions,
  grad,
} from "./backward.js";
export {
  type Context,
  CustomFunction as Function,
  customGradient,
  type GradientQuery,
} from "./function.js";
