//! Widens numbers of one byte to float32.

use rushlight_ir::{DType, Float8};

use super::Isa;

/// Fills the second slice from the first.
pub type Widen = fn(&[u8], &mut [f32]);

/// For an 8-bit float or int8.
pub fn widener(dtype: DType) -> Widen {
    super::for_each_isa!(S => of::<S>(dtype)).next().expect("some instruction set always exists")
}

fn of<S: Isa>(dtype: DType) -> Widen {
    macro_rules! each {
        ($byte:ident => $number:expr) => {
            |bytes, numbers| {
                S::token().vectorize(
                    #[inline(always)]
                    || {
                        for (number, &$byte) in numbers.iter_mut().zip(bytes) {
                            *number = $number;
                        }
                    },
                )
            }
        };
    }
    match dtype {
        DType::F8E4M3 => each!(byte => Float8::E4M3.decode(byte)),
        DType::F8E5M2 => each!(byte => Float8::E5M2.decode(byte)),
        _ => each!(byte => f32::from(byte as i8)),
    }
}
