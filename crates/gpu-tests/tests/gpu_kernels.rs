//! Seeded random kernels give the CPU's bytes, whatever their layouts, dtypes and passes.
//!
//! Their arithmetic is exact in any order, so that no tolerance can hide a misplaced element.

mod harness;

use harness::{Builder, Rng, cpu, devices, run};
use rushlight_ir::{Backend, BinaryOp, CompareOp, DType, Instr, Kernel, ReduceOp, Step, Store, Ty};

struct Generator {
    rng: Rng,
    kernel: Builder,
    /// The sizes of the buffers, and whether each is written.
    buffers: Vec<(usize, bool)>,
    scalars: Vec<u64>,
    /// `I32` values, and whether each may change along a row.
    values: Vec<(usize, bool)>,
    /// Whether all layouts allow vectors.
    aligned: bool,
}

impl Generator {
    fn new(seed: u64, points: usize) -> Self {
        let mut rng = Rng(seed);
        let aligned = rng.one_in(2);
        let rank = if points < 1000 { rng.below(5) } else { 1 + rng.below(3) };
        let mut shape = Vec::from_iter((0..rank).map(|_| rng.pick(&[2, 3, 5, 8, 37])));
        if rank > 0 {
            let long = rng.below(rank);
            shape[long] *= (points / shape.iter().product::<usize>()).max(1);
            shape[long] += 1 + rng.below(3);
            shape[rank - 1] = shape[rank - 1].next_multiple_of(if aligned { 4 } else { 1 });
        }
        let outer_rank = if rng.one_in(4) { rank } else { rng.below(rank.max(1)) };
        let (buffers, scalars, values) = Default::default();
        Self { rng, kernel: Builder::new(&shape, outer_rank), buffers, scalars, values, aligned }
    }

    /// An access in bytes of its own, which does not move along the axes that are `still`.
    fn access(&mut self, written: bool, still: &[usize], spare: usize) -> usize {
        let shape = self.kernel.0.shape.clone();
        let dtype = self.rng.pick(&DType::ALL[..13]);
        let mut order = Vec::from_iter((0..shape.len()).rev().filter(|axis| !still.contains(axis)));
        if !self.aligned && self.rng.one_in(2) {
            let turn = self.rng.below(order.len().max(1));
            order.rotate_left(turn);
        }
        let unit = if self.aligned { 4 } else { 1 };
        let (mut strides, mut offset) = (vec![0; shape.len()], self.rng.below(3) * unit);
        let mut extent = if !self.aligned && self.rng.one_in(4) { 2 } else { 1 };
        let lowest = offset;
        for axis in order {
            strides[axis] = extent as isize;
            if (!self.aligned || extent > 1) && self.rng.one_in(5) {
                strides[axis] *= -1;
                offset += extent * (shape[axis] - 1);
            }
            extent = extent * shape[axis] + self.rng.below(2) * unit;
        }
        let is_full = self.buffers.len() >= 4;
        let similar = self.buffers.iter().rposition(|&(_, other)| other == written);
        let buffer = similar.filter(|_| is_full || self.rng.one_in(5)).unwrap_or_else(|| {
            self.buffers.push((0, written));
            self.buffers.len() - 1
        });
        let start = self.buffers[buffer].0.div_ceil(dtype.size()).next_multiple_of(unit);
        self.buffers[buffer].0 = (start + lowest + extent + spare) * dtype.size();
        self.kernel.access(buffer, dtype, start + offset, &strides)
    }

    fn scalar(&mut self, bits: u64, ty: Ty) -> usize {
        self.scalars.push(bits);
        self.kernel.scalar(ty)
    }

    fn masked(&mut self, value: usize, mask: u64) -> usize {
        let mask = self.scalar(mask, Ty::I32);
        self.kernel.push(Instr::Binary(BinaryOp::And, value, mask), Ty::I32)
    }

