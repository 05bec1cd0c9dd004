//! Moving values between tensors and the host's memory. Reads are futures, since a browser cannot
//! block; each has a blocking twin.

use half::{bf16, f16};
use num_complex::Complex;
use rushlight_engine::{self as engine, Storage};
use rushlight_ir::Float8;

use crate::prelude::*;
use crate::strides::checked_bytes;

mod sealed {
    pub trait Bytes: bytemuck::NoUninit + Send {
        fn from_bytes(bytes: &[u8]) -> Self;
    }
}

/// A Rust type that tensors can hold.
pub trait Element: sealed::Bytes {
    /// The dtype of a tensor of these.
    const DTYPE: DType;
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl sealed::Bytes for bool {
    fn from_bytes(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

macro_rules! elements {
    ($($element:ty: $dtype:ident),+) => {$(
        impl Element for $element {
            const DTYPE: DType = DType::$dtype;
        }

        impl sealed::Bytes for $element {
            #[inline]
            fn from_bytes(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(bytes)
            }
        }
    )+};
}

elements!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, u64: U64, i64: I64);
elements!(f16: F16, bf16: BF16, f32: F32, f64: F64, Complex<f32>: C64, Complex<f64>: C128);

fn decode(bytes: &[u8], dtype: DType) -> Scalar {
    fn read<T: Element>(bytes: &[u8]) -> T {
        T::from_bytes(bytes)
    }
    match dtype {
        DType::Bool => read::<bool>(bytes).into(),
        DType::U8 => read::<u8>(bytes).into(),
        DType::I8 => read::<i8>(bytes).into(),
        DType::U16 => read::<u16>(bytes).into(),
        DType::I16 => read::<i16>(bytes).into(),
        DType::U32 => read::<u32>(bytes).into(),
        DType::I32 => read::<i32>(bytes).into(),
        DType::U64 => read::<u64>(bytes).into(),
        DType::I64 => read::<i64>(bytes).into(),
        DType::F16 => read::<f16>(bytes).to_f64().into(),
        DType::BF16 => read::<bf16>(bytes).to_f64().into(),
        DType::F8E4M3 => Float8::E4M3.decode(bytes[0]).into(),
        DType::F8E5M2 => Float8::E5M2.decode(bytes[0]).into(),
        DType::F32 => read::<f32>(bytes).into(),
        DType::F64 => read::<f64>(bytes).into(),
        DType::C64 | DType::C128 => {
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            let part = |bytes| decode(bytes, dtype.real()).to_f64();
            Scalar::Complex(part(real), part(imaginary))
        }
    }
}

fn encode(value: Scalar, dtype: DType, bytes: &mut Vec<u8>) {
    match (dtype, value) {
        (DType::Bool, _) => bytes.push(value.is_nonzero().into()),
        (DType::F16, _) => bytes.extend(f16::from_f32(value.to_f64() as f32).to_le_bytes()),
        (DType::BF16, _) => bytes.extend(bf16::from_f32(value.to_f64() as f32).to_le_bytes()),
        (DType::F8E4M3, _) => bytes.push(Float8::E4M3.encode(value.to_f64() as f32)),
        (DType::F8E5M2, _) => bytes.push(Float8::E5M2.encode(value.to_f64() as f32)),
        (DType::F32, _) => bytes.extend((value.to_f64() as f32).to_le_bytes()),
        (DType::F64, _) => bytes.extend(value.to_f64().to_le_bytes()),
        (DType::C64 | DType::C128, _) => {
            let imaginary = if let Scalar::Complex(_, part) = value { part } else { 0.0 };
            encode(value, dtype.real(), bytes);
            encode(imaginary.into(), dtype.real(), bytes);
        }
        (DType::U64, Scalar::Float(value)) if value > 0.0 => {
            bytes.extend((value as u64).to_le_bytes());
        }
        _ => bytes.extend(&value.to_i64().to_le_bytes()[..dtype.size()]),
    }
}

/// An empty vector with room for `count` items. Unlike `with_capacity`, it fails with an error.
#[doc(hidden)]
pub fn room_for<T>(count: usize) -> Result<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    let full = |_| error!(OutOfMemory, "cpu: out of memory: cannot allocate {bytes} bytes");
    items.try_reserve_exact(count).map_err(full).map(|()| items)
}

fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = room_for(items.len())?;
    all.extend(items);
    Ok(all)
}

/// The number as a tensor of `dtype` would hold it.
pub(crate) fn rounded(value: Scalar, dtype: DType) -> Scalar {
    let mut bytes = Vec::new();
    encode(value, dtype, &mut bytes);
    decode(&bytes, dtype)
}

