//! Elements picked by index tensors. Every indexing operation reads or writes a [`Selection`].

use rushlight_ir::{Check, Combine, Error, ErrorKind, Routine, Ty};

use crate::prelude::*;

type Indices = SmallVec<[Tensor; 2]>;

/// Where each element of a selection is in the tensor that it is taken from.
#[derive(Clone)]
struct Geometry {
    shape: Shape,
    /// For each dimension of `shape`, the tensor's dimension that it walks along, if any.
    walks: SmallVec<[Option<usize>; 5]>,
    /// The tensor's dimension that each index tensor picks from.
    indexed: SmallVec<[usize; 2]>,
    /// How many dimensions of `shape` follow those that the indices broadcast to.
    trailing: usize,
    /// Whether negative indices count from the end.
    wrap: bool,
    /// Whom a GPU blames for a bad index.
    check: Check,
}

/// Index tensors, and how they pick elements from a tensor with any strides.
#[derive(Clone)]
pub(super) struct Selection {
    geometry: Geometry,
    indices: Indices,
}

impl Selection {
    /// As in `gather`: `index` gives the place along `axis`, and its own position the others.
    pub fn along(axis: usize, index: &Tensor) -> Self {
        let geometry = Geometry {
            shape: Shape::from_slice(index.shape()),
            walks: (0..index.rank()).map(|dim| (dim != axis).then_some(dim)).collect(),
            indexed: smallvec![axis],
            trailing: 0,
            wrap: false,
            check: Check::ANY,
        };
        Self { geometry, indices: smallvec![index.clone()] }
    }

    /// As in `index_select`: whole slices of a tensor of `shape`.
    pub fn slices(shape: &[usize], axis: usize, index: &Tensor) -> Self {
        Self::broadcast(shape, smallvec![axis], smallvec![index.clone()], index.shape())
    }

    /// As in NumPy: the indices broadcast to `common`, which takes the place of the `indexed`
    /// dimensions if those are neighbours, and otherwise comes first.
    pub fn broadcast(
        shape: &[usize],
        indexed: SmallVec<[usize; 2]>,
        indices: Indices,
        common: &[usize],
    ) -> Self {
        let adjacent = indexed.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let first = if adjacent { indexed[0] } else { 0 };
        let free = (0..shape.len()).filter(|dim| !indexed.contains(dim));
        let mut walks: SmallVec<[_; 5]> = free.clone().map(Some).collect();
        let mut shape: Shape = free.map(|dim| shape[dim]).collect();
        let trailing = shape.len() - first;
        shape.insert_from_slice(first, common);
        walks.insert_many(first, common.iter().map(|_| None));
        let geometry = Geometry { shape, walks, indexed, trailing, wrap: false, check: Check::ANY };
        Self { geometry, indices }
    }

    /// Lets negative indices count from the end.
    pub fn wrapping(mut self) -> Self {
        self.geometry.wrap = true;
        self
    }

    pub fn shape(&self) -> &[usize] {
        &self.geometry.shape
    }

    /// Checks the indices that are on the CPU against `tensor`, and moves them to its device.
    /// Those on a GPU are checked as it runs.
    pub fn checked(mut self, op: &'static str, kind: ErrorKind, tensor: &Tensor) -> Result<Self> {
        self.geometry.check = Check { op, kind, problem: None };
        let selects_nothing = self.shape().contains(&0);
        for (index, &dim) in self.indices.iter_mut().zip(&self.geometry.indexed) {
            if index.device() != Device::Cpu {
                same_device(op, [tensor, &*index])?;
            }
            let size = tensor.extent(dim) as i64;
            if index.numel() > 0 && !(selects_nothing && size > 0) {
                let lowest = if self.geometry.wrap { -size } else { 0 };
                if size == 0 {
                    return Err(Error::new(kind, format!("{op}: dimension {dim} is empty")));
                }
                if let Some(stray) = index.value_outside(lowest, size - 1)? {
                    let place = format!("dimension {dim} with size {size}");
                    let message = format!("{op}: index {stray} is out of bounds for {place}");
                    return Err(Error::new(kind, message));
                }
            }
            *index = index.to_device(tensor.device())?;
        }
        Ok(self)
    }

