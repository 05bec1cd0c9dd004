// The dtypes as constants, for those used to `torch.float32`. Each is just its name.

export const bool = "bool";
export const uint8 = "uint8";
export const int8 = "int8";
export const uint16 = "uint16";
export const int16 = "int16";
export const uint32 = "uint32";
export const int32 = "int32";
export const uint64 = "uint64";
export const int64 = "int64";
export const float8_e4m3fn = "float8_e4m3fn";
export const float8_e5m2 = "float8_e5m2";
export const float16 = "float16";
export const bfloat16 = "bfloat16";
export const float32 = "float32";
export const float64 = "float64";
export const complex64 = "complex64";
export const complex128 = "complex128";
