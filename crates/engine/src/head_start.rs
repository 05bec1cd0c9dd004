//! Cuts a queue early, so that a GPU works while the host is still describing the rest of a step.
//!
//! A read leaves the GPU idle. The first cut after one comes as soon as there is a little work, and
//! each later one waits for twice as much: the GPU is then busy with what it has. The work is
//! estimated from shapes alone, so every step of a loop is cut at the same places.

use rushlight_ir::{ConvPass, Routine};

use crate::Region;

/// A large GPU, in nanoseconds. A smaller one only has more to do at each cut.
const FIRST_CUT: f64 = 80_000.0;
const COST_OF_A_LAUNCH: f64 = 4_000.0;
const BYTES_MOVED: f64 = 3_000.0;
const MULTIPLY_ADDS: f64 = 25_000.0;
const GAIN_OF_HALVES: f64 = 10.0;

#[derive(Default)]
pub(crate) struct HeadStart {
    /// The routines that are queued. The kernels between them are not known before planning.
    queued: f64,
    cuts: i32,
}

impl HeadStart {
    pub fn add(&mut self, routine: Routine, inputs: &[Region], outputs: &[Region]) {
        let numel = |region: &Region| region.layout.numel() as f64;
        let side =
            |region: &Region, back: usize| region.layout.shape[region.layout.rank() - back] as f64;
        let filter = |weights: &Region| numel(weights) / side(weights, 5);
        let multiply_adds = match routine {
            Routine::Matmul(_)
            | Routine::SemiringMatmul(_)
            | Routine::IntMatmul
            | Routine::ScaledMatmul { .. } => numel(&outputs[0]) * side(&inputs[0], 1),
            Routine::Conv { pass: ConvPass::Forward, .. } => {
                numel(&outputs[0]) * filter(&inputs[1])
            }
            Routine::Conv { pass: ConvPass::InputGrad, .. } => {
                numel(&inputs[0]) * filter(&inputs[1])
            }
            Routine::Conv { pass: ConvPass::WeightGrad, .. } => {
                numel(&inputs[0]) * filter(&outputs[0])
            }
            Routine::Attention(_) | Routine::AttentionGrad(_) => {
                outputs.len() as f64 * numel(&inputs[0]) * side(&inputs[1], 2)
            }
            _ => 0.0,
        };
        let rate = MULTIPLY_ADDS * if inputs[0].dtype.size() == 2 { GAIN_OF_HALVES } else { 1.0 };
        let bytes: f64 =
            inputs.iter().chain(outputs).map(|x| numel(x) * x.dtype.size() as f64).sum();
        self.queued += COST_OF_A_LAUNCH + (multiply_adds / rate).max(bytes / BYTES_MOVED);
    }

    pub fn is_due(&self) -> bool {
        self.queued >= FIRST_CUT * 2f64.powi(self.cuts)
    }

    pub fn note_flush(&mut self) {
        self.cuts += i32::from(self.is_due());
        self.queued = 0.0;
    }

    pub fn note_wait(&mut self) {
        self.cuts = 0;
    }
}
