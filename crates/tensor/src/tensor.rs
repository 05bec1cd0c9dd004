//! The tensor handle: what it is made of, and what can be asked of it without touching its data.

use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rushlight_engine::Storage;

use crate::autograd::State;
use crate::body::{Body, Form, Pinned};
use crate::prelude::*;
use crate::strides::{check_bounds, checked_bytes};

/// An array of numbers on a device, with PyTorch's views, in-place writes and gradients.
///
/// Cloning gives another handle to the same tensor; [`Tensor::copy`] copies the data.
#[derive(Clone)]
pub struct Tensor(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub body: Body,
    /// Counts in-place writes. Made when first shared or raised; until then the count is 0.
    version: OnceLock<Arc<AtomicU32>>,
    pub autograd: State,
    host: AtomicUsize,
}

impl Tensor {
    #[inline(always)]
    pub(crate) fn assemble(
        storage: Storage,
        form: Form,
        version: OnceLock<Arc<AtomicU32>>,
        autograd: State,
    ) -> Self {
        let body = Body::new(storage, form);
        Self(Arc::new(Inner { body, version, autograd, host: AtomicUsize::new(0) }))
    }

    /// A tensor with no history and a version counter of its own.
    #[inline]
    pub(crate) fn fresh(storage: Storage, form: Form) -> Self {
        Self::assemble(storage, form, OnceLock::new(), State::fresh())
    }

    /// A tensor that shares this one's storage and version counter.
    pub(crate) fn sharing(&self, form: Form, autograd: State) -> Self {
        Self::assemble(self.storage(), form, Arc::clone(self.counter()).into(), autograd)
    }

    /// A tensor with no history on another storage, whose writes count as writes to this one.
    pub(crate) fn sharing_version(&self, storage: Storage, form: Form) -> Self {
        Self::assemble(storage, form, Arc::clone(self.counter()).into(), self.0.autograd.blank())
    }

    /// The same storage under another form, with no history. The caller keeps it in bounds.
    pub(crate) fn with_form(&self, form: Form) -> Self {
        self.sharing(form, self.0.autograd.blank())
    }

