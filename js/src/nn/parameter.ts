// The tensors that a module owns. No `tidy` frees them.

import { FROM_ENGINE } from "../engine/resource.js";
import { Tensor } from "../tensor.js";

function aliasOf(owner: string, data: Tensor): number {
  if (!(data instanceof Tensor)) throw new TypeError(`${owner}: expected a tensor`);
  return data.detach()._surrender();
}

/** A tensor that an optimizer trains. It shares the memory of `data`. */
export class Parameter extends Tensor {
  /** Keeps TypeScript from taking any tensor for a parameter. */
  declare protected readonly isParameter: true;

  constructor(data: Tensor, requiresGrad = true) {
    super(aliasOf("Parameter", data), FROM_ENGINE);
    this._isKept = true;
    this.requiresGrad = requiresGrad;
  }
}

/** A tensor that is saved and moved with its module, but not trained. */
export class Buffer extends Tensor {
  declare protected readonly isBuffer: true;

  constructor(data: Tensor) {
    super(aliasOf("Buffer", data), FROM_ENGINE);
    this._isKept = true;
  }
}
