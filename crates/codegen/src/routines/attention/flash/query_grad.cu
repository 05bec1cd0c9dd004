// The gradient of a block of queries. It also leaves the mean gradient of each one's weights.

extern "C" __global__ void __launch_bounds__(THREADS) shader(ARGUMENTS) {
    OPENING(true)
    __shared__ Tile tiles[2];
    OwnRows own_queries, own_grads, own_results;
    load_own(own_queries, queries, own);
    load_own(own_grads, MATRIX(grad_out, queries, value_width), own);
    load_own(own_results, MATRIX(out, queries, value_width), own);
    float shifts[2], mean[2];
    UNROLLED for (int r = 0; r < 2; r++) {
        const u32 row = own + 8 * r;
        mean[r] = dot_of_rows(own_grads, own_results, r);
        shifts[r] = row < p.queries ? shift_for(HEAD_OF(lse)[row]) : 0;
        if (own_column() == 0 && row < p.queries) means[head * p.queries + row] = mean[r];
    }
    Sums sums = {};
    each_tile(tiles, keys, values, 0, keys_seen(p, own_first), [&](u32 first) {
        Scores s, g;
        multiply(s, own_queries, tiles[0]);
        multiply(g, own_grads, tiles[1]);
        score<true>(s, p, MASK, own_first, first);
        UNROLLED for (int i = 0; i < OTHER_ROWS / 2; i++) {
            const int j = i / 4, c = i % 4;
            g[j][c] = __expf(s[j][c] - shifts[c / 2]) * (g[j][c] - mean[c / 2]);
        }
        accumulate(sums, g, tiles[0]);
    });
    store(MATRIX(grad_q, queries, key_width), own, sums, {p.scale, p.scale});
}
