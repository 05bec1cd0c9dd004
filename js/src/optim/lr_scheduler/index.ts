// `optim.lrScheduler`: schedules of the learning rate, with PyTorch's options.

export * from "./combined.js";
export * from "./cycles.js";
export * from "./factors.js";
export * from "./plateau.js";
export { LRScheduler, type SchedulerState } from "./scheduler.js";
