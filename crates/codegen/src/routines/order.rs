//! Orders numbers by their bits, which needs no 64-bit arithmetic and no faith in a shader
//! compiler's handling of NaN.

use rushlight_ir::DType;

use super::syntax::bits_type;

/// The alias `Bits`, `fn key_of(Bits) -> Bits`, its inverse `bits_of`, `key_less` and `keys_equal`.
/// The keys of zeros are equal, those of NaN have every bit set, and no float's key is 0.
pub(super) fn key_functions(dtype: DType) -> String {
    let key = match dtype {
        DType::F32 => {
            "let magnitude = bits & 0x7fffffffu;
    if magnitude > 0x7f800000u { return 0xffffffffu; }
    return select(magnitude | 0x80000000u, ~bits, bits > 0x80000000u);"
        }
        DType::F64 => {
            "let magnitude = vec2(bits.x, bits.y & 0x7fffffffu);
    if key_less(vec2(0u, 0x7ff00000u), magnitude) { return vec2(0xffffffffu); }
    let sign = vec2(0u, 0x80000000u);
    return select(magnitude | sign, ~bits, key_less(sign, bits));"
        }
        DType::I64 => "return bits ^ vec2(0u, 0x80000000u);",
        _ => "return bits ^ 0x80000000u;",
    };
    let inverse = match dtype {
        DType::F32 => "select(~key, key ^ 0x80000000u, key >= 0x80000000u)",
        DType::F64 => "select(~key, key ^ vec2(0u, 0x80000000u), key.y >= 0x80000000u)",
        _ => "key_of(key)",
    };
    let (less, equal) = match dtype.size() {
        8 => ("select((a.y < b.y), (a.x < b.x), a.y == b.y)", "all(a == b)"),
        _ => ("a < b", "a == b"),
    };
    let bits = bits_type(dtype);
    format!(
        "alias Bits = {bits};
fn key_less(a: Bits, b: Bits) -> bool {{ return {less}; }}
fn keys_equal(a: Bits, b: Bits) -> bool {{ return {equal}; }}
fn key_of(bits: Bits) -> Bits {{
    {key}
}}
fn bits_of(key: Bits) -> Bits {{ return {inverse}; }}
"
    )
}
