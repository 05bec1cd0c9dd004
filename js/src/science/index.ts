// `science` of `rushlight/full`: distances, moments, quasi-random points and variates.

export * from "./measures.js";
export * from "./points.js";
export * from "./variates.js";
