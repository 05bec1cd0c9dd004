//! Forward mode. Each tangent belongs to a level, so that derivatives nest: while the tangent of
//! one level is computed, only the lower (outer) levels are carried.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use super::backward::nested_grad;
use super::history::DUAL;
use super::lock;
use super::mode::Mode;
use super::node::{Saved, SavedList, Slot};
use super::pass::Rule;
use crate::prelude::*;
use crate::tensor::Inner;

/// How an operation's tangent follows from its rule for backward.
#[derive(Clone, Copy)]
pub(super) enum Jvp<'a> {
    /// The rule is linear in the gradient, and its own backward pass is the JVP.
    Transposed,
    Pointwise,
    Linear(&'a dyn Fn(&[Tensor]) -> Result<Tensor>),
}

struct Level {
    number: u32,
    /// A tangent's history may hold its own primal, so leaving the level must part the two.
    duals: Vec<Weak<Inner>>,
}

static LEVELS: Mutex<Vec<Level>> = Mutex::new(Vec::new());
static HAS_LEVEL: AtomicBool = AtomicBool::new(false);

pub(super) fn has_dual_level() -> bool {
    HAS_LEVEL.load(Ordering::Relaxed)
}

/// Opens a level inside all that are open.
pub fn enter_dual_level() -> usize {
    let mut levels = lock(&LEVELS);
    let number = levels.last().map_or(0, |level| level.number + 1);
    levels.push(Level { number, duals: Vec::new() });
    HAS_LEVEL.store(true, Ordering::Relaxed);
    number as usize
}

/// Closes a level, and drops its tangents.
pub fn exit_dual_level(level: usize) -> Result<()> {
    let mut levels = lock(&LEVELS);
    let place = find_level(&levels, level)?;
    let Level { number, duals } = levels.remove(place);
    HAS_LEVEL.store(!levels.is_empty(), Ordering::Relaxed);
    drop(levels);
    for dual in duals.iter().filter_map(Weak::upgrade) {
        Tensor(dual).clear_tangents(|level| level == number);
    }
    Ok(())
}

/// The open levels, outermost first.
pub fn dual_levels() -> Vec<usize> {
    lock(&LEVELS).iter().map(|level| level.number as usize).collect()
}

fn find_level(levels: &[Level], level: usize) -> Result<usize> {
    let place = levels.iter().position(|open| open.number as usize == level);
    place.ok_or_else(|| error!(Runtime, "forward mode: dual level {level} is not open"))
}

/// The value of `function` at `primals`, and its derivative in the direction of `tangents`.
pub fn jvp(
    function: impl FnOnce(&[Tensor]) -> Result<Tensor>,
    primals: &[Tensor],
    tangents: &[Tensor],
) -> Result<(Tensor, Tensor)> {
    let (count, given) = (primals.len(), tangents.len());
    ensure!(count == given, Runtime, "jvp: got {count} primals and {given} tangents");
    let level = enter_dual_level();
    let duals =
        primals.iter().zip(tangents).map(|(primal, tangent)| primal.make_dual(tangent, level));
    let result =
        duals.collect::<Result<Vec<_>>>().and_then(|duals| function(&duals)?.unpack_dual(level));
    exit_dual_level(level)?;
    let (value, tangent) = result?;
    let tangent = tangent.map_or_else(|| value.filled_like(0), Ok)?;
    Ok((value, tangent))
}

impl Tensor {
    /// An alias of this tensor that carries `tangent` at `level`.
    #[doc(hidden)]
    pub fn make_dual(&self, tangent: &Tensor, level: usize) -> Result<Tensor> {
        ensure!(
            is_differentiable(self.dtype()) && is_differentiable(tangent.dtype()),
            Value,
            "make_dual: the primal and tangent must be floating point or complex, not {} and {}",
            self.dtype(),
            tangent.dtype()
        );
        ensure!(
            self.tangent(level).is_none(),
            Runtime,
            "make_dual: the primal already has a tangent at level {level}"
        );
        let dual = self.identity(self.detach())?;
        dual.set_tangent(tangent, level)?;
        Ok(dual)
    }

    /// An alias of this tensor without its tangent at `level`, and that tangent.
    #[doc(hidden)]
    pub fn unpack_dual(&self, level: usize) -> Result<(Tensor, Option<Tensor>)> {
        let primal = self.identity(self.detach())?;
        primal.clear_tangents(|own| own as usize == level);
        Ok((primal, self.tangent(level)))
    }

    /// The tangent at `level`.
    #[doc(hidden)]
    pub fn tangent(&self, level: usize) -> Option<Tensor> {
        self.refresh();
        let links = self.links();
        links.tangents.iter().find(|(own, _)| *own as usize == level).map(|pair| pair.1.clone())
    }

    /// Sets or replaces the tangent at `level`.
    #[doc(hidden)]
    pub fn set_tangent(&self, tangent: &Tensor, level: usize) -> Result<()> {
        ensure!(
            tangent.shape() == self.shape(),
            Runtime,
            "forward mode: a tangent of shape {} does not fit a tensor of shape {}",
            ShapeText(tangent.shape()),
            ShapeText(self.shape())
        );
        find_level(&lock(&LEVELS), level)?;
        self.put_tangent(level as u32, tangent.to(self.device(), self.dtype())?);
        Ok(())
    }

