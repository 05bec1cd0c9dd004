// Shares CPU memory with native libraries, through DLPack's `DLManagedTensor`.

import { bind } from "./engine/call.js";
import { FROM_ENGINE, Resource } from "./engine/resource.js";
import type { Tensor } from "./tensor.js";

const lend = bind<Resource>("wire", "to_dlpack");
const take = bind<Tensor>("wire", "from_dlpack");
const adopt = bind<Resource>("wire", "adopt_dlpack");
const release = bind<number | bigint>("wire", "release_dlpack");

/** Owns a `DLManagedTensor` until it is used, once. If it is freed before, it calls the deleter. */
export class DlpackCapsule extends Resource {
  /** Takes over a `DLManagedTensor*` from another library. A wrong address can crash the process. */
  static fromAddress(address: number | bigint): DlpackCapsule {
    return capsuleOf(adopt(address));
  }

  /** Gives the `DLManagedTensor*`, for a library that will call its deleter. */
  release(): bigint {
    return BigInt(release(this));
  }
}

const capsuleOf = (made: Resource) => new DlpackCapsule(made._surrender(), FROM_ENGINE);

/** Lends a CPU tensor's memory. Meanwhile, operations on it run at their calls. */
export function toDlpack(tensor: Tensor): DlpackCapsule {
  return capsuleOf(lend(tensor));
}

/** A tensor on the memory of a capsule, which this uses up. */
export function fromDlpack(capsule: DlpackCapsule): Tensor {
  if (!(capsule instanceof DlpackCapsule))
    throw new TypeError(
      "fromDlpack: expected a capsule, from toDlpack or DlpackCapsule.fromAddress",
    );
  return take(capsule);
}
