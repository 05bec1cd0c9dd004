//! WGSL functions that any shader may call. Only those that it names are added to its source.
//!
//! The files are paragraphs of one function each. A function replaces an earlier one of the same
//! name, which is how native 64-bit integers replace their emulation.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use crate::Target;

const PORTABLE: &[&str] = &[include_str!("float_bits.wgsl")];
const NATIVE: &[&str] = &[];

type Functions = HashMap<&'static str, &'static str>;

fn functions<'a>(files: impl Iterator<Item = &'a &'static str>) -> Functions {
    let paragraphs = files.flat_map(|file| file.split("\n\n"));
    let named = paragraphs.filter_map(|text| {
        let code = &text[text.find("\nfn ").map_or(0, |line| line + 1)..];
        Some((code.strip_prefix("fn ")?.split('(').next()?, code))
    });
    named.collect()
}

static WITHOUT_INT64: LazyLock<Functions> = LazyLock::new(|| functions(PORTABLE.iter()));
static WITH_INT64: LazyLock<Functions> = LazyLock::new(|| functions(PORTABLE.iter().chain(NATIVE)));

/// The names that stand before an opening parenthesis, each with the text before it.
fn calls(source: &str) -> impl Iterator<Item = (&str, &str)> {
    source.split('(').map(|before| {
        let rest = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        (rest, &before[rest.len()..])
    })
}

/// Appends the functions that `source` calls and does not define, and those that they call.
pub(crate) fn link(source: String, target: &Target) -> String {
    let library = if target.int64 { &*WITH_INT64 } else { &*WITHOUT_INT64 };
    let defined = calls(&source).filter(|(before, _)| before.ends_with("fn "));
    let mut known: HashSet<&str> = defined.map(|(_, name)| name).collect();
    let (mut unread, mut added) = (vec![source.as_str()], String::new());
    while let Some(text) = unread.pop() {
        for (_, name) in calls(text) {
            if let Some(&function) = library.get(name).filter(|_| known.insert(name)) {
                added.extend(["\n", function.trim_end(), "\n"]);
                unread.push(function);
            }
        }
    }
    source + &added
}