    fn put_tangent(&self, level: u32, tangent: Tensor) {
        self.clear_tangents(|own| own == level);
        let mut levels = lock(&LEVELS);
        let Some(Level { duals, .. }) = levels.iter_mut().find(|open| open.number == level) else {
            return;
        };
        if duals.len() == duals.capacity() {
            duals.retain(|dual| dual.strong_count() > 0);
            duals.reserve(duals.len());
        }
        duals.push(Arc::downgrade(&self.0));
        self.links().tangents.push((level, tangent));
        self.set_flag(DUAL, true);
    }

    pub(super) fn clear_tangents(&self, is_cleared: impl Fn(u32) -> bool) {
        let mut links = self.links();
        let removed: Vec<_> = links.tangents.extract_if(.., |pair| is_cleared(pair.0)).collect();
        self.set_flag(DUAL, !links.tangents.is_empty());
        drop(links);
        drop(removed);
    }

    /// Replaces this tensor's tangents by those of `source`.
    pub(super) fn copy_tangents(&self, source: &Tensor) {
        source.refresh();
        if self.is_dual() || source.is_dual() {
            let tangents = source.links().tangents.clone();
            self.clear_tangents(|_| true);
            tangents.into_iter().for_each(|(level, tangent)| self.put_tangent(level, tangent));
        }
    }
}

/// Gives the outputs of an operation their tangents, level by level from the outermost.
pub(super) fn carry(
    jvp: Jvp,
    rule: &Rule,
    inputs: &[Option<&Tensor>],
    saved: &[Saved],
    outputs: &[Tensor],
) -> Result<()> {
    let mode = Mode::current();
    let with_history = |value: &Saved| match value {
        Saved::Tensor { output: Some(output), .. } => Saved::input(&outputs[*output as usize]),
        other => other.clone(),
    };
    let values: SavedList = saved.iter().map(with_history).collect();
    for level in dual_levels().into_iter().filter(|&level| level < mode.ceiling as usize) {
        let tangents: Grads = inputs.iter().map(|input| (*input)?.tangent(level)).collect();
        if tangents.iter().all(Option::is_none) {
            continue;
        }
        let slots: Vec<_> = tangents.iter().map(|tangent| tangent.as_ref().map(Slot::of)).collect();
        let slots: Vec<_> = slots.iter().map(Option::as_ref).collect();
        let pass = Pass { grads: &[], saved: &values, inputs: &slots };
        Mode { ceiling: level as u32, views: false, ..mode }.within(|| -> Result<()> {
            let results = match (jvp, tangents.iter().cloned().collect::<Option<Vec<_>>>()) {
                (Jvp::Linear(apply), Some(all)) if outputs.len() == 1 => {
                    smallvec![Some(apply(&all)?)]
                }
                (Jvp::Pointwise, _) => smallvec![scaled(rule, &pass, &tangents, &outputs[0])?],
                _ => transposed(rule, &pass, &tangents, outputs)?,
            };
            for (output, tangent) in outputs.iter().zip(results) {
                if is_differentiable(output.dtype()) {
                    let tangent = tangent.map_or_else(|| output.filled_like(0), Ok)?;
                    let tangent = fitted(&tangent, output)?;
                    output.put_tangent(level as u32, tangent);
                }
            }
            Ok(())
        })?;
    }
    for value in saved {
        if let Saved::Tensor { tensor, output: Some(output), .. } = value {
            tensor.copy_tangents(&outputs[*output as usize]);
        }
    }
    Ok(())
}

/// The tangent with the shape, dtype and device of `output`.
fn fitted(tangent: &Tensor, output: &Tensor) -> Result<Tensor> {
    let cast = tangent.to(output.device(), output.dtype())?;
    if cast.shape() == output.shape() { Ok(cast) } else { cast.expand(output.shape())?.copy() }
}

/// A pointwise Jacobian is diagonal, so the rule applies to each input's tangent as it is.
fn scaled(rule: &Rule, pass: &Pass, tangents: &Grads, output: &Tensor) -> Result<Option<Tensor>> {
    let mut total: Option<Tensor> = None;
    for (input, tangent) in tangents.iter().enumerate() {
        let Some(tangent) = tangent else { continue };
        let mut only = vec![None; tangents.len()];
        only[input] = pass.inputs[input];
        let grads = [Some(fitted(tangent, output)?)];
        let mut terms = rule.formula.run(&Pass { grads: &grads, inputs: &only, ..*pass })?;
        if let Some(term) = terms.get_mut(input).and_then(Option::take) {
            total = Some(match total {
                Some(total) => total.add(&term)?,
                None => term,
            });
        }
    }
    Ok(total)
}

fn transposed(rule: &Rule, pass: &Pass, tangents: &Grads, outputs: &[Tensor]) -> Result<Grads> {
    let mut probes = Grads::new();
    let mut seeds = Vec::new();
    Mode { grad: true, inference: false, ..Mode::current() }.within(|| -> Result<()> {
        for output in outputs {
            let probe = || output.filled_like(0)?.tracked_alias();
            probes.push(is_differentiable(output.dtype()).then(probe).transpose()?);
        }
        let grads = rule.vjp(&Pass { grads: &probes, ..*pass })?;
        for ((grad, slot), tangent) in grads.into_iter().zip(pass.inputs).zip(tangents) {
            if let (Some(grad), Some(slot), Some(tangent)) = (grad, slot, tangent) {
                seeds.push((slot.conform(grad)?, tangent.clone()));
            }
        }
        Ok(())
    })?;
    nested_grad(&seeds, &probes)
}
