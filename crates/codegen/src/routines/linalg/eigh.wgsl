// The two-sided Jacobi method for a Hermitian matrix. A row or column past the last reads as zero.
fn element(row: u32, column: u32) -> Num {
    if max(row, column) >= p.rows { return number(ZERO); }
    return at(column * p.rows + row);
}

fn put_element(row: u32, column: u32, value: Num) {
    if max(row, column) < p.rows { put(column * p.rows + row, value); }
}

fn choose_rotations(turn: u32) -> bool {
    var is_far = false;
    for (var pair = me; pair < pair_count(); pair += TEAM) {
        let own = columns_of(pair, turn);
        let first = re(element(own.x, own.x));
        let second = re(element(own.y, own.y));
        let coupling = element(own.x, own.y);
        let noise = EPSILON * (0.25 + min(abs(first), abs(second)));
        note_rotation(pair, first, second, coupling, size_of(coupling) > noise * 0.125);
        is_far = is_far || size_of(coupling) > noise;
    }
    return is_far;
}

// A member takes the four elements where the rows of one pair meet the columns of another.
fn rotate_matrix(turn: u32) {
    for (var place = me; place < pair_count() * pair_count(); place += TEAM) {
        let down = place % pair_count();
        let across = place / pair_count();
        let i = columns_of(down, turn);
        let j = columns_of(across, turn);
        let left = rotation_of(down);
        let right = rotation_of(across);
        if down != across {
            let top = turned(right.cosine, right.sine, element(i.x, j.x), element(i.x, j.y));
            let bottom = turned(right.cosine, right.sine, element(i.y, j.x), element(i.y, j.y));
            let first = turned(left.cosine, conj(left.sine), top[0], bottom[0]);
            let second = turned(left.cosine, conj(left.sine), top[1], bottom[1]);
            put_element(i.x, j.x, first[0]);
            put_element(i.y, j.x, first[1]);
            put_element(i.x, j.y, second[0]);
            put_element(i.y, j.y, second[1]);
        } else {
            // What was too small to rotate away is dropped.
            put_element(i.x, i.x, element(i.x, i.x) - number(left.shift));
            put_element(i.y, i.y, element(i.y, i.y) + number(left.shift));
            put_element(i.x, i.y, number(ZERO));
            put_element(i.y, i.x, number(ZERO));
        }
    }
}

fn value_of(column: u32) -> Real { return re(element(column, column)); }

fn solve(item: u32) {
    let n = p.rows;
    for (var place = me; place < n * n; place += TEAM) {
        let i = place % n;
        let j = place / n;
        let lower = a_at((item * n + min(i, j)) * n + max(i, j));
        put(place, select(select(conj(lower), lower, i > j), number(re(lower)), i == j));
    }
    let scale = prepare();
    store_values(item, ONE, scale, converge());
    store_right(item);
}
