//! Chooses the overload that a call's arguments fit, and says what is wrong if none does.

use std::fmt::Write;
use std::slice;

use rushlight_ir::{Error, Result, Scalar, bail, error};
use smallvec::SmallVec;

use super::argument::{Fit, Kind};
use super::catalog::Function;
use super::overload::{MAX_PARAMETERS, Overload};
use super::value::Value;

/// The arguments of a call: the positional ones, then one for each keyword.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub values: &'a [Value<'a>],
    pub keywords: &'a [&'a str],
}

impl<'a> Call<'a> {
    #[inline]
    fn split(self) -> (&'a [Value<'a>], &'a [Value<'a>]) {
        self.values.split_at(self.values.len() - self.keywords.len())
    }
}

/// A call whose arguments are assigned to the parameters of an overload.
pub struct Matched<'a> {
    pub overload: &'a Overload,
    pub(super) name: &'a str,
    call: Call<'a>,
    /// For each parameter, the place of its argument in the call, `DEFAULT` or `LOOSE`.
    sources: [u8; MAX_PARAMETERS],
    /// One bit for each parameter whose argument has to be converted.
    inexact: u32,
    fit: Fit,
}

/// The integer parameters that are neither sizes nor places, or that are clamped first.
const ANY_WIDTH: &[&str] = &[
    "seed",
    "low",
    "high",
    "from",
    "to",
    "start",
    "end",
    "ignore_index",
    "mark",
    "level",
    "ceiling",
];

const DEFAULT: u8 = u8::MAX;
const LOOSE: u8 = u8::MAX - 1;

enum Mismatch {
    TooMany,
    /// These hold the place of a keyword in the call.
    UnknownKeyword(usize),
    Repeated(usize),
    /// These hold the place of a parameter, then that of its argument.
    Missing(usize),
    WrongType(usize, usize),
}

impl Function {
    /// Finds the first overload that fits, preferring one that reads no tensor as a number.
    #[inline]
    pub fn resolve<'a>(&'a self, call: Call<'a>) -> Result<Matched<'a>> {
        let mut fallback = None;
        for overload in self.overloads() {
            match assign(&self.name, overload, call) {
                Ok(matched) if matched.fit < Fit::Read => return Ok(matched),
                Ok(matched) => fallback = fallback.or(Some(matched)),
                Err(_) => {}
            }
        }
        fallback.ok_or_else(|| self.explain(call))
    }

    #[cold]
    fn explain(&self, call: Call<'_>) -> Error {
        let (name, hidden) = (&self.name, usize::from(self.is_bound()));
        let (positional, named) = call.split();
        if let [overload] = self.overloads()
            && let Err(mismatch) = assign(name, overload, call)
        {
            let parameters = &overload.parameters;
            let problem = match mismatch {
                Mismatch::TooMany => format!(
                    "takes {} positional arguments but {} were given",
                    overload.positions.len() - hidden,
                    positional.len() - hidden
                ),
                Mismatch::UnknownKeyword(k) => {
                    format!("got an unexpected keyword argument '{}'", call.keywords[k])
                }
                Mismatch::Repeated(k) => {
                    format!("got multiple values for argument '{}'", call.keywords[k])
                }
                Mismatch::Missing(p) => format!("is missing the argument '{}'", parameters[p].name),
                Mismatch::WrongType(p, given) => format!(
                    "argument '{}' must be {}, not {}",
                    parameters[p].name,
                    parameters[p].kind.description(),
                    call.values[given].type_name()
                ),
            };
            return error!(Type, "{name}() {problem}");
        }
        let keywords = call.keywords.iter().zip(named);
        let given: Vec<_> = (positional.iter().skip(hidden).map(Value::type_name))
            .chain(keywords.map(|(keyword, value)| format!("{keyword}={}", value.type_name())))
            .collect();
        let mut message = format!("{name}() got ({}), but takes one of:", given.join(", "));
        for overload in self.overloads() {
            let _ = write!(message, "\n  {}", self.signature(overload));
        }
        error!(Type, "{message}")
    }

    /// An overload as a person would read it.
    pub fn signature(&self, overload: &Overload) -> String {
        let mut parts = Vec::new();
        for (place, p) in overload.signature_order().enumerate().skip(self.is_bound().into()) {
            if place == overload.positions.len() {
                parts.push("*".to_owned());
            }
            let equals = if p.default.is_some() { " = " } else { "" };
            parts.push(format!("{}: {}{equals}{}", p.name, p.kind.description(), p.default_text));
        }
        format!("{}({})", self.name, parts.join(", "))
    }
}