    /// The selected elements of `x`.
    pub fn read(&self, name: &'static str, x: &Tensor) -> Result<Tensor> {
        self.differentiate_read(name, x, self.fetch(x)?)
    }

    /// Gives `out`, which holds the selected elements of `x`, its derivative.
    pub fn differentiate_read(
        &self,
        name: &'static str,
        x: &Tensor,
        out: Tensor,
    ) -> Result<Tensor> {
        if !x.is_tracked() {
            return Ok(out);
        }
        let geometry = self.geometry.clone();
        let tangent = |t: &[Tensor]| self.read(name, &t[0]);
        self.derivative(name, &[x]).linear(&tangent).each(out, move |pass, _| {
            geometry.with_saved(pass)?.spread(pass.grad(), pass.input_shape(0))
        })
    }

    /// The transpose of `read`: zeros of `shape`, with `values` added at the selected places.
    pub fn spread(&self, values: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let zeros = Tensor::filled(shape, 0, values.dtype(), values.device())?;
        if values.is_tracked() {
            return self.written("IndexPutBackward0", &zeros, values, Combine::Add);
        }
        self.store(&zeros, values, Combine::Add)?;
        Ok(zeros)
    }

    /// A copy of `x` in which `source`, broadcast, is combined into the selected places.
    pub fn written(
        &self,
        name: &'static str,
        x: &Tensor,
        source: &Tensor,
        combine: Combine,
    ) -> Result<Tensor> {
        let out = x.allocate_like(x.dtype())?;
        out.write_copy(x)?;
        self.store(&out, source, combine)?;
        let geometry = self.geometry.clone();
        if matches!(combine, Combine::Replace | Combine::Add) {
            let tangent = |t: &[Tensor]| self.written(name, &t[0], &t[1], combine);
            return self.derivative(name, &[x, source]).linear(&tangent).each(
                out,
                move |pass, input| {
                    let (selection, grad) = (geometry.with_saved(pass)?, pass.grad());
                    match (input, combine) {
                        (0, Combine::Add) => Ok(grad.clone()),
                        (0, _) => selection.written(name, grad, &grad.constant(0)?, combine),
                        _ => selection.read("GatherBackward0", grad),
                    }
                },
            );
        }
        self.derivative(name, &[x, source]).save(x).save(source).jointly(out, move |pass| {
            let (selection, first) = (geometry.with_saved(pass)?, geometry.indexed.len());
            let (x, source) = (pass.saved(first)?, pass.saved(first + 1)?);
            let source = source.expand(selection.shape())?;
            let (to_x, to_source) = match combine {
                Combine::Mul => selection.product_gradients(pass.grad(), x, &source)?,
                _ => selection.extreme_gradients(pass.grad(), x, &source, combine)?,
            };
            Ok(smallvec![Some(to_x), Some(to_source)])
        })
    }

    /// The in-place form of `written`. Without autograd it touches only the selected places.
    pub fn write(
        &self,
        op: &'static str,
        name: &'static str,
        x: &Tensor,
        source: &Tensor,
        combine: Combine,
    ) -> Result<()> {
        if x.is_tracked() || source.is_tracked() {
            return x.update(op, |x| self.written(name, x, source, combine));
        }
        x.check_writable(op)?;
        self.store(x, source, combine)?;
        x.bump_version();
        Ok(())
    }

