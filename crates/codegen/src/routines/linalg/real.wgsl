// The numbers of a real matrix.
alias Num = Real;
fn number(value: Real) -> Num { return value; }
fn re(value: Num) -> Real { return value; }
fn im(value: Num) -> Real { return Real(0); }
fn conj(value: Num) -> Num { return value; }
fn times(left: Num, right: Num) -> Num { return left * right; }
fn over_real(top: Num, bottom: Real) -> Num { return ratio(top, bottom); }
fn over(top: Num, bottom: Num) -> Num { return ratio(top, bottom); }
fn size_of(value: Num) -> Real { return abs(value); }
fn modulus(value: Num) -> Real { return abs(value); }
