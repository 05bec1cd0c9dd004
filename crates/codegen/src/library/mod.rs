//! WGSL functions that any shader may call. Only those that it names are added to its source.
//!
//! An operation of the kernel language is the function `OP_TYPE`, such as `exp_f32` or `lt_i64`,
//! and a cast is `TO_from_FROM`. Values of 64 bits are `vec2<u32>`, low word first, on every
//! target. A function replaces an earlier one of the same name.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use crate::Target;

const PORTABLE: [&str; 12] = [
    include_str!("conversion.wgsl"),
    include_str!("exponential.wgsl"),
    include_str!("faults.wgsl"),
    include_str!("float64_bits.wgsl"),
    include_str!("float8.wgsl"),
    include_str!("float_arithmetic.wgsl"),
    include_str!("float_bits.wgsl"),
    include_str!("int32.wgsl"),
    include_str!("int64.wgsl"),
    include_str!("random.wgsl"),
    include_str!("shuffle.wgsl"),
    include_str!("trigonometry.wgsl"),
];

/// Each file needs the one before it.
const NATIVE: [&str; 2] = [include_str!("int64_native.wgsl"), include_str!("float64_native.wgsl")];

type Functions = HashMap<&'static str, String>;

fn functions(target: &Target) -> &'static Functions {
    static PARSED: [[OnceLock<Functions>; 3]; 3] = [const { [const { OnceLock::new() }; 3] }; 3];
    let native = if target.float64 { 2 } else { usize::from(target.int64) };
    let platform = if target.is_cuda() { 2 } else { usize::from(target.subgroup > 1) };
    PARSED[native][platform].get_or_init(|| {
        let subgroups = (platform == 1).then_some(&include_str!("shuffle_native.wgsl"));
        let files = PORTABLE.iter().chain(&NATIVE[..native]).chain(subgroups);
        let definitions = files.flat_map(|file| file.split("\nfn ").skip(1));
        let named = definitions.filter_map(|text| {
            let code = text.lines().filter(|line| !line.is_empty() && !line.contains("//"));
            Some((text.split_once('(')?.0, format!("fn {}\n", Vec::from_iter(code).join("\n"))))
        });
        #[cfg(feature = "cuda")]
        let named = named.chain(crate::cuda::stand_ins().filter(|_| target.is_cuda()));
        named.collect()
    })
}

pub(crate) fn has(name: &str, target: &Target) -> bool {
    functions(target).contains_key(name)
}

/// The names that stand before an opening parenthesis, each with the text before it.
fn calls(source: &str) -> impl Iterator<Item = (&str, &str)> {
    source.split('(').map(|before| {
        let rest = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        (rest, &before[rest.len()..])
    })
}

/// Appends the functions that `source` calls and does not define, and those that they call.
pub(crate) fn link(source: String, target: &Target) -> String {
    let library = functions(target);
    let defined = calls(&source).filter(|(before, _)| before.ends_with("fn "));
    let mut known: HashSet<&str> = defined.map(|(_, name)| name).collect();
    let (mut unread, mut added) = (vec![source.as_str()], String::new());
    while let Some(text) = unread.pop() {
        for (_, name) in calls(text) {
            if let Some(function) = library.get(name).filter(|_| known.insert(name)) {
                added += function;
                unread.push(function);
            }
        }
    }
    source + &added
}
