//! The functions of the library that CUDA does better, and those that only it has. Their bodies
//! are CUDA C++, of the arguments `a0`, `a1` and `a2`.

use std::collections::HashMap;
use std::sync::LazyLock;

const PAIR: &str = "vec2<u32>";
const QUAD: &str = "vec4<f32>";

/// Operations that CUDA overloads under the same name.
const AS_IN_C: [&str; 19] = [
    "sqrt", "rsqrt", "exp", "exp2", "expm1", "log", "log2", "log1p", "sin", "cos", "tan", "asin",
    "acos", "atan", "tanh", "erf", "erfc", "floor", "ceil",
];

/// Of `x` and `y`, in either precision. `#` is `f` or `d`: those intrinsics are never contracted
/// into a multiply-add, so each operation rounds as it would in a kernel of its own.
const FORMULAS: [(&str, &str); 13] = [
    ("neg", "-x"),
    ("abs", "fabs(x)"),
    ("round", "rint(x)"),
    ("trunc", "trunc(x)"),
    ("sigmoid", "1 / (1 + exp(-x))"),
    ("add", "__#add_rn(x, y)"),
    ("sub", "__#sub_rn(x, y)"),
    ("mul", "__#mul_rn(x, y)"),
    ("div", "__#div_rn(x, y)"),
    ("rem", "fmod(x, y)"),
    ("atan2", "atan2(x, y)"),
    ("max", "x != x || y != y ? x + y : fmax(x, y)"),
    ("min", "x != x || y != y ? x + y : fmin(x, y)"),
];

const COMPARISONS: [(&str, &str); 3] = [("eq", "x == y"), ("lt", "x < y"), ("le", "x <= y")];

const ROUND_TO_TF32: &str = "Vec<f32, 4> rounded; \
    for (int c = 0; c < 4; c++) { u32 bits; asm(\"cvt.rna.tf32.f32 %0, %1;\" : \"=r\"(bits) : \"f\"(a0.v[c])); \
    rounded.v[c] = __uint_as_float(bits); } return rounded;";

const BF16_BITS: &str = "
#if __CUDA_ARCH__ >= 800
unsigned short h; asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(h) : \"f\"(a0));
#else
u32 bits = __float_as_uint(a0), h = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
return a0 != a0 ? 0x7fc0 : h;";

const MMA_TF32: &str = "asm(\"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 \
    {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};\" \
    : \"+f\"(a2.v[0]), \"+f\"(a2.v[1]), \"+f\"(a2.v[2]), \"+f\"(a2.v[3]) \
    : \"r\"(__float_as_uint(a0.v[0])), \"r\"(__float_as_uint(a0.v[1])), \"r\"(__float_as_uint(a0.v[2])), \
    \"r\"(__float_as_uint(a0.v[3])), \"r\"(__float_as_uint(a1.v[0])), \"r\"(__float_as_uint(a1.v[1]))); \
    return a2;";

/// `(name, arguments, result, body)`.
const OTHERS: [(&str, &[&str], &str, &str); 11] = [
    ("shuffle_xor", &["u32", "u32"], "u32", "return __shfl_xor_sync(~0u, a0, a1);"),
    ("bf16_bits", &["f32"], "u32", BF16_BITS),
    ("round_to_tf32", &[QUAD], QUAD, ROUND_TO_TF32),
    ("mma_tf32", &[QUAD, "vec2<f32>", QUAD], QUAD, MMA_TF32),
    ("pow_f64", &[PAIR, PAIR], PAIR, "return words(pow(real(a0), real(a1)));"),
    ("f32_from_f64", &[PAIR], "f32", "return (f32)real(a0);"),
    ("f64_from_f32", &["f32"], PAIR, "return words(a0);"),
    ("f32_from_i64", &[PAIR], "f32", "return (f32)whole(a0);"),
    ("f64_from_i64", &[PAIR], PAIR, "return words((f64)whole(a0));"),
    (
        "f16_bits",
        &["f32"],
        "u32",
        "unsigned short h; asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(h) : \"f\"(a0)); return a0 != a0 ? 0x7e00 : h;",
    ),
    (
        "from_f16_bits",
        &["u32"],
        "f32",
        "f32 x; asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"((unsigned short)a0)); return x;",
    ),
];

struct Native {
    /// WGSL with the function's signature.
    stand_in: String,
    body: String,
}

static NATIVES: LazyLock<HashMap<String, Native>> = LazyLock::new(|| {
    let mut natives = HashMap::new();
    let mut add = |name: String, arguments: &[&str], result: &str, body: String| {
        let arguments = arguments.iter().enumerate().map(|(index, ty)| format!("a{index}: {ty},"));
        let arguments = String::from_iter(arguments);
        let stand_in = format!("fn {name}({arguments}) -> {result} {{ return {result}(); }}\n");
        natives.insert(name, Native { stand_in, body });
    };
    for (real, letter, held, unpack, pack) in
        [("f32", "f", "f32", "", ""), ("f64", "d", PAIR, "real", "words")]
    {
        let calls = AS_IN_C.map(|name| (name, format!("{pack}({name}(x))"), held));
        let formulas =
            FORMULAS.map(|(name, of)| (name, format!("{pack}({})", of.replace('#', letter)), held));
        let comparisons = COMPARISONS.map(|(name, of)| (name, of.to_string(), "bool"));
        for (name, value, result) in calls.into_iter().chain(formulas).chain(comparisons) {
            let count = 1 + usize::from(value.contains(" y"));
            let second = if count == 2 { format!(", y = {unpack}(a1)") } else { String::new() };
            let body = format!("{real} x = {unpack}(a0){second}; return {value};");
            add(format!("{name}_{real}"), &[held; 2][..count], result, body);
        }
    }
    for (name, arguments, result, body) in OTHERS {
        add(name.into(), arguments, result, body.into());
    }
    natives
});

/// What the library links in their place.
pub(crate) fn stand_ins() -> impl Iterator<Item = (&'static str, String)> {
    NATIVES.iter().map(|(name, native)| (name.as_str(), native.stand_in.clone()))
}

pub(super) fn body(name: &str) -> Option<&'static str> {
    NATIVES.get(name).map(|native| native.body.as_str())
}
