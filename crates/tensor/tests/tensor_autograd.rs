//! Autograd through the Rust API, against finite differences and closed forms.

use rushlight_ir::{DType, Device, ErrorKind, Result};
use rushlight_tensor::Tensor;
use rushlight_tensor::autograd::{self, BackwardOptions};

const POINT: [f64; 6] = [0.3, -1.2, 0.8, 1.7, -0.4, 0.6];
const DIRECTION: [f64; 6] = [1.0, 0.5, -2.0, 0.25, 1.5, -1.0];

fn matrix(values: &[f64]) -> Tensor {
    Tensor::from_slice(values, [2, 3], Device::Cpu).unwrap()
}

/// A number that depends on `x` through broadcasts, overlapping views and writes through views.
fn program(x: &Tensor) -> Result<Tensor> {
    let y = x.mul(&x.select(0, 1)?.sin()?)?;
    let column = y.select(1, 2)?;
    y.t()?.slice(0, Some(1), None, 1)?.update("sin_", Tensor::sin)?;
    y.diagonal(0, 0, 1)?.mul_(&column.exp()?)?;
    let windows = y.view([6])?.unfold(0, 3, 1)?.unbind(1)?;
    windows[0].div(&windows[2].cosh()?)?.square()?.sum_to_size([1])?.squeeze(0)
}

fn gradient(x: &Tensor, create_graph: bool) -> Result<Tensor> {
    let options = BackwardOptions { create_graph, retain_graph: create_graph, allow_unused: false };
    let found = autograd::grad(&[program(x)?], &[], std::slice::from_ref(x), options)?;
    Ok(found[0].clone().unwrap())
}

fn central_difference(function: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Vec<f64>> {
    let at = |step: f64| function(&matrix(&POINT).add_scaled(&matrix(&DIRECTION), step)?);
    at(1e-6)?.sub(&at(-1e-6)?)?.div(2e-6)?.to_vec()
}

fn assert_close(got: &Tensor, want: &[f64]) {
    let got = got.to_vec::<f64>().unwrap();
    let agrees = got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-7);
    assert!(agrees && got.len() == want.len(), "got {got:?}, expected {want:?}");
}

#[test]
fn both_modes_agree_with_finite_differences() -> Result<()> {
    let slope = central_difference(program)?;
    let reverse = gradient(&matrix(&POINT).with_grad()?, false)?;
    assert_close(&reverse.mul(&matrix(&DIRECTION))?.sum_to_size([1])?, &slope);
    let (_, forward) = autograd::jvp(|x| program(&x[0]), &[matrix(&POINT)], &[matrix(&DIRECTION)])?;
    assert_close(&forward, &slope);
    Ok(())
}

#[test]
fn second_derivatives_agree_in_each_nesting() -> Result<()> {
    let curvature = central_difference(|x| gradient(&x.detach().with_grad()?, false))?;
    let direction = [matrix(&DIRECTION)];

    let x = matrix(&POINT).with_grad()?;
    autograd::backward(&[gradient(&x, true)?], &[Some(direction[0].clone())], Default::default())?;
    assert_close(&x.grad().unwrap(), &curvature);

    let x = [matrix(&POINT).with_grad()?];
    assert_close(&autograd::jvp(|x| gradient(&x[0], false), &x, &direction)?.1, &curvature);

    autograd::jvp(|x| program(&x[0]), &x, &direction)?.1.backward()?;
    assert_close(&x[0].grad().unwrap(), &curvature);
    Ok(())
}

#[test]
fn a_hook_replaces_the_gradient_until_it_is_removed() -> Result<()> {
    let x = Tensor::scalar(3, DType::F64, Device::Cpu)?.with_grad()?;
    let handle = x.register_hook(|grad| grad.mul(10).map(Some))?;
    x.square()?.backward()?;
    handle.remove();
    x.square()?.backward()?;
    assert_close(&x.grad().unwrap(), &[66.0]);
    Ok(())
}

#[test]
fn saved_tensors_go_with_the_pass_and_with_the_level() -> Result<()> {
    let (x, factor) = (matrix(&POINT).with_grad()?, matrix(&DIRECTION));
    let loss = x.mul(&factor)?.sum_to_size([1])?;
    assert_eq!((x.handles(), factor.handles()), (1, 2));
    loss.backward()?;
    assert_eq!(factor.handles(), 1);

    // The tangent of `exp` saves the very result that carries it.
    autograd::jvp(|x| x[0].mul(&factor)?.exp(), &[x], &[matrix(&DIRECTION)])?;
    assert_eq!(factor.handles(), 1);
    Ok(())
}

#[test]
fn a_deep_graph_is_walked_and_dropped_on_a_small_stack() {
    let work = || -> Result<()> {
        let x = Tensor::scalar(0, DType::F32, Device::Meta)?.with_grad()?;
        let y = (0..20_000).try_fold(x.clone(), |y, _| y.view([1])?.sin())?;
        autograd::backward(
            &[y],
            &[],
            BackwardOptions { retain_graph: true, ..Default::default() },
        )?;
        assert_eq!((x.handles(), x.grad().unwrap().rank()), (1, 0));
        Ok(())
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn data_can_be_replaced_while_another_thread_computes() -> Result<()> {
    let (x, twos) = (matrix(&[1.0; 6]), matrix(&[2.0; 6]));
    let sources = [x.detach(), twos.t()?.contiguous()?.t()?];
    std::thread::scope(|scope| {
        scope.spawn(|| (0..500).for_each(|turn| x.set_data(&sources[turn % 2]).unwrap()));
        for _ in 0..500 {
            let values = x.neg()?.to_vec::<f64>()?;
            assert!(values == [-1.0; 6] || values == [-2.0; 6], "{values:?}");
        }
        Ok(())
    })
}

#[test]
fn extreme_arguments_give_errors_or_empty_views() -> Result<()> {
    let x = matrix(&POINT);
    for big in [i64::MAX, i64::MIN] {
        let refused = [
            x.view([big, big]),
            x.expand([big, 2, 3]),
            x.narrow(0, big, 1),
            x.narrow(0, 1, big),
            x.select(1, big),
            x.unsqueeze(big),
            x.unfold(1, big, 1),
            x.as_strided([2, 2], [big, big], None),
            x.as_strided([1], [1], Some(big)),
        ];
        assert!(refused.iter().all(Result::is_err), "{refused:?}");
        assert!(x.split_with_sizes([big, big, 5], 1).is_err() && x.tensor_split(big, 0).is_err());
        assert_eq!(x.diagonal(big, 0, 1)?.numel(), 0);
        assert_eq!(x.slice(1, Some(big), Some(big), i64::MAX)?.numel(), 0);
    }
    let too_deep = (0..70).try_fold(x, |x, _| x.unsqueeze(0));
    assert_eq!(too_deep.unwrap_err().kind(), ErrorKind::Runtime);
    Ok(())
}
