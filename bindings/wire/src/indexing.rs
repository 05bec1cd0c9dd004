//! Reads the items of a subscript.

use rushlight::dispatch::Value;
use rushlight::{Index, Result, Scalar, bail, error};

pub fn parse_indices(items: &[Value<'_>]) -> Result<Vec<Index>> {
    items.iter().map(parse_index).collect()
}

fn parse_index(item: &Value<'_>) -> Result<Index> {
    Ok(match item {
        Value::None => Index::NewAxis,
        Value::Scalar(Scalar::Int(place)) => Index::Int(*place),
        Value::Scalar(Scalar::Bool(flag)) => Index::Bool(*flag),
        Value::Tensor(tensor) => Index::Tensor(tensor.clone().into_owned()),
        Value::Text(text) if text == "..." => Index::Ellipsis,
        Value::Text(text) => parse_range(text).ok_or_else(|| {
            error!(Index, "index: \"{text}\" is not a range such as \":\", \"2:5\" or \"::2\"")
        })?,
        _ if let Some([start, stop, step]) = item.items().as_deref() => Index::Slice {
            start: bound(start)?,
            stop: bound(stop)?,
            step: bound(step)?.unwrap_or(1),
        },
        other => bail!(Index, "index: {} is not a valid index", other.type_name()),
    })
}

fn bound(value: &Value<'_>) -> Result<Option<i64>> {
    match value {
        Value::None => Ok(None),
        Value::Scalar(Scalar::Int(place)) => Ok(Some(*place)),
        other => bail!(Type, "slice indices must be integers or None, not {}", other.type_name()),
    }
}

fn parse_range(text: &str) -> Option<Index> {
    let part = |part: &str| match part.trim() {
        "" => Some(None),
        number => number.parse().ok().map(Some),
    };
    match text.split(':').map(part).collect::<Option<Vec<_>>>()?[..] {
        [start, stop] => Some(Index::Slice { start, stop, step: 1 }),
        [start, stop, step] => Some(Index::Slice { start, stop, step: step.unwrap_or(1) }),
        _ => None,
    }
}
