//! Reads a file. Nothing is allocated on the word of its header.

use std::str::FromStr;

use rushlight_ir::{Device, Result, bail, ensure, error};
use rushlight_tensor::Tensor;

use super::{Field, Header, Matrix, Symmetry};

/// The words after the banner, without comments.
struct Words<'a> {
    rest: &'a [u8],
    line: usize,
}

impl<'a> Words<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let skipped = match self.rest.first()? {
                b'%' => self.rest.iter().take_while(|&&byte| byte != b'\n').count(),
                byte if byte.is_ascii_whitespace() => 1,
                _ => break,
            };
            self.line += usize::from(self.rest[0] == b'\n');
            self.rest = &self.rest[skipped..];
        }
        let length = self.rest.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
        self.rest.split_off(..length)
    }

    fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let Some(word) = self.next() else {
            bail!(Value, "Matrix Market: the file is truncated: it ends where {what} should be");
        };
        let word = String::from_utf8_lossy(word);
        // Fortran writes the exponent of a double with a D.
        let number = word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse());
        let line = self.line;
        number.map_err(|_| error!(Value, "Matrix Market: line {line}: {word:.40} is not {what}"))
    }

    fn index(&mut self, what: &str, size: usize) -> Result<i64> {
        let (index, line): (i64, _) = (self.number(what)?, self.line);
        let fits = index >= 1 && index as u64 <= size as u64;
        ensure!(
            fits,
            Value,
            "Matrix Market: line {line}: {what}, {index}, is not from 1 to {size}"
        );
        Ok(index - 1)
    }

    /// Skips what a line has beyond its entry. An entry cannot reach into the next line.
    fn end_line(&mut self, line: usize) -> Result<()> {
        ensure!(self.line == line, Value, "Matrix Market: line {line} has too few numbers");
        let length = self.rest.iter().take_while(|&&byte| byte != b'\n').count();
        self.rest = &self.rest[length..];
        Ok(())
    }
}

fn start(bytes: &[u8]) -> Result<(Header, Words<'_>)> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii_start();
    let (banner, rest) = bytes.split_at(bytes.iter().take_while(|&&byte| byte != b'\n').count());
    let banner = String::from_utf8_lossy(&banner[..banner.len().min(1024)]).to_ascii_lowercase();
    let ["%%matrixmarket" | "%matrixmarket", object, format, field, symmetry, ..] =
        Vec::from_iter(banner.split_whitespace())[..]
    else {
        bail!(
            Value,
            "not a Matrix Market file: it must start with a line of the form \
            \"%%MatrixMarket matrix coordinate real general\""
        );
    };
    let is_known = object == "matrix" && matches!(format, "coordinate" | "array");
    ensure!(is_known, Value, "Matrix Market: {object} {format} is no coordinate or array matrix");
    let (field, symmetry, mut words) = (field.parse()?, symmetry.parse()?, Words { rest, line: 1 });
    let shape = [words.number("a number of rows")?, words.number("a number of columns")?];
    let line = words.line;
    let entries = (format != "array").then(|| words.number("a number of entries")).transpose()?;
    words.end_line(line)?;
    let fits = shape.iter().all(|&size: &usize| i64::try_from(size).is_ok());
    ensure!(fits, Value, "Matrix Market: the shape {shape:?} is too large");
    let is_square = symmetry == Symmetry::General || shape[0] == shape[1];
    ensure!(is_square, Value, "Matrix Market: a matrix with a symmetry must be square");
    let has_values = field != Field::Pattern || entries.is_some();
    ensure!(has_values, Value, "Matrix Market: a dense array cannot be a pattern");
    Ok((Header { shape, entries, field, symmetry }, words))
}

/// What a file declares. The rest of it is not read.
pub fn header(bytes: &[u8]) -> Result<Header> {
    Ok(start(bytes)?.0)
}

/// The matrix, with both triangles. Values are float64, complex128, int64 or uint64.
pub fn decode(bytes: &[u8]) -> Result<Matrix> {
    let (Header { shape, entries, field, symmetry }, mut words) = start(bytes)?;
    let (mut places, mut floats) = ([Vec::new(), Vec::new()], Vec::<f64>::new());
    let (mut signed, mut unsigned) = (Vec::<i64>::new(), Vec::<u64>::new());
    let mut read = |place: Option<[usize; 2]>| {
        let mut ahead = Words { ..words };
        ahead.next();
        let [row, column] = match place {
            Some(place) => place.map(|index| index as i64),
            None => [words.index("a row", shape[0])?, words.index("a column", shape[1])?],
        };
        places[0].push(row);
        places[1].push(column);
        match field {
            Field::Real => floats.push(words.number("a number")?),
            Field::Complex => {
                floats.extend([words.number::<f64>("a number")?, words.number("a number")?]);
            }
            Field::Integer => signed.push(words.number("an integer")?),
            Field::Unsigned => unsigned.push(words.number("an unsigned integer")?),
            Field::Pattern => floats.push(1.0),
        }
        // A dense file may put several values on a line.
        if place.is_some() { Ok(()) } else { words.end_line(ahead.line) }
    };
    match entries {
        Some(count) => (0..count).try_for_each(|_| read(None))?,
        None => {
            for column in 0..if shape[0] == 0 { 0 } else { shape[1] } {
                (symmetry.first_row(column)..shape[0])
                    .try_for_each(|row| read(Some([row, column])))?;
            }
        }
    }
    let (is_over, line) = (words.next().is_none(), words.line);
    ensure!(is_over, Value, "Matrix Market: line {line}: there are more entries than declared");

    let count = places[0].len();
    let mut values = match field {
        Field::Complex => Tensor::from_slice(&floats, [count, 2], Device::Cpu)?.view_as_complex(),
        Field::Integer => Tensor::from_slice(&signed, [count], Device::Cpu),
        Field::Unsigned => Tensor::from_slice(&unsigned, [count], Device::Cpu),
        Field::Real | Field::Pattern => Tensor::from_slice(&floats, [count], Device::Cpu),
    }?;
    let vector = |indices: &[i64]| Tensor::from_slice(indices, [count], Device::Cpu);
    let (mut rows, mut columns) = (vector(&places[0])?, vector(&places[1])?);
    if symmetry != Symmetry::General {
        let off_diagonal = rows.ne(&columns)?.nonzero()?.squeeze(1)?;
        let joined = |own: &Tensor, other: &Tensor| {
            Tensor::cat(&[own.clone(), other.index_select(0, &off_diagonal)?], 0)
        };
        values = joined(&values, &symmetry.mirrored(&values)?)?;
        (rows, columns) = (joined(&rows, &columns)?, joined(&columns, &rows)?);
    }
    if entries.is_some() {
        return Ok(Matrix { shape, coordinates: Some([rows, columns]), values });
    }
    let zeros = Tensor::zeros(shape, values.dtype(), Device::Cpu)?;
    let values = zeros.index_put(&[Some(rows), Some(columns)], &values, false)?;
    Ok(Matrix { shape, coordinates: None, values })
}
