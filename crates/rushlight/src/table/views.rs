//! Views, copies, and writes of whole tensors.

use rushlight_ir::{ShapeText, broadcast_shapes};

use super::prelude::*;

ops! {
    /// A view of another shape, or of the same bytes as another dtype.
    view(input: &Tensor, size: &[i64]) [method] => input.view(size);
    view(input: &Tensor, dtype: DType) [method] => input.view_dtype(dtype);
    /// A view with the shape of `other`.
    view_as(input: &Tensor, other: &Tensor) [method] => input.view(other.shape());
    /// The elements in another shape: a view if possible, otherwise a copy.
    reshape(input: &Tensor, shape: &[i64]) [torch method] => input.reshape(shape);
    /// The elements in the shape of `other`.
    reshape_as(input: &Tensor, other: &Tensor) [method] => input.reshape(other.shape());
    /// Merges the dimensions from `start_dim` to `end_dim`.
    flatten(input: &Tensor, start_dim: i64 = 0, end_dim: i64 = -1) [torch method] => input.flatten(start_dim, end_dim);
    /// The elements as a contiguous vector.
    ravel(input: &Tensor) [torch method] => input.contiguous()?.view([-1]);
    /// Splits one dimension into several.
    unflatten(input: &Tensor, dim: i64, sizes: &[i64]) [torch method] => input.unflatten(dim, sizes);
    /// Drops the dimensions of size 1, or those of them in `dim`.
    squeeze(input: &Tensor) [torch method] => input.squeeze(Dims::ALL);
    squeeze(input: &Tensor, dim: &[i64]) [torch method] => input.squeeze(dim);
    /// `squeeze`, in place.
    squeeze_(input: &Tensor, dim: Option<&[i64]> = None) [method] => input.update_view("squeeze_", |x| x.squeeze(dim));
    /// Inserts a dimension of size 1.
    unsqueeze(input: &Tensor, dim: i64) [torch method] => input.unsqueeze(dim);
    /// `unsqueeze`, in place.
    unsqueeze_(input: &Tensor, dim: i64) [method] => input.update_view("unsqueeze_", |x| x.unsqueeze(dim));
    /// Each tensor with at least one dimension.
    atleast_1d(tensors: &[Tensor]) -> any [torch variadic] => at_least(tensors, 1);
    /// Each tensor with at least two dimensions.
    atleast_2d(tensors: &[Tensor]) -> any [torch variadic] => at_least(tensors, 2);
    /// Each tensor with at least three dimensions.
    atleast_3d(tensors: &[Tensor]) -> any [torch variadic] => at_least(tensors, 3);

    /// Repeats dimensions of size 1 and adds leading ones, without a copy.
    expand(input: &Tensor, size: &[i64]) [torch(broadcast_to) method(expand, broadcast_to)] => input.expand(size);
    /// Expands to the shape of `other`.
    expand_as(input: &Tensor, other: &Tensor) [method] => input.expand(other.shape());
    /// The tensors, all expanded to one shape.
    broadcast_tensors(tensors: &[Tensor]) -> [Tensor] [torch variadic] => Tensor::broadcast_tensors(tensors);
    /// The shape to which two shapes broadcast.
    broadcast_two_shapes(first: &[i64], second: &[i64]) -> Size [private] => common_shape(first, second);
    /// Sums over the dimensions along which `size` would broadcast to the tensor's shape.
    sum_to_size(input: &Tensor, size: &[i64]) [method] => input.sum_to_size(size);

    /// Swaps two dimensions.
    transpose(input: &Tensor, dim0: i64, dim1: i64) [torch method alias(swapdims)] => input.transpose(dim0, dim1);
    /// `transpose`, in place.
    transpose_(input: &Tensor, dim0: i64, dim1: i64) [method alias(swapdims_, swapaxes_)]
        => input.update_view("transpose_", |x| x.transpose(dim0, dim1));
    /// Swaps two dimensions.
    swapaxes(input: &Tensor, axis0: i64, axis1: i64) [torch method] => input.transpose(axis0, axis1);
    /// The transpose of a matrix.
    t(input: &Tensor) [torch method] => input.t();
    /// `t`, in place.
    t_(input: &Tensor) [method] => input.update_view("t_", Tensor::t);
    /// A view with the dimensions in reverse order.
    T(input: &Tensor) [property] => input.reverse_dims();
    /// The conjugate transpose of a matrix.
    H(input: &Tensor) [property] => match input.rank() {
        0 | 2 => input.adjoint(),
        rank => Err(error!(Runtime, "H: expects a matrix, not {rank} dimensions; for batches use mH")),
    };
    /// The transpose of each matrix in a batch.
    mT(input: &Tensor) [property] => input.mt();
    /// The conjugate transpose of each matrix in a batch.
    adjoint(input: &Tensor) [torch method property(mH)] => input.adjoint();
    /// Puts the dimensions in the order `dims`.
    permute(input: &Tensor, dims: &[i64]) [torch method] => input.permute(dims);
    /// Moves dimensions to new places, and keeps the others in order.
    movedim(input: &Tensor, source: &[i64], destination: &[i64]) [torch method alias(moveaxis)] => input.movedim(source, destination);

    /// A view of `length` elements along `dim`, from `start`.
    narrow(input: &Tensor, dim: i64, start: i64, length: i64) [torch method] => input.narrow(dim, start, length);
    narrow(input: &Tensor, dim: i64, start: &Tensor, length: i64) [torch method reads] => {
        ensure!(start.rank() == 0 && start.dtype().category() == rushlight_ir::Category::Integer, Runtime, "narrow: start must be a 0-dim tensor of integers");
        input.narrow(dim, start.to_dtype(DType::I64)?.to_vec::<i64>()?[0], length)
    };
    /// A copy of what `narrow` views.
    narrow_copy(input: &Tensor, dim: i64, start: i64, length: i64) [torch method out] => {
        ensure!(dim < input.rank() as i64, Runtime, "narrow_copy: there is no dimension {dim} among {}", input.rank());
        input.narrow(dim, start, length)?.copy_in(MemoryFormat::Contiguous)
    };
    /// A view of one position along `dim`, without that dimension.
    select(input: &Tensor, dim: i64, index: i64) [torch method] => input.select(dim, index);
    /// A view of a diagonal of two dimensions, as the last dimension.
    diagonal(input: &Tensor, offset: i64 = 0, dim1: i64 = 0, dim2: i64 = 1) [torch method] => input.diagonal(offset, dim1, dim2);
    /// A view of the windows of `size` elements, `step` apart, in a new last dimension.
    unfold(input: &Tensor, dimension: i64, size: i64, step: i64) [method] => input.unfold(dimension, size, step);
    /// A view of any elements of the storage.
    as_strided(input: &Tensor, size: &[i64], stride: &[i64], storage_offset: Option<i64> = None) [torch method]
        => input.as_strided(size, stride, storage_offset);
    /// `as_strided`, in place.
    as_strided_(input: &Tensor, size: &[i64], stride: &[i64], storage_offset: Option<i64> = None) [torch method]
        => input.update_view("as_strided_", |x| x.as_strided(size, stride, storage_offset));

    /// Views along `dim` of one length, or of each of the lengths listed.
    split(input: &Tensor, split_size: i64, dim: i64 = 0) -> [Tensor] [method(split, unsafe_split) torch(unsafe_split)] => input.split(split_size, dim);
    split(input: &Tensor, split_size: &[i64], dim: i64 = 0) -> [Tensor] [method] => input.split_with_sizes(split_size, dim);
    split(tensor: &Tensor, split_size_or_sections: i64, dim: i64 = 0) -> [Tensor] [torch] => tensor.split(split_size_or_sections, dim);
    split(tensor: &Tensor, split_size_or_sections: &[i64], dim: i64 = 0) -> [Tensor] [torch]
        => tensor.split_with_sizes(split_size_or_sections, dim);
    /// Views along `dim` of each of the lengths listed.
    split_with_sizes(input: &Tensor, split_sizes: &[i64], dim: i64 = 0) -> [Tensor] [torch method alias(unsafe_split_with_sizes)] => input.split_with_sizes(split_sizes, dim);
    /// At most `chunks` views of equal length along `dim`.
    chunk(input: &Tensor, chunks: i64, dim: i64 = 0) -> [Tensor] [torch method alias(unsafe_chunk)] => input.chunk(chunks, dim);
    /// A view of each position along `dim`, without that dimension.
    unbind(input: &Tensor, dim: i64 = 0) -> [Tensor] [torch method] => input.unbind(dim);
    /// So many nearly equal views along `dim`, or the views between `indices`.
    tensor_split(input: &Tensor, tensor_indices_or_sections: &Tensor, dim: i64 = 0) -> [Tensor] [torch method reads]
        => split_by_tensor(input, tensor_indices_or_sections, dim);
    tensor_split(input: &Tensor, sections: i64, dim: i64 = 0) -> [Tensor] [torch method] => input.tensor_split(sections, dim);
    tensor_split(input: &Tensor, indices: &[i64], dim: i64 = 0) -> [Tensor] [torch method] => input.tensor_split_at(indices, dim);
    /// Splits into equal blocks of columns, or at `indices`.
    hsplit(input: &Tensor, sections: i64) -> [Tensor] [torch method] => split_evenly("hsplit", input, sections, i64::from(input.rank() > 1), 1);
    hsplit(input: &Tensor, indices: &[i64]) -> [Tensor] [torch method]
        => with_rank("hsplit", input, 1)?.tensor_split_at(indices, i64::from(input.rank() > 1));
    /// Splits into equal blocks of rows, or at `indices`.
    vsplit(input: &Tensor, sections: i64) -> [Tensor] [torch method] => split_evenly("vsplit", input, sections, 0, 2);
    vsplit(input: &Tensor, indices: &[i64]) -> [Tensor] [torch method] => with_rank("vsplit", input, 2)?.tensor_split_at(indices, 0);
    /// Splits equally along the third dimension, or at `indices`.
    dsplit(input: &Tensor, sections: i64) -> [Tensor] [torch method] => split_evenly("dsplit", input, sections, 2, 3);
    dsplit(input: &Tensor, indices: &[i64]) -> [Tensor] [torch method] => with_rank("dsplit", input, 3)?.tensor_split_at(indices, 2);

    /// A copy in new memory, through which gradients flow.
    clone(input: &Tensor; memory_format: Option<MemoryFormat> = None) [torch method] => input.copy_in(memory_format.unwrap_or_default());
    /// The tensor itself if it is stored in the order of `memory_format`, otherwise a copy that is.
    contiguous(input: &Tensor; memory_format: Option<MemoryFormat> = None) [method]
        => input.contiguous_in(memory_format.unwrap_or(MemoryFormat::Contiguous));
    /// Overwrites the tensor with `other`, which is broadcast, cast and moved as needed.
    copy_(input: &Tensor, other: Operand, non_blocking: bool = false) [method] => match (other, non_blocking) {
        (Operand::Tensor(source), _) => input.copy_(source),
        (number, _) => input.fill_(number),
    };
    /// Sets every element to `value`.
    fill_(input: &Tensor, value: Operand) [torch method] => input.fill_(value);
    /// A tensor like `input` with `value` everywhere.
    fill(input: &Tensor, value: Operand) [torch] => input.copy().and_then(|out| out.fill_(value).map(|()| out));
    /// Sets every element to zero.
    zero_(input: &Tensor) [torch method] => input.zero_();
    /// Gives the tensor another shape, keeping as many of its stored elements as fit.
    resize_(input: &Tensor, size: &[i64]) [method] => input.resize_(size);
    /// Resizes the tensor to the shape of `the_template`.
    resize_as_(input: &Tensor, the_template: &Tensor) [torch method] => input.resize_(the_template.shape());
    /// Makes the tensor show the data of `source`, or nothing.
    set_(input: &Tensor, source: &Tensor) [method] => input.set_(source);
    set_(input: &Tensor) [method] => input.set_(&Tensor::from_bytes(&[], [0], input.dtype(), input.device())?);
}

