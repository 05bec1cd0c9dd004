// Matrix Market files.

import { tensor } from "../creation.js";
import { bind } from "../engine/call.js";
import { asText } from "../engine/request.js";
import { dispose } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";
import { coo, type Shape, SparseMatrix } from "./matrix.js";

const read = bind<Promise<[Shape, Tensor[], Tensor]>>("private", "read_matrix_market");
const write = bind<Promise<Uint8Array>>("private", "write_matrix_market");

/** The matrix in a file's contents, on the CPU: sparse, or a tensor if the file is dense. */
export async function mmread(contents: string | Uint8Array): Promise<SparseMatrix | Tensor> {
  const bytes = typeof contents === "string" ? new TextEncoder().encode(contents) : contents;
  const held = tensor(bytes, { device: "cpu" });
  const [shape, [rows, columns], values] = await read(held).finally(() => held.dispose());
  if (!rows) return values;
  return coo(rows, columns, values, shape).finally(() => dispose([rows, columns, values]));
}

export interface MatrixMarketOptions {
  comment?: string;
  /** Significant digits; by default, as many as read back the same. */
  precision?: number | null;
  symmetry?: "general" | "symmetric" | "skew-symmetric" | "hermitian" | null;
}

/** The text of a file that holds this matrix. */
export async function mmwrite(
  matrix: SparseMatrix | Tensor,
  options: MatrixMarketOptions = {},
): Promise<string> {
  const defaults: Required<MatrixMarketOptions> = { comment: "", precision: null, symmetry: null };
  const { comment, precision, symmetry } = withDefaults("mmwrite", defaults, options);
  const isSparse = matrix instanceof SparseMatrix;
  const places = isSparse ? [matrix.rowIndices(), matrix.indices()] : [];
  const values = isSparse ? matrix.values : matrix;
  const bytes = write(matrix.shape, places, values, asText(comment), null, precision, symmetry);
  return new TextDecoder().decode(await bytes.finally(() => dispose(places)));
}
