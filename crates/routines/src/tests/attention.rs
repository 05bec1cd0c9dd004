//! Attention and its gradients.

use rushlight_ir::{Attention, Routine};

use super::{Random, check, for_each_index};

fn check_attention(
    random: &mut Random,
    [heads, t, s, d, e]: [usize; 5],
    causal: bool,
    masked: bool,
) {
    let scale = random.pick(&[0.25, 1.0, -0.5]);
    let order = random.pick(&[[0, 1, 2, 3], [0, 2, 1, 3]]);
    let shapes = [[t, d], [s, d], [s, e], [t, e], [t, e], [t, d], [s, d], [s, e]];
    let [q, k, v, grad_out, out, of_q, of_k, of_v] =
        shapes.map(|[rows, cols]| random.ordered(&[2, heads, rows, cols], &order));
    let [mut out, mut of_q, mut of_k, mut of_v] =
        [out, of_q, of_k, of_v].map(|array| array.map(|_| 0.0));
    let mut lse = random.dense(&[2, heads, t]);
    let mut mask = random
        .strided(&[2, heads, t, s], true)
        .map(|value| if value < -0.4 { f64::NEG_INFINITY } else { value });
    (0..s).for_each(|j| *mask.at_mut(&[1, 0, t / 2, j]) = f64::NEG_INFINITY);

    for_each_index([2, heads, t], |[b, h, i]| {
        let score = |j: usize| {
            let product: f64 = (0..d).map(|at| q.at(&[b, h, i, at]) * k.at(&[b, h, j, at])).sum();
            scale * product + if masked { mask.at(&[b, h, i, j]) } else { 0.0 }
        };
        let weights: Vec<_> =
            (0..if causal { s.min(i + 1) } else { s }).map(|j| score(j).exp()).collect();
        let total: f64 = weights.iter().sum();
        *lse.at_mut(&[b, h, i]) = total.ln();
        if total == 0.0 {
            return;
        }
        let of_weight = |j: usize| {
            (0..e).map(|at| grad_out.at(&[b, h, i, at]) * v.at(&[b, h, j, at])).sum::<f64>()
        };
        let mean: f64 =
            weights.iter().enumerate().map(|(j, weight)| weight / total * of_weight(j)).sum();
        for (j, weight) in weights.iter().enumerate() {
            let probability = weight / total;
            for at in 0..e {
                *out.at_mut(&[b, h, i, at]) += probability * v.at(&[b, h, j, at]);
                *of_v.at_mut(&[b, h, j, at]) += probability * grad_out.at(&[b, h, i, at]);
            }
            let of_product = scale * probability * (of_weight(j) - mean);
            for at in 0..d {
                *of_q.at_mut(&[b, h, i, at]) += of_product * k.at(&[b, h, j, at]);
                *of_k.at_mut(&[b, h, j, at]) += of_product * q.at(&[b, h, i, at]);
            }
        }
    });
    let (options, mask) =
        (Attention { causal, scale_bits: scale.to_bits() }, masked.then_some(&mask));
    let inputs: Vec<_> = [&q, &k, &v, &out, &lse, &grad_out].into_iter().chain(mask).collect();
    check(Routine::Attention(options), &[&inputs[..3], &inputs[6..]].concat(), &[&out, &lse], 32.0);
    check(Routine::AttentionGrad(options), &inputs, &[&of_q, &of_k, &of_v], 256.0);
}

#[test]
fn short_sequences_with_masks_and_hidden_rows() {
    let mut random = Random(8);
    for round in 0..160 {
        let [t, s] = [(); 2].map(|()| random.pick(&[1, 1, 2, 3, 5, 8, 17, 33, 40]));
        let [d, e] = [(); 2].map(|()| random.pick(&[1, 3, 8, 13, 32]));
        check_attention(&mut random, [2, t, s, d, e], round & 1 == 0, round & 2 == 0);
    }
}

#[test]
fn sequences_of_several_blocks() {
    let mut random = Random(9);
    for shape in [
        [2, 64, 64, 32, 32],
        [1, 129, 70, 9, 20],
        [1, 70, 200, 16, 5],
        [1, 270, 270, 4, 4],
        [2, 1, 300, 64, 70],
        [4, 20, 70, 64, 64],
    ] {
        for round in 0..4 {
            check_attention(&mut random, shape, round & 1 == 0, round & 2 == 0);
        }
    }
}
