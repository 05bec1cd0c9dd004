// What Jacobi's methods for eigenvalues and singular values share. A round rotates disjoint pairs
// of columns all at once, and a sweep of rounds meets every pair. The work array holds the matrix,
// the product of the rotations, and then notes: first each pair's rotation, at last the values.
struct Rotation { cosine: Real, sine: Num, shift: Real }

fn vectors_start() -> u32 { return p.rows * p.columns; }
fn notes_start() -> u32 { return vectors_start() + p.vector_rows * p.columns; }
fn pair_count() -> u32 { return (p.columns + 1u) / 2u; }

// As in a round-robin tournament. With an odd number of columns, `y` may be one past the last.
fn columns_of(pair: u32, turn: u32) -> vec2<u32> {
    let moving = 2u * pair_count() - 1u;
    let other = select((turn + moving - pair) % moving, moving, pair == 0u);
    return vec2((turn + pair) % moving, other);
}

// Notes the rotation that makes [[first, coupling], [conj(coupling), second]] diagonal, or none.
fn note_rotation(pair: u32, first: Real, second: Real, coupling: Num, is_wanted: bool) {
    var rotation = Rotation(ONE, number(ZERO), ZERO);
    if is_wanted {
        let size = modulus(coupling);
        let gap = (second - first) * 0.5;
        let steepness = ratio(size, abs(gap) + hypotenuse(gap, size));
        let tangent = select(steepness, -steepness, gap < 0.0);
        let cosine = ratio(ONE, root(ONE + tangent * tangent));
        rotation = Rotation(cosine, over_real(coupling, size) * (tangent * cosine), tangent * size);
    }
    let note = notes_start() + 3u * pair;
    put(note, number(rotation.cosine));
    put(note + 1u, rotation.sine);
    put(note + 2u, number(rotation.shift));
}

fn rotation_of(pair: u32) -> Rotation {
    let note = notes_start() + 3u * pair;
    return Rotation(re(at(note)), at(note + 1u), re(at(note + 2u)));
}

fn turned(cosine: Real, sine: Num, first: Num, second: Num) -> array<Num, 2> {
    return array(first * cosine - times(conj(sine), second), second * cosine + times(sine, first));
}

// Applies this round's rotations to the columns of the matrix at `start`.
fn rotate_columns(start: u32, height: u32, turn: u32) {
    for (var place = me; place < height * pair_count(); place += TEAM) {
        let pair = columns_of(place / height, turn);
        let rotation = rotation_of(place / height);
        if pair.y < p.columns {
            let spot = vec2(start + place % height) + pair * height;
            let result = turned(rotation.cosine, rotation.sine, at(spot.x), at(spot.y));
            put(spot.x, result[0]);
            put(spot.y, result[1]);
        }
    }
}

// Scales the loaded matrix to elements below 2, and returns the divisor. A matrix that is not
// finite becomes zero, and gives 0. It begins and ends with a barrier.
fn prepare() -> Real {
    sync();
    for (var j = me; j < p.columns; j += TEAM) {
        var largest = ZERO;
        var is_sound = true;
        for (var i = 0u; i < p.rows; i++) {
            let value = at(j * p.rows + i);
            is_sound = is_sound && is_bounded(re(value)) && is_bounded(im(value));
            largest = max(largest, max(abs(re(value)), abs(im(value))));
        }
        put(notes_start() + j, number(select(-ONE, largest, is_sound)));
    }
    sync();
    var most = ZERO;
    var least = ZERO;
    for (var j = 0u; j < p.columns; j++) {
        most = max(most, re(at(notes_start() + j)));
        least = min(least, re(at(notes_start() + j)));
    }
    let scale = select(scale_for(most), ZERO, least < 0.0);
    for (var i = me; i < vectors_start(); i += TEAM) {
        put(i, select(over_real(at(i), scale), number(ZERO), least < 0.0));
    }
    for (var i = me; i < p.vector_rows * p.columns; i += TEAM) {
        put(vectors_start() + i, number(select(ZERO, ONE, i % p.columns == i / p.columns)));
    }
    sync();
    return scale;
}

// Sweeps until no pair is far from diagonal, and returns whether that happened.
fn converge() -> bool {
    for (var sweep = 0u; sweep < p.sweeps; sweep++) {
        var is_far = false;
        for (var turn = 0u; turn < 2u * pair_count() - 1u; turn++) {
            let was_far = choose_rotations(turn);
            is_far = is_far || was_far;
            sync();
            rotate_matrix(turn);
            rotate_columns(vectors_start(), p.vector_rows, turn);
            sync();
        }
        if !any_member(is_far) { return true; }
    }
    return false;
}

// The length of a column of the rotations' product, which rounding has moved a little from 1.
fn vector_length(column: u32) -> Real {
    if p.vector_rows == 0u { return ONE; }
    return length_of(vectors_start() + column * p.columns, p.columns);
}

// The column whose value is the `rank`-th in order.
fn ranked(rank: u32) -> u32 { return u32(re(at(notes_start() + p.columns + rank))); }

// Stores the values of the columns in the order in which `direction` times them rises.
fn store_values(item: u32, direction: Real, scale: Real, has_converged: bool) {
    for (var j = me; j < p.columns; j += TEAM) { put(notes_start() + j, number(value_of(j))); }
    sync();
    for (var j = me; j < p.columns; j += TEAM) {
        let own = re(at(notes_start() + j));
        var rank = 0u;
        for (var i = 0u; i < p.columns; i++) {
            let other = re(at(notes_start() + i));
            if direction * other < direction * own || (other == own && i < j) { rank++; }
        }
        put(notes_start() + p.columns + rank, number(Real(j)));
        values[p.values_start + item * p.columns + rank] = own * scale;
    }
    if me == 0u { info[p.info_start + item] = i32(!has_converged || scale == 0.0); }
    sync();
}
