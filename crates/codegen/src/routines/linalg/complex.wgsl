// The numbers of a complex matrix.
alias Num = vec2<Real>;
fn number(value: Real) -> Num { return Num(value, Real(0)); }
fn re(value: Num) -> Real { return value.x; }
fn im(value: Num) -> Real { return value.y; }
fn conj(value: Num) -> Num { return Num(value.x, -value.y); }
fn times(left: Num, right: Num) -> Num {
    return Num(left.x * right.x - left.y * right.y, left.x * right.y + left.y * right.x);
}
fn over_real(top: Num, bottom: Real) -> Num {
    return Num(ratio(top.x, bottom), ratio(top.y, bottom));
}
fn over(top: Num, bottom: Num) -> Num {
    if bottom.y == 0.0 { return over_real(top, bottom.x); }
    let scaled = over_real(bottom, size_of(bottom));
    return over_real(times(top, conj(scaled)), re(times(bottom, conj(scaled))));
}
fn size_of(value: Num) -> Real { return abs(value.x) + abs(value.y); }
fn modulus(value: Num) -> Real { return hypotenuse(value.x, value.y); }