#[inline]
fn assign<'a>(
    name: &'a str,
    overload: &'a Overload,
    call: Call<'a>,
) -> Result<Matched<'a>, Mismatch> {
    let sources = [DEFAULT; MAX_PARAMETERS];
    let mut matched = Matched { overload, name, call, sources, inexact: 0, fit: Fit::Exact };
    let (positional, _) = call.split();
    let mut single = positional.len();
    if overload.loose && matched.gather()? {
        single = overload.positions.len() - 1;
    } else if single > overload.positions.len() {
        return Err(Mismatch::TooMany);
    }
    for (given, &place) in overload.positions[..single].iter().enumerate() {
        matched.fill(place, given)?;
    }
    for (k, keyword) in call.keywords.iter().enumerate() {
        let place = overload.place_of(keyword).ok_or(Mismatch::UnknownKeyword(k))?;
        if matched.sources[place] != DEFAULT {
            return Err(Mismatch::Repeated(k));
        }
        matched.fill(place, positional.len() + k)?;
    }
    for (place, parameter) in overload.parameters.iter().enumerate() {
        if matched.sources[place] == DEFAULT {
            let default = parameter.default.as_ref().ok_or(Mismatch::Missing(place))?;
            if matches!(parameter.kind, Kind::Device | Kind::Floats | Kind::Tensors) {
                matched.note(place, parameter.kind.fit(parameter.optional, default));
            }
        }
    }
    Ok(matched)
}

impl<'a> Matched<'a> {
    #[inline]
    fn note(&mut self, place: usize, fit: Fit) {
        self.inexact |= u32::from(fit != Fit::Exact) << place;
        self.fit = self.fit.max(fit);
    }

    #[inline]
    fn fill(&mut self, place: usize, given: usize) -> Result<(), Mismatch> {
        let parameter = &self.overload.parameters[place];
        let fit = parameter.kind.fit(parameter.optional, &self.call.values[given]);
        if fit == Fit::No {
            return Err(Mismatch::WrongType(place, given));
        }
        self.sources[place] =
            u8::try_from(given).ok().filter(|&g| g < LOOSE).ok_or(Mismatch::TooMany)?;
        self.note(place, fit);
        Ok(())
    }

    /// Assigns the trailing positional arguments to the last parameter as a list, if they are the
    /// items of one.
    fn gather(&mut self) -> Result<bool, Mismatch> {
        let first = self.overload.positions.len() - 1;
        let place = self.overload.positions[first];
        let parameter = &self.overload.parameters[place];
        let (Some(items), Some((kind, optional))) =
            (self.call.split().0.get(first..), parameter.kind.item())
        else {
            return Ok(false);
        };
        match items {
            [] => return Ok(false),
            [only] if parameter.kind.fit(parameter.optional, only) != Fit::No => return Ok(false),
            _ => {}
        }
        for (index, item) in items.iter().enumerate() {
            match kind.fit(optional, item) {
                Fit::No => return Err(Mismatch::WrongType(place, first + index)),
                fit => self.note(place, fit.max(Fit::Converted)),
            }
        }
        self.sources[place] = LOOSE;
        Ok(true)
    }

    #[inline]
    fn given(&self, place: usize) -> &'a Value<'a> {
        match self.sources[place] {
            DEFAULT | LOOSE => {
                self.overload.parameters[place].default.as_ref().unwrap_or(&Value::None)
            }
            source => &self.call.values[usize::from(source)],
        }
    }

    /// Calls `action` with one value for each parameter, in the form that its type takes.
    #[inline]
    pub(super) fn with_arguments<R>(
        &self,
        action: impl FnOnce(&[&Value<'_>]) -> Result<R>,
    ) -> Result<R> {
        let count = self.overload.parameters.len();
        let inexact = || (0..count).filter(|place| self.inexact >> place & 1 == 1);
        let mut converted = SmallVec::<[Value<'_>; 2]>::new();
        let mut arguments = [&Value::None; MAX_PARAMETERS];
        for (place, argument) in arguments[..count].iter_mut().enumerate() {
            *argument = self.given(place);
        }
        if self.inexact != 0 {
            for place in inexact() {
                converted.push(self.convert(place)?);
            }
            inexact().zip(&converted).for_each(|(place, value)| arguments[place] = value);
        }
        if usize::BITS < 64 {
            self.refuse_wide_sizes(&arguments[..count])?;
        }
        action(&arguments[..count])
    }

    /// Operations take sizes and places as `i64`, and on a 32-bit target those would wrap around.
    fn refuse_wide_sizes(&self, arguments: &[&Value<'_>]) -> Result<()> {
        for (parameter, value) in self.overload.parameters.iter().zip(arguments) {
            let ints = match (parameter.kind, value) {
                (Kind::Int | Kind::Ints, Value::Scalar(Scalar::Int(int))) => slice::from_ref(int),
                (Kind::Ints, Value::Ints(ints)) => ints,
                _ => continue,
            };
            if let Some(wide) = ints.iter().find(|&&int| i32::try_from(int).is_err())
                && !ANY_WIDTH.contains(&parameter.name)
            {
                let (name, role) = (self.name, parameter.name);
                bail!(Runtime, "{name}: {role} is {wide}, but sizes have 32 bits in WebAssembly");
            }
        }
        Ok(())
    }

    fn convert(&self, place: usize) -> Result<Value<'static>> {
        let kind = self.overload.parameters[place].kind;
        if self.sources[place] != LOOSE {
            return kind.convert(self.given(place));
        }
        let items = &self.call.split().0[self.overload.positions.len() - 1..];
        let int =
            |item: &Value<'_>| if let Value::Scalar(n) = item { Some(n.to_i64()) } else { None };
        match items.iter().map(int).collect() {
            Some(ints) if kind == Kind::Ints => Ok(Value::Ints(ints)),
            _ => kind.convert(&Value::List(items.to_vec())),
        }
    }
}
