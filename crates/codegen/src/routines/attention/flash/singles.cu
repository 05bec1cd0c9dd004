// Attention's products on float32. Each factor is split into two TF32 numbers, and three of their
// four products are summed, which is within a few roundings of float32's own.
//
// The order of a sum's terms is free, and so is that of a result's columns. So of each 32 columns,
// lane 4g + t takes those from 8t to 8t + 7, and moves them as vectors.

typedef Vec<float, 4> Quad;
// For each of the thread's two rows.
typedef Quad OwnRows[2][WIDTH / 16];

template <int count> struct Split {
    u32 high[count], low[count];

    DEVICE void set(int at, float x) {
        // Else the own rows would be split once for all tiles, in more registers than there are.
        if (count == 4) asm volatile("" : "+f"(x));
        high[at] = __float_as_uint(x) & 0xffffe000u;
        // Tensor cores drop the last 13 bits, so adding half of that rounds.
        low[at] = __float_as_uint(x - __uint_as_float(high[at])) + 0x1000u;
    }
};

DEVICE void mma(float (&c)[4], const u32 (&a)[4], const u32 (&b)[2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

DEVICE void add_product(float (&c)[4], const Split<4>& a, float b0, float b1) {
    Split<2> b;
    b.set(0, b0);
    b.set(1, b1);
    mma(c, a.low, b.high);
    mma(c, a.high, b.low);
    mma(c, a.high, b.high);
}

DEVICE u32 column_of_quad(int quad) { return quad / 2 * 32 + threadIdx.x % 4 * 8 + quad % 2 * 4; }

DEVICE void load_own(OwnRows& rows, Matrix<const float> x, u32 own) {
    UNROLLED for (int i = 0; i < WIDTH / 8; i++) {
        const u32 row = own + i % 2 * 8, column = column_of_quad(i / 2);
        rows[i % 2][i / 2] = {};
        if (row < x.height && column < x.width) rows[i % 2][i / 2] = *(const Quad*)(x.first + (i32)row * x.row + column);
    }
}

// The dot products of the own rows with those of the tile.
DEVICE void multiply(Scores& scores, const OwnRows& rows, const Tile& tile) {
    UNROLLED for (int i = 0; i < OTHER_ROWS / 2; i++) scores[i / 4][i % 4] = 0;
    UNROLLED for (int quad = 0; quad < WIDTH / 16; quad++) {
        Split<4> a[2];
        UNROLLED for (int i = 0; i < 8; i++) a[i / 4].set(i % 4, rows[i % 2][quad].v[i / 2]);
        UNROLLED for (int j = 0; j < OTHER_ROWS / 8; j++) {
            const Quad b = *(const Quad*)(tile.at + (8 * j + own_row() % 8) * PITCH + column_of_quad(quad));
            add_product(scores[j], a[0], b.v[0], b.v[1]);
            add_product(scores[j], a[1], b.v[2], b.v[3]);
        }
    }
}

// Adds the rows of the tile, times the weights. Tensor cores round sums towards zero, so the long
// sum over all tiles is not left to them.
DEVICE void accumulate(Sums& sums, const Scores& weights, const Tile& tile) {
    const float* lane_row = tile.at + own_column() * PITCH + own_row() % 8 * 4;
    UNROLLED for (int band = 0; band < WIDTH / 32; band++) {
        float parts[4][4] = {};
        UNROLLED for (int k = 0; k < OTHER_ROWS / 8; k++) {
            Split<4> a;
            UNROLLED for (int i = 0; i < 4; i++) a.set(i, weights[k][i % 2 * 2 + i / 2]);
            const float* at = lane_row + 8 * k * PITCH + 32 * band;
            const Quad near = *(const Quad*)at, far = *(const Quad*)(at + PITCH);
            UNROLLED for (int j = 0; j < 4; j++) add_product(parts[j], a, near.v[j], far.v[j]);
        }
        UNROLLED for (int i = 0; i < 16; i++) sums[4 * band + i / 4][i % 4] += parts[i / 4][i % 4];
    }
}

DEVICE void store(Matrix<float> x, u32 own, const Sums& sums, const float (&factors)[2]) {
    UNROLLED for (int i = 0; i < WIDTH / 8; i++) {
        const int r = i % 2, quad = i / 2;
        const u32 row = own + 8 * r, column = column_of_quad(quad);
        Quad values;
        UNROLLED for (int j = 0; j < 4; j++) values.v[j] = sums[quad / 2 * 4 + j][2 * r + quad % 2] * factors[r];
        if (row < x.height && column < x.width) *(Quad*)(x.first + (i32)row * x.row + column) = values;
    }
}

// The dot product of the first or second own row of two matrices.
DEVICE float dot_of_rows(const OwnRows& x, const OwnRows& y, int r) {
    float sum = 0;
    UNROLLED for (int i = 0; i < WIDTH / 4; i++) sum += x[r][i / 4].v[i % 4] * y[r][i / 4].v[i % 4];
    return sum_of_row(sum);
}
