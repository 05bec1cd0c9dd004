// A triangular solve for a few columns. A finished row stays undivided in the work array, so that
// a step only reads it, and needs one barrier.
fn unknown(matrix: u32, row: u32, column: u32) -> Num {
    let rest = at(column * p.rows + row);
    if p.unit == 1u { return rest; }
    return over(rest, a_at(matrix + row * p.rows + row));
}

fn solve(item: u32) {
    let n = p.rows;
    let matrix = item / p.blocks * n * n;
    let first = item % p.blocks * p.share;
    let width = min(p.share, p.columns - first);
    let start = (item / p.blocks * p.columns + first) * n;
    for (var i = me; i < n * width; i += TEAM) { put(i, b_at(start + i)); }
    for (var height = n - 1u; height > 0u; height--) {
        sync();
        let k = select(n - 1u - height, height, p.upper == 1u);
        let top = select(k + 1u, 0u, p.upper == 1u);
        for (var place = me; place < height * width; place += TEAM) {
            let i = top + place % height;
            let j = place / height;
            put(j * n + i, at(j * n + i) - times(a_at(matrix + k * n + i), unknown(matrix, k, j)));
        }
    }
    sync();
    for (var i = me; i < n * width; i += TEAM) { put_x(start + i, unknown(matrix, i % n, i / n)); }
}
