// Attention's products on float16 or bfloat16, whichever HALF names.

// The warp's own rows, as left operands.
typedef u32 OwnRows[WIDTH / 16][4];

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
template <bool transposed> DEVICE void load_squares(u32 (&b)[4], const Element* row) {
    const u32 address = (u32)__cvta_generic_to_shared(row);
    if (transposed) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3]) : "r"(address) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
            : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3]) : "r"(address) : "memory");
    }
}

DEVICE void load_own(OwnRows& rows, Matrix<const Element> x, u32 own) {
    UNROLLED for (int i = 0; i < WIDTH / 4; i++) {
        const u32 row = own + i % 2 * 8, column = i / 2 * 8 + own_column();
        const bool inside = row < x.height && column < x.width;
        rows[i / 4][i % 4] = inside ? *(const u32*)(x.first + (i32)row * x.row + column) : 0;
    }
}

// The dot products of the own rows with those of the tile.
DEVICE void multiply(Scores& scores, const OwnRows& rows, const Tile& tile) {
    const Element* lane_row = tile.at + threadIdx.x % 8 * PITCH + threadIdx.x % 32 / 8 * 8;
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
    const Element* lane_row = tile.at + threadIdx.x % 16 * PITCH + threadIdx.x % 32 / 16 * 8;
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

DEVICE void store(Matrix<Element> x, u32 own, const Sums& sums, const float (&factors)[2]) {
    UNROLLED for (int i = 0; i < WIDTH / 4; i++) {
        const u32 row = own + i % 2 * 8, column = i / 2 * 8 + own_column();
        const float* pair = sums[i / 2] + i % 2 * 2;
        if (row < x.height && column < x.width) {
            *(u32*)(x.first + (i32)row * x.row + column) = pack(pair[0] * factors[i % 2], pair[1] * factors[i % 2]);
        }
    }
}

// The dot product of the first or second own row of two matrices: a diagonal element of a product.
DEVICE float dot_of_rows(const OwnRows& x, const OwnRows& y, int r) {
    float square[4] = {};
    UNROLLED for (int k = 0; k < WIDTH / 16; k++) mma(square, x[k], y[k][r], y[k][r + 2]);
    const u32 past = own_row() % 8 - own_column();
    return sum_of_row(past == 0 ? square[2 * r] : past == 1 ? square[2 * r + 1] : 0.0f);
}
