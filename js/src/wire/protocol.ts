// The numbers that the wire uses. bindings/wire/src/tag.rs says what follows each tag.

export const enum Tag {
  None,
  False,
  True,
  Int,
  Float,
  BigInt,
  Complex,
  Tensor,
  Text,
  DType,
  Device,
  MemoryFormat,
  Strided,
  List,
  Handle,
  HostObject,
  Other,
  Size,
  Bytes,
  Named,
  Argument,
  Array,
}

export const enum Status {
  Done,
  Failed,
  Pending,
}

export const enum Flag {
  Reads = 1,
  HasDropped = 2,
}

/** The function that gives the numbers of the others. */
export const LOOKUP = 0;

/** The operations that `Port.arithmetic` knows, by number, and its flag for an integer operand. */
export const ARITHMETIC = ["add", "sub", "mul", "div"];
export const IS_INTEGER = 4;

/** In the order of `ErrorKind` in crates/ir. */
export const ERROR_KINDS = [
  "Runtime",
  "Index",
  "Value",
  "Type",
  "NotImplemented",
  "OutOfMemory",
  "Io",
  "LinAlg",
] as const;

export const DTYPES = [
  "bool",
  "uint8",
  "int8",
  "uint16",
  "int16",
  "uint32",
  "int32",
  "uint64",
  "int64",
  "float16",
  "bfloat16",
  "float32",
  "float64",
  "complex64",
  "complex128",
  "float8_e4m3fn",
  "float8_e5m2",
] as const;

export const DEVICES = ["cpu", "meta", "webgpu", "webgpu"] as const;

/** The device at a place of a reply. The CUDA cards follow those above. */
export function deviceAt(place: number): string {
  return DEVICES[place] ?? `cuda:${place - DEVICES.length}`;
}

export const MEMORY_FORMATS = [
  "preserve_format",
  "contiguous_format",
  "channels_last",
  "channels_last_3d",
] as const;
