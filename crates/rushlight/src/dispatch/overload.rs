//! One signature of a function: an entry's parameters, plus those that its flags derive.

use rushlight_ir::Scalar;

use super::argument::Kind;
use super::autocast::Policy;
use super::catalog::Function;
use super::entry::{Declared, Entry};
use super::value::Value;

/// The most parameters that an overload may have, derived ones included.
pub(super) const MAX_PARAMETERS: usize = 20;

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub optional: bool,
    pub default: Option<Value<'static>>,
    /// The default as the table spells it.
    pub default_text: &'static str,
}

/// When the result is written into `input`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InPlace {
    Never,
    Always,
    /// If the parameter at this place is true.
    OnRequest(usize),
}

pub struct Overload {
    pub entry: &'static Entry,
    /// The entry's own parameters in its order, then the derived ones.
    pub parameters: Vec<Parameter>,
    /// The parameter that each positional argument fills.
    pub positions: Vec<usize>,
    /// Whether the last positional parameter, a list, may be given as separate arguments.
    pub loose: bool,
    /// Whether the call waits for values, so that the host should release its lock.
    pub reads: bool,
    pub in_place: InPlace,
    /// The places of `input`, `out` and `requires_grad`.
    pub(super) input: usize,
    pub(super) out: Option<usize>,
    pub(super) requires_grad: Option<usize>,
    pub(super) autocast: Option<Policy>,
    /// Whether a body that gives nothing returns `input`.
    pub returns_input: bool,
}

impl Overload {
    pub(super) fn new(function: &Function, entry: &'static Entry, in_place: bool) -> Self {
        let declared = entry.positional.iter().chain(entry.keyword_only);
        let mut parameters: Vec<_> = declared.map(Parameter::new).collect();
        let mut positions: Vec<_> = (0..entry.positional.len()).collect();
        let input = entry.positional.iter().position(|p| p.name == "input").unwrap_or(0);
        if function.is_bound() {
            positions[..=input].rotate_right(1);
        }
        if function.is_bound() || in_place {
            parameters[input].kind = Kind::Tensor;
        }

        let mut derive = |name, kind, default| {
            let optional = default == "None";
            parameters.push(Parameter::new(&Declared { name, kind, optional, default }));
            parameters.len() - 1
        };
        let mut in_place = if in_place { InPlace::Always } else { InPlace::Never };
        let is_plain_function = in_place == InPlace::Never && !function.is_bound();
        if is_plain_function && entry.has_flag("inplace_argument") && function.namespace != "torch"
        {
            let place = derive("inplace", Kind::Bool, "false");
            positions.push(place);
            in_place = InPlace::OnRequest(place);
        }
        let out_kind = if entry.returns.is_empty() { Kind::Tensor } else { Kind::Tensors };
        let out =
            (is_plain_function && entry.has_flag("out")).then(|| derive("out", out_kind, "None"));
        let requires_grad = entry.has_flag("factory").then(|| {
            // Every tensor is strided, and no device copies faster from pinned memory.
            derive("layout", Kind::Layout, "None");
            derive("pin_memory", Kind::Bool, "None");
            derive("requires_grad", Kind::Truth, "false")
        });
        if function.namespace == "functional" {
            let flags = parameters.iter_mut().filter(|parameter| parameter.kind == Kind::Bool);
            flags.for_each(|flag| flag.kind = Kind::Truth);
        }
        assert!(parameters.len() <= MAX_PARAMETERS, "{} has too many parameters", entry.name);

        let sole_sizes = positions.len() == 1 + usize::from(function.is_bound())
            && positions.last().is_some_and(|&last| parameters[last].kind == Kind::Ints);
        let autocast = entry.flags().find(|(flag, _)| *flag == "autocast");
        Self {
            entry,
            parameters,
            positions,
            loose: sole_sizes || entry.has_flag("variadic"),
            reads: entry.has_flag("reads"),
            in_place,
            input,
            out,
            requires_grad,
            autocast: autocast.map(|(_, words)| Policy::named(words[0])),
            returns_input: entry.name.ends_with('_') && entry.returns.is_empty(),
        }
    }

    /// The place of the parameter that a keyword names, in PyTorch's spelling or NumPy's.
    pub(super) fn place_of(&self, keyword: &str) -> Option<usize> {
        let place = |name: &str| self.parameters.iter().position(|p| p.name == name);
        place(keyword).or_else(|| match keyword {
            "axis" => place("dim"),
            "keepdims" => place("keepdim"),
            "x" | "a" | "x1" | "A" => place("input"),
            "x2" => place("other"),
            _ => None,
        })
    }

    /// The parameters in the order of a signature: the positional ones, then the others.
    pub fn signature_order(&self) -> impl Iterator<Item = &Parameter> {
        let others = (0..self.parameters.len()).filter(|place| !self.positions.contains(place));
        self.positions.iter().copied().chain(others).map(|place| &self.parameters[place])
    }
}

impl Parameter {
    fn new(declared: &Declared) -> Self {
        let &Declared { name, kind, optional, default } = declared;
        Self {
            name: name.trim_start_matches("r#"),
            kind,
            optional,
            default: (!default.is_empty()).then(|| parse_literal(default)),
            default_text: default,
        }
    }
}

fn parse_literal(text: &str) -> Value<'static> {
    let text = text.trim();
    if let Some(quoted) = text.strip_prefix('"') {
        return Value::Text(quoted.trim_end_matches('"').to_owned().into());
    }
    if let Some(list) = text.strip_prefix('[') {
        let items = list.trim_end_matches(']').split(',').filter(|item| !item.trim().is_empty());
        return Value::list(items.map(parse_literal).collect());
    }
    let word = text.replace(' ', "");
    let scalar = (word.parse().map(Scalar::Bool).ok())
        .or_else(|| word.parse().map(Scalar::Int).ok())
        .or_else(|| word.parse().map(Scalar::Float).ok());
    match scalar {
        Some(scalar) => Value::Scalar(scalar),
        None if word == "None" => Value::None,
        None => panic!("the default `{text}` in the op table is not a literal"),
    }
}