    /// The same storage under another layout, with no history. The caller keeps it in bounds.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        self.with_form(Form { layout, ..*self.form() })
    }

    /// The stored bytes as another dtype, with no history. The caller keeps it in bounds.
    pub(crate) fn reinterpret(&self, layout: Layout, dtype: DType) -> Self {
        self.with_form(Form { layout, dtype, device: self.device(), conj: false })
    }

    /// Views the elements of a storage that `layout` names.
    #[doc(hidden)]
    pub fn from_storage(storage: Storage, layout: Layout, dtype: DType) -> Result<Self> {
        checked_bytes(&layout.shape, dtype)?;
        check_bounds("from_storage", &layout, dtype, storage.bytes())?;
        let device = storage.device();
        Ok(Self::fresh(storage, Form { layout, dtype, device, conj: false }))
    }

    #[inline]
    pub(crate) fn form(&self) -> &Form {
        self.0.body.form()
    }

    #[inline]
    pub(crate) fn pin(&self) -> Pinned<'_> {
        self.0.body.pin()
    }

    #[doc(hidden)]
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.form().layout
    }

    #[doc(hidden)]
    pub fn storage(&self) -> Storage {
        self.pin().storage().clone()
    }

    pub(crate) fn shares_storage(&self, other: &Tensor) -> bool {
        self.pin().storage().is(other.pin().storage())
    }

    /// The size of each dimension.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout().shape
    }

    /// How many elements apart the neighbours along each dimension are stored.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.layout().strides
    }

    /// Where in its storage the first element is, counted in elements.
    pub fn storage_offset(&self) -> usize {
        self.layout().offset
    }

    /// The number of dimensions.
    #[inline]
    pub fn rank(&self) -> usize {
        self.layout().rank()
    }

    /// The number of elements.
    #[inline]
    pub fn numel(&self) -> usize {
        self.layout().numel()
    }

    /// The size of one dimension; negative ones count from the end.
    pub fn size(&self, dim: i64) -> Result<usize> {
        ensure!(self.rank() > 0, Index, "size: dimension {dim} was asked of a 0-d tensor");
        Ok(self.shape()[wrap_dim("size", dim, self.rank())?])
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.form().dtype
    }

    /// Where the data lives.
    #[inline]
    pub fn device(&self) -> Device {
        self.form().device
    }

    /// Whether the elements are stored in row-major order without gaps.
    pub fn is_contiguous(&self) -> bool {
        self.layout().is_contiguous()
    }

    /// Whether this is a view that conjugates what is stored.
    pub fn is_conj(&self) -> bool {
        self.form().conj
    }

    /// Whether both are handles to one tensor.
    #[inline]
    pub fn is(&self, other: &Tensor) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A number that no other living tensor has.
    #[doc(hidden)]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// How many handles to this tensor exist.
    #[doc(hidden)]
    #[inline]
    pub fn handles(&self) -> usize {
        Arc::strong_count(&self.0)
    }

    /// A word, at first 0, in which a binding can note the host object that stands for this tensor.
    #[doc(hidden)]
    #[inline]
    pub fn host_slot(&self) -> &AtomicUsize {
        &self.0.host
    }

    /// How often this tensor or an alias of it has been written in place.
    #[doc(hidden)]
    #[inline]
    pub fn version(&self) -> u32 {
        self.0.version.get().map_or(0, |count| count.load(Ordering::Relaxed))
    }

    /// Notes an in-place write, so that autograd refuses values saved before it.
    #[doc(hidden)]
    pub fn bump_version(&self) {
        self.counter().fetch_add(1, Ordering::Relaxed);
    }

    fn counter(&self) -> &Arc<AtomicU32> {
        self.0.version.get_or_init(Arc::default)
    }

    /// The same data, cut off from the graph. Writes to it still count as writes to this tensor.
    pub fn detach(&self) -> Tensor {
        self.with_form(self.form().clone())
    }

    /// The same data, cut off from the graph and from autograd's check for overwritten values.
    #[doc(hidden)]
    pub fn data(&self) -> Tensor {
        let pinned = self.pin();
        let (storage, form) = (pinned.storage().clone(), pinned.form.clone());
        Self::assemble(storage, form, OnceLock::new(), self.0.autograd.blank())
    }

    /// Makes every handle to this tensor show the data of `source`, unseen by autograd.
    pub fn set_data(&self, source: &Tensor) -> Result<()> {
        ensure!(
            !self.requires_grad() || is_differentiable(source.dtype()),
            Runtime,
            "set_data: a tensor that requires grad must be floating point or complex, not {}",
            source.dtype()
        );
        let pinned = source.pin();
        let (storage, form) = (pinned.storage().clone(), pinned.form.clone());
        drop(pinned);
        self.forget_base();
        self.0.body.replace(storage, form);
        self.renew_accumulator();
        Ok(())
    }

    /// The lowest and highest integer that the storage is known to hold.
    pub(crate) fn value_range(&self) -> Option<(i64, i64)> {
        if self.is_batched() {
            return self.storage_of_all_samples().0.value_range();
        }
        self.pin().storage().value_range()
    }

    /// Vouches for every integer in the storage, until its next write.
    pub(crate) fn set_value_range(&self, low: i64, high: i64) {
        if !self.is_batched() {
            self.pin().storage().set_value_range(low, high);
        } else if let (storage, true) = self.storage_of_all_samples() {
            storage.set_value_range(low, high);
        }
    }
}

impl fmt::Debug for Tensor {
    /// Shows the values too if there are few, which runs the work they depend on.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({}, {}, {}", ShapeText(self.shape()), self.dtype(), self.device())?;
        if self.numel() <= 32
            && let Ok(values) = self.to_scalars()
        {
            let values: Vec<String> = values.iter().map(Scalar::to_string).collect();
            write!(f, ", [{}]", values.join(", "))?;
        }
        f.write_str(")")
    }
}
