//! Products of vectors, matrices and labelled tensors.

use super::prelude::*;

ops! {
    /// The matrix product, with NumPy's rules for vectors and batches.
    matmul(input: &Tensor, other: &Tensor) [torch method linalg out autocast(lower)] => input.matmul(other);
    /// The product of two matrices.
    mm(input: &Tensor, mat2: &Tensor) [torch method out autocast(lower)] => input.mm(mat2);
    /// The products of two batches of matrices.
    bmm(input: &Tensor, mat2: &Tensor) [torch method out autocast(lower)] => input.bmm(mat2);
    /// The product of a matrix and a vector.
    mv(input: &Tensor, vec: &Tensor) [torch method out autocast(lower)] => input.mv(vec);
    /// The sum of the products of two vectors' elements.
    dot(input: &Tensor, tensor: &Tensor) [torch method out autocast(widest)] => input.dot(tensor);
    /// `dot`, with the first vector conjugated.
    vdot(input: &Tensor, other: &Tensor) [torch method out] => input.vdot(other);
    /// The matrix of the products of two vectors' elements.
    outer(input: &Tensor, vec2: &Tensor) [torch method out alias(ger)] => input.outer(vec2);
    /// The sums of products over the last dimension of both tensors.
    inner(input: &Tensor, other: &Tensor) [torch method out] => input.inner(other);
    /// `beta * input + alpha * (mat1 @ mat2)`.
    addmm(input: &Tensor, mat1: &Tensor, mat2: &Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        [torch method inplace out autocast(lower)] => input.addmm(mat1, mat2, beta, alpha);
    /// `beta * input + alpha * (mat @ vec)`.
    addmv(input: &Tensor, mat: &Tensor, vec: &Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        [torch method inplace out autocast(lower)] => input.addmv(mat, vec, beta, alpha);
    /// `beta * input + alpha * (batch1 @ batch2)`.
    baddbmm(input: &Tensor, batch1: &Tensor, batch2: &Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        [torch method inplace out autocast(lower)] => input.baddbmm(batch1, batch2, beta, alpha);
    /// `input @ weight.T + bias`.
    linear(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None) [functional autocast(lower)] => input.linear(weight, bias);
    /// `input1 @ weight[k] @ input2 + bias[k]` for each output `k`.
    bilinear(input1: &Tensor, input2: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None)
        [torch functional autocast(widest)] => input1.bilinear(input2, weight, bias);
    /// Sums products of the operands' elements as an equation such as `"ij,jk->ik"` says.
    einsum(equation: &str, operands: &[Tensor]) [torch variadic autocast(lower)] => Tensor::einsum(equation, operands);
    /// Contracts the last `dims` dimensions of `a` with the first of `b`, or two lists of them.
    tensordot(a: &Tensor, b: &Tensor, dims: &Value = 2) [torch out autocast(widest)] => tensordot(a, b, dims);
    /// `beta * input + alpha * (batch1 @ batch2).sum(0)`.
    addbmm(input: &Tensor, batch1: &Tensor, batch2: &Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        [torch method inplace out autocast(lower)] => input.addbmm(batch1, batch2, beta, alpha);
    /// `beta * input + alpha * outer(vec1, vec2)`.
    addr(input: &Tensor, vec1: &Tensor, vec2: &Tensor; beta: Scalar = 1, alpha: Scalar = 1)
        [torch method inplace out autocast(lower)] => input.addr(vec1, vec2, beta, alpha);
}

fn tensordot(a: &Tensor, b: &Tensor, dims: &Value<'_>) -> Result<Tensor> {
    if let Value::Scalar(Scalar::Int(count)) = *dims {
        let most = a.rank().min(b.rank()) as i64;
        ensure!(
            (0..=most).contains(&count),
            Runtime,
            "tensordot: dims must be from 0 to {most}, but got {count}"
        );
        return a.tensordot(b, &Vec::from_iter(-count..0), &Vec::from_iter(0..count));
    }
    match dims.items().as_deref() {
        Some([Value::Ints(left), Value::Ints(right)]) => a.tensordot(b, left, right),
        _ => bail!(
            Runtime,
            "tensordot: dims must be an int or two lists of ints, but got {}",
            dims.type_name()
        ),
    }
}
