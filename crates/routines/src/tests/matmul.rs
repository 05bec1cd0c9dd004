//! Matrix products.

use rushlight_ir::Routine;

use super::{Array, Random, check, for_each_index};

fn check_product(random: &mut Random, a: &Array, b: &Array, addend: Option<&Array>) {
    let [batch, m, k, n] =
        [a.layout.shape[0], a.layout.shape[1], a.layout.shape[2], b.layout.shape[2]];
    let mut out = random.dense(&[batch, m, n]);
    for_each_index([batch, m, n], |[z, i, j]| {
        let sum: f64 = (0..k).map(|at| a.at(&[z, i, at]) * b.at(&[z, at, j])).sum();
        *out.at_mut(&[z, i, j]) = sum + addend.map_or(0.0, |addend| addend.at(&[z, i, j]));
    });
    let inputs: Vec<_> = [a, b].into_iter().chain(addend).collect();
    check(Routine::Matmul(rushlight_ir::Precision::Full), &inputs, &[&out], 4.0 + k as f64 / 2.0);
}

#[test]
fn small_products_with_any_strides() {
    let mut random = Random(1);
    for _ in 0..600 {
        let [m, k, n] =
            [(); 3].map(|()| random.pick(&[1, 1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 17, 31, 48, 65, 70]));
        let batch = random.pick(&[1, 1, 3]);
        let [a, b, addend] =
            [[m, k], [k, n], [m, n]].map(|[rows, cols]| random.strided(&[batch, rows, cols], true));
        let addend = random.pick(&[None, Some(&addend)]);
        check_product(&mut random, &a, &b, addend);
    }
}

#[test]
fn blocked_and_skinny_products_in_each_transposition() {
    let mut random = Random(2);
    let shapes = [
        [1, 55, 530, 150],
        [1, 1100, 9, 70],
        [1, 20, 40, 2100],
        [1, 1, 300, 1030],
        [1, 5, 260, 333],
        [1, 8, 256, 130],
        [1, 1, 9000, 1],
        [1, 2000, 64, 1],
        [1, 1500, 1, 64],
        [1, 900, 130, 3],
        [2, 33, 2100, 20],
        [1, 1, 20000, 17],
        [700, 3, 3, 3],
        [2, 70, 70, 70],
        [40, 9, 20, 24],
    ];
    for [batch, m, k, n] in shapes {
        for_each_index([2, 2], |flips| {
            let [a_order, b_order] = flips.map(|flip| [0, 1 + flip, 2 - flip]);
            let (a, b) = (
                random.ordered(&[batch, m, k], &a_order),
                random.ordered(&[batch, k, n], &b_order),
            );
            let addend = random.strided(&[batch, m, n], true);
            let addend = random.pick(&[None, Some(&addend)]);
            check_product(&mut random, &a, &b, addend);
        });
    }
}

#[test]
fn a_nan_reaches_only_its_own_row() {
    let mut random = Random(3);
    let (mut a, b) = (random.dense(&[1, 9, 21]), random.dense(&[1, 21, 19]));
    *a.at_mut(&[0, 4, 20]) = f64::NAN;
    *a.at_mut(&[0, 8, 0]) = f64::INFINITY;
    check_product(&mut random, &a, &b, None);
}
