//! Changing a tensor's dtype or device, and reading it into the host language.

use super::prelude::*;
use crate::dispatch::parse_device;

// `non_blocking` is a permission, not a demand: transfers are always ordered with later reads.
ops! {
    /// The tensor on another device or with another dtype; itself if nothing changes.
    to(input: &Tensor, device: Option<Device> = None, dtype: Option<DType> = None, non_blocking: bool = false, copy: bool = false; memory_format: Option<MemoryFormat> = None) [method]
        => convert(input, device, dtype, (non_blocking, copy), memory_format);
    to(input: &Tensor, dtype: DType, non_blocking: bool = false, copy: bool = false; memory_format: Option<MemoryFormat> = None) [method]
        => convert(input, None, Some(dtype), (non_blocking, copy), memory_format);
    to(input: &Tensor, other: &Tensor, non_blocking: bool = false, copy: bool = false; memory_format: Option<MemoryFormat> = None) [method]
        => convert(input, Some(other.device()), Some(other.dtype()), (non_blocking, copy), memory_format);
    /// The tensor with the dtype and on the device of `other`.
    type_as(input: &Tensor, other: &Tensor) [method] => input.to(other.device(), other.dtype());
    /// The tensor on the CPU.
    cpu(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method reads]
        => convert(input, Some(Device::Cpu), None, (false, false), memory_format);
    /// The tensor on the device that `"cuda"` names.
    cuda(input: &Tensor, device: Option<Device> = None, non_blocking: bool = false; memory_format: Option<MemoryFormat> = None) [method]
        => gpu(device).and_then(|gpu| convert(input, Some(gpu), None, (non_blocking, false), memory_format));
    /// The tensor as bool.
    bool(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::Bool, memory_format);
    /// The tensor as uint8.
    byte(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::U8, memory_format);
    /// The tensor as int8.
    char(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::I8, memory_format);
    /// The tensor as int16.
    short(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::I16, memory_format);
    /// The tensor as int32.
    int(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::I32, memory_format);
    /// The tensor as int64.
    long(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::I64, memory_format);
    /// The tensor as float16.
    half(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::F16, memory_format);
    /// The tensor as bfloat16.
    bfloat16(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::BF16, memory_format);
    /// The tensor as float32.
    float(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::F32, memory_format);
    /// The tensor as float64.
    double(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::F64, memory_format);
    /// The tensor as complex64.
    cfloat(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::C64, memory_format);
    /// The tensor as complex128.
    cdouble(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method] => cast(input, DType::C128, memory_format);
    /// The only element, as a number.
    item(input: &Tensor) -> number [method reads] => input.item();
    /// The elements as nested lists, or as a number if there are no dimensions.
    tolist(input: &Tensor) -> any [method reads]
        => input.to_scalars().map(|all| Output::Nested(Box::new((input.shape().into(), all))));
    /// Whether the only element is not zero.
    is_nonzero(input: &Tensor) -> bool [torch method reads] => is_nonzero(input);
    /// The elements' bytes in row-major order.
    to_bytes(input: &Tensor) -> bytes [native reads] => input.to_bytes().map(Output::Bytes);
}

fn convert(
    tensor: &Tensor,
    device: Option<Device>,
    dtype: Option<DType>,
    (_non_blocking, copy): (bool, bool),
    format: Option<MemoryFormat>,
) -> Result<Tensor> {
    let converted =
        tensor.to(device.unwrap_or(tensor.device()), dtype.unwrap_or(tensor.dtype()))?;
    let format = format.unwrap_or(MemoryFormat::Preserve);
    let is_untouched = converted.is(tensor);
    let suits = match format {
        MemoryFormat::Preserve => true,
        // PyTorch leaves a tensor alone here unless its strides suggest another format.
        MemoryFormat::Contiguous if is_untouched && !copy => {
            tensor.is_contiguous()
                || ![MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d]
                    .into_iter()
                    .any(|other| tensor.is_contiguous_in(other))
        }
        format => converted.is_contiguous_in(format),
    };
    if suits && !(copy && is_untouched) { Ok(converted) } else { converted.copy_in(format) }
}

fn cast(tensor: &Tensor, dtype: DType, format: Option<MemoryFormat>) -> Result<Tensor> {
    convert(tensor, None, Some(dtype), (false, false), format)
}

fn gpu(chosen: Option<Device>) -> Result<Device> {
    match chosen {
        None => parse_device("cuda"),
        Some(gpu @ (Device::WebGpu | Device::Cuda(_))) => Ok(gpu),
        Some(other) => bail!(Runtime, "cuda: expected a GPU, but got device \"{other}\""),
    }
}

fn is_nonzero(tensor: &Tensor) -> Result<bool> {
    let amount = match tensor.numel() {
        1 => return Ok(tensor.item()?.is_nonzero()),
        0 => "no values",
        _ => "more than one value",
    };
    bail!(Runtime, "Boolean value of Tensor with {amount} is ambiguous")
}
