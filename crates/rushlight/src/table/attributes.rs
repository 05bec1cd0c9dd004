//! What a tensor says about itself without computing anything.

use super::prelude::*;

ops! {
    /// The size of each dimension.
    shape(input: &Tensor) -> Size [property] => Ok(Shape::from_slice(input.shape()));
    /// The shape, or the size of one dimension.
    size(input: &Tensor, dim: i64) -> int [method] => input.size(dim);
    size(input: &Tensor, dim: Option<i64> = None) -> Size [method] => size_or_shape(input, dim);
    /// The number of dimensions.
    dim(input: &Tensor) -> int [method(dim, ndimension) property(ndim)] => Ok(input.rank());
    /// The number of elements.
    numel(input: &Tensor) -> int [torch method(numel, nelement)] => Ok(input.numel());
    /// The step in the storage from one element to the next, along each dimension or along one.
    stride(input: &Tensor, dim: i64) -> int [method] => stride(input, dim);
    stride(input: &Tensor, dim: Option<i64> = None) -> [int] [method] => dim.map_or(Ok(input.strides().to_vec().into()), |dim| stride(input, dim).map(Output::from));
    /// The place of the first element in the storage, counted in elements.
    storage_offset(input: &Tensor) -> int [method] => Ok(input.storage_offset());
    /// The type of the elements.
    dtype(input: &Tensor) -> dtype [property] => Ok(input.dtype());
    /// Where the data lives.
    device(input: &Tensor) -> device [property] => Ok(input.device());
    /// Whether the data lives on the CPU.
    is_cpu(input: &Tensor) -> bool [property] => Ok(input.device() == Device::Cpu);
    /// Whether the tensor has a shape and a dtype but no data.
    is_meta(input: &Tensor) -> bool [property] => Ok(input.device() == Device::Meta);
    /// The bytes in one element.
    element_size(input: &Tensor) -> int [method property(itemsize)] => Ok(input.dtype().size());
    /// The bytes in all elements.
    nbytes(input: &Tensor) -> int [property] => Ok(input.numel() * input.dtype().size());
    /// Whether the elements follow each other in the order of `memory_format`.
    is_contiguous(input: &Tensor; memory_format: Option<MemoryFormat> = None) -> bool [method]
        => Ok(input.is_contiguous_in(memory_format.unwrap_or(MemoryFormat::Contiguous)));
    /// Whether the elements are real floating-point numbers.
    is_floating_point(input: &Tensor) -> bool [torch method] => Ok(input.dtype().is_float());
    /// Whether the elements are complex.
    is_complex(input: &Tensor) -> bool [torch method] => Ok(input.dtype().is_complex());
    /// Whether the elements can be negative.
    is_signed(input: &Tensor) -> bool [torch method] => Ok(input.dtype().is_signed());
    /// Whether this is a view that conjugates what it reads.
    is_conj(input: &Tensor) -> bool [torch method] => Ok(input.is_conj());
    /// Whether two tensors have the same shape.
    is_same_size(input: &Tensor, other: &Tensor) -> bool [torch method]
        => Ok(input.shape() == other.shape());
    /// The dtype that arithmetic on these two operands gives.
    result_type(tensor: Operand, other: Operand) -> dtype [torch] => result_type(&[tensor, other]);
    /// The smallest dtype that holds both.
    promote_types(type1: DType, type2: DType) -> dtype [torch] => promote_types(type1, type2);
    /// Whether a result of one dtype may be written into a tensor of another.
    can_cast(from_: DType, to: DType) -> bool [torch] => Ok(can_cast(from_, to));
    /// The dtype that Python's floats become.
    get_default_dtype() -> dtype [torch] => Ok(default_dtype());
    /// Sets the dtype that Python's floats become.
    set_default_dtype(d: DType) -> None [torch] => set_default_dtype(d);
    /// How many times the storage has been written in place.
    _version(input: &Tensor) -> int [property] => Ok(input.version() as u64);
    /// The tensor that this one is a view of.
    _base(input: &Tensor) -> (Tensor?) [property] => Ok(input.base());
}

fn size_or_shape(tensor: &Tensor, dim: Option<i64>) -> Result<Output> {
    dim.map_or(Ok(Shape::from_slice(tensor.shape()).into()), |dim| Ok(tensor.size(dim)?.into()))
}

fn stride(tensor: &Tensor, dim: i64) -> Result<isize> {
    ensure!(tensor.rank() > 0, Index, "stride: dimension {dim} was given, but the tensor has none");
    Ok(tensor.strides()[wrap_dim("stride", dim, tensor.rank())?])
}
