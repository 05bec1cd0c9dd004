// Stores the product of Jacobi's rotations, with its columns in the order of their values.
fn store_right(item: u32) {
    let n = p.columns;
    for (var j = me; j < n; j += TEAM) {
        let own = vector_length(ranked(j));
        for (var i = 0u; i < n; i++) {
            put_y((item * n + j) * n + i, over_real(at(vectors_start() + ranked(j) * n + i), own));
        }
    }
}
