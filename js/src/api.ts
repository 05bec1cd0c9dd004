// What both entry points export besides the op table.

export * as autograd from "./autograd/index.js";
export { enableGrad, inferenceMode, noGrad, setGradEnabled } from "./autograd/modes.js";
export { fromBytes, full, type TensorData, type TensorOptions, tensor } from "./creation.js";
export * from "./dlpack.js";
export * from "./dtypes.js";
export { type MemoryOptions, memoryOptions } from "./engine/collection.js";
export * as func from "./func.js";
export { forwardGrad, reverseGrad } from "./func.js";
export * as io from "./io.js";
export * from "./memory.js";
export * as optim from "./optim/index.js";
export * from "./random.js";
export * as remote from "./remote/index.js";
export * from "./runtime.js";
export * as safetensors from "./safetensors.js";
export { type Index, Tensor } from "./tensor.js";
export * from "./types.js";
export * as utils from "./utils/index.js";
export { OutOfMemoryError } from "./wire/out_of_memory.js";
