//! Matrix Market files. Their contents come in as a tensor of bytes.

use rushlight_formats::matrix_market::{self, Matrix, Style};

use super::prelude::*;

ops! {
    /// The rows, columns and entries, then the format, field and symmetry.
    matrix_market_header(contents: &Tensor) -> any [private reads] => attempt!({
        let header = matrix_market::header(&contents.to_bytes()?)?;
        let ([rows, columns], format) = (header.shape, header.entries.map_or("array", |_| "coordinate"));
        let entries = header.entries.unwrap_or(rows.saturating_mul(columns));
        ((rows, columns, entries), (format, header.field.word(), header.symmetry.word()))
    });
    /// The shape, the rows and columns if the file is sparse, and the values.
    read_matrix_market(contents: &Tensor) -> any [private reads] => attempt!({
        let Matrix { shape, coordinates, values } = matrix_market::decode(&contents.to_bytes()?)?;
        (Vec::from(shape), coordinates.map_or(Vec::new(), Vec::from), values)
    });
    /// The reverse.
    write_matrix_market(shape: &[i64], coordinates: &[Tensor], values: &Tensor, comment: &str, field: Option<&str>, precision: Option<i64>, symmetry: Option<&str>) -> bytes [private reads] => attempt!({
        let (field, symmetry) = (field.map(str::parse).transpose()?, symmetry.map(str::parse).transpose()?);
        let style = Style { comment, field, precision: precision.map(|digits| digits as usize), symmetry };
        let coordinates = coordinates.first_chunk().cloned();
        let matrix = Matrix { shape: super::sparse::matrix_shape(shape)?, coordinates, values: values.clone() };
        Output::Bytes(matrix_market::encode(&matrix, style)?)
    });
}
