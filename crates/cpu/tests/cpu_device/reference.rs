//! The kernel language, evaluated point by point in the plainest way.

use half::{bf16, f16};
use rushlight_ir::{Access, BinaryOp, CompareOp, DType, Instr, Kernel, ReduceOp, Ty, UnaryOp};

use crate::harness::Array;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}
use Number::{Float, Int};

impl Number {
    fn int(self) -> i128 {
        let Int(value) = self else { panic!("{self:?} is no integer") };
        value
    }

    /// Rounded or wrapped to a dtype of its own kind.
    fn narrowed(self, dtype: DType) -> Self {
        decode(encode(self, dtype), dtype)
    }
}

pub fn decode(bits: u64, dtype: DType) -> Number {
    let unused = 64 - 8 * dtype.size();
    match dtype {
        DType::Bool => Int((bits as u8 != 0).into()),
        DType::F16 => Float(f16::from_bits(bits as u16).into()),
        DType::BF16 => Float(bf16::from_bits(bits as u16).into()),
        DType::F8E4M3 => Float(rushlight_ir::Float8::E4M3.decode(bits as u8).into()),
        DType::F8E5M2 => Float(f16::from_bits((bits as u16) << 8).into()),
        DType::F32 => Float(f32::from_bits(bits as u32).into()),
        DType::F64 => Float(f64::from_bits(bits)),
        _ if dtype.is_signed() => Int(((bits << unused) as i64 >> unused).into()),
        _ => Int((bits << unused >> unused).into()),
    }
}

pub fn encode(number: Number, dtype: DType) -> u64 {
    match (number, dtype) {
        (Int(value), _) => value as u64 & u64::MAX >> (64 - 8 * dtype.size()),
        (Float(value), DType::F16) => f16::from_f32(value as f32).to_bits().into(),
        (Float(value), DType::BF16) => bf16::from_f32(value as f32).to_bits().into(),
        (Float(value), DType::F8E4M3) => rushlight_ir::Float8::E4M3.encode(value as f32).into(),
        (Float(value), DType::F8E5M2) => rushlight_ir::Float8::E5M2.encode(value as f32).into(),
        (Float(value), DType::F32) => (value as f32).to_bits().into(),
        (Float(value), _) => value.to_bits(),
    }
}

