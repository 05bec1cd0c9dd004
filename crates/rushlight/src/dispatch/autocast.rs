//! Automatic mixed precision: casts the floating-point arguments of a call by its entry's policy.

use std::cell::Cell;

use rushlight_ir::{DType, Device, Result};
use rushlight_tensor::Tensor;

use super::value::Value;

#[derive(Clone, Copy)]
pub(super) enum Policy {
    /// To the region's dtype: products, which gain from it.
    Lower,
    /// To float32: what needs the range or the precision.
    Float32,
    /// To the widest of the arguments' dtypes: what refuses a mixture.
    Widest,
}

/// The dtype of the enclosing autocast region for the CPU, then for the GPU.
type Regions = [Option<DType>; 2];

thread_local!(static REGIONS: Cell<Regions> = const { Cell::new([None; 2]) });

fn region(device: Device) -> usize {
    usize::from(device != Device::Cpu)
}

pub fn autocast_dtype(device: Device) -> Option<DType> {
    REGIONS.get()[region(device)]
}

/// Turns autocast on or off for a device, in this thread.
pub fn set_autocast_dtype(device: Device, dtype: Option<DType>) {
    let mut regions = REGIONS.get();
    regions[region(device)] = dtype;
    REGIONS.set(regions);
}

#[inline]
pub(super) fn is_on() -> bool {
    REGIONS.get() != [None; 2]
}

impl Policy {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "lower" => Self::Lower,
            "float32" => Self::Float32,
            "widest" => Self::Widest,
            _ => panic!("the op table names an unknown autocast policy: {name}"),
        }
    }

    pub(super) fn apply<'a>(self, arguments: &[&Value<'a>]) -> Result<Vec<Value<'a>>> {
        let mut arguments: Vec<Value<'a>> = arguments.iter().map(|&value| value.clone()).collect();
        let mut eligible: Vec<(&mut Tensor, DType)> = Vec::new();
        for argument in &mut arguments {
            let tensors = match argument {
                Value::Tensor(tensor) => std::slice::from_mut(tensor.to_mut()),
                Value::Tensors(tensors) => tensors,
                _ => continue,
            };
            for tensor in tensors {
                let is_narrow = matches!(tensor.dtype(), DType::F16 | DType::BF16 | DType::F32);
                if let Some(lower) = autocast_dtype(tensor.device()).filter(|_| is_narrow) {
                    eligible.push((tensor, lower));
                }
            }
        }
        let all_lower = eligible.iter().all(|(tensor, lower)| tensor.dtype() == *lower);
        for (tensor, lower) in eligible {
            *tensor = tensor.to_dtype(match self {
                Self::Lower => lower,
                Self::Widest if all_lower => lower,
                Self::Widest | Self::Float32 => DType::F32,
            })?;
        }
        Ok(arguments)
    }
}
