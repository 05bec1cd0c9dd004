// Distances between the rows of matrices, and the shape of a sample's distribution.

import { bind } from "../engine/call.js";
import { tidy } from "../memory.js";
import { withDefaults } from "../options.js";
import type { Tensor } from "../tensor.js";

export type Metric =
  | "euclidean"
  | "sqeuclidean"
  | "cityblock"
  | "chebyshev"
  | "cosine"
  | "correlation"
  | "hamming"
  | "jaccard"
  | { minkowski: number };

export interface MomentOptions {
  dim?: number;
  /** False corrects for the size of the sample. */
  bias?: boolean;
  omitNan?: boolean;
}

const distances = bind<Tensor>("private", "distances");
const pairDistances = bind<Tensor>("private", "pair_distances");
const standardizedMoment = bind<Tensor>("private", "standardized_moment");

const MOMENT = { dim: 0, bias: true, omitNan: false };

function measure(metric: Metric, { dtype }: Tensor): unknown[] {
  const named = typeof metric === "string" ? [metric, 2] : ["minkowski", metric.minkowski];
  return [...named, dtype.includes("float") ? dtype : "float32"];
}

/** The distance from each row of `a` to each row of `b`. */
export function cdist(a: Tensor, b: Tensor, metric: Metric = "euclidean"): Tensor {
  return distances(a, b, ...measure(metric, a));
}

/** The distance of each pair of rows, in the order of a matrix's upper triangle. */
export function pdist(points: Tensor, metric: Metric = "euclidean"): Tensor {
  return pairDistances(points, ...measure(metric, points));
}

/** The square matrix of `pdist`'s distances, or the reverse. */
export const squareform: (distances: Tensor) => Tensor = bind("private", "squareform");

function moment(sample: Tensor, order: number, { dim, bias, omitNan }: typeof MOMENT): Tensor {
  return standardizedMoment(sample.movedim(dim, -1), order, bias, omitNan);
}

/** The third central moment, over the cube of the standard deviation. */
export function skew(sample: Tensor, options: MomentOptions = {}): Tensor {
  return tidy(() => moment(sample, 3, withDefaults("skew", MOMENT, options)));
}

/** The fourth central moment, over the squared variance; with `fisher`, less 3. */
export function kurtosis(
  sample: Tensor,
  options: MomentOptions & { fisher?: boolean } = {},
): Tensor {
  const settings = withDefaults("kurtosis", { ...MOMENT, fisher: true }, options);
  return tidy(() => moment(sample, 4, settings).sub(settings.fisher ? 3 : 0));
}