    /// Starts a derivative that keeps the indices in its first slots.
    fn derivative<'a, 'j>(&self, name: &'static str, inputs: &[&'a Tensor]) -> Derivative<'a, 'j> {
        let mut derivative = Derivative::of(name, inputs.iter().copied());
        for index in &self.indices {
            derivative.save(index);
        }
        derivative
    }

    fn product_gradients(
        &self,
        grad: &Tensor,
        x: &Tensor,
        source: &Tensor,
    ) -> Result<(Tensor, Tensor)> {
        let name = "ScatterReduceBackward0";
        let is_zero = source.eq(0.0)?;
        let others =
            |values: Tensor| self.read(name, &self.spread(&values, x.shape())?)?.sub(&values);
        let nonzero = source.masked_fill(&is_zero, 1.0)?;
        let product = self.written(name, &grad.mul(x)?, &nonzero, Combine::Mul)?;
        let from_nonzero = self.read(name, &product)?.div(&nonzero)?;
        // A lone other zero stays a factor, since the second derivative depends on it.
        let zeros = others(is_zero.to_dtype(DType::I32)?)?;
        let lone = zeros.eq(1)?.choose(&others(is_zero.choose(source, 0.0)?)?, 0.0)?;
        let to_source = from_nonzero.mul(&lone.masked_fill(&zeros.eq(0)?, 1.0)?)?;
        Ok((self.written(name, grad, source, Combine::Mul)?, to_source))
    }

    /// Ties share the gradient.
    fn extreme_gradients(
        &self,
        grad: &Tensor,
        x: &Tensor,
        source: &Tensor,
        combine: Combine,
    ) -> Result<(Tensor, Tensor)> {
        let name = "ScatterReduceBackward0";
        let peak = untracked(|| self.written(name, x, source, combine))?;
        let (x_wins, source_wins) = (x.eq(&peak)?, source.eq(&self.fetch(&peak)?)?);
        let winners = self.spread(&source_wins.to_dtype(DType::I32)?, x.shape())?.add(&x_wins)?;
        let share = grad.div(&winners)?;
        Ok((x_wins.choose(&share, 0.0)?, source_wins.choose(&self.read(name, &share)?, 0.0)?))
    }

    /// `read`, without a derivative.
    pub fn fetch(&self, x: &Tensor) -> Result<Tensor> {
        let out = Tensor::allocate(self.shape(), x.dtype(), x.device())?;
        if out.numel() == 0 {
            return Ok(out);
        }
        if x.dtype().is_complex() {
            let pairs = untracked(|| x.resolve_conj())?.stored_pairs();
            self.of_pairs(&pairs).fetch_into(&pairs, &out.stored_pairs())?;
        } else {
            self.fetch_into(x, &out)?;
        }
        out.inherit_value_range(x);
        Ok(out)
    }

    fn fetch_into(&self, x: &Tensor, out: &Tensor) -> Result<()> {
        let (origins, shifts) = self.places(x)?;
        out.write(Primitive::Gather, x.dtype(), &[(&origins).into(), (&shifts).into()])
    }

    fn store(&self, target: &Tensor, source: &Tensor, combine: Combine) -> Result<()> {
        if self.shape().contains(&0) {
            return Ok(());
        }
        untracked(|| {
            let dtype = target.dtype();
            let source = source.to(target.device(), dtype)?;
            if dtype.is_complex() {
                let linear = matches!(combine, Combine::Replace | Combine::Add);
                ensure!(
                    linear,
                    NotImplemented,
                    "scatter: {combine:?} is not implemented for {dtype}"
                );
                let source = if target.is_conj() { source.conj()? } else { source };
                let (pairs, source) =
                    (target.stored_pairs(), source.resolve_conj()?.stored_pairs());
                return self.of_pairs(&pairs).store(&pairs, &source, combine);
            }
            let working = routine_dtype(dtype);
            if combine != Combine::Replace && working != dtype {
                let wide = target.to_dtype(working)?;
                self.store(&wide, &source, combine)?;
                return target.write_copy(&wide);
            }
            let source =
                if source.storage().is(&target.storage()) { source.copy()? } else { source };
            let (origins, shifts) = self.places(target)?;
            let inputs = [&source.expand(self.shape())?, &shifts];
            run_routine(Routine::Scatter(combine), &inputs, &[&origins])
        })
    }

    /// This selection, of a complex tensor seen as `pairs`.
    fn of_pairs(&self, pairs: &Tensor) -> Self {
        let mut selection = self.clone();
        let geometry = &mut selection.geometry;
        geometry.shape.push(2);
        geometry.walks.push(Some(pairs.rank() - 1));
        geometry.trailing += 1;
        if pairs.rank() == 1 {
            // A 0-d tensor has no dimension to index: point past the pair's.
            geometry.indexed[0] = 1;
        }
        selection
    }

    /// The elements of `x` at index 0, and how far the selected ones are from those in the storage.
    fn places(&self, x: &Tensor) -> Result<(Tensor, Tensor)> {
        let Geometry { shape, walks, indexed, trailing, wrap, check } = &self.geometry;
        let stride = |dim: usize| x.strides().get(dim).copied().unwrap_or(0);
        let integer = |primitive, a: &Tensor, b: Operand| {
            Tensor::compute("index", primitive, DType::I64, &[a.into(), b], DType::I64)
        };
        let shift = |place: usize| {
            let dim = indexed[place];
            let index = self.indices[place].checked_below(*check, x.extent(dim), *wrap)?;
            match stride(dim) {
                1 => Ok(index),
                step => integer(Primitive::Binary(BinaryOp::Mul), &index, (step as i64).into()),
            }
        };
        let shifts = (1..indexed.len()).try_fold(shift(0)?, |total, place| {
            integer(Primitive::Binary(BinaryOp::Add), &total, (&shift(place)?).into())
        })?;

        let mut spread = Layout::new(shape, &Strides::from_elem(0, shape.len()), 0);
        let first = shape.len() - trailing - shifts.rank();
        for (dim, (size, step)) in shifts.layout().dims().enumerate() {
            spread.strides[first + dim] = if size == 1 { 0 } else { step };
        }
        let strides: Strides = walks.iter().map(|walk| walk.map_or(0, stride)).collect();
        let origins = Layout::new(shape, &strides, x.layout().offset);
        Ok((x.with_layout(origins), shifts.with_layout(spread)))
    }
}

