//! What a tensor knows of its past, and how views and in-place writes keep that true.
//!
//! A write through a view gives the *base* a new history. Every view notices the base's new
//! version when it is next used, and derives its own history from the base again.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use super::lock;
use super::mode::Mode;
use super::node::{Edge, Saved};
use crate::body::Form;
use crate::prelude::*;

pub(super) const REQUIRES_GRAD: u8 = 1;
pub(super) const DUAL: u8 = 2;
pub(super) const RETAINS_GRAD: u8 = 4;
const INFERENCE: u8 = 8;
const VIEW: u8 = 16;
/// It shares memory with the input of a custom function or a transform, whose history a write
/// would leave stale.
pub(super) const ALIASES_INPUT: u8 = 32;

/// The autograd part of a tensor. The flags answer the common questions without the lock.
pub(crate) struct State {
    flags: AtomicU8,
    view: Option<ViewOf>,
    links: Mutex<Links>,
}

#[derive(Default)]
pub(super) struct Links {
    /// The node that made the tensor or, for a leaf that has been used, its accumulator.
    pub edge: Option<Edge>,
    pub grad: Option<Tensor>,
    pub tangents: Vec<(u32, Tensor)>,
}

struct ViewOf {
    /// Never a view itself.
    base: Tensor,
    /// The version at which the view's history was derived.
    seen: AtomicU32,
    kind: ViewKind,
}

/// How a view was made, which decides whether a write through it can be recorded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ViewKind {
    Single,
    OneOfMany,
    Unrecorded,
}

impl State {
    #[inline]
    fn new(flags: u8, view: Option<ViewOf>) -> Self {
        Self { flags: AtomicU8::new(flags), view, links: Mutex::default() }
    }

    /// The state of a tensor with new data.
    #[inline]
    pub fn fresh() -> Self {
        Self::new(if Mode::current().inference { INFERENCE } else { 0 }, None)
    }

    /// The state of an alias that has no history.
    #[inline]
    pub fn blank(&self) -> Self {
        Self::new(self.flags.load(Relaxed) & INFERENCE, None)
    }
}

impl Tensor {
    #[inline]
    pub(super) fn has(&self, flags: u8) -> bool {
        self.0.autograd.flags.load(Relaxed) & flags != 0
    }

    pub(super) fn set_flag(&self, flag: u8, on: bool) {
        let flags = &self.0.autograd.flags;
        if on {
            flags.fetch_or(flag, Relaxed)
        } else {
            flags.fetch_and(!flag, Relaxed)
        };
    }

