// LU with partial pivoting. Every member finds the pivot, which spares telling the others.
fn solve(item: u32) {
    let m = p.rows;
    let n = p.columns;
    let steps = min(m, n);
    for (var i = me; i < m * n; i += TEAM) { put(i, a_at(item * m * n + i)); }
    var singular = 0u;
    for (var k = 0u; k < steps; k++) {
        sync();
        var best = k;
        var head = at(k * m + k);
        for (var i = k + 1u; i < m * p.pivoting; i++) {
            let candidate = at(k * m + i);
            if size_of(candidate) > size_of(head) || is_no_number(size_of(candidate)) {
                best = i;
                head = candidate;
            }
        }
        let vanishes = size_of(head) == 0.0 && !is_no_number(size_of(head));
        if vanishes && singular == 0u { singular = k + 1u; }
        if me == 0u { pivots[p.pivots_start + item * steps + k] = i32(best + 1u); }
        sync();
        for (var j = me; j < n; j += TEAM) {
            let displaced = at(j * m + k);
            put(j * m + k, at(j * m + best));
            put(j * m + best, displaced);
        }
        sync();
        for (var i = k + 1u + me; i < m && !vanishes; i += TEAM) {
            put(k * m + i, over(at(k * m + i), head));
        }
        sync();
        let height = m - k - 1u;
        for (var place = me; place < height * (n - k - 1u); place += TEAM) {
            let i = k + 1u + place % height;
            let j = k + 1u + place / height;
            put(j * m + i, at(j * m + i) - times(at(k * m + i), at(j * m + k)));
        }
    }
    sync();
    for (var i = me; i < m * n; i += TEAM) { put_x(item * m * n + i, at(i)); }
    if me == 0u { info[p.info_start + item] = i32(singular); }
}
