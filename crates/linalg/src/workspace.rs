//! The scratch memory of faer's algorithms, kept from one matrix of a batch to the next.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use rushlight_ir::{Result, error};

#[derive(Default)]
pub struct Workspace(Option<MemBuffer>);

impl Workspace {
    /// Every call must ask for the same amount.
    pub fn stack(&mut self, needed: impl FnOnce() -> StackReq) -> Result<&mut MemStack> {
        let buffer = match self.0.take() {
            Some(buffer) => buffer,
            None => MemBuffer::try_new(needed())
                .map_err(|_| error!(OutOfMemory, "cpu: out of memory in a factorisation"))?,
        };
        Ok(MemStack::new(self.0.insert(buffer)))
    }
}
