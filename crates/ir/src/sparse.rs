//! The routines of sparse matrices.

/// A matrix of `m` rows is `offsets: [m + 1]`, `columns: [nnz]` and `values: [nnz]`, and the entries
/// of row `i` are at `offsets[i]..offsets[i + 1]`, in any order and perhaps repeated. Operands are
/// contiguous, and indices are int32. A bad index gives an error or a meaningless result, but never
/// a stray access. GPUs have only `Product` and `Sampled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sparse {
    /// `values, offsets, columns, dense: [n, k] -> [m, k]`; on the CPU, int64 too. No row has more
    /// than `longest` entries.
    Product { longest: usize },
    /// `a: [m, k], b: [n, k], rows, columns -> [nnz]`: the dot products of `a[rows[i]]` and
    /// `b[columns[i]]`.
    Sampled,
    /// `offsets -> rows`: the row of each entry.
    Rows,
    /// `rows, columns -> offsets, order, columns[order]`: a stable sort of entries by row.
    Group,
    /// `offsets, columns -> order, columns[order], distinct: [m]`: a stable sort of each row by
    /// column, and how many different columns it has.
    SortRows,
    /// `offsets, columns` of `a` and then `b` `-> [m]`: how many columns each row has in either.
    /// Their rows are sorted, without repeats.
    UnionSizes,
    /// Those four, and the union's `offsets -> columns, in_a, in_b`: where each entry is in each
    /// matrix, or that matrix's `nnz`.
    Union,
    /// `offsets, columns` of `a` and then `b` `-> [m]`: how many columns each row of their product
    /// has, out of `width`.
    ChainSizes { width: usize },
    /// `values, offsets, columns` of `a` and then `b`, and their product's `offsets -> values,
    /// columns`; int64 too. Rows come out unsorted, without repeats.
    Chain { width: usize },
}
