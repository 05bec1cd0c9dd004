// `sparse` of `rushlight/full`: sparse matrices, their solvers and their files.

export * from "./eigen.js";
export * from "./factors.js";
export * from "./files.js";
export * from "./iterative.js";
export { block, coo, csc, csr, diags, fromDense, type Shape, SparseMatrix } from "./matrix.js";
export type { LinearOperator, Operator } from "./operators.js";
export * from "./semi_structured.js";