    /// Mixes a new value with the one before, so that all of them reach the stores.
    fn add(&mut self, instr: Instr, ty: Ty, varies: bool) {
        let value = self.kernel.push(instr, ty);
        let mut value = self.kernel.cast(value, Ty::I32);
        let previous = self.values.iter().rev().find(|&&(_, other)| varies || !other);
        if let Some(&(previous, _)) = previous {
            let op = self.rng.pick(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Xor]);
            value = self.kernel.push(Instr::Binary(op, previous, value), Ty::I32);
        }
        self.values.push((value, varies));
    }

    fn load(&mut self, access: usize) {
        let ty = Ty::of(self.kernel.0.accesses[access].dtype);
        self.add(Instr::Load { access }, ty, self.kernel.0.moves_within_row(access));
    }

    fn latest(&self, may_vary: bool) -> usize {
        self.values.iter().rev().find(|&&(_, varies)| may_vary || !varies).unwrap().0
    }

    fn add_source(&mut self) {
        let still = Vec::from_iter((0..self.kernel.0.shape.len()).filter(|_| self.rng.one_in(4)));
        let access = self.access(false, &still, 8);
        let ty = Ty::of(self.kernel.0.accesses[access].dtype);
        let choice = self.rng.below(6);
        if choice < 2 {
            self.kernel.0.accesses[access].offset += self.rng.pick(&[0, (1 << 32) - 100]);
        }
        let instr = match choice {
            0 => Instr::Position { access },
            1 => {
                let seed = self.scalars.len();
                self.scalars.extend([self.rng.bits(), u64::from(u32::MAX) - 50]);
                self.kernel.0.scalars.extend([seed, seed + 1]);
                Instr::Random { access, seed, counter: seed + 1 }
            }
            2 => {
                let index = self.masked(self.latest(true), 7);
                let (index, size) = (self.kernel.cast(index, Ty::I64), self.scalar(8, Ty::I64));
                let shift =
                    self.kernel.push(Instr::CheckIndex { index, size, wrap: true }, Ty::I64);
                Instr::Gather { access, shift }
            }
            _ => return self.load(access),
        };
        self.add(instr, [Ty::I64, Ty::I32, ty][choice], true);
    }

    fn add_fold(&mut self) {
        let mut input = self.values.iter().rev().find(|value| value.1).unwrap().0;
        let ty = self.rng.pick(&[Ty::I32, Ty::I32, Ty::I64, Ty::U64, Ty::F32, Ty::Bool]);
        let mut op = self.rng.pick(&[ReduceOp::Sum, ReduceOp::Sum, ReduceOp::Max, ReduceOp::Min]);
        if ty == Ty::Bool {
            let low = self.masked(input, 1023);
            let zero = self.scalar(0, Ty::I32);
            input = self.kernel.push(Instr::Compare(CompareOp::Eq, low, zero), Ty::Bool);
            op = ReduceOp::Max;
        } else if ty == Ty::F32 && op == ReduceOp::Sum {
            input = self.masked(input, 15);
        }
        let input = self.kernel.cast(input, ty);
        self.add(Instr::Reduce(op, input), ty, false);
    }

    fn finish(mut self) -> (Kernel, Vec<Vec<u8>>, Vec<u64>) {
        let inner = Vec::from_iter(self.kernel.0.outer_rank..self.kernel.0.shape.len());
        let access = self.access(false, &[], 0);
        self.load(access);
        let mut outputs = Vec::new();
        for _ in 0..1 + self.rng.below(2) {
            let once_a_row = !inner.is_empty() && self.rng.one_in(2);
            let access = self.access(true, if once_a_row { &inner } else { &[] }, 0);
            if self.rng.one_in(3) {
                self.load(access);
            }
            outputs.push((access, once_a_row));
        }
        for _ in 0..1 + self.rng.below(3) {
            self.add_source();
            if !inner.is_empty() {
                (0..1 + self.rng.below(2)).for_each(|_| self.add_fold());
            }
        }
        if !inner.is_empty() && outputs.iter().any(|output| !output.1) {
            self.add(
                Instr::Binary(BinaryOp::Mul, self.values[0].0, self.latest(false)),
                Ty::I32,
                true,
            );
        }
        for (access, once_a_row) in outputs {
            let ty = Ty::of(self.kernel.0.accesses[access].dtype);
            let mut value = self.latest(!once_a_row);
            if matches!(self.kernel.0.accesses[access].dtype, DType::Bool | DType::F16) {
                value = self.masked(value, 0x1);
            }
            let value = self.kernel.cast(value, ty);
            self.kernel.0.stores.push(Store { access, value });
        }
        let buffers = self.buffers.iter().map(|&(bytes, _)| self.rng.bytes(bytes)).collect();
        (self.kernel.0, buffers, self.scalars)
    }
}

/// Returns how many kernels the device declined. `RUSHLIGHT_TEST_SCALE` multiplies their number.
fn compare(device: &dyn Backend, first_seed: u64, count: u64, points: usize) -> u64 {
    let scale = std::env::var("RUSHLIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let mut declined = 0;
    for seed in first_seed..first_seed + count * scale {
        let (kernel, buffers, scalars) = Generator::new(seed, points).finish();
        let step = Step::Kernel(kernel.clone());
        let expected = run(cpu(), &step, &buffers, &scalars).unwrap().unwrap();
        match run(device, &step, &buffers, &scalars) {
            Ok(Some(actual)) => assert!(actual == expected, "seed {seed} differs: {kernel}"),
            Ok(None) => declined += 1,
            Err(error) => panic!("seed {seed}: {error}\n{kernel}"),
        }
    }
    declined / scale
}

#[test]
fn small_kernels_agree_with_the_cpu() {
    for (device, seed) in devices().into_iter().zip([0, 10_000, 40_000]) {
        assert_eq!(compare(device, seed, 30, 600), 0);
    }
}

#[test]
fn kernels_large_enough_for_packs_and_stages_agree_with_the_cpu() {
    for (device, seed) in devices().into_iter().zip([20_000, 30_000, 50_000]) {
        assert_eq!(compare(device, seed, 16, 140_000), 0);
    }
}

#[test]
fn kernels_on_buffers_above_the_binding_limit_agree_with_the_cpu() {
    let device = pollster::block_on(rushlight_webgpu::open_with_binding_limit(1 << 17)).unwrap();
    // A few need more windows than there are bindings.
    assert!(compare(&device, 40_000, 20, 20_000) <= 2);
}
