//! Scans, sorts and scatters.

use rushlight_ir::{Combine, DType, Layout, Routine};

use super::{Array, Random, check_from, for_each_index};

const SHAPES: [[usize; 3]; 7] =
    [[1, 1, 1], [1, 1, 50], [2, 3, 7], [5, 1, 1], [3, 300, 9], [40, 6, 150], [2, 9, 33]];

fn apply(combine: Combine, old: f64, new: f64) -> f64 {
    match combine {
        Combine::Replace => new,
        Combine::Add => old + new,
        Combine::Mul => old * new,
        _ if old.is_nan() || new.is_nan() => f64::NAN,
        Combine::Max => old.max(new),
        Combine::Min => old.min(new),
    }
}

/// Small whole numbers, whose sums and products are exact, and a few special floats.
fn values(random: &mut Random, mut array: Array, dtype: DType, combine: Combine) -> Array {
    for value in &mut array.storage {
        *value = match random.below(100) {
            0 if dtype.is_float() => {
                random.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0])
            }
            _ if combine == Combine::Mul => random.pick(&[1.0, -1.0]),
            _ => (*value * 9.0).round(),
        };
    }
    array
}

#[test]
fn scans_with_any_strides() {
    let mut random = Random(10);
    for combine in [Combine::Add, Combine::Mul, Combine::Max, Combine::Min] {
        for (shape, dtype) in SHAPES
            .into_iter()
            .flat_map(|shape| [DType::F32, DType::F64, DType::I64].map(|dtype| (shape, dtype)))
        {
            let (x, before) = (random.strided(&shape, true), random.strided(&shape, false));
            let (x, mut y, mut total) =
                (values(&mut random, x, dtype, combine), before.clone(), 0.0);
            for_each_index(shape, |index| {
                total =
                    if index[2] == 0 { x.at(&index) } else { apply(combine, total, x.at(&index)) };
                *y.at_mut(&index) = total;
            });
            check_from(Routine::Scan(combine), dtype, &[&x], &[before], &[&y], 0.0);
        }
    }
}

#[test]
fn a_long_float32_sum_stays_accurate() {
    let tenth = f64::from(0.1f32);
    let x = Random(11).dense(&[200_000]).map(|_| tenth);
    let sums = Array {
        storage: (1..=200_000).map(|count| f64::from(count) * tenth).collect(),
        ..x.clone()
    };
    check_from(
        Routine::Scan(Combine::Add),
        DType::F32,
        &[&x],
        std::slice::from_ref(&x),
        &[&sums],
        1.0,
    );
}

#[test]
fn sorts_are_stable_and_put_nan_last() {
    let mut random = Random(12);
    for descending in [false, true] {
        for (shape, dtype) in SHAPES.into_iter().flat_map(|shape| {
            [DType::F32, DType::F64, DType::I32, DType::I64].map(|dtype| (shape, dtype))
        }) {
            let x = random.strided(&shape, true);
            let x = values(&mut random, x, dtype, Combine::Max);
            let before = [random.strided(&shape, false), random.strided(&shape, false).int64()];
            let [mut sorted, mut indices] = before.clone();
            for_each_index([shape[0], shape[1]], |[i, j]| {
                let mut order: Vec<_> = (0..shape[2]).collect();
                order.sort_by(|&a, &b| {
                    let [a, b] = [a, b].map(|at| x.at(&[i, j, at]));
                    let rising = a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
                    if descending { rising.reverse() } else { rising }
                });
                for (at, from) in order.into_iter().enumerate() {
                    *sorted.at_mut(&[i, j, at]) = x.at(&[i, j, from]);
                    *indices.at_mut(&[i, j, at]) = from as f64;
                }
            });
            check_from(
                Routine::Sort { descending },
                dtype,
                &[&x],
                &before,
                &[&sorted, &indices],
                0.0,
            );
        }
    }
}

#[test]
fn scatters_combine_in_row_major_order() {
    let mut random = Random(13);
    for round in 0..300 {
        let (shape, dim) = (random.pick(&SHAPES), random.below(3));
        let combine = random.pick(&[
            Combine::Replace,
            Combine::Add,
            Combine::Mul,
            Combine::Max,
            Combine::Min,
        ]);
        let dtype = random.pick(&[DType::F32, DType::F64, DType::I32, DType::I64]);
        let dtype = if combine == Combine::Replace && round % 3 == 0 { DType::U8 } else { dtype };
        let mut target_shape = shape;
        target_shape[dim] = 5;
        // Every other round copies whole rows, as an embedding's gradient does.
        let [source, target, mut shifts] =
            [shape, target_shape, shape].map(|shape| match round % 2 {
                0 => random.dense(&shape),
                _ => random.strided(&shape, false),
            });
        if round % 2 == 0 && dim != 2 {
            shifts.layout.strides[2] = 0;
        }
        let [source, mut target] =
            [source, target].map(|array| values(&mut random, array, dtype, combine));
        let step = std::mem::take(&mut target.layout.strides[dim]);
        target.layout = Layout::new(&shape, &target.layout.strides, target.layout.offset);
        let shifts = shifts.map(|_| (random.below(5) as isize * step) as f64).int64();

        let mut expected = target.clone();
        for_each_index(shape, |index| {
            let place = &mut expected.storage
                [target.place(&index).wrapping_add_signed(shifts.at(&index) as isize)];
            *place = apply(combine, *place, source.at(&index));
        });
        check_from(
            Routine::Scatter(combine),
            dtype,
            &[&source, &shifts],
            &[target],
            &[&expected],
            0.0,
        );
    }
}
