// Householder QR of the matrix whose columns begin at `column_start(j)`, with LAPACK's reflectors.
// Their factors go to `taus`. It begins and ends with a barrier.
fn reflect_columns(taus: u32) {
    let m = p.rows;
    for (var k = 0u; k < min(m, p.columns); k++) {
        sync();
        let corner = column_start(k) + k;
        let below = m - k - 1u;
        let head = at(corner);
        let tail = length_of(corner + 1u, below);
        let whole = hypotenuse(modulus(head), tail);
        // A GPU may take subnormal numbers for zero, so such a column counts as finished.
        let is_finished = (tail == 0.0 && im(head) == 0.0) || power_below(whole) == 0.0;
        let image = select(-whole, whole, re(head) < 0.0);
        let tau = select(number(ONE) - over_real(head, image), number(ZERO), is_finished);
        sync();
        if me == 0u {
            put(taus + k, tau);
            if !is_finished { put(corner, number(image)); }
        }
        for (var i = 1u + me; i <= below && !is_finished; i += TEAM) {
            put(corner + i, over(over_real(at(corner + i), -image), tau));
        }
        sync();
        for (var j = k + 1u + me; j < p.columns && !is_finished; j += TEAM) {
            let top = column_start(j) + k;
            var sum = at(top);
            for (var i = 1u; i <= below; i++) { sum += times(conj(at(corner + i)), at(top + i)); }
            let part = times(conj(tau), sum);
            put(top, at(top) - part);
            for (var i = 1u; i <= below; i++) {
                put(top + i, at(top + i) - times(at(corner + i), part));
            }
        }
    }
    sync();
}
