//! Prints places, loads and stores. Memory is seen as 32-bit words, whatever its dtype.

use rushlight_ir::{DType, Store};

use super::bindings::Element;
use super::geometry::Packing;
use super::print::{Printer, emit};

/// The value whose bits are at the low end of `bits`; higher ones are ignored.
pub(crate) fn decode(dtype: DType, bits: &str) -> String {
    match dtype {
        DType::Bool => format!("(({bits} & 0xffu) != 0u)"),
        DType::U8 => format!("i32({bits} & 0xffu)"),
        DType::U16 => format!("i32({bits} & 0xffffu)"),
        DType::I8 => format!("(i32({bits} << 24u) >> 24u)"),
        DType::I16 => format!("(i32({bits} << 16u) >> 16u)"),
        DType::I32 => format!("i32({bits})"),
        DType::U32 => format!("vec2({bits}, 0u)"),
        DType::F16 => format!("from_f16_bits({bits})"),
        DType::BF16 => format!("from_bits({bits} << 16u)"),
        DType::F8E4M3 => format!("from_e4m3_bits({bits})"),
        DType::F8E5M2 => format!("from_e5m2_bits({bits})"),
        DType::F32 => format!("from_bits({bits})"),
        _ => bits.into(),
    }
}

/// The bits that a value is stored as, with zeros above them.
pub(super) fn encode(dtype: DType, value: &str) -> String {
    match dtype {
        DType::Bool | DType::I32 => format!("u32({value})"),
        DType::U8 | DType::I8 => format!("(u32({value}) & 0xffu)"),
        DType::U16 | DType::I16 => format!("(u32({value}) & 0xffffu)"),
        DType::U32 => format!("{value}.x"),
        DType::F16 => format!("f16_bits({value})"),
        DType::BF16 => format!("bf16_bits({value})"),
        DType::F8E4M3 => format!("float8_bits({value}, 3u, 0x7eu)"),
        DType::F8E5M2 => format!("float8_bits({value}, 2u, 0x7cu)"),
        DType::F32 => format!("bitcast<u32>({value})"),
        _ => value.into(),
    }
}

/// For an element of 1 or 2 bytes at index `at`: its word, and its first bit there.
fn word_and_bit(size: usize, at: &str) -> (String, String) {
    let per_word = 4 / size;
    (format!("{at} / {per_word}u"), format!("(({at} % {per_word}u) * {}u)", size * 8))
}

