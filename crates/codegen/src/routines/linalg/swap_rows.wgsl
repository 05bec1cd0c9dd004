// Row exchanges. One thread takes one column, in the output itself.
fn solve(item: u32) {
    let start = item * p.rows;
    for (var i = 0u; i < p.rows; i++) { put_x(start + i, b_at(start + i)); }
    for (var turn = 0u; turn < p.count; turn++) {
        let row = select(turn, p.count - 1u - turn, p.undo == 1u);
        let other = u32(pivots[p.pivots_start + item / p.columns * p.count + row]) - 1u;
        if other >= p.rows {
            for (var i = 0u; i < p.rows; i++) { put_x(start + i, number(no_number())); }
            break;
        }
        let displaced = x_at(start + row);
        put_x(start + row, x_at(start + other));
        put_x(start + other, displaced);
    }
}
