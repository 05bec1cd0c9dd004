//! Prints shaders as CUDA C++.
//!
//! A template is written once, in WGSL. `naga` parses it, and its functions are printed here one
//! operation at a time, except those of the library for which CUDA has its own.

mod expressions;
mod natives;
mod statements;
mod types;

use std::fmt::Write;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{AddressSpace, StorageAccess, TypeInner};
use rushlight_ir::{Result, error};

pub(crate) use self::natives::stand_ins;
use self::statements::FunctionPrinter;
use self::types::{declare_structs, type_name};
use crate::{Shader, Target};

const PRELUDE: &str = include_str!("prelude.cu");

/// A kernel named `shader`. It takes the address of each window, then the words as one structure.
pub struct CudaSource {
    pub text: String,
    /// The size of a block.
    pub threads: u32,
}

/// Why a shader cannot be printed. It is a mistake in a template.
struct Unprintable(String);
type Printed<T = String> = Result<T, Unprintable>;

fn unprintable<T>(what: impl std::fmt::Debug) -> Printed<T> {
    Err(Unprintable(format!("{what:?} has no CUDA form")))
}

impl Shader {
    pub fn cuda_source(&self, target: &Target) -> Result<CudaSource> {
        if let Some(threads) = self.template.block_size() {
            let text = [PRELUDE, &self.cuda_interface(), &self.template.code()].concat();
            return Ok(CudaSource { text, threads });
        }
        translate(&self.source(target)).map_err(|Unprintable(cause)| {
            error!(Runtime, "internal error in Rushlight: {cause}, in {self:?}")
        })
    }

    fn cuda_interface(&self) -> String {
        let mut text = String::from("struct Parameters {");
        for (name, ty) in &self.interface.parameters {
            let _ = write!(text, " {ty} {name};");
        }
        text += " };\n#define ARGUMENTS";
        for (name, element, writable) in &self.interface.arrays {
            let _ = write!(text, " {},", pointer(element, *writable, &name.to_string()));
        }
        text + " const Parameters p\n"
    }
}

/// Writable arrays are not `__restrict__`, which would let their accesses cross a barrier.
fn pointer(element: &str, writable: bool, name: &str) -> String {
    if writable {
        format!("{element}* {name}")
    } else {
        format!("const {element}* __restrict__ {name}")
    }
}

/// The functions become methods of a structure that refers to the module's variables.
fn translate(wgsl: &str) -> Printed<CudaSource> {
    let module = naga::front::wgsl::parse_str(wgsl)
        .map_err(|cause| Unprintable(cause.emit_to_string(wgsl)))?;
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all())
        .validate(&module)
        .map_err(|cause| Unprintable(cause.emit_to_string(wgsl)))?;

    let [mut members, mut locals, mut parameters] = [const { String::new() }; 3];
    let (mut arrays, mut names) = (Vec::new(), Vec::new());
    for (handle, variable) in module.global_variables.iter() {
        let (name, inner) =
            (expressions::global_name(&module, handle), &module.types[variable.ty].inner);
        if let (AddressSpace::Storage { access }, &TypeInner::Array { base, .. }) =
            (variable.space, inner)
        {
            let (element, writable) =
                (type_name(&module, base)?, access.contains(StorageAccess::STORE));
            members += &format!("{}{element}* {name};\n", if writable { "" } else { "const " });
            arrays.push((
                variable.binding.map(|at| at.binding),
                pointer(&element, writable, &name) + ", ",
            ));
        } else {
            let ty = type_name(&module, variable.ty)?;
            match variable.space {
                AddressSpace::Uniform => parameters = format!("const {ty} {name}"),
                AddressSpace::WorkGroup => locals += &format!("__shared__ {ty} {name};\n"),
                AddressSpace::Private if variable.init.is_none() => {
                    locals += &format!("{ty} {name} = {{}};\n")
                }
                space => return unprintable(space),
            }
            let constness = if variable.space == AddressSpace::Uniform { "const " } else { "" };
            members += &format!("{constness}{ty}& {name};\n");
        }
        names.push(name);
    }
    arrays.sort();
    let arrays = String::from_iter(arrays.into_iter().map(|(_, declaration)| declaration));

    let mut methods = String::new();
    for (handle, function) in module.functions.iter() {
        methods += &FunctionPrinter::new(&module, function, &info[handle]).print()?;
    }
    let [entry] = &module.entry_points[..] else { return unprintable("a second entry point") };
    methods += &FunctionPrinter::new(&module, &entry.function, info.get_entry_point(0)).print()?;

    let (threads, structs, names) =
        (entry.workgroup_size[0], declare_structs(&module)?, names.join(", "));
    // Left alone, the compiler takes so many registers that too few warps fit to hide latency.
    let blocks = if threads <= 128 { 3 } else { (512 / threads).max(1) };
    let text = format!(
        "{PRELUDE}{structs}struct Shader {{
{members}{methods}}};
extern \"C\" __global__ void __launch_bounds__({threads}, {blocks}) shader({arrays}{parameters}) {{
{locals}Shader{{{names}}}.f_main({{blockIdx.x, blockIdx.y, blockIdx.z}}, threadIdx.x);
}}
"
    );
    Ok(CudaSource { text, threads })
}
