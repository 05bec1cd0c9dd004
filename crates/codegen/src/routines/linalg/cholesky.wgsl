// The Cholesky factorisation. After a failure the steps still meet at their barriers, but idle.
fn solve(item: u32) {
    let n = p.rows;
    for (var i = me; i < n * n; i += TEAM) { put(i, a_at(item * n * n + i)); }
    var failed = 0u;
    for (var k = 0u; k < n; k++) {
        sync();
        let square = re(at(k * n + k));
        if failed == 0u && (square <= 0.0 || is_no_number(square)) { failed = k + 1u; }
        let height = select(0u, n - k, failed == 0u);
        let head = root(square);
        sync();
        for (var i = me; i < height; i += TEAM) {
            put(k * n + k + i, select(over_real(at(k * n + k + i), head), number(head), i == 0u));
        }
        sync();
        for (var place = height + me; place < height * height; place += TEAM) {
            let i = k + place % height;
            let j = k + place / height;
            if i >= j { put(j * n + i, at(j * n + i) - times(at(k * n + i), conj(at(k * n + j)))); }
        }
    }
    sync();
    for (var i = me; i < n * n; i += TEAM) {
        put_x(item * n * n + i, select(number(ZERO), at(i), i % n >= i / n));
    }
    if me == 0u { info[p.info_start + item] = i32(failed); }
}
