// Stores the left singular vectors: the Q of the rotated columns, longest first. Unlike dividing
// by the lengths, that gives orthonormal vectors for zero values too, and as many as are wanted.
fn column_start(column: u32) -> u32 { return ranked(column) * p.rows; }

fn store_left(item: u32) {
    let m = p.rows;
    let taus = notes_start() + 2u * p.columns;
    reflect_columns(taus);
    // A member builds a whole column in the output, which no other member touches.
    for (var j = me; j < p.width; j += TEAM) {
        let start = (item * p.width + j) * m;
        var direction = ONE;
        if j < p.columns && re(at(column_start(j) + j)) < 0.0 { direction = -ONE; }
        for (var i = 0u; i < m; i++) { put_x(start + i, number(select(ZERO, direction, i == j))); }
        for (var left = min(j + 1u, p.columns); left > 0u; left--) {
            let k = left - 1u;
            let vector = column_start(k);
            var sum = x_at(start + k);
            for (var i = left; i < m; i++) { sum += times(conj(at(vector + i)), x_at(start + i)); }
            let part = times(at(taus + k), sum);
            put_x(start + k, x_at(start + k) - part);
            for (var i = left; i < m; i++) {
                put_x(start + i, x_at(start + i) - times(at(vector + i), part));
            }
        }
    }
}
