// What attention's three kernels share. A warp owns 16 rows. Of each 16 by 8 piece of a result,
// lane 4g + t holds rows g and g + 8 at columns 2t and 2t + 1, as `mma` gives them.

typedef unsigned short Half;
// Rows of a tile are padded by 16 bytes, which puts eight of them in distinct banks.
constexpr int PITCH = WIDTH + 8;
struct alignas(16) Tile { Half at[OTHER_ROWS * PITCH]; };
// The warp's own rows as left operands, and sums for them over WIDTH or OTHER_ROWS columns.
typedef u32 OwnRows[WIDTH / 16][4];
typedef float Sums[WIDTH / 8][4];
typedef float Scores[OTHER_ROWS / 8][4];

template <class T> struct Matrix { T* first; i32 row; u32 height, width; };

#define HEAD_OF(x) (x + (p.x##_start + head / p.head1 * p.x##_head0 + head % p.head1 * p.x##_head1))
#define MATRIX(x, height, width) {HEAD_OF(x), (i32)p.x##_row, p.height, p.width}
#define UNROLLED _Pragma("unroll")

DEVICE float negative_infinity() { return __uint_as_float(0xff800000u); }

DEVICE u32 pack(float low, float high) {
    u32 pair;
    asm("cvt.rn." HALF "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

DEVICE void mma(float (&c)[4], const u32 (&a)[4], u32 b0, u32 b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32." HALF "." HALF ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Four 8 by 8 squares of a tile. Lane 8i + r names row r of square i.
template <bool transposed> DEVICE void load_squares(u32 (&b)[4], const Half* row) {
    const u32 address = (u32)__cvta_generic_to_shared(row);
    if (transposed) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3]) : "r"(address) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3]) : "r"(address) : "memory");
    }
}

// The first of the thread's two own rows within the block's, and its first column in a piece.
DEVICE u32 own_row() { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4; }
DEVICE u32 own_column() { return threadIdx.x % 4 * 2; }

DEVICE void load_own(OwnRows& rows, Matrix<const Half> x, u32 own) {
    UNROLLED for (int i = 0; i < WIDTH / 4; i++) {
        const u32 row = own + i % 2 * 8, column = i / 2 * 8 + own_column();
        const bool inside = row < x.height && column < x.width;
        rows[i / 4][i % 4] = inside ? *(const u32*)(x.first + (i32)row * x.row + column) : 0;
    }
}

// A tile on its way from memory. It is fetched while the one before it is multiplied.
struct Fetched {
    static constexpr int RUNS = WIDTH / 8, COUNT = OTHER_ROWS * RUNS / THREADS;
    Vec<u32, 4> runs[COUNT];

    DEVICE void fetch(Matrix<const Half> x, u32 first) {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            const u32 run = threadIdx.x + i * THREADS, row = first + run / RUNS, column = run % RUNS * 8;
            runs[i] = {};
            if (row < x.height && column < x.width) runs[i] = *(const Vec<u32, 4>*)(x.first + (i32)row * x.row + column);
        }
    }

    DEVICE void stash(Tile& tile) const {
        UNROLLED for (int i = 0; i < COUNT; i++) {
            const u32 run = threadIdx.x + i * THREADS;
            *(Vec<u32, 4>*)(tile.at + run / RUNS * PITCH + run % RUNS * 8) = runs[i];
        }
    }
};

// The dot products of the own rows with those of the tile.
DEVICE void multiply(Scores& scores, const OwnRows& rows, const Tile& tile) {
    const Half* lane_row = tile.at + threadIdx.x % 8 * PITCH + threadIdx.x % 32 / 8 * 8;
    UNROLLED for (int j = 0; j < OTHER_ROWS / 8; j++) {
        UNROLLED for (int c = 0; c < 4; c++) scores[j][c] = 0;
        UNROLLED for (int k = 0; k < WIDTH / 16; k += 2) {
            u32 b[4];
            load_squares<false>(b, lane_row + j * 8 * PITCH + k * 16);
            mma(scores[j], rows[k], b[0], b[1]);
            mma(scores[j], rows[k + 1], b[2], b[3]);
        }
    }
}

// Adds the rows of the tile, times the weights.
DEVICE void accumulate(Sums& sums, const Scores& weights, const Tile& tile) {
    const Half* lane_row = tile.at + threadIdx.x % 16 * PITCH + threadIdx.x % 32 / 16 * 8;
    UNROLLED for (int k = 0; k < OTHER_ROWS / 16; k++) {
        const float (&near)[4] = weights[2 * k], (&far)[4] = weights[2 * k + 1];
        const u32 a[4] = {pack(near[0], near[1]), pack(near[2], near[3]), pack(far[0], far[1]), pack(far[2], far[3])};
        UNROLLED for (int j = 0; j < WIDTH / 8; j += 2) {
            u32 b[4];
            load_squares<true>(b, lane_row + k * 16 * PITCH + j * 8);
            mma(sums[j], a, b[0], b[1]);
            mma(sums[j + 1], a, b[2], b[3]);
        }
    }
}

DEVICE void store(Matrix<Half> x, u32 own, const Sums& sums, const float (&factors)[2]) {
    UNROLLED for (int i = 0; i < WIDTH / 4; i++) {
        const u32 row = own + i % 2 * 8, column = i / 2 * 8 + own_column();
        const float* pair = sums[i / 2] + i % 2 * 2;
        if (row < x.height && column < x.width) {
            *(u32*)(x.first + (i32)row * x.row + column) = pack(pair[0] * factors[i % 2], pair[1] * factors[i % 2]);
        }
    }
}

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
    const Matrix<const Half> queries = MATRIX(q, queries, key_width); \
    const Matrix<const Half> keys = MATRIX(k, keys, key_width), values = MATRIX(v, keys, value_width);

// Runs `meet(first)` with each tile of two matrices' rows in turn.
template <class Meet> DEVICE void each_tile(Tile (&tiles)[2], Matrix<const Half> x, Matrix<const Half> y, u32 begin, u32 end, Meet meet) {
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
