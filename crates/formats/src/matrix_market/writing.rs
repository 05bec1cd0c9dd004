//! Writes a file.

use std::fmt::{LowerExp, Write};

use rushlight_ir::{DType, Result, Scalar, ShapeText, ensure};
use rushlight_tensor::Tensor;

use super::{Field, Matrix, Symmetry};

/// How to write a matrix. What is `None` is chosen so as to lose nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style<'a> {
    pub comment: &'a str,
    pub field: Option<Field>,
    /// Significant digits, from 1 to 100.
    pub precision: Option<usize>,
    pub symmetry: Option<Symmetry>,
}

/// A row, a column and a value.
type Entry = (i64, i64, Scalar);

fn entries(matrix: &Matrix, values: &Tensor) -> Result<Vec<Entry>> {
    let [height, width] = matrix.shape;
    let (rows, columns, values) = match &matrix.coordinates {
        Some([rows, columns]) => (rows.to_vec()?, columns.to_vec()?, values.to_scalars()?),
        None => {
            let shape = ShapeText(values.shape());
            ensure!(values.shape() == matrix.shape, Value, "expected a matrix, not shape {shape}");
            let places = 0..height * width;
            let rows = Vec::from_iter(places.clone().map(|at| (at % height) as i64));
            (rows, places.map(|at| (at / height) as i64).collect(), values.t()?.to_scalars()?)
        }
    };
    let agree = rows.len() == values.len() && columns.len() == values.len();
    ensure!(agree, Value, "all index and data arrays must have the same length");
    let within = |indices: &[i64], size| indices.iter().all(|&at| (at as u64) < size as u64);
    ensure!(within(&rows, height) && within(&columns, width), Value, "an index is out of range");
    Ok(rows.into_iter().zip(columns).zip(values).map(|((i, j), value)| (i, j, value)).collect())
}

fn has_symmetry(matrix: &Matrix, values: &Tensor, symmetry: Symmetry) -> Result<bool> {
    if symmetry == Symmetry::General || matrix.shape[0] != matrix.shape[1] {
        return Ok(symmetry == Symmetry::General);
    }
    if symmetry == Symmetry::Skew && values.dtype() == DType::U64 {
        return Ok(false);
    }
    let sorted = |mut entries: Vec<Entry>| {
        entries.retain(|entry| entry.2.is_nonzero());
        entries.sort_by_key(|&(i, j, _)| (i, j));
        entries
    };
    let mirrored = entries(matrix, &symmetry.mirrored(values)?)?;
    let mirrored = mirrored.into_iter().map(|(i, j, value)| (j, i, value));
    Ok(sorted(entries(matrix, values)?) == sorted(mirrored.collect()))
}

fn float(text: &mut String, value: impl LowerExp, precision: Option<usize>) {
    let _ = match precision {
        Some(digits) => write!(text, "{value:.*e}", digits - 1),
        None => write!(text, "{value:e}"),
    };
}

/// The text of a file. A symmetry that the matrix does not have is refused.
pub fn encode(matrix: &Matrix, style: Style<'_>) -> Result<Vec<u8>> {
    let (own, is_sparse) = (matrix.values.dtype(), matrix.coordinates.is_some());
    let field = style.field.unwrap_or(match own {
        _ if own.is_complex() => Field::Complex,
        _ if own.is_float() => Field::Real,
        DType::U32 | DType::U64 => Field::Unsigned,
        _ => Field::Integer,
    });
    ensure!(is_sparse || field != Field::Pattern, Value, "a dense array cannot be a pattern");
    let keeps_parts = !own.is_complex() || matches!(field, Field::Complex | Field::Pattern);
    ensure!(keeps_parts, Value, "complex values cannot be written as {}", field.word());
    let is_precise = style.precision.is_none_or(|digits| (1..=100).contains(&digits));
    ensure!(is_precise, Value, "precision must be from 1 to 100");
    let values = match field {
        Field::Real => matrix.values.to_dtype(DType::F64),
        Field::Complex => matrix.values.to_dtype(DType::C128),
        Field::Integer => matrix.values.to_dtype(DType::I64),
        Field::Unsigned => matrix.values.to_dtype(DType::U64),
        Field::Pattern => matrix.values.to_dtype(DType::F64)?.ones_like(),
    }?;
    let mut symmetry = Symmetry::General;
    let usual = [Symmetry::Symmetric, Symmetry::Skew, Symmetry::Hermitian];
    for &tried in style.symmetry.as_ref().map_or(&usual[..], std::slice::from_ref) {
        if has_symmetry(matrix, &values, tried)? {
            symmetry = tried;
            break;
        }
        ensure!(style.symmetry.is_none(), Value, "the matrix is not {}", tried.word());
    }
    let mut entries = entries(matrix, &values)?;
    entries.retain(|&(i, j, _)| i as usize >= symmetry.first_row(j as usize));

    let (format, [height, width]) = (if is_sparse { "coordinate" } else { "array" }, matrix.shape);
    let mut text = format!("%%MatrixMarket matrix {format} {} {}\n", field.word(), symmetry.word());
    for line in style.comment.split(['\n', '\r']) {
        let _ = writeln!(text, "%{line}");
    }
    let count = if is_sparse { format!(" {}", entries.len()) } else { String::new() };
    let _ = writeln!(text, "{height} {width}{count}");
    let number = |text: &mut String, value: f64| match own.real() {
        DType::F32 => float(text, value as f32, style.precision),
        _ => float(text, value, style.precision),
    };
    for (row, column, value) in entries {
        if is_sparse {
            let gap = if field == Field::Pattern { "" } else { " " };
            let _ = write!(text, "{} {}{gap}", row + 1, column + 1);
        }
        match value {
            _ if field == Field::Pattern => {}
            Scalar::Float(value) => number(&mut text, value),
            Scalar::Complex(re, im) => {
                number(&mut text, re);
                text.push(' ');
                number(&mut text, im);
            }
            Scalar::UInt(value) => text += &value.to_string(),
            whole => text += &whole.to_i64().to_string(),
        }
        text.push('\n');
    }
    Ok(text.into_bytes())
}
