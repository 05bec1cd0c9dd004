//! The pool of buffers: aligned, disjoint, bounded, and honest when memory runs out.

use rushlight_cpu::Cpu;
use rushlight_ir::{Backend, ErrorKind};

use crate::harness::Rng;

#[test]
fn living_buffers_are_aligned_and_disjoint_and_all_memory_returns() {
    let (cpu, mut rng, mut living) = (Cpu::new(), Rng(0), Vec::new());
    for _ in 0..5000 {
        let scale = rng.pick(&[100, 5000, 1 << 20, 40 << 20]);
        let bytes = 1 + rng.below(scale);
        let buffer = cpu.allocate(bytes).unwrap();
        let start = buffer.host_address().unwrap().addr().get();
        assert_eq!(start % 64, 0);
        assert!(living.iter().all(|&(from, to, _)| to <= start || start + bytes <= from));
        living.push((start, start + bytes, buffer));
        if living.len() > 20 {
            living.swap_remove(rng.below(living.len()));
        }
    }
    living.clear();
    cpu.empty_cache();
    assert_eq!(cpu.counters().reserved_bytes, 0);
}

#[test]
fn growing_sizes_do_not_grow_the_pool_without_end() {
    let cpu = Cpu::new();
    let mut previous = cpu.allocate(1).unwrap();
    for step in 1..=1000 {
        previous = cpu.allocate(step * 100_000).unwrap();
    }
    let reserved = cpu.counters().reserved_bytes;
    assert!((100_000_000..400_000_000).contains(&reserved), "{reserved}");
    drop(previous);
}

#[test]
fn freed_memory_is_used_again() {
    let cpu = Cpu::new();
    for bytes in [10_000, 50 << 20] {
        let [first, second] = [(); 2].map(|()| cpu.allocate(bytes).unwrap().host_address());
        assert_eq!(first, second);
    }
}

#[test]
fn an_impossible_allocation_is_an_error_and_the_next_one_works() {
    let cpu = Cpu::new();
    for bytes in [usize::MAX, isize::MAX as usize / 2] {
        assert_eq!(cpu.allocate(bytes).err().unwrap().kind(), ErrorKind::OutOfMemory);
    }
    let buffer = cpu.allocate(4).unwrap();
    cpu.upload(&*buffer, &[1, 2, 3, 4]).unwrap();
    assert_eq!(pollster::block_on(cpu.read(&*buffer, 1..3)).unwrap(), [2, 3]);
}