pub fn philox(count: u64, seed: u64) -> [u32; 4] {
    let (mut words, mut key) =
        ([count as u32, (count >> 32) as u32, 0, 0], [seed as u32, (seed >> 32) as u32]);
    for _ in 0..10 {
        let (p, q) = (u64::from(words[0]) * 0xD251_1F53, u64::from(words[2]) * 0xCD9E_8D57);
        words = [
            (q >> 32) as u32 ^ words[1] ^ key[0],
            q as u32,
            (p >> 32) as u32 ^ words[3] ^ key[1],
            p as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    words
}

fn cast(number: Number, ty: Ty) -> Number {
    match (number, ty) {
        (Int(value), Ty::Bool) => Int((value != 0).into()),
        (Float(value), Ty::Bool) => Int((value != 0.0).into()),
        (Int(value), Ty::F32) => Float((value as f32).into()),
        (Int(value), Ty::F64) => Float(value as f64),
        (Float(value), Ty::I32) => Int((value as i32).into()),
        (Float(value), Ty::U64) if value >= 0.0 => Int((value as u64).into()),
        (Float(value), Ty::I64 | Ty::U64) => Int((value as i64).into()),
        _ => number,
    }
}

fn unary(op: UnaryOp, number: Number, ty: Ty) -> Number {
    match (op, number) {
        (UnaryOp::Not, Int(x)) => Int(if ty == Ty::Bool { 1 - x } else { !x }),
        (UnaryOp::Neg, Int(x)) => Int(-x),
        (UnaryOp::Abs, Int(x)) => Int(x.abs()),
        (UnaryOp::Neg, Float(x)) => Float(-x),
        (UnaryOp::Abs, Float(x)) => Float(x.abs()),
        (UnaryOp::Sqrt, Float(x)) => Float(x.sqrt()),
        (UnaryOp::Floor, Float(x)) => Float(x.floor()),
        (UnaryOp::Ceil, Float(x)) => Float(x.ceil()),
        (UnaryOp::Round, Float(x)) => Float(x.round_ties_even()),
        (UnaryOp::Trunc, Float(x)) => Float(x.trunc()),
        _ => panic!("{op:?} has no exact result"),
    }
}

fn binary(op: BinaryOp, a: Number, b: Number, ty: Ty) -> Number {
    use BinaryOp::*;
    let bits = 8 * ty.dtype().size() as i128;
    match (a, b) {
        (Float(a), Float(b)) => Float(match op {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Rem => a % b,
            Max | Min if a.is_nan() || b.is_nan() => f64::NAN,
            Max if a > b => a,
            Min if a < b => a,
            Max | Min => b,
            _ => panic!("{op:?} has no exact result"),
        }),
        _ => {
            let (a, b) = (a.int(), b.int());
            Int(match op {
                Add => a + b,
                Sub => a - b,
                Mul => a.wrapping_mul(b),
                Div => a / b,
                Rem => a % b,
                Pow if b < 0 && a.abs() != 1 => 0,
                Pow => (0..b.abs()).fold(1, |power: i128, _| power.wrapping_mul(a)),
                Max => a.max(b),
                Min => a.min(b),
                And => a & b,
                Or => a | b,
                Xor => a ^ b,
                Shl if (0..bits).contains(&b) => a << b,
                Shl => 0,
                Shr => a >> if (0..bits).contains(&b) { b } else { 127 },
                Atan2 | CopySign => panic!("{op:?} takes floats"),
            })
        }
    }
}

fn places(shape: &[usize], access: &Access) -> Vec<i128> {
    shape.iter().zip(&access.strides).fold(
        vec![access.offset as i128],
        |places, (&size, &stride)| {
            let along = |place| (0..size as i128).map(move |index| place + index * stride as i128);
            places.into_iter().flat_map(along).collect()
        },
    )
}

pub fn evaluate(kernel: &Kernel, arrays: &mut [Array], scalars: &[u64]) {
    let (points, length) = (kernel.shape.iter().product(), kernel.row_length());
    let scalar = |index: usize| scalars[kernel.scalars[index]];
    let mut values: Vec<Vec<Number>> = Vec::new();
    for &(instr, ty) in &kernel.code {
        let access = instr.access().map(|access| &kernel.accesses[access]);
        let places = access.map(|access| places(&kernel.shape, access)).unwrap_or_default();
        let load = |place: i128| {
            let array = &arrays[access.unwrap().buffer];
            decode(array.elements[place as usize], array.dtype)
        };
        let mut row_total = Int(0);
        let at = |point: usize| match instr {
            Instr::Load { .. } => load(places[point]),
            Instr::Gather { shift, .. } => load(places[point] + values[shift][point].int()),
            Instr::Position { .. } => Int(places[point]),
            Instr::Random { seed, counter, .. } => {
                let place = places[point] as u64;
                let words = philox(scalar(counter).wrapping_add(place / 4), scalar(seed));
                Int(words[place as usize % 4].into())
            }
            Instr::Scalar { scalar: index } => decode(scalar(index), ty.dtype()),
            Instr::Cast(x) => cast(values[x][point], ty),
            Instr::Narrow(dtype, x) => values[x][point].narrowed(dtype),
            Instr::Unary(op, x) => unary(op, values[x][point], ty),
            Instr::Binary(op, a, b) => binary(op, values[a][point], values[b][point], ty),
            Instr::Compare(op, a, b) => Int(i128::from(match op {
                CompareOp::Eq => values[a][point] == values[b][point],
                CompareOp::Ne => values[a][point] != values[b][point],
                CompareOp::Lt => values[a][point] < values[b][point],
                CompareOp::Le => values[a][point] <= values[b][point],
            })),
            Instr::Select(on, a, b) => {
                values[if values[on][point] == Int(1) { a } else { b }][point]
            }
            Instr::CheckIndex { index, size, .. } => {
                Int(values[index][point].int().rem_euclid(values[size][point].int()))
            }
            Instr::Reduce(op, x) => {
                if point.is_multiple_of(length) {
                    let op = match op {
                        ReduceOp::Sum => BinaryOp::Add,
                        ReduceOp::Prod => BinaryOp::Mul,
                        ReduceOp::Max => BinaryOp::Max,
                        ReduceOp::Min => BinaryOp::Min,
                    };
                    let row = values[x][point..][..length].iter().copied();
                    row_total = row.reduce(|a, b| binary(op, a, b, ty)).unwrap();
                }
                row_total
            }
        };
        let results = (0..points).map(at).map(|number| number.narrowed(ty.dtype())).collect();
        values.push(results);
    }
    for store in &kernel.stores {
        let access = &kernel.accesses[store.access];
        for (place, &number) in places(&kernel.shape, access).into_iter().zip(&values[store.value])
        {
            arrays[access.buffer].elements[place as usize] = encode(number, access.dtype);
        }
    }
}