impl Tensor {
    /// A tensor of these values, in row-major order.
    pub fn from_slice<T: Element>(
        values: &[T],
        shape: impl Into<Sizes>,
        device: Device,
    ) -> Result<Tensor> {
        Self::from_bytes(bytemuck::cast_slice(values), shape, T::DTYPE, device)
    }

    /// A tensor of these little-endian elements, in row-major order.
    pub fn from_bytes(
        bytes: &[u8],
        shape: impl Into<Sizes>,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        let shape = shape.into().resolve("tensor")?;
        let needed = checked_bytes(&shape, dtype)?;
        ensure!(
            bytes.len() == needed,
            Runtime,
            "tensor: shape {} of {dtype} takes {needed} bytes, but {} were given",
            ShapeText(&shape),
            bytes.len()
        );
        let storage = Storage::from_bytes(device, bytes)?;
        if dtype == DType::I64 && device == Device::Cpu && !bytes.is_empty() {
            // These are usually indices, and a known range spares their check a flush.
            let values = bytes.chunks_exact(8).map(<i64 as sealed::Bytes>::from_bytes);
            let widen = |(low, high): (i64, i64), value| (low.min(value), high.max(value));
            let (low, high) = values.fold((i64::MAX, i64::MIN), widen);
            storage.set_value_range(low, high);
        }
        Self::from_storage(storage, Layout::contiguous(&shape), dtype)
    }

    /// A tensor of these numbers, cast to `dtype`, in row-major order.
    #[doc(hidden)]
    pub fn from_scalars(
        values: &[Scalar],
        shape: impl Into<Sizes>,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        let mut bytes = room_for(values.len() * dtype.size())?;
        values.iter().for_each(|&value| encode(value, dtype, &mut bytes));
        Self::from_bytes(&bytes, shape, dtype, device)
    }

    /// A 0-d tensor.
    pub fn scalar(value: impl Into<Scalar>, dtype: DType, device: Device) -> Result<Tensor> {
        Self::filled(&[], value, dtype, device)
    }

    /// The little-endian elements as they are at this call, in row-major order.
    pub fn read_bytes(&self) -> impl Future<Output = Result<Vec<u8>>> + Send + use<> {
        let start = || {
            ensure!(
                self.device() != Device::Meta,
                NotImplemented,
                "Cannot copy out of meta tensor; it has no data"
            );
            if self.numel() == 0 {
                return Ok(None);
            }
            if !self.dtype().is_complex() {
                return Ok(Some(engine::read(self.pin().region())));
            }
            let pairs = untracked(|| self.resolve_conj())?.stored_pairs();
            Ok(Some(engine::read(pairs.pin().region())))
        };
        let reading = start();
        async move {
            match reading? {
                Some(reading) => reading.await,
                None => Ok(Vec::new()),
            }
        }
    }

    /// The elements as they are at this call, cast to `T`, in row-major order.
    pub fn read_vec<T: Element>(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let reading = untracked(|| self.to_dtype(T::DTYPE)).map(|cast| cast.read_bytes());
        async move { collected(reading?.await?.chunks_exact(size_of::<T>()).map(T::from_bytes)) }
    }

    /// The elements as they are at this call, in row-major order.
    #[doc(hidden)]
    pub fn read_scalars(&self) -> impl Future<Output = Result<Vec<Scalar>>> + Send + use<> {
        let (reading, dtype) = (self.read_bytes(), self.dtype());
        async move {
            let bytes = reading.await?;
            collected(bytes.chunks_exact(dtype.size()).map(|element| decode(element, dtype)))
        }
    }

    /// The only element, as it is at this call.
    pub fn read_item(&self) -> impl Future<Output = Result<Scalar>> + Send + use<> {
        let (count, dtype) = (self.numel(), self.dtype());
        let reading = match (count, self.device()) {
            (1, Device::Meta) => Err(error!(Runtime, "item: a meta tensor has no data")),
            (1, _) => Ok(self.read_bytes()),
            _ => Err(error!(
                Runtime,
                "item: a Tensor with {count} elements cannot be converted to Scalar"
            )),
        };
        async move { Ok(decode(&reading?.await?, dtype)) }
    }

    /// Waits for [`Tensor::read_bytes`].
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        engine::block_on(self.read_bytes())
    }

    /// Waits for [`Tensor::read_vec`].
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        engine::block_on(self.read_vec())
    }

    /// Waits for [`Tensor::read_scalars`].
    #[doc(hidden)]
    pub fn to_scalars(&self) -> Result<Vec<Scalar>> {
        engine::block_on(self.read_scalars())
    }

    /// Waits for [`Tensor::read_item`].
    pub fn item(&self) -> Result<Scalar> {
        engine::block_on(self.read_item())
    }
}
