//! Scaled dot-product attention: a fused routine, and the composition that defines it.

use rushlight_ir::{Attention, Routine};

use super::product::{Right, check_addend, product, same_dtype};
use crate::prelude::*;

const OP: &str = "scaled_dot_product_attention";

/// The settings of [`Tensor::scaled_dot_product_attention`].
#[derive(Clone, Copy, Default)]
pub struct AttentionOptions<'a> {
    /// Added to the scores; or, if it is `Bool`, true where a query may see a key.
    pub mask: Option<&'a Tensor>,
    /// The probability of dropping each weight.
    pub dropout: f64,
    /// Whether query `i` sees only keys `0..=i`.
    pub causal: bool,
    /// The factor on the scores; by default one over the root of a query's length.
    pub scale: Option<f64>,
    /// Whether a group of query heads may share each head of the keys and values.
    pub grouped_queries: bool,
}

impl Tensor {
    /// `softmax(scale * self @ key.T + mask) @ value`. A query that sees no key gives zeros.
    pub fn scaled_dot_product_attention(
        &self,
        key: &Tensor,
        value: &Tensor,
        options: AttentionOptions<'_>,
    ) -> Result<Tensor> {
        same_device(OP, [self, key, value].into_iter().chain(options.mask))?;
        same_dtype(OP, self, [key, value])?;
        self.check_float(OP)?;
        let dropout = options.dropout;
        ensure!(
            (0.0..=1.0).contains(&dropout),
            Runtime,
            "{OP}: dropout_p must be between 0 and 1, but got {dropout}"
        );
        // CUDA's tensor cores take halves as they are.
        let working = if self.device().is_cuda() { self.dtype() } else { self.dtype().widened() };
        let (q, mut k, mut v) =
            (self.to_dtype(working)?, key.to_dtype(working)?, value.to_dtype(working)?);
        if options.grouped_queries {
            (k, v) = (shared_heads(&k, &q)?, shared_heads(&v, &q)?);
        }
        let scores = scores_shape(&q, &k, &v)?;
        let mask = options.mask.map(|mask| additive_mask(mask, self, &scores)).transpose()?;
        let scale = options.scale.unwrap_or((q.size(-1)? as f64).powf(-0.5));
        let settings = Attention { causal: options.causal, scale_bits: scale.to_bits() };
        let empty = [&q, &k, &v].iter().any(|tensor| tensor.numel() == 0);
        if dropout > 0.0 || empty || mask.as_ref().is_some_and(Tensor::is_tracked) {
            return compose([&q, &k, &v], mask.as_ref(), settings, dropout)?.to_dtype(self.dtype());
        }

        let batch = &scores[..scores.len() - 2];
        let heads = |tensor: &Tensor| as_heads(tensor, batch, &tensor.shape()[tensor.rank() - 2..]);
        let mask = mask.map(|mask| as_heads(&mask, batch, &scores[batch.len()..])).transpose()?;
        let mut out = fuse([&heads(&q)?, &heads(&k)?, &heads(&v)?], mask.as_ref(), settings)?;
        if batch.len() != 2 {
            out = out.reshape([batch, &out.shape()[2..]].concat())?;
        }
        out.to_dtype(self.dtype())
    }
}

/// Repeats each head of `shared` for the query heads that use it.
fn shared_heads(shared: &Tensor, query: &Tensor) -> Result<Tensor> {
    let (own, wanted) = (shared.size(-3)?, query.size(-3)?);
    ensure!(
        own > 0 && wanted.is_multiple_of(own),
        Runtime,
        "{OP}: {own} key or value heads do not divide {wanted} query heads"
    );
    let mut sizes = Shape::from_slice(shared.shape());
    sizes.insert(shared.rank() - 2, wanted / own);
    shared.unsqueeze(-3)?.expand(sizes)?.flatten(-4, -3)
}

/// `[.., queries, keys]`, with the batch dimensions of all three operands broadcast.
fn scores_shape(q: &Tensor, k: &Tensor, v: &Tensor) -> Result<Shape> {
    if let ([a @ .., t, d], [b @ .., s, key_d], [c @ .., value_s, _]) =
        (q.shape(), k.shape(), v.shape())
        && (d, s) == (key_d, value_s)
        && let Some(mut shape) = broadcast_shapes(a, b).and_then(|ab| broadcast_shapes(&ab, c))
    {
        shape.extend([*t, *s]);
        return Ok(shape);
    }
    let [q, k, v] = [q, k, v].map(|tensor| ShapeText(tensor.shape()));
    bail!(
        Runtime,
        "{OP}: query {q}, key {k} and value {v} do not fit (.., L, E), (.., S, E) and (.., S, Ev)"
    )
}

fn additive_mask(mask: &Tensor, query: &Tensor, scores: &[usize]) -> Result<Tensor> {
    check_addend(OP, mask, scores)?;
    let working = query.dtype().widened();
    match mask.dtype() {
        DType::Bool => mask.choose(0.0, f64::NEG_INFINITY)?.to_dtype(working),
        dtype if dtype == DType::F32 || dtype == query.dtype() => mask.to_dtype(working),
        dtype => bail!(
            Runtime,
            "{OP}: attn_mask must be bool, float32 or {}, but is {dtype}",
            query.dtype()
        ),
    }
}

