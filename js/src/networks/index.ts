// `networks` of `rushlight/full`: labelled tensors, their networks, and low-rank decompositions.

export * from "./contraction.js";
export * from "./factors.js";
export {
  Index,
  type Indices,
  ITensor,
  type RandomOptions,
  randomITensor,
  type Tags,
} from "./labels.js";
export * from "./low_rank.js";
