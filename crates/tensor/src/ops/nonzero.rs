//! Finding the true elements of a mask, and selecting or filling by them.

use rushlight_engine::block_on;
use rushlight_ir::ErrorKind;

use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// The coordinates of the nonzero elements, one row for each, in row-major order.
    pub fn nonzero(&self) -> Result<Tensor> {
        block_on(self.nonzero_async())
    }

    /// [`Tensor::nonzero`], for hosts that cannot wait for a GPU.
    pub async fn nonzero_async(&self) -> Result<Tensor> {
        let places = self.nonzero_places().await?;
        match self.rank() {
            0 => Tensor::allocate(&[places.numel(), 0], DType::I64, self.device()),
            _ => Tensor::stack(&places.coordinates(self.shape())?, 1),
        }
    }

    /// The coordinates of the nonzero elements, one vector for each dimension.
    pub fn nonzero_by_dim(&self) -> Result<Vec<Tensor>> {
        let shape = if self.rank() == 0 { &[1] } else { self.shape() };
        block_on(self.nonzero_places())?.coordinates(shape)
    }

    /// The elements where `mask`, broadcast, is true.
    pub fn masked_select(&self, mask: &Tensor) -> Result<Tensor> {
        block_on(self.masked_select_async(mask))
    }

    /// [`Tensor::masked_select`], for hosts that cannot wait for a GPU.
    pub async fn masked_select_async(&self, mask: &Tensor) -> Result<Tensor> {
        let (x, mask) = self.broadcast_with_mask("masked_select", mask)?;
        let (flat, places) = (x.flatten(0, -1)?, mask.nonzero_places().await?);
        Selection::along(0, &places).read("MaskedSelectBackward0", &flat)
    }

    /// A copy in which the elements where `mask` is true are those of `source`, in order.
    pub fn masked_scatter(&self, mask: &Tensor, source: &Tensor) -> Result<Tensor> {
        let op = "masked_scatter";
        self.require_same_kind(op, source)?;
        let (x, mask) = self.broadcast_with_mask(op, mask)?;
        // Place 0 stands for "not from the source", so that an empty source can be indexed too.
        let ranks = mask.flatten(0, -1)?.cumsum(0, None)?.reshape(x.shape())?.mul(&mask)?;
        if let Some(needed) = ranks.value_outside(0, source.numel() as i64)? {
            bail!(
                Runtime,
                "{op}: the mask takes {needed} values from a source of {}",
                source.numel()
            );
        }
        let values = source.flatten(0, -1)?.pad_constant(&[1, 0], 0)?;
        let selection = Selection::slices(values.shape(), 0, &ranks);
        let selection = selection.checked(op, ErrorKind::Runtime, &values)?;
        mask.choose(&selection.read("MaskedScatterBackward0", &values)?, &x)
    }

    fn broadcast_with_mask(&self, op: &'static str, mask: &Tensor) -> Result<(Tensor, Tensor)> {
        let dtype = mask.dtype();
        ensure!(dtype == DType::Bool, Runtime, "{op}: the mask must be bool, not {dtype}");
        same_device(op, [self, mask])?;
        let Some(shape) = broadcast_shapes(self.shape(), mask.shape()) else {
            let (x, mask) = (ShapeText(self.shape()), ShapeText(mask.shape()));
            bail!(Runtime, "{op}: a mask of shape {mask} does not broadcast with {x}");
        };
        Ok((self.expand(&shape)?, mask.to_device(self.device())?.expand(&shape)?))
    }

    /// The positions of the nonzero elements in the flattened tensor.
    pub(super) async fn nonzero_places(&self) -> Result<Tensor> {
        let (flags, device) = (self.detach().to_dtype(DType::Bool)?, self.device());
        let places = if device == Device::Cpu || self.numel() == 0 {
            let places = true_places(&flags.read_bytes().await?)?;
            Tensor::from_slice(&places, [places.len()], device)?
        } else {
            let totals = flags.flatten(0, -1)?.cumsum(0, None)?;
            let count = totals.select(0, -1)?.read_item().await?.to_i64();
            totals.count_preceding(&Tensor::arange_to(count as usize, device)?, true)?
        };
        Ok(places.known_below(self.numel()))
    }

    /// Splits positions in a flattened tensor of `shape` into one index for each dimension.
    fn coordinates(&self, shape: &[usize]) -> Result<Vec<Tensor>> {
        let (mut rest, mut coordinates) = (self.clone(), Vec::new());
        for &size in shape[1..].iter().rev() {
            let quotient = rest.div_trunc(size.max(1))?;
            coordinates.push(rest.sub(&quotient.mul(size)?)?.known_below(size));
            rest = quotient;
        }
        coordinates.push(rest.known_below(shape[0]));
        coordinates.reverse();
        Ok(coordinates)
    }
}

fn true_places(flags: &[u8]) -> Result<Vec<i64>> {
    let count = flags.iter().filter(|&&flag| flag != 0).count();
    // Always writing, and advancing only on a hit, leaves no branch to mispredict.
    let (mut places, mut next) = (crate::room_for(count + 1)?, 0);
    places.resize(count + 1, 0);
    for (place, &flag) in flags.iter().enumerate() {
        places[next] = place as i64;
        next += usize::from(flag != 0);
    }
    places.truncate(count);
    Ok(places)
}
