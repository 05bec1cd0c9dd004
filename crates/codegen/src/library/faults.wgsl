// Mistakes in the data. The first one is recorded in the binding `fault`, as the words
// (taken, kind, index low, index high, limit low, limit high).

fn report(kind: u32, index: vec2<u32>, limit: vec2<u32>) {
    if atomicOr(&fault[0], 1u) == 0u {
        atomicStore(&fault[1], kind);
        atomicStore(&fault[2], index.x);
        atomicStore(&fault[3], index.y);
        atomicStore(&fault[4], limit.x);
        atomicStore(&fault[5], limit.y);
    }
}

fn report_zero_division() { report(2u, vec2(0u), vec2(0u)); }

fn check_index(index: vec2<u32>, limit: vec2<u32>, wrap: bool) -> vec2<u32> {
    let size = vec2(limit.x, limit.y & 0xffffffu);
    let wrapped = select(index, add_i64(index, size), wrap & top_bit(index));
    if lt_u64(wrapped, size) { return wrapped; }
    report(1u, index, limit);
    return vec2(0u);
}
