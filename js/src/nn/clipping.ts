// `nn.utils`: limits on the size of gradients. Nothing here waits for a value.

import { noGrad } from "../autograd/modes.js";
import { tensor } from "../creation.js";
import { vectorNorm } from "../generated/small/linalg.js";
import { stack } from "../generated/small/torch.js";
import { tidy } from "../memory.js";
import type { Tensor } from "../tensor.js";

function withGradients<Result>(
  parameters: Iterable<Tensor>,
  action: (grads: Tensor[]) => Result,
): Result {
  return tidy(() =>
    noGrad(() => action([...parameters].flatMap(({ grad }) => (grad ? [grad] : [])))),
  );
}

/** Scales the gradients down to a joint norm of at most `maxNorm`. Gives the norm before. */
export function clipGradNorm_(parameters: Iterable<Tensor>, maxNorm: number, normType = 2): Tensor {
  return withGradients(parameters, (grads) => {
    if (grads.length === 0) return tensor(0);
    const norms = grads.map((grad) => vectorNorm(grad, normType).to(grads[0].device));
    const total = vectorNorm(stack(norms), normType);
    const factor = total.add(1e-6).reciprocal().mul(maxNorm).clampMax(1);
    for (const grad of grads) grad.mul_(factor.to(grad.device));
    return total;
  });
}

/** Holds each element of the gradients within `limit` of zero. */
export function clipGradValue_(parameters: Iterable<Tensor>, limit: number): void {
  withGradients(parameters, (grads) => {
    for (const grad of grads) grad.clamp_(-limit, limit);
  });
}
