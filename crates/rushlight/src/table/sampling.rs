//! Named generators, the variates of `torch.distributions`, and quasi-random points.

use super::prelude::*;
use super::runtime::hold;

ops! {
    /// A generator with a named algorithm. The 32-bit `words` are a seed, or with `is_hashed` the eight that a seed hashes to.
    bit_generator(algorithm: &str, words: &[i64], is_hashed: bool) -> any [private]
        => start(algorithm, words, is_hashed).map(|bits| hold(Generator::from_bits(bits)));
    /// The next words of such a generator.
    random_raw(generator: &Generator, size: &[i64], device: Device = None) [private] => generator.random_raw(size, device);
    /// Moves it on by a number of steps, given in eight 32-bit words.
    advance_bits(generator: &Generator, steps: &[i64]) -> None [private] => generator.with_bits(|bits| bits.advance(joined(steps)));
    /// Moves it on by a number of jumps, given in four 32-bit words.
    jump_bits(generator: &Generator, jumps: &[i64]) -> None [private]
        => { let [low, high, ..] = joined(jumps).map(u128::from); generator.with_bits(|bits| bits.jump(high << 64 | low)) };

    /// Shares that add up to 1 along the last dimension.
    sample_dirichlet(concentration: &Tensor, generator: Option<&Generator> = None) [private] => concentration.sample_dirichlet(generator);
    /// Beta variates.
    sample_beta(a: &Tensor, b: &Tensor, generator: Option<&Generator> = None) [private] => a.sample_beta(b, generator);
    /// Chi-squared variates.
    sample_chi2(df: &Tensor, generator: Option<&Generator> = None) [private] => df.sample_chi2(generator);
    /// Student's t variates.
    sample_student_t(df: &Tensor, generator: Option<&Generator> = None) [private] => df.sample_student_t(generator);
    /// F variates.
    sample_fisher_snedecor(df1: &Tensor, df2: &Tensor, generator: Option<&Generator> = None) [private] => df1.sample_fisher_snedecor(df2, generator);
    /// Laplace variates.
    sample_laplace(loc: &Tensor, scale: &Tensor, generator: Option<&Generator> = None) [private] => loc.sample_laplace(scale, generator);
    /// Normal vectors whose covariance is `factor` times its transpose.
    sample_multivariate_normal(loc: &Tensor, factor: &Tensor, generator: Option<&Generator> = None) [private] => loc.sample_multivariate_normal(factor, generator);
    /// Wishart matrices whose scale is `factor` times its transpose.
    sample_wishart(df: &Tensor, factor: &Tensor, generator: Option<&Generator> = None) [private] => df.sample_wishart(factor, generator);
    /// How often each category comes up in so many trials.
    sample_multinomial(weights: &Tensor, trials: i64, generator: Option<&Generator> = None) [private] => weights.sample_multinomial(trials, generator);

    /// `count` points of Sobol's sequence from number `start` on. A seed scrambles it.
    sobol_points(dimensions: i64, bits: i64, seed: Option<i64>, start: Scalar, count: i64, dtype: Option<DType> = None, device: Device = None) [private]
        => Sobol::new(natural("d", dimensions)?, natural("bits", bits)?, seed.map(i64::cast_unsigned))?
            .points(start.to_i64() as u64, natural("n", count)?, dtype.unwrap_or_else(default_dtype), device);
    /// `count` points of Halton's sequence from number `start` on. A seed scrambles it.
    halton_points(dimensions: i64, seed: Option<i64>, start: i64, count: i64, dtype: Option<DType> = None, device: Device = None) [private]
        => Halton::new(natural("d", dimensions)?, seed.map(i64::cast_unsigned))?
            .points(natural("start", start)?, natural("n", count)?, dtype.unwrap_or_else(default_dtype), device);
    /// A Latin hypercube sample.
    latin_hypercube(dimensions: i64, scramble: bool, strength: i64, count: i64, generator: Option<&Generator> = None, dtype: Option<DType> = None, device: Device = None) [private]
        => LatinHypercube { dimensions: natural("d", dimensions)?, scramble, strength: natural("strength", strength)? }
            .points(natural("n", count)?, dtype.unwrap_or_else(default_dtype), device, generator);
    /// How far the rows are from filling the unit cube evenly.
    discrepancy(sample: &Tensor, method: &str, iterative: bool) [private] => sample.discrepancy(method, iterative);
}

fn natural<T: TryFrom<i64>>(name: &str, value: i64) -> Result<T> {
    T::try_from(value).map_err(|_| error!(Value, "{name} must be a non-negative integer within range, not {value}"))
}

/// Four words, from their halves.
fn joined(halves: &[i64]) -> [u64; 4] {
    let half = |at: usize| halves.get(at).map_or(0, |&half| u64::from(half as u32));
    std::array::from_fn(|at| half(2 * at + 1) << 32 | half(2 * at))
}

fn start(algorithm: &str, words: &[i64], is_hashed: bool) -> Result<BitGenerator> {
    let entropy = Vec::from_iter(words.iter().map(|&word| word as u32));
    Ok(match is_hashed {
        true => BitGenerator::from_words(algorithm.parse()?, joined(words)),
        false => BitGenerator::from_entropy(algorithm.parse()?, &entropy),
    })
}
