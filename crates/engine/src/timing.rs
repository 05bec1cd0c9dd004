//! Reads the devices' own clocks.

use std::fmt::Write;

use rushlight_ir::{Backend, Device, Mark, Result, ShapeText, Step};

use crate::plan_cache::Prepared;
use crate::{devices, state, switches};

/// Launches what this thread has queued on a device, and marks its end. `None` if the device has
/// no clock of its own.
pub fn mark(device: Device) -> Result<Option<Box<dyn Mark>>> {
    let backend = devices::backend(device)?;
    let mut engine = state::lock();
    engine.flush_queue(state::own_queue(device));
    let mark = backend.mark()?;
    backend.submit().map(|()| mark)
}

/// Times each launch of a plan, for `RUSHLIGHT_DEBUG=time`.
pub(crate) struct Stopwatch {
    backend: &'static dyn Backend,
    marks: Vec<Box<dyn Mark>>,
}

impl Stopwatch {
    pub fn if_asked(backend: &'static dyn Backend) -> Option<Self> {
        switches::PRINT_TIMES.then_some(())?;
        Some(Self { backend, marks: vec![backend.mark().ok()??] })
    }

    pub fn lap(&mut self) {
        self.marks.extend(self.backend.mark().ok().flatten());
    }

    pub fn print(&self, plan: &Prepared) {
        let mut text = String::new();
        for ((launch, _), ends) in plan.iter().zip(self.marks.windows(2)) {
            let micros = ends[1].seconds_since(&*ends[0]).map_or(f64::NAN, |seconds| seconds * 1e6);
            let _ = writeln!(text, "time: {micros:.1} us {}", summary(&launch.step));
        }
        eprint!("{text}");
    }
}

fn summary(step: &Step) -> String {
    match step {
        Step::Kernel(kernel) => {
            let (outer, inner) = kernel.shape.split_at(kernel.outer_rank);
            let (outer, inner, stores) = (ShapeText(outer), ShapeText(inner), kernel.stores.len());
            let (loads, steps) = (kernel.accesses.len() - stores, kernel.code.len());
            format!("kernel {outer} folding {inner}: {loads} in, {steps} steps, {stores} out")
        }
        Step::Routine(call) => {
            let shapes = call.inputs.iter().map(|view| ShapeText(&view.layout.shape).to_string());
            let (shapes, dtype) = (Vec::from_iter(shapes).join(" "), call.inputs[0].dtype);
            format!("{dtype} {shapes} {:?}", call.routine)
        }
    }
}