impl Geometry {
    /// The selection whose indices a derivative saved first.
    fn with_saved(&self, pass: &Pass) -> Result<Selection> {
        let indices = (0..self.indexed.len()).map(|slot| pass.saved(slot).cloned());
        Ok(Selection { geometry: self.clone(), indices: indices.collect::<Result<_>>()? })
    }
}

/// The dtype as which sort and scatter routines handle a real `dtype`.
pub(super) fn routine_dtype(dtype: DType) -> DType {
    match Ty::of(dtype) {
        Ty::Bool => DType::I32,
        Ty::U64 => DType::I64,
        other => other.dtype(),
    }
}

impl Tensor {
    /// A 0-d tensor with this one's dtype and device.
    pub(super) fn constant(&self, value: impl Into<Scalar>) -> Result<Tensor> {
        Tensor::filled(&[], value.into(), self.dtype(), self.device())
    }

    /// Whether what is known of this tensor's values holds for its whole storage.
    pub(crate) fn fills_storage(&self) -> bool {
        self.layout().is_dense() && self.numel() * self.dtype().size() == self.storage().bytes()
    }

    /// On the CPU, an integer of this tensor that is outside `low..=high`, if there is one. What is
    /// known of the storage often answers without running anything.
    pub(crate) fn value_outside(&self, low: i64, high: i64) -> Result<Option<i64>> {
        let within = |(least, most): (i64, i64)| low <= least && most <= high;
        if self.device() != Device::Cpu || self.value_range().is_some_and(within) {
            return Ok(None);
        }
        if self.is_batched() {
            return self.all_samples()?.value_outside(low, high);
        }
        let values = self.to_vec::<i64>()?;
        let widen = |(least, most): (i64, i64), &value: &i64| (least.min(value), most.max(value));
        let (least, most) = values.iter().fold((i64::MAX, i64::MIN), widen);
        if self.fills_storage() && !rushlight_engine::is_retry() {
            self.set_value_range(least, most);
        }
        Ok((!within((least, most))).then_some(if most > high { most } else { least }))
    }
}
