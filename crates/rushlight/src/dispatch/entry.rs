//! One line of the op table as constant data, and the macro that writes it.

use rushlight_ir::Result;

use super::argument::{Argument, Kind};
use super::value::{Output, Value};

pub type Body = for<'a> fn(Arguments<'a>) -> Result<Output>;

/// Flags and defaults stay text until an operation is first used: that keeps both the macro's
/// expansion and the host's start-up small.
pub struct Entry {
    pub name: &'static str,
    pub doc: &'static str,
    pub positional: &'static [Declared],
    pub keyword_only: &'static [Declared],
    /// What follows `->`; empty for one tensor.
    pub returns: &'static str,
    pub flags: &'static str,
    pub body: Body,
}

/// A parameter as the table spells it.
pub struct Declared {
    pub name: &'static str,
    pub kind: Kind,
    pub optional: bool,
    /// Empty if the parameter is required.
    pub default: &'static str,
}

impl Declared {
    pub const fn new<'a, T: Argument<'a>>(name: &'static str, default: &'static str) -> Self {
        Self { name, kind: T::KIND, optional: T::OPTIONAL, default }
    }
}

/// The matched arguments of a call, in the order of declaration.
pub struct Arguments<'a>(pub(super) &'a [&'a Value<'a>]);

impl<'a> Arguments<'a> {
    #[inline]
    pub fn take<T: Argument<'a>>(&mut self) -> T {
        let value = self.0[0];
        self.0 = &self.0[1..];
        T::take(value)
    }
}

#[inline]
pub fn into_output<T: Into<Output>>(result: Result<T>) -> Result<Output> {
    result.map(Into::into)
}

impl Entry {
    /// Each flag, with the words in its parentheses.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
        let mut rest = self.flags;
        std::iter::from_fn(move || {
            rest = rest.trim_start();
            let end = rest.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(rest.len());
            let flag = &rest[..end];
            rest = rest[end..].trim_start();
            let mut words = Vec::new();
            if let Some((inside, after)) = rest.strip_prefix('(').and_then(|r| r.split_once(')')) {
                words.extend(inside.split(',').map(str::trim));
                rest = after;
            }
            (!flag.is_empty()).then_some((flag, words))
        })
    }

    pub fn has_flag(&self, wanted: &str) -> bool {
        self.flags().any(|(flag, _)| flag == wanted)
    }

    /// The names of the results, if they have any.
    pub fn fields(&self) -> Vec<&'static str> {
        let inside = self.returns.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
        let fields: Vec<_> =
            inside.iter().flat_map(|text| text.split(',')).map(str::trim).collect();
        if fields
            .iter()
            .any(|field| field.is_empty() || field.contains("Tensor") || field.contains('?'))
        {
            return Vec::new();
        }
        fields
    }
}

/// Declares a family's entries as `ENTRIES`. The format is described in [`crate::table`].
macro_rules! ops {
    ($(
        $(#[doc = $doc:literal])*
        $name:ident(
            $($positional:ident: $positional_type:ty $(= $positional_default:expr)?),* $(,)?
            $(; $($keyword:ident: $keyword_type:ty $(= $keyword_default:expr)?),* $(,)?)?
        ) $(-> $returns:tt)? [$($flag:tt)*] => $body:expr;
    )*) => {
        pub(super) static ENTRIES: &[$crate::dispatch::Entry] = &[$($crate::dispatch::Entry {
            name: stringify!($name),
            doc: concat!("" $(, $doc)*),
            positional: &[$($crate::dispatch::Declared::new::<$positional_type>(
                stringify!($positional),
                stringify!($($positional_default)?),
            )),*],
            keyword_only: &[$($($crate::dispatch::Declared::new::<$keyword_type>(
                stringify!($keyword),
                stringify!($($keyword_default)?),
            )),*)?],
            returns: stringify!($($returns)?),
            flags: stringify!($($flag)*),
            body: |mut _arguments| {
                $(let $positional: $positional_type = _arguments.take();)*
                $($(let $keyword: $keyword_type = _arguments.take();)*)?
                $crate::dispatch::into_output($body)
            },
        }),*];
    };
}

pub(crate) use ops;
