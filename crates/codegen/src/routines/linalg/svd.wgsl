// The one-sided Jacobi method: it rotates the columns until they are orthogonal.
fn choose_rotations(turn: u32) -> bool {
    let sums = notes_start() + 3u * pair_count();
    for (var place = me; place < pair_count() * CHUNKS; place += TEAM) {
        let own = columns_of(place / CHUNKS, turn);
        var first = ZERO;
        var second = ZERO;
        var coupling = number(ZERO);
        for (var i = place % CHUNKS; i < p.rows && own.y < p.columns; i += CHUNKS) {
            let left = at(own.x * p.rows + i);
            let right = at(own.y * p.rows + i);
            first += squared(left);
            second += squared(right);
            coupling += times(conj(left), right);
        }
        put(sums + 3u * place, number(first));
        put(sums + 3u * place + 1u, number(second));
        put(sums + 3u * place + 2u, coupling);
    }
    sync();
    var is_far = false;
    for (var pair = me; pair < pair_count(); pair += TEAM) {
        var first = ZERO;
        var second = ZERO;
        var coupling = number(ZERO);
        for (var place = pair * CHUNKS; place < (pair + 1u) * CHUNKS; place++) {
            first += re(at(sums + 3u * place));
            second += re(at(sums + 3u * place + 1u));
            coupling += at(sums + 3u * place + 2u);
        }
        // A column far below the rounding of the largest is left as it is.
        let matters = min(first, second) > EPSILON * EPSILON * 1e-4;
        let noise = EPSILON * root(first) * root(second);
        note_rotation(pair, first, second, coupling, matters && size_of(coupling) > noise * 0.25);
        // What was this near before its rotation is within rounding after it.
        is_far = is_far || (matters && size_of(coupling) > noise * 8.0);
    }
    return is_far;
}

fn rotate_matrix(turn: u32) { rotate_columns(0u, p.rows, turn); }

fn value_of(column: u32) -> Real {
    return ratio(length_of(column * p.rows, p.rows), vector_length(column));
}

fn solve(item: u32) {
    let count = p.rows * p.columns;
    for (var i = me; i < count; i += TEAM) { put(i, a_at(item * count + i)); }
    let scale = prepare();
    store_values(item, -ONE, scale, converge());
    store_right(item);
    store_left(item);
}