impl Printer<'_> {
    /// Declares `word{binding}` for each buffer that is bound in pieces.
    pub fn declare_pieces(&mut self) {
        let mut first = 0;
        while let Some(&element) = self.form.elements.get(first) {
            let Element::Pieces { count, shift } = element else {
                first += 1;
                continue;
            };
            emit!(self, "fn word{first}(at: u32) -> u32 {{\nlet within = at % {}u;", 1u32 << shift);
            for piece in 1..count {
                emit!(
                    self,
                    "if (at >> {shift}u) == {piece}u {{ return b{}[within]; }}",
                    first + piece
                );
            }
            emit!(self, "return b{first}[within];\n}}");
            first += count;
        }
    }

    /// How far an access has moved from its offset at a point of the pack, modulo 2^32.
    fn movement(&self, access: usize, point: usize) -> String {
        let strides = &self.form.kernel.accesses[access].strides;
        let terms = strides.iter().enumerate().filter(|&(_, &stride)| stride != 0).map(
            |(axis, &stride)| {
                let index = match self.form.packing {
                    _ if point == 0 || Some(axis) != self.pack_axis() => format!("i{axis}"),
                    Packing::Spread => format!("(i{axis} + apart{point})"),
                    _ => format!("(i{axis} + {point}u)"),
                };
                if stride == 1 {
                    format!(" + {index}")
                } else {
                    format!(" + {index} * p.stride{}", access * strides.len() + axis)
                }
            },
        );
        terms.collect()
    }

    /// The index of an access's element within its binding.
    pub fn index(&self, access: usize, point: usize) -> String {
        format!("(p.offset{access}{})", self.movement(access, point))
    }

    /// The place of an access as a 64-bit number.
    pub fn position(&self, access: usize, point: usize) -> String {
        let origin = format!("vec2(p.origin_low{access}, p.origin_high{access})");
        format!("add_i64({origin}, i64_from_i32(i32(0u{})))", self.movement(access, point))
    }

    /// The value of the element at index `at` of an access's binding, which is not of packs.
    pub fn load(&self, access: usize, at: &str) -> String {
        let access = &self.form.kernel.accesses[access];
        let (binding, size) = (access.buffer, access.dtype.size());
        let element = self.form.elements[binding];
        let word = |at: &str| match element {
            Element::Atomic => format!("atomicLoad(&b{binding}[{at}])"),
            Element::Pieces { .. } => format!("word{binding}({at})"),
            _ => format!("b{binding}[{at}]"),
        };
        let bits = match size {
            _ if element == Element::Narrow(size) => format!("b{binding}[{at}].bits"),
            1 | 2 => {
                let (at, bit) = word_and_bit(size, at);
                format!("({} >> {bit})", word(&at))
            }
            8 if element != Element::Pair => {
                format!(
                    "vec2({}, {})",
                    word(&format!("{at} * 2u")),
                    word(&format!("{at} * 2u + 1u"))
                )
            }
            _ => word(at),
        };
        decode(access.dtype, &bits)
    }

    /// Loads a whole pack into `name`, and returns its four values.
    pub fn load_pack(&mut self, access: usize, name: &str) -> [String; 4] {
        let at = self.index(access, 0);
        let access = &self.form.kernel.accesses[access];
        let (binding, size) = (access.buffer, access.dtype.size());
        if size == 8 {
            emit!(
                self,
                "let {name} = b{binding}[{at} / 2u];\nlet {name}_next = b{binding}[{at} / 2u + 1u];"
            );
        } else {
            emit!(self, "let {name} = b{binding}[{at} / 4u];");
        }
        let bits = |k: usize| match size {
            1 => format!("({name} >> {}u)", k * 8),
            2 => format!("({name}[{}] >> {}u)", k / 2, k % 2 * 16),
            4 => format!("{name}[{k}]"),
            _ => format!("{name}{}.{}", ["", "_next"][k / 2], ["xy", "zw"][k % 2]),
        };
        std::array::from_fn(|k| decode(access.dtype, &bits(k)))
    }

    pub fn store(&mut self, Store { access, value }: Store) {
        let place = &self.form.kernel.accesses[access];
        let (binding, size) = (place.buffer, place.dtype.size());
        let bits: [String; 4] = std::array::from_fn(|k| encode(place.dtype, &self.name(value, k)));
        let element = self.form.elements[binding];
        if let Element::Pack(_) = element {
            let (at, [a, b, c, d]) = (self.index(access, 0), bits);
            let pack = format!("b{binding}[{at} / 4u]");
            return match size {
                1 => emit!(self, "{pack} = {a} | ({b} << 8u) | ({c} << 16u) | ({d} << 24u);"),
                2 => emit!(self, "{pack} = vec2({a} | ({b} << 16u), {c} | ({d} << 16u));"),
                4 => emit!(self, "{pack} = vec4({a}, {b}, {c}, {d});"),
                _ => emit!(
                    self,
                    "b{binding}[{at} / 2u] = vec4({a}, {b});\nb{binding}[{at} / 2u + 1u] = vec4({c}, {d});"
                ),
            };
        }
        let put = |at: &str, bits: &str| match element {
            Element::Atomic => format!("atomicStore(&b{binding}[{at}], {bits});"),
            _ => format!("b{binding}[{at}] = {bits};"),
        };
        for (point, bits) in bits.iter().enumerate().take(self.points(access)) {
            let write = match size {
                _ if element == Element::Narrow(size) => format!("b{binding}[at].bits = bits;"),
                // Other threads change the word's other bytes, but none changes these.
                1 | 2 => {
                    let ((at, bit), mask) = (word_and_bit(size, "at"), (1u32 << (size * 8)) - 1);
                    let old = format!("((atomicLoad(&b{binding}[{at}]) >> {bit}) & {mask}u)");
                    format!("atomicXor(&b{binding}[{at}], ({old} ^ bits) << {bit});")
                }
                8 if element != Element::Pair => {
                    put("at * 2u", "bits.x") + &put("at * 2u + 1u", "bits.y")
                }
                _ => put("at", "bits"),
            };
            let (open, at) = (self.if_present(point), self.index(access, point));
            emit!(self, "{open} let at = {at}; let bits = {bits}; {write} }}");
        }
    }
}
