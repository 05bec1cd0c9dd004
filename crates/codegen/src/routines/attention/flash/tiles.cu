// What attention's three kernels share. A warp owns 16 rows. Of each 16 by 8 piece of a result,
// lane 4g + t holds rows g and g + 8 at columns 2t and 2t + 1, as `mma` gives them.

constexpr int RUN = 16 / sizeof(Element);
// Rows of a tile are padded by 16 bytes, which puts eight of them in distinct banks.
constexpr int PITCH = WIDTH + RUN;
struct alignas(16) Tile { Element at[OTHER_ROWS * PITCH]; };
// Sums for the warp's own rows, over WIDTH or OTHER_ROWS columns.
typedef float Sums[WIDTH / 8][4];
typedef float Scores[OTHER_ROWS / 8][4];

template <class T> struct Matrix { T* first; i32 row; u32 height, width; };

#define HEAD_OF(x) (x + (p.x##_start + head / p.head1 * p.x##_head0 + head % p.head1 * p.x##_head1))
#define MATRIX(x, height, width) {HEAD_OF(x), (i32)p.x##_row, p.height, p.width}
#define UNROLLED _Pragma("unroll")

DEVICE float negative_infinity() { return __uint_as_float(0xff800000u); }

// The first of the thread's two own rows within the block's, and its first column in a piece.
DEVICE u32 own_row() { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4; }
DEVICE u32 own_column() { return threadIdx.x % 4 * 2; }

// A tile on its way from memory. It is fetched while the one before it is multiplied.
struct Fetched {
    static constexpr int RUNS = WIDTH / RUN, COUNT = OTHER_ROWS * RUNS / THREADS;
    Vec<u32, 4> runs[COUNT];

    DEVICE void fetch(Matrix<const Element> x, u32 first) {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            const u32 run = threadIdx.x + i * THREADS, row = first + run / RUNS, column = run % RUNS * RUN;
            runs[i] = {};
            if (row < x.height && column < x.width) runs[i] = *(const Vec<u32, 4>*)(x.first + (i32)row * x.row + column);
        }
    }

    DEVICE void stash(Tile& tile) const {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            const u32 run = threadIdx.x + i * THREADS;
            *(Vec<u32, 4>*)(tile.at + run / RUNS * PITCH + run % RUNS * RUN) = runs[i];
        }
    }
};

// Turns products into scores; -inf for pairs that are not seen.
template <bool owns_queries> DEVICE void score(Scores& s, const Parameters& p, const float* mask, u32 own_first, u32 other_first) {
    const u32 first_query = owns_queries ? own_first : other_first;
    const u32 query_end = first_query + (owns_queries ? OWN_ROWS : OTHER_ROWS);
    const u32 key_end = owns_queries ? other_first + OTHER_ROWS : own_first + OWN_ROWS;
    const bool sees_all = !MASKED && query_end <= p.queries && key_end <= p.keys && (!p.causal || key_end <= first_query + 1);
    UNROLLED for (int i = 0; i < OTHER_ROWS / 2; i++) s[i / 4][i % 4] *= p.scale;
    if (sees_all) return;
    UNROLLED for (int i = 0; i < OTHER_ROWS / 2; i++) {
        const u32 own = own_first + own_row() + i % 4 / 2 * 8, other = other_first + i / 4 * 8 + own_column() + i % 2;
        const u32 query = owns_queries ? own : other, key = owns_queries ? other : own;
        const bool is_seen = query < p.queries && key < p.keys && (!p.causal || key <= query);
        float& x = s[i / 4][i % 4];
#if MASKED
        if (is_seen) x += mask[(i32)(query * p.mask_row + key * p.mask_column)];
#endif
        if (!is_seen) x = negative_infinity();
    }
}

// What is subtracted from a row's scores. Those that are all -inf must not give NaN.
DEVICE float shift_for(float peak) { return peak == negative_infinity() ? 0.0f : peak; }

DEVICE float sum_of_row(float x) {
    x += __shfl_xor_sync(~0u, x, 1);
    return x + __shfl_xor_sync(~0u, x, 2);
}

#if MASKED
#define MASK HEAD_OF(mask)
#else
#define MASK nullptr
#endif

// Under a causal mask the last queries and the first keys have the most work, so those start first.
#define OPENING(owns_queries) \
    const u32 group = blockIdx.y * p.groups_across + blockIdx.x; \
    if (group >= p.groups) return; \
    const u32 head = group / p.blocks, block = group % p.blocks; \
    const u32 own_first = (owns_queries ? p.blocks - 1 - block : block) * OWN_ROWS, own = own_first + own_row(); \
    const Matrix<const Element> queries = MATRIX(q, queries, key_width); \
    const Matrix<const Element> keys = MATRIX(k, keys, key_width), values = MATRIX(v, keys, value_width);

// Runs `meet(first)` with each tile of two matrices' rows in turn.
template <class Meet> DEVICE void each_tile(Tile (&tiles)[2], Matrix<const Element> x, Matrix<const Element> y, u32 begin, u32 end, Meet meet) {
    Fetched of_x, of_y;
    of_x.fetch(x, begin);
    of_y.fetch(y, begin);
    for (u32 first = begin; first < end; first += OTHER_ROWS) {
        __syncthreads();
        of_x.stash(tiles[0]);
        of_y.stash(tiles[1]);
        __syncthreads();
        if (first + OTHER_ROWS < end) {
            of_x.fetch(x, first + OTHER_ROWS);
            of_y.fetch(y, first + OTHER_ROWS);
        }
        meet(first);
    }
}

DEVICE u32 keys_seen(const Parameters& p, u32 own_first) { return p.causal ? min(p.keys, own_first + OWN_ROWS) : p.keys; }