    #[inline]
    pub(super) fn links(&self) -> MutexGuard<'_, Links> {
        lock(&self.0.autograd.links)
    }

    #[inline]
    fn view_of(&self) -> Option<&ViewOf> {
        self.0.autograd.view.as_ref().filter(|_| self.has(VIEW))
    }

    /// The tensor that this is a view of.
    #[doc(hidden)]
    pub fn base(&self) -> Option<Tensor> {
        self.view_of().map(|view| view.base.clone())
    }

    /// The base, unless `set_data` has given it other data since.
    fn live_view(&self) -> Option<&ViewOf> {
        self.view_of().filter(|view| view.base.shares_storage(self))
    }

    pub(crate) fn is_live_view(&self) -> bool {
        self.live_view().is_some()
    }

    pub(crate) fn forget_base(&self) {
        self.refresh();
        self.set_flag(VIEW, false);
    }

    /// Whether this tensor was made in inference mode.
    #[doc(hidden)]
    #[inline]
    pub fn is_inference(&self) -> bool {
        self.has(INFERENCE)
    }

    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        !self.has(REQUIRES_GRAD | DUAL | VIEW)
    }

    #[inline]
    pub(super) fn is_dual(&self) -> bool {
        self.has(DUAL)
    }

    /// Whether an operation on this tensor would now be differentiated, in either mode.
    #[inline]
    pub(crate) fn is_tracked(&self) -> bool {
        self.is_tracked_in(Mode::current())
    }

    /// Whether an operation on this tensor would now record a derivative, in either mode.
    #[cfg(feature = "linalg")]
    pub(crate) fn needs_derivative(&self) -> bool {
        self.is_tracked_in(Mode::current())
    }

    #[inline]
    pub(super) fn is_tracked_in(&self, mode: Mode) -> bool {
        let reverse = if mode.records() { REQUIRES_GRAD } else { 0 };
        let wanted = reverse | if mode.ceiling > 0 { DUAL } else { 0 };
        if wanted == 0 {
            return false;
        }
        self.refresh();
        self.has(wanted)
    }

    /// A view with no history yet; the caller states its derivative.
    pub(crate) fn new_view(&self, form: Form, kind: ViewKind) -> Tensor {
        let mode = Mode::current();
        if !mode.views || self.is_inference() {
            return self.with_form(form);
        }
        let kind = if mode.records() { kind } else { ViewKind::Unrecorded };
        let (base, kind) = match self.view_of() {
            Some(view) => (&view.base, kind.max(view.kind)),
            None => (self, kind),
        };
        let view = ViewOf { base: base.clone(), seen: AtomicU32::new(self.version()), kind };
        self.sharing(form, State::new(VIEW, Some(view)))
    }

    /// Brings the history of a view up to date with writes to its base.
    #[inline]
    pub(super) fn refresh(&self) {
        if let Some(view) = self.view_of()
            && view.seen.load(Relaxed) != self.version()
        {
            self.derive_from_base(view);
        }
    }

    #[cold]
    fn derive_from_base(&self, view: &ViewOf) {
        view.seen.store(self.version(), Relaxed);
        if !view.base.has(REQUIRES_GRAD | DUAL) || !self.is_live_view() {
            return;
        }
        let mode = Mode { grad: view.kind != ViewKind::Unrecorded, ..Mode::RECORDING };
        mode.within(|| {
            // Only a tangent's allocation can fail, and the next operation then meets that itself.
            if let Ok(window) = view.base.as_window(self.detach()) {
                self.take_history(&window);
            }
        });
    }

    /// Where this tensor's gradient goes, if it needs one.
    #[inline]
    pub(super) fn edge(&self) -> Option<Edge> {
        self.refresh();
        if !self.has(REQUIRES_GRAD) {
            return None;
        }
        Some(self.links().edge.get_or_insert_with(|| self.new_accumulator()).clone())
    }

    pub(super) fn set_edge(&self, edge: Option<Edge>) {
        self.set_flag(REQUIRES_GRAD, edge.is_some());
        let old = std::mem::replace(&mut self.links().edge, edge);
        if self.has(RETAINS_GRAD) {
            self.move_retention(old.as_ref());
        }
    }

    /// As `set_edge`, without the lock if the tensor is new.
    #[inline]
    pub(super) fn set_first_edge(&mut self, edge: Edge) {
        if let Some(inner) = Arc::get_mut(&mut self.0)
            && let Ok(links) = inner.autograd.links.get_mut()
        {
            links.edge = Some(edge);
            *inner.autograd.flags.get_mut() |= REQUIRES_GRAD;
            return;
        }
        self.set_edge(Some(edge));
    }

    /// Takes over as much of the history of `source` as the current mode records.
    pub(crate) fn take_history(&self, source: &Tensor) {
        let mode = Mode::current();
        if mode.records() && source.requires_grad() {
            self.set_edge(source.edge());
        }
        if mode.ceiling > 0 {
            self.copy_tangents(source);
        }
    }

    /// An alias that requires grad and has a node to itself.
    pub(super) fn tracked_alias(&self) -> Result<Tensor> {
        let alias = self.identity(self.detach())?;
        alias.set_flag(REQUIRES_GRAD, true);
        alias.edge();
        Ok(alias)
    }

    /// Gives `out`, which has this tensor's values, this tensor's derivatives.
    pub(super) fn identity(&self, out: Tensor) -> Result<Tensor> {
        let mut derivative = Derivative::of("AliasBackward0", [self]);
        derivative.pointwise().each(out, |pass, _| Ok(pass.grad().clone()))
    }

    /// Refuses an in-place write that autograd forbids whatever is written.
    pub(crate) fn check_mutable(&self, op: &str) -> Result<()> {
        let mode = Mode::current();
        ensure!(
            mode.inference || !self.is_inference(),
            Runtime,
            "{op}: Inplace update to inference tensor outside InferenceMode is not allowed; clone \
             it first"
        );
        if !mode.records() {
            return Ok(());
        }
        let is_trained = |tensor: &Tensor| tensor.requires_grad() && tensor.is_leaf();
        ensure!(
            !is_trained(self),
            Runtime,
            "{op}: a leaf Variable that requires grad is being used in an in-place operation"
        );
        match self.view_of() {
            Some(view) if view.base.has(REQUIRES_GRAD) && self.is_live_view() => {
                self.check_recordable(op)?;
                ensure!(
                    !is_trained(&view.base),
                    Runtime,
                    "{op}: a view of a leaf Variable that requires grad is being used in an \
                     in-place operation"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Refuses to record a write through a view whose history cannot be rewritten.
    pub(crate) fn check_recordable(&self, op: &str) -> Result<()> {
        ensure!(
            !self.view_of().map_or(self, |view| &view.base).has(ALIASES_INPUT),
            Runtime,
            "{op}: this tensor is a view of the input of a custom Function or a transform, and is \
             being modified inplace; clone it first"
        );
        match self.live_view().filter(|_| Mode::current().records()).map(|view| view.kind) {
            Some(ViewKind::OneOfMany) => bail!(
                Runtime,
                "{op}: this view is the output of a function that returns multiple views, and \
                 cannot be modified inplace; use an out-of-place operation"
            ),
            Some(ViewKind::Unrecorded) => bail!(
                Runtime,
                "{op}: A view was created in no_grad mode and is being modified inplace with grad \
                 mode enabled; put both inside the no_grad block, or both outside"
            ),
            _ => Ok(()),
        }
    }

    /// Notes that this tensor has been overwritten with `value`, which has a history.
    pub(crate) fn rebase(&self, value: &Tensor) -> Result<()> {
        self.adopt_history(value)?;
        self.bump_version();
        Ok(())
    }

    /// As [`Tensor::rebase`], for a write that has been counted already.
    pub(crate) fn adopt_history(&self, value: &Tensor) -> Result<()> {
        match self.live_view() {
            Some(view) => {
                view.base.take_history(&view.base.with_window_replaced(self, value)?);
                view.seen.store(self.version().wrapping_sub(1), Relaxed);
            }
            None => self.take_history(value),
        }
        Ok(())
    }

    /// Refuses to record later writes to this tensor, which the input that it aliases would miss.
    pub(crate) fn mark_alias_of_input(&self) {
        self.set_flag(ALIASES_INPUT, true);
    }

    /// Has the node that made `value` keep this tensor, a copy of it, so that `value` can go.
    pub(crate) fn stand_in_for(&self, value: &Tensor) {
        let Some(edge) = value.edge().filter(|_| !value.is_dual()) else { return };
        for saved in lock(&edge.node.0.saved).iter_mut().flatten() {
            if matches!(saved, Saved::Tensor { output: Some(i), .. } if *i as usize == edge.output)
            {
                *saved = Saved::output(self, edge.output);
            }
        }
    }

    /// Whether this handle is the only way to its storage.
    pub(super) fn is_sole_owner(&self) -> bool {
        let base = self.0.autograd.view.as_ref().map(|view| &view.base);
        let is_alone = |tensor: &Tensor| tensor.handles() == 1 && tensor.shares_storage(self);
        self.handles() == 1
            && base.is_none_or(is_alone)
            && self.pin().storage().handles() == 1 + usize::from(base.is_some())
    }
}
