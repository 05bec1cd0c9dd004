//! The driver: order, faults, memory, and how seldom it compiles.

mod harness;

use harness::{Builder, Rng, devices, run};
use pollster::block_on;
use rushlight_ir::{
    Backend, BinaryOp, Binding, Buffer, DType, ErrorKind, Instr, ReduceOp, Step, Ty,
};
use rushlight_webgpu::WebGpu;

/// For tests that count, or that fault, and so cannot share a device.
fn own_device() -> WebGpu {
    block_on(rushlight_webgpu::open_with_default_limits()).unwrap()
}

fn bytes<T: bytemuck::Pod>(values: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

fn uploaded(device: &dyn Backend, data: &[u8]) -> Box<dyn Buffer> {
    let buffer = device.allocate(data.len()).unwrap();
    device.upload(&*buffer, data).unwrap();
    buffer
}

/// `b1 = b0 OP scalar`, on two int32.
fn with_scalar(op: BinaryOp) -> Step {
    let mut kernel = Builder::new(&[2], 1);
    let (x, scalar) = (kernel.load(0, DType::I32, 0, &[1]), kernel.scalar(Ty::I32));
    let result = kernel.push(Instr::Binary(op, x, scalar), Ty::I32);
    kernel.store(result, 1, DType::I32, 0, &[1]);
    kernel.step()
}

fn row_sums(rows: usize, length: usize) -> Step {
    let mut kernel = Builder::new(&[rows, length], 1);
    let x = kernel.load(0, DType::F32, 0, &[length as isize, 1]);
    let sum = kernel.push(Instr::Reduce(ReduceOp::Sum, x), Ty::F32);
    kernel.store(sum, 1, DType::F32, 0, &[1, 0]);
    kernel.step()
}

#[test]
fn reads_take_any_range() {
    let data = Rng(1).bytes(1003);
    for device in devices() {
        let buffer = uploaded(device, &data);
        for range in [0..1003, 1..2, 3..9, 1001..1003, 8..8] {
            assert_eq!(block_on(device.read(&*buffer, range.clone())).unwrap(), data[range]);
        }
    }
}

#[test]
fn a_recycled_buffer_is_not_overwritten_before_its_last_use() {
    let device = own_device();
    let program = device.prepare(&with_scalar(BinaryOp::Add), &[8, 8]).unwrap().unwrap();
    let outputs = Vec::from_iter((0..300).map(|n| {
        let (input, output) = (uploaded(&device, &bytes(&[n, -n])), device.allocate(8).unwrap());
        let bindings = [&*input, &*output].map(|buffer| Binding { buffer, bytes: 8 });
        program.launch(&bindings, &[n as u64]).unwrap();
        output
    }));
    for (n, output) in (0..).zip(outputs) {
        assert_eq!(block_on(device.read(&*output, 0..8)).unwrap(), bytes(&[2 * n, 0]));
    }
}

#[test]
fn a_fault_is_reported_once_with_its_numbers() {
    let device = own_device();
    let mut kernel = Builder::new(&[2], 1);
    let (index, size) = (kernel.load(0, DType::I64, 0, &[1]), kernel.scalar(Ty::I64));
    let checked = kernel.push(Instr::CheckIndex { index, size, wrap: true }, Ty::I64);
    kernel.store(checked, 1, DType::I64, 0, &[1]);
    let step = kernel.step();
    let check = |index: i64| run(&device, &step, &[bytes(&[-2, index]), vec![0; 16]], &[5]);
    for index in [5, -6, (1 << 32) + 1] {
        let error = check(index).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Index);
        assert!(
            error.message().contains(&format!("index {index} "))
                && error.message().ends_with("size 5")
        );
        assert_eq!(check(4).unwrap().unwrap()[1], bytes(&[3i64, 4]));
    }
    let error =
        run(&device, &with_scalar(BinaryOp::Div), &[vec![1; 8], vec![0; 8]], &[0]).unwrap_err();
    assert!(error.message().contains("division by zero"));
    assert!(block_on(device.finish()).is_ok());
}

#[test]
fn an_impossible_allocation_leaves_the_device_usable() {
    for device in devices() {
        let error = device.allocate(usize::MAX / 4).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert_eq!(block_on(device.read(&*uploaded(device, &[7]), 0..1)).unwrap(), [7]);
    }
}

#[test]
fn the_pool_reuses_memory_and_stays_bounded() {
    let device = own_device();
    let reserve = |bytes| {
        drop(device.allocate(bytes).unwrap());
        device.counters().reserved_bytes
    };
    assert_eq!(reserve(3000), reserve(4000));
    let most = (1..=64).map(|mebibytes| reserve(mebibytes << 20)).max().unwrap();
    assert!(most <= 256 << 20, "{most}");
    device.empty_cache();
    assert_eq!(device.counters().reserved_bytes, 0);
}

#[test]
fn changing_sizes_compile_only_a_few_shaders() {
    let device = own_device();
    for rows in [2, 3, 100, 4097] {
        for length in (2..40).chain([255, 256, 1000, 4099, 40_000]) {
            let sizes = [rows * length * 4, rows * 4];
            if sizes[0] <= 1 << 27 {
                device.prepare(&row_sums(rows, length), &sizes).unwrap().unwrap();
            }
        }
    }
    // Three packings, with whole rows or with segments.
    assert!(device.counters().compiles <= 6, "{:?}", device.counters());
}

#[test]
fn long_sums_do_not_drift() {
    let length = 3_000_001;
    let buffers = [bytes(&vec![0.1f32; 2 * length]), vec![0; 8]];
    let sums = run(devices()[0], &row_sums(2, length), &buffers, &[]).unwrap().unwrap().remove(1);
    let sum: f32 = bytemuck::pod_read_unaligned(&sums[4..]);
    assert!((f64::from(sum) / (f64::from(0.1f32) * length as f64) - 1.0).abs() < 1e-6, "{sum}");
}
