// The packed QR factorisation.
fn column_start(column: u32) -> u32 { return column * p.rows; }

fn solve(item: u32) {
    let count = p.rows * p.columns;
    let steps = min(p.rows, p.columns);
    for (var i = me; i < count; i += TEAM) { put(i, a_at(item * count + i)); }
    reflect_columns(count);
    for (var i = me; i < count; i += TEAM) { put_x(item * count + i, at(i)); }
    for (var k = me; k < steps; k += TEAM) { put_y(item * steps + k, at(count + k)); }
}