/// Broadcasts to `batch` and `matrix`, and makes the batch exactly two dimensions.
fn as_heads(tensor: &Tensor, batch: &[usize], matrix: &[usize]) -> Result<Tensor> {
    if batch.len() == 2 && tensor.shape().split_at_checked(2) == Some((batch, matrix)) {
        return Ok(tensor.clone());
    }
    let (heads, outer) = batch.split_last().map_or((1, batch), |(&heads, outer)| (heads, outer));
    tensor.expand([batch, matrix].concat())?.reshape([
        outer.iter().product(),
        heads,
        matrix[0],
        matrix[1],
    ])
}

/// The definition, which keeps the scores in memory but has every derivative.
fn compose(
    [q, k, v]: [&Tensor; 3],
    mask: Option<&Tensor>,
    settings: Attention,
    dropout: f64,
) -> Result<Tensor> {
    let scaled = q.widened()?.mul(f64::from_bits(settings.scale_bits))?;
    let mut scores = product(OP, &scaled, &k.widened()?, Right::Transposed, None)?;
    if let Some(mask) = mask {
        scores = scores.add(mask)?;
    }
    if settings.causal {
        let ramp = |dim: i64| Tensor::arange_to(scores.size(dim)?, q.device());
        let future = ramp(-2)?.unsqueeze(1)?.lt(&ramp(-1)?)?;
        scores = scores.masked_fill(&future, f64::NEG_INFINITY)?;
    }
    let weights = if mask.is_some() {
        let blind = scores.eq(f64::NEG_INFINITY)?.all(-1, true)?;
        scores.masked_fill(&blind, 0)?.softmax(-1)?.masked_fill(&blind, 0)?
    } else {
        scores.softmax(-1)?
    };
    product(OP, &weights.dropout(dropout, true)?.to_dtype(v.dtype())?, v, Right::Plain, None)
}

fn with_unit_stride(tensor: &Tensor) -> Result<Tensor> {
    if tensor.strides()[3] == 1 {
        return Ok(tensor.clone());
    }
    let packed = Tensor::allocate(tensor.shape(), tensor.dtype(), tensor.device())?;
    packed.write_copy(tensor)?;
    Ok(packed)
}

/// A new `[b, h, t, width]`. If the heads of `model` were split off its features, these lie the
/// same way, so that the usual transpose and reshape that merge them again are free.
fn allocate_heads(model: &Tensor, width: usize) -> Result<Tensor> {
    let [b, h, t] = [0, 1, 2].map(|dim| model.shape()[dim]);
    let mut layout = Layout::contiguous(&[b, h, t, width]);
    if model.strides()[1] < model.strides()[2] {
        (layout.strides[1], layout.strides[2]) = (width as isize, (h * width) as isize);
    }
    Tensor::allocate_with(layout, model.dtype(), model.device())
}

fn fuse(operands: [&Tensor; 3], mask: Option<&Tensor>, settings: Attention) -> Result<Tensor> {
    let [q, k, v] = operands;
    let out = allocate_heads(q, v.shape()[3])?;
    let lse = Tensor::allocate(&q.shape()[..3], q.dtype().widened(), q.device())?;
    let packed = [with_unit_stride(q)?, with_unit_stride(k)?, with_unit_stride(v)?];
    let inputs: SmallVec<[&Tensor; 4]> = packed.iter().chain(mask).collect();
    run_routine(Routine::Attention(settings), &inputs, &[&out, &lse])?;

    let mut derivative = Derivative::of("ScaledDotProductFlashAttentionBackward0", operands);
    derivative.save(q).save(k).save(v).save_output().save(&lse).save(mask).jointly(
        out,
        move |pass| {
            let ([q, k, v], mask) =
                ([pass.saved(0)?, pass.saved(1)?, pass.saved(2)?], pass.optional(5));
            if pass.is_differentiated() {
                return pass.through(&[Some(q), Some(k), Some(v)], &|inputs| match inputs {
                    [Some(q), Some(k), Some(v)] => compose([q, k, v], mask, settings, 0.0),
                    _ => bail!(Runtime, "{OP}: an operand was not saved for backward"),
                });
            }
            let packed = [with_unit_stride(q)?, with_unit_stride(k)?, with_unit_stride(v)?];
            let grad = with_unit_stride(pass.grad())?;
            let rest = [pass.saved(3)?, pass.saved(4)?, &grad];
            let inputs: SmallVec<[&Tensor; 7]> = packed.iter().chain(rest).chain(mask).collect();
            let like = |tensor: &Tensor| allocate_heads(tensor, tensor.shape()[3]);
            let grads = [like(q)?, like(k)?, like(v)?];
            run_routine(Routine::AttentionGrad(settings), &inputs, &grads.each_ref())?;
            Ok(grads.into_iter().map(Some).collect())
        },
    )
}
