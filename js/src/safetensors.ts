// `rl.safetensors`: named tensors as a file that Python reads.

import { bytesOf } from "./elements.js";
import { bind, withBytes } from "./engine/call.js";
import { asText } from "./engine/request.js";
import { withDefaults } from "./options.js";
import { Tensor } from "./tensor.js";
import type { DeviceName, StateDict } from "./types.js";
import { builtin, readSource } from "./wire/host.js";

const encodeFile = bind<Promise<Uint8Array<ArrayBuffer>>>("wire", "encode_safetensors");
const decodeFile = bind<[string[], Tensor[], string[], string[]]>("wire", "decode_safetensors");

export type Metadata = Record<string, string>;

export interface Contents {
  tensors: StateDict;
  metadata: Metadata;
}

export interface DecodeOptions {
  device?: DeviceName;
}

/** The bytes of a file with these tensors, as they are at this call. */
export async function encode(
  tensors: StateDict,
  metadata: Metadata = {},
): Promise<Uint8Array<ArrayBuffer>> {
  if (tensors instanceof Tensor || tensors instanceof Map) {
    throw new TypeError("safetensors: expected a plain object of tensors");
  }
  for (const [name, value] of Object.entries(tensors)) {
    if (!(value instanceof Tensor)) throw new TypeError(`safetensors: "${name}" is not a tensor`);
  }
  for (const [key, note] of Object.entries(metadata)) {
    if (typeof note !== "string")
      throw new TypeError(`safetensors: the metadata "${key}" is not a string`);
  }
  const [names, keys, notes] = [
    Object.keys(tensors),
    Object.keys(metadata),
    Object.values(metadata),
  ];
  return encodeFile(names.map(asText), Object.values(tensors), keys.map(asText), notes.map(asText));
}

export function decode(file: ArrayBufferView | ArrayBuffer, options: DecodeOptions = {}): Contents {
  const { device } = withDefaults<DecodeOptions>("safetensors", { device: undefined }, options);
  const [names, tensors, keys, notes] = withBytes(bytesOf(file), (lent) =>
    decodeFile(lent, device ?? null),
  );
  return {
    tensors: Object.fromEntries(names.map((name, place) => [name, tensors[place]])),
    metadata: Object.fromEntries(keys.map((key, place) => [key, notes[place]])),
  };
}

/** Writes a file, on Node and Bun. An older file of that name is replaced only once this one is whole. */
export async function save(tensors: StateDict, path: string, metadata?: Metadata): Promise<void> {
  const files = builtin("node:fs")?.promises;
  if (!files) throw new Error("safetensors: a browser has no files to save to; use encode()");
  const bytes = await encode(tensors, metadata);
  const partial = `${path}.${crypto.randomUUID()}.partial`;
  try {
    await files.writeFile(partial, bytes);
    await files.rename(partial, path);
  } finally {
    await files.rm(partial, { force: true });
  }
}

/** The tensors of a file, from a URL or, on Node and Bun, a path. */
export async function load(source: string | URL, options?: DecodeOptions): Promise<StateDict> {
  return decode(await readSource(source), options).tensors;
}
