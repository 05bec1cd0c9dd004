//! Random tensors.

use super::creation::blank;
use super::prelude::*;

ops! {
    /// Uniform values on [0, 1).
    rand(size: &[i64]; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => drawn(blank(size, dtype, device), &|out| out.uniform_(0.0, 1.0, generator));
    /// Standard normal values.
    randn(size: &[i64]; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => drawn(blank(size, dtype, device), &|out| out.normal_(0.0, 1.0, generator));
    /// Uniform integers from `low` up to, but not including, `high`.
    randint(high: i64, size: &[i64]; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => drawn(blank(size, dtype.or(Some(DType::I64)), device), &|out| out.random_(None, Some(high), generator));
    randint(low: i64, high: i64, size: &[i64]; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => drawn(blank(size, dtype.or(Some(DType::I64)), device), &|out| out.random_(Some(low), Some(high), generator));
    /// The numbers below `n`, in a random order.
    randperm(n: i64; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::randperm(n, device, generator)?.to_dtype(dtype.unwrap_or(DType::I64));

    /// A tensor like `input`, of uniform values on [0, 1).
    rand_like(input: &Tensor; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => drawn(input.empty_like(dtype, device, memory_format.unwrap_or_default()), &|out| out.uniform_(0.0, 1.0, generator));
    /// A tensor like `input`, of standard normal values.
    randn_like(input: &Tensor; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => drawn(input.empty_like(dtype, device, memory_format.unwrap_or_default()), &|out| out.normal_(0.0, 1.0, generator));
    /// A tensor like `input`, of uniform integers from `low` up to, but not including, `high`.
    randint_like(input: &Tensor, high: i64; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => drawn(input.empty_like(dtype, device, memory_format.unwrap_or_default()), &|out| out.random_(None, Some(high), generator));
    randint_like(input: &Tensor, low: i64, high: i64; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => drawn(input.empty_like(dtype, device, memory_format.unwrap_or_default()), &|out| out.random_(Some(low), Some(high), generator));

    /// Normal values with the given means and standard deviations.
    normal(mean: f64, std: f64, size: &[i64]; generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => drawn(blank(size, dtype, device), &|out| out.normal_(mean, std, generator));
    normal(mean: Operand, std: Operand = 1.0; generator: Option<&Generator> = None) [torch out]
        => Tensor::normal(mean, std, generator);
    /// Ones with the probabilities in `input`, or with probability `p`, and otherwise zeros.
    bernoulli(input: &Tensor, p: Option<f64> = None; generator: Option<&Generator> = None) [torch method out]
        => input.bernoulli(p.map_or(input.into(), Operand::from), generator);
    /// Indices drawn from each row of weights.
    multinomial(input: &Tensor, num_samples: i64, replacement: bool = false; generator: Option<&Generator> = None) [torch method out]
        => input.multinomial(num_samples, replacement, generator);

    /// Fills with uniform values on [from, to).
    uniform_(input: &Tensor, from: f64 = 0.0, to: f64 = 1.0; generator: Option<&Generator> = None) [method]
        => input.uniform_(from, to, generator);
    /// Fills with normal values.
    normal_(input: &Tensor, mean: f64 = 0.0, std: f64 = 1.0; generator: Option<&Generator> = None) [method]
        => input.normal_(mean, std, generator);
    /// Fills with values whose logarithm is normal.
    log_normal_(input: &Tensor, mean: f64 = 1.0, std: f64 = 2.0; generator: Option<&Generator> = None) [method]
        => input.log_normal_(mean, std, generator);
    /// Fills with exponential values of rate `lambd`.
    exponential_(input: &Tensor, lambd: f64 = 1.0; generator: Option<&Generator> = None) [method]
        => input.exponential_(lambd, generator);
    /// Fills with values from a Cauchy distribution.
    cauchy_(input: &Tensor, median: f64 = 0.0, sigma: f64 = 1.0; generator: Option<&Generator> = None) [method]
        => input.cauchy_(median, sigma, generator);
    /// Fills with the number of trials up to the first success.
    geometric_(input: &Tensor, p: f64; generator: Option<&Generator> = None) [method]
        => input.geometric_(p, generator);
    /// Fills with ones with probability `p`, and otherwise zeros.
    bernoulli_(input: &Tensor, p: Operand = 0.5; generator: Option<&Generator> = None) [method]
        => input.bernoulli_(p, generator);
    /// Fills with uniform integers from `from` up to, but not including, `to`.
    random_(input: &Tensor, to: Option<i64> = None; generator: Option<&Generator> = None) [method]
        => input.random_(None, to, generator);
    random_(input: &Tensor, from: i64, to: Option<i64>; generator: Option<&Generator> = None) [method]
        => input.random_(Some(from), to, generator);

    /// Poisson counts with the rates in `input`.
    poisson(input: &Tensor, generator: Option<&Generator> = None) [torch] => input.poisson(generator);
    /// The successes in `count` trials of chance `prob`.
    binomial(count: &Tensor, prob: &Tensor, generator: Option<&Generator> = None) [torch] => count.binomial(prob, generator);
    /// Gamma variates of scale 1, which can be differentiated in the shapes in `input`.
    standard_gamma(input: &Tensor, generator: Option<&Generator> = None) [private] => input.standard_gamma(generator);
}

fn drawn(out: Result<Tensor>, fill: &dyn Fn(&Tensor) -> Result<()>) -> Result<Tensor> {
    out.and_then(|out| fill(&out).map(|()| out))
}
