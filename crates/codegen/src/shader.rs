//! A shader as a cheap key, from which its source can be printed when no cache has it.

use std::any::Any;
use std::fmt::{self, Debug, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::library;

/// Everything that the code of a shader depends on: no sizes, offsets or scalars.
pub trait Template: Debug + Eq + Hash + Send + Sync + 'static {
    /// WGSL with an entry point `main`. Bindings, the parameters `p`, and those functions of
    /// `src/library/*.wgsl` that it names are declared for it.
    fn print(&self) -> String;

    /// The directives that it needs.
    fn extensions(&self) -> &'static str {
        ""
    }

    /// The threads of a block, if `print` gives CUDA C++ instead: a kernel `shader(ARGUMENTS)`,
    /// where that macro declares the bindings and `p`.
    fn cuda_threads(&self) -> Option<u32> {
        None
    }
}

/// A [`Template`] of any type.
pub(crate) trait AnyTemplate: Any + Debug + Send + Sync {
    fn code(&self) -> String;
    fn directives(&self) -> &'static str;
    #[cfg(feature = "cuda")]
    fn block_size(&self) -> Option<u32>;
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, state: &mut dyn Hasher);
}

impl<T: Template> AnyTemplate for T {
    fn code(&self) -> String {
        self.print()
    }

    fn directives(&self) -> &'static str {
        self.extensions()
    }

    #[cfg(feature = "cuda")]
    fn block_size(&self) -> Option<u32> {
        self.cuda_threads()
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

/// An identifier: `"rows"`, or `("stride", 2)` for `stride2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(&'static str, Option<usize>);

impl From<&'static str> for Name {
    fn from(name: &'static str) -> Self {
        Self(name, None)
    }
}

impl From<(&'static str, usize)> for Name {
    fn from((stem, index): (&'static str, usize)) -> Self {
        Self(stem, Some(index))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        self.1.map_or(Ok(()), |index| write!(f, "{index}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    /// `(name, element type, writable)`.
    pub arrays: Vec<(Name, &'static str, bool)>,
    /// `(name, type)`, one word each.
    pub parameters: Vec<(Name, &'static str)>,
}

/// Equal shaders have equal source on one target.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) template: Arc<dyn AnyTemplate>,
    pub(crate) interface: Interface,
}

impl Shader {
    pub(crate) fn new(template: impl Template) -> Self {
        Self { template: Arc::new(template), interface: Interface::default() }
    }

    /// Whether each storage binding is writable. They follow the parameters, a uniform buffer
    /// that is binding 0 of group 0.
    pub fn writable(&self) -> impl Iterator<Item = bool> + '_ {
        self.interface.arrays.iter().map(|array| array.2)
    }

    /// The complete WGSL module.
    pub fn source(&self, target: &crate::Target) -> String {
        let mut text = String::from(if target.float64 { "enable wgpu_f64;\n" } else { "" });
        text += self.template.directives();
        let _ = writeln!(text, "const SUBGROUP = {}u;", target.subgroup);
        if target.is_cuda() {
            // CUDA's printer gives these their true sizes.
            text += "struct Byte { bits: u32 }\nstruct Short { bits: u32 }\n";
        }
        text += "struct Parameters {";
        for (name, ty) in &self.interface.parameters {
            let _ = write!(text, " {name}: {ty},");
        }
        text += " }\n@group(0) @binding(0) var<uniform> p: Parameters;\n";
        for (binding, (name, element, writable)) in (1..).zip(&self.interface.arrays) {
            let mode = if *writable { "read_write" } else { "read" };
            let _ = write!(text, "@group(0) @binding({binding}) var<storage, {mode}> ");
            let _ = writeln!(text, "{name}: array<{element}>;");
        }
        library::link(text + &self.template.code(), target)
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        self.template.equals(&*other.template) && self.interface == other.interface
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The interface seldom tells two shaders apart, and is long.
        self.template.feed(state);
        self.interface.parameters.len().hash(state);
    }
}
