//! A small network learns to tell two spirals apart: `cargo run --release --example spirals`.

use std::f64::consts::PI;

use rushlight::{DType, Dims, Result, Tensor, best_device, no_grad};

const POINTS: usize = 512;
const WIDTHS: [usize; 4] = [2, 64, 64, 1];

fn main() -> Result<()> {
    let device = best_device();
    let radius = Tensor::rand([POINTS, 1], device)?.mul(0.9)?.add(0.1)?;
    let labels = Tensor::randint(0, 2, [POINTS, 1], device)?.to_dtype(DType::F32)?;
    let angle = radius.mul(2)?.add(&labels)?.mul(PI)?;
    let points = Tensor::cat(&[angle.cos()?, angle.sin()?], 1)?.mul(&radius)?.mul(3)?;

    let mut parameters = Vec::new();
    for pair in WIDTHS.windows(2) {
        let weight = Tensor::randn([pair[1], pair[0]], device)?.div((pair[0] as f64).sqrt())?;
        parameters.extend([weight.with_grad()?, Tensor::randn([pair[1]], device)?.with_grad()?]);
    }
    let predict = || {
        let hidden = parameters
            .chunks(2)
            .try_fold(points.clone(), |x, layer| x.linear(&layer[0], Some(&layer[1]))?.tanh())?;
        hidden.add(1)?.div(2)
    };

    for _ in 0..1500 {
        predict()?.sub(&labels)?.square()?.mean(Dims::ALL, false)?.backward()?;
        for parameter in &parameters {
            let grad = parameter.grad().expect("backward has filled it");
            no_grad(|| parameter.sub_(&grad.mul(0.3)?))?;
            parameter.set_grad(None)?;
        }
        // Ending each step at the same place lets the next one reuse its plan.
        rushlight::flush()?;
    }

    let hits = predict()?.gt(0.5)?.eq(&labels)?.to_dtype(DType::F32)?;
    let accuracy = hits.mean(Dims::ALL, false)?.item()?.to_f64();
    println!("accuracy {:.1}% on {device}", 100.0 * accuracy);
    assert!(accuracy > 0.95);
    Ok(())
}