fn at_least(tensors: &[Tensor], rank: usize) -> Result<Output> {
    let raise = |tensor: &Tensor| {
        let mut tensor = tensor.clone();
        while tensor.rank() < rank {
            tensor = tensor.unsqueeze(if tensor.rank() == 2 { 2 } else { 0 })?;
        }
        Ok(tensor)
    };
    match tensors {
        [only] => raise(only).map(Output::from),
        _ => tensors.iter().map(raise).collect::<Result<Vec<_>>>().map(Output::from),
    }
}

fn common_shape(first: &[i64], second: &[i64]) -> Result<Shape> {
    let shape = |sizes: &[i64]| -> Option<Shape> {
        sizes.iter().map(|&size| usize::try_from(size).ok()).collect()
    };
    shape(first).zip(shape(second)).and_then(|(a, b)| broadcast_shapes(&a, &b)).ok_or_else(|| {
        let (first, second) = (ShapeText(first), ShapeText(second));
        error!(Runtime, "broadcast_shapes: cannot broadcast {first} with {second}")
    })
}

fn split_by_tensor(input: &Tensor, cuts: &Tensor, dim: i64) -> Result<Vec<Tensor>> {
    ensure!(
        cuts.dtype() == DType::I64 && cuts.rank() <= 1,
        Runtime,
        "tensor_split: the cuts must be an int64 number or vector, not {} of shape {}",
        cuts.dtype(),
        ShapeText(cuts.shape())
    );
    match cuts.rank() {
        0 => input.tensor_split(cuts.item()?.to_i64(), dim),
        _ => input.tensor_split_at(cuts.to_vec::<i64>()?, dim),
    }
}

fn with_rank<'a>(op: &str, input: &'a Tensor, least: usize) -> Result<&'a Tensor> {
    let rank = input.rank();
    ensure!(rank >= least, Runtime, "{op}: needs at least {least} dimensions, but got {rank}");
    Ok(input)
}

fn split_evenly(
    op: &str,
    input: &Tensor,
    count: i64,
    dim: i64,
    rank: usize,
) -> Result<Vec<Tensor>> {
    let size = with_rank(op, input, rank)?.size(dim)? as i64;
    ensure!(
        count > 0 && size % count == 0,
        Runtime,
        "{op}: dimension {dim} has size {size}, which is not divisible into {count} sections"
    );
    input.tensor_split(count, dim)
}
