// The gradients of a block of keys and of their values.

extern "C" __global__ void __launch_bounds__(THREADS) shader(ARGUMENTS) {
    OPENING(false)
    __shared__ Tile tiles[2];
    OwnRows own_keys, own_values;
    load_own(own_keys, keys, own);
    load_own(own_values, values, own);
    Sums key_sums = {}, value_sums = {};
    const float* logs = HEAD_OF(lse);
    each_tile(tiles, queries, MATRIX(grad_out, queries, value_width), p.causal ? own_first : 0, p.queries, [&](u32 first) {
        float shifts[OTHER_ROWS / 4], mean[OTHER_ROWS / 4];
        UNROLLED for (int i = 0; i < OTHER_ROWS / 4; i++) {
            const u32 query = min(first + i / 2 * 8 + own_column() + i % 2, p.queries - 1);
            shifts[i] = shift_for(logs[query]);
            mean[i] = means[head * p.queries + query];
        }
        Scores s, g;
        multiply(s, own_keys, tiles[0]);
        multiply(g, own_values, tiles[1]);
        score<false>(s, p, MASK, own_first, first);
        UNROLLED for (int i = 0; i < OTHER_ROWS / 2; i++) {
            const int j = i / 4, c = i % 4, query = 2 * j + c % 2;
            s[j][c] = __expf(s[j][c] - shifts[query]);
            g[j][c] = s[j][c] * (g[j][c] - mean[query]);
        }
        accumulate(value_sums, s, tiles[1]);
        accumulate(key_sums, g, tiles[0]);
    });
    store(MATRIX(grad_k, keys, key_width), own, key_sums, {p.scale, p.scale});
    store(MATRIX(grad_v, keys, value_width), own, value_sums, {1.0f, 1.0f});
}
