//! The op table as JSON, from which the TypeScript declarations are generated.

use rushlight::dispatch::{self, Function, Overload};
use serde_json::{Value, json};

pub fn describe() -> Vec<u8> {
    dispatch::functions().iter().map(describe_function).collect::<Value>().to_string().into()
}

/// For each function of a namespace: a line with its name, its help text, and a zero byte.
pub fn manual(namespace: &str) -> Vec<u8> {
    let functions = dispatch::functions().iter().filter(|function| function.namespace == namespace);
    functions.map(|f| format!("{}\n{}\0", f.name, f.help())).collect::<String>().into()
}

fn describe_function(function: &Function) -> Value {
    let overloads = function.overloads().iter().map(|one| describe_overload(function, one));
    json!({
        "namespace": function.namespace,
        "name": function.name,
        "family": function.family(),
        "doc": function.doc(),
        "overloads": overloads.collect::<Value>(),
    })
}

fn describe_overload(function: &Function, overload: &Overload) -> Value {
    let parameters = (overload.signature_order())
        .map(|p| json!([p.name, format!("{:?}", p.kind), p.optional, p.default_text]));
    json!({
        "entry": overload.entry.name,
        "signature": function.signature(overload),
        "parameters": parameters.collect::<Value>(),
        "positional": overload.positions.len(),
        "loose": overload.loose,
        "returns": overload.entry.returns,
        "fields": overload.entry.fields(),
        "flags": overload.entry.flags().map(|(flag, words)| json!([flag, words])).collect::<Value>(),
    })
}
