//! The label of a dimension.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::prelude::*;

/// The label of a dimension. Two match if they come from one [`Index::new`] and have the same prime
/// level; names and tags do not count.
#[derive(Clone, Debug)]
pub struct Index {
    id: i64,
    dim: usize,
    plev: u32,
    name: String,
    /// Sorted, each once.
    tags: Vec<String>,
}

impl PartialEq for Index {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Index {}

/// Random, so that indices from different processes stay apart; 53 bits, so that JavaScript can
/// hold it.
fn new_id() -> i64 {
    static SALT: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // A forked child inherits the other two.
    let process = if cfg!(unix) { std::process::id() } else { 0 };
    (SALT.hash_one((process, COUNT.fetch_add(1, Ordering::Relaxed))) >> 11) as i64
}

/// Each text holds one tag, or several with commas between.
fn each_tag<'a>(texts: &'a [&str]) -> impl Iterator<Item = &'a str> {
    texts.iter().flat_map(|text| text.split(',')).map(str::trim).filter(|tag| !tag.is_empty())
}

impl Index {
    /// An index that matches no other. The name may be empty.
    pub fn new(dim: i64, name: &str) -> Result<Self> {
        Self::restore(new_id(), dim, name)
    }

    /// The unprimed, untagged index that has this [`Index::id`].
    #[doc(hidden)]
    pub fn restore(id: i64, dim: i64, name: &str) -> Result<Self> {
        match usize::try_from(dim) {
            Ok(dim @ 1..) => Ok(Self { id, dim, plev: 0, name: name.into(), tags: Vec::new() }),
            _ => bail!(Value, "Index: the size must be positive, but is {dim}"),
        }
    }

    /// The index between two factors.
    pub(super) fn link(dim: usize, name: &str) -> Result<Self> {
        Ok(Self::new(dim as i64, name)?.addtags(&["Link"]))
    }

    /// What its primed and tagged forms share.
    pub fn id(&self) -> i64 {
        self.id
    }

    /// What decides whether two indices match.
    pub(super) fn key(&self) -> (i64, u32) {
        (self.id, self.plev)
    }

    /// The size of the dimension.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The number of primes.
    pub fn plev(&self) -> u32 {
        self.plev
    }

    /// For messages; it may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// In alphabetical order.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// With `levels` more primes; fewer if that is negative.
    pub fn prime(self, levels: i64) -> Result<Self> {
        let plev = i64::from(self.plev).saturating_add(levels);
        match u32::try_from(plev) {
            Ok(plev) => Ok(Self { plev, ..self }),
            Err(_) => bail!(Value, "prime: {self} cannot have the prime level {plev}"),
        }
    }

    /// Without primes.
    pub fn noprime(self) -> Self {
        Self { plev: 0, ..self }
    }

    /// With these tags too. A text may hold several, with commas between.
    pub fn addtags(mut self, tags: &[&str]) -> Self {
        self.tags.extend(each_tag(tags).map(String::from));
        self.tags.sort_unstable();
        self.tags.dedup();
        self
    }

    /// Without these tags.
    pub fn removetags(mut self, tags: &[&str]) -> Self {
        self.tags.retain(|own| each_tag(tags).all(|tag| tag != own));
        self
    }

    /// Whether it has all these tags.
    pub fn hastags(&self, tags: &[&str]) -> bool {
        each_tag(tags).all(|tag| self.tags.iter().any(|own| own == tag))
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "#{:03}", self.id % 1000),
            name => f.write_str(name),
        }?;
        match self.plev {
            few @ ..=3 => f.write_str(&"'''"[..few as usize]),
            many => write!(f, "'{many}"),
        }
    }
}
