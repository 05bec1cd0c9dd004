//! Expands the table's entries into the functions of each namespace: aliases, overloads, and
//! in-place forms.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::entry::Entry;
use super::overload::Overload;
use crate::table::FAMILIES;

/// Where a function may appear. `private` operations and the `native` services of the engine are
/// for the host language's own package.
pub const NAMESPACES: [&str; 13] = [
    "torch",
    "method",
    "property",
    "functional",
    "linalg",
    "fft",
    "special",
    "scipy_linalg",
    "scipy_special",
    "init",
    "nn_grad",
    "private",
    "native",
];

/// One callable of a host language: a name in a namespace, with all its overloads.
pub struct Function {
    pub namespace: &'static str,
    pub name: String,
    /// Each entry, and whether this is its derived in-place form.
    entries: Vec<(&'static Entry, bool)>,
    overloads: OnceLock<Vec<Overload>>,
}

impl Function {
    /// Whether the first argument of a call is the tensor that the function was looked up on.
    pub fn is_bound(&self) -> bool {
        matches!(self.namespace, "method" | "property")
    }

    #[inline]
    pub fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| {
            let overload = |&(entry, in_place)| Overload::new(self, entry, in_place);
            self.entries.iter().map(overload).collect()
        })
    }

    /// The line of documentation, which the first overload in the family's file carries.
    pub fn doc(&self) -> String {
        let (entry, in_place) = self.entries[0];
        let siblings = FAMILIES.iter().flat_map(|(_, entries)| *entries);
        let mut candidates = [entry].into_iter().chain(siblings.filter(|e| e.name == entry.name));
        let doc =
            candidates.find(|entry| !entry.doc.is_empty()).map_or("", |entry| entry.doc.trim());
        if in_place { format!("In place: {doc}") } else { doc.to_owned() }
    }

    /// The signatures, then the documentation.
    pub fn help(&self) -> String {
        let signatures: Vec<_> = self.overloads().iter().map(|one| self.signature(one)).collect();
        format!("{}\n\n{}", signatures.join("\n"), self.doc())
    }

    /// The name of the table's file that declares this function.
    pub fn family(&self) -> &'static str {
        let holds = |entries: &[Entry]| entries.as_ptr_range().contains(&(self.entries[0].0 as _));
        FAMILIES.iter().find(|(_, entries)| holds(entries)).map_or("", |(family, _)| family)
    }
}

/// Every function, ordered by namespace and name.
pub fn functions() -> &'static [Function] {
    static FUNCTIONS: OnceLock<Vec<Function>> = OnceLock::new();
    FUNCTIONS.get_or_init(|| {
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in FAMILIES.iter().flat_map(|(_, entries)| *entries) {
            for (namespace, name, in_place) in spellings(entry) {
                let name = if in_place { format!("{name}_") } else { name.to_owned() };
                found.entry((namespace, name)).or_default().push((entry, in_place));
            }
        }
        let function = |((namespace, name), mut entries): (_, Vec<(_, bool)>)| {
            entries.sort_by_key(|&(_, derived)| derived); // What is written out wins.
            Function { namespace, name, entries, overloads: OnceLock::new() }
        };
        found.into_iter().map(function).collect()
    })
}

pub fn function(namespace: &str, name: &str) -> Option<&'static Function> {
    let all = functions();
    let place = all.binary_search_by(|f| (f.namespace, f.name.as_str()).cmp(&(namespace, name)));
    place.ok().map(|place| &all[place])
}

/// The namespaces and names under which an entry appears, and whether each is in place.
fn spellings(entry: &'static Entry) -> Vec<(&'static str, &'static str, bool)> {
    let flags: Vec<_> = entry.flags().collect();
    let mut usual = vec![entry.name.trim_start_matches("r#")];
    usual.extend(flags.iter().filter(|(flag, _)| *flag == "alias").flat_map(|(_, names)| names));
    let has_in_place = flags.iter().any(|(flag, _)| *flag == "inplace");
    let mut spellings = Vec::new();
    for &(namespace, ref renamed) in flags.iter().filter(|(flag, _)| NAMESPACES.contains(flag)) {
        for &name in if renamed.is_empty() { &usual } else { renamed } {
            spellings.push((namespace, name, false));
            if has_in_place && matches!(namespace, "torch" | "method" | "functional") {
                spellings.push((namespace, name, true));
            }
        }
    }
    spellings
}
