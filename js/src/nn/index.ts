// `rl.nn`, apart from `functional`, which comes from the op table.

export * from "./attention.js";
export * from "./cells.js";
export * as utils from "./clipping.js";
export * from "./container.js";
export {
  Conv1d,
  Conv2d,
  Conv3d,
  type ConvOptions,
  ConvTranspose1d,
  ConvTranspose2d,
  ConvTranspose3d,
  type ConvTransposeOptions,
} from "./convolution.js";
export * as init from "./init.js";
export * from "./linear.js";
export * from "./loss.js";
export { Module } from "./module.js";
export * from "./normalization.js";
export * from "./parameter.js";
export * from "./positions.js";
export * from "./recurrent.js";
export * from "./stateless.js";
export * from "./transformer.js";
