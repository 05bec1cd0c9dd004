//! Semiring and int8 products, by every set of loops that this machine can run.

use bytemuck::Pod;
use rushlight_ir::{DType, Layout, Semiring, View};

use super::{Random, for_each_index};
use crate::operand::Operand;
use crate::simd::{Element, Kernels, int8_tilers, semiring_tilers};
use crate::special_products::{tiled, widened};

const SIZES: [[usize; 3]; 3] = [[1, 1, 1], [13, 300, 70], [7, 19, 600]];

/// The row-major result of `run` on row-major factors.
fn product<E: Pod, T: Copy, R: Copy>(
    [m, k, n]: [usize; 3],
    [a, b]: &[Vec<E>; 2],
    run: impl Fn([Operand<T>; 2], Operand<R>),
) -> Vec<E> {
    let (mut out, dtype) =
        (vec![E::zeroed(); m * n], if size_of::<E>() == 4 { DType::I32 } else { DType::I64 });
    let buffers =
        [a.as_ptr().cast_mut().cast(), b.as_ptr().cast_mut().cast(), out.as_mut_ptr().cast()];
    let views = [(0, [m, k]), (1, [k, n]), (2, [m, n])].map(|(buffer, shape)| View {
        buffer,
        dtype,
        layout: Layout::contiguous(&shape),
    });
    // SAFETY: each view is its whole vector, and only the last is written.
    unsafe {
        run([0, 1].map(|at| Operand::new(&views[at], &buffers)), Operand::new(&views[2], &buffers))
    };
    out
}

fn check_semirings<E: Element + std::fmt::Debug>(value: impl Fn(&mut Random) -> E) {
    type Operation<E> = fn(E, E) -> E;
    let rings: [(_, Operation<E>, Operation<E>); 5] = [
        (Semiring::MinPlus, E::lesser, E::plus),
        (Semiring::MaxPlus, E::greater, E::plus),
        (Semiring::MaxMin, E::greater, E::lesser),
        (Semiring::MinMax, E::lesser, E::greater),
        (Semiring::PlusMax, E::plus, E::greater),
    ];
    let mut random = Random(1);
    for (sizes @ [m, k, n], (ring, fold, term)) in
        SIZES.into_iter().flat_map(|sizes| rings.map(|ring| (sizes, ring)))
    {
        let factors =
            [m * k, k * n].map(|len| Vec::from_iter((0..len).map(|_| value(&mut random))));
        for tiler in semiring_tilers::<E>(ring) {
            let out = product(sizes, &factors, |ab, out| {
                tiled::multiply(Kernels::fastest(), tiler, ab, out).unwrap()
            });
            for_each_index([m, n], |[i, j]| {
                let terms = (0..k).map(|at| term(factors[0][i * k + at], factors[1][at * n + j]));
                let (got, want) = (out[i * n + j], terms.reduce(fold).unwrap());
                assert!(
                    got == want || got.is_nan() && want.is_nan(),
                    "{ring:?}: {got:?} is not {want:?}"
                );
            });
        }
    }
}

#[test]
fn semirings_in_every_dtype() {
    let whole = |random: &mut Random| random.below(2001) as i32 - 1000;
    check_semirings(whole);
    check_semirings(|random| i64::from(whole(random)) << 31);
    check_semirings(|random| f64::from(whole(random)));
    for odd in [&[f32::NAN][..], &[f32::INFINITY], &[f32::INFINITY, f32::NEG_INFINITY]] {
        check_semirings(|random| {
            if random.below(40) == 0 { random.pick(odd) } else { whole(random) as f32 }
        });
    }
}

#[test]
fn int8_products_are_exact_with_and_without_byte_instructions() {
    let mut random = Random(2);
    // The second kind of byte makes sums that float32 cannot hold.
    for (sizes @ [m, k, n], span) in SIZES.into_iter().flat_map(|sizes| [(sizes, 256), (sizes, 2)])
    {
        let mut word = |_| i32::from_ne_bytes([(); 4].map(|()| random.below(span) as u8 ^ 0x80));
        let factors = [m * k, k * n].map(|len| Vec::from_iter((0..len).map(&mut word)));
        let mut expected = vec![0; m * n];
        for_each_index([m, n, k, 4], |[i, j, at, byte]| {
            let number = |word: i32| i32::from(word.to_ne_bytes()[byte] as i8);
            expected[i * n + j] += number(factors[0][i * k + at]) * number(factors[1][at * n + j]);
        });
        let kernels = Kernels::fastest();
        assert_eq!(
            product(sizes, &factors, |ab, out| widened::int_matmul(kernels, ab, out).unwrap()),
            expected
        );
        for tiler in int8_tilers() {
            assert_eq!(
                product(sizes, &factors, |ab, out| tiled::multiply(kernels, tiler, ab, out)
                    .unwrap()),
                expected
            );
        }
    }
}
