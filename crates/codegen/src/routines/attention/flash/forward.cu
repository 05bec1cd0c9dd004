// Attention for a block of queries, with a softmax that is rescaled as keys go by.

extern "C" __global__ void __launch_bounds__(THREADS) shader(ARGUMENTS) {
    OPENING(true)
    __shared__ Tile tiles[2];
    OwnRows own_queries;
    load_own(own_queries, queries, own);
    Sums sums = {};
    float peak[2] = {negative_infinity(), negative_infinity()}, total[2] = {};
    each_tile(tiles, keys, values, 0, keys_seen(p, own_first), [&](u32 first) {
        Scores s;
        multiply(s, own_queries, tiles[0]);
        score<true>(s, p, MASK, own_first, first);
        UNROLLED for (int r = 0; r < 2; r++) {
            float top = peak[r];
            UNROLLED for (int j = 0; j < OTHER_ROWS / 8; j++) top = fmaxf(top, fmaxf(s[j][2 * r], s[j][2 * r + 1]));
            top = fmaxf(top, __shfl_xor_sync(~0u, top, 1));
            top = fmaxf(top, __shfl_xor_sync(~0u, top, 2));
            const float shift = shift_for(top), decay = __expf(peak[r] - shift);
            peak[r] = top;
            total[r] *= decay;
            UNROLLED for (int i = 0; i < OTHER_ROWS / 4; i++) {
                float& weight = s[i / 2][2 * r + i % 2];
                weight = __expf(weight - shift);
                total[r] += weight;
            }
            UNROLLED for (int i = 0; i < WIDTH / 4; i++) sums[i / 2][2 * r + i % 2] *= decay;
        }
        accumulate(sums, s, tiles[1]);
    });
    float shares[2];
    UNROLLED for (int r = 0; r < 2; r++) {
        const float sum = sum_of_row(total[r]);
        shares[r] = sum == 0 ? 0.0f : 1 / sum;
        if (own_column() == 0 && own + 8 * r < p.queries) HEAD_OF(lse)[own + 8 * r] = peak[r] + logf(sum);
    }
    store(MATRIX(out, queries, value_width), own, sums, shares);
}
