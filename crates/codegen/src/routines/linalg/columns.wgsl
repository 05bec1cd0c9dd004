// Lengths, without overflow or underflow on the way.
const ZERO = Real(0);
const ONE = Real(1);

fn squared(value: Num) -> Real { return re(times(value, conj(value))); }

// A power of two near a size, by which it is safe to divide.
fn scale_for(size: Real) -> Real {
    let power = power_below(size);
    return select(power, ONE, power == 0.0);
}

fn hypotenuse(first: Real, second: Real) -> Real {
    let scale = scale_for(max(abs(first), abs(second)));
    let across = ratio(first, scale);
    let along = ratio(second, scale);
    return root(across * across + along * along) * scale;
}

// The length of a run of the work array.
fn length_of(start: u32, count: u32) -> Real {
    var largest = ZERO;
    for (var i = 0u; i < count; i++) { largest = max(largest, size_of(at(start + i))); }
    let scale = scale_for(largest);
    var sum = ZERO;
    for (var i = 0u; i < count; i++) { sum += squared(over_real(at(start + i), scale)); }
    return root(sum) * scale;
}
