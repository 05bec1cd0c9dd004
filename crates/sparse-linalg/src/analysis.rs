//! What a factorisation learns from the pattern alone, which then serves any values.

use std::sync::OnceLock;

use rushlight_ir::{Result, ensure};

use crate::factors::{Factorization, Factors};
use crate::fronts::Tree;
use crate::left_looking::{self, Keep};
use crate::lines::{Lines, Matrix, Pattern, with_rows};
use crate::number::Number;
use crate::ordering::{Ordering, is_nearly_symmetric};
use crate::{frontal_lu, frontal_qr};

/// The share of its column's largest entry that a diagonal pivot must have, unless one is given.
/// Staying on the diagonal saves about half of the fill.
const DIAGONAL_THRESHOLD: f64 = 0.1;

pub struct LuAnalysis {
    pattern: Pattern,
    ordering: Ordering,
    /// Tried first.
    on_diagonal: Option<Tree>,
    anywhere: OnceLock<Result<Plan>>,
}

enum Plan {
    Fronts(Box<Tree>),
    Columns(Vec<u32>),
}

fn check_pattern(a: &Matrix, pattern: &Pattern) -> Result<()> {
    ensure!(
        a.has_pattern(pattern),
        Value,
        "refactor: the matrix must store the same entries as the one that was analysed"
    );
    Ok(())
}

impl LuAnalysis {
    pub fn new(pattern: Pattern, ordering: Ordering) -> Result<Self> {
        let mut on_diagonal = None;
        if is_nearly_symmetric(&pattern) {
            on_diagonal = Some(Tree::symmetric(&pattern, ordering.of(&pattern, true)?));
        }
        Ok(Self { pattern, ordering, on_diagonal, anywhere: OnceLock::new() })
    }

    /// `None` if the matrix is singular. The diagonal entry is the pivot if it is at least
    /// `threshold` times the largest in its column.
    pub fn factor(
        &self,
        a: &Matrix,
        threshold: Option<f64>,
    ) -> Result<Option<Box<dyn Factorization>>> {
        check_pattern(a, &self.pattern)?;
        with_rows!(a, rows => Ok(self.factor_rows(rows, threshold)?.map(Factors::boxed)))
    }

    fn factor_rows<T: Number>(
        &self,
        a: &Lines<T>,
        threshold: Option<f64>,
    ) -> Result<Option<Factors<T>>> {
        if let Some(tree) = &self.on_diagonal {
            let usual = if self.ordering == Ordering::Auto { DIAGONAL_THRESHOLD } else { 1.0 };
            if let Some(factors) = frontal_lu::factor(a, tree, true, threshold.unwrap_or(usual))? {
                return Ok(Some(factors));
            }
        }
        let threshold = threshold.unwrap_or(1.0);
        match self.anywhere.get_or_init(|| self.plan()).as_ref().map_err(Clone::clone)? {
            Plan::Fronts(tree) => frontal_lu::factor(a, tree, false, threshold),
            Plan::Columns(order) => {
                left_looking::factor(a, order.clone(), Some(threshold), Keep::All)
            }
        }
    }

    fn plan(&self) -> Result<Plan> {
        let order = self.ordering.of(&self.pattern, false)?;
        // A row of `k` entries gives the fronts `k * k`.
        let lengths = self.pattern.starts.windows(2).map(|row| row[1] - row[0]);
        let longest = lengths.max().unwrap_or(0) as f64;
        Ok(match longest * longest > 50.0 * self.pattern.indices.len() as f64 {
            true => Plan::Columns(order),
            false => Plan::Fronts(Tree::of_merged_rows(&self.pattern, order).into()),
        })
    }
}

pub struct QrAnalysis {
    pattern: Pattern,
    tree: Tree,
}

impl QrAnalysis {
    pub fn new(pattern: Pattern, ordering: Ordering) -> Result<Self> {
        ensure!(
            ordering != Ordering::Symmetric,
            Value,
            "spqr: an ordering of A + Aᵀ does not suit QR; use COLAMD or NATURAL"
        );
        Ok(Self { tree: Tree::of_merged_rows(&pattern, ordering.of(&pattern, false)?), pattern })
    }

    /// A column is dependent if what is left of it is at most `tolerance` times the longest.
    pub fn factor(&self, a: &Matrix, tolerance: f64) -> Result<Box<dyn Factorization>> {
        check_pattern(a, &self.pattern)?;
        with_rows!(a, rows => frontal_qr::factor(rows, &self.tree, tolerance).map(Factors::boxed))
    }
}
