//! What a step is lowered to: shaders to run in order, with their bindings and parameters.

use crate::shader::{Interface, Name, Shader, Template};
use crate::{Target, aliasing};

/// A buffer that a dispatch can bind. Each is padded to a multiple of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// An index into the bindings of the launch.
    Step(usize),
    /// An index into [`Lowered::scratch`].
    Scratch(usize),
    /// The device's record of the first [`rushlight_ir::Fault`].
    Fault,
}

/// The bytes `start..end` of a buffer, from [`Target::window`]. A shader's element 0 is at `start`.
/// The driver may bind more than this, so `arrayLength` means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub memory: Memory,
    pub start: usize,
    pub end: usize,
}

/// One run of a shader. Nothing checks its indices, and its workgroup memory starts undefined.
///
/// Bindings and parameters are declared from what is added here, so a [`Template`] prints only
/// its code: `read("a", "vec4<f32>", ..)` gives it `a: array<vec4<f32>>`, and `u32("m", ..)` gives
/// it `p.m`.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub shader: Shader,
    /// In the order of the shader's bindings.
    pub windows: Vec<Window>,
    /// In the order of the shader's parameters.
    pub words: Vec<u32>,
    /// `(word, scalar)`: a launch puts its scalar in that word and the next, low half first.
    pub scalars: Vec<(usize, usize)>,
    pub groups: [u32; 3],
}

impl Dispatch {
    /// One workgroup of `template`, with nothing bound yet.
    pub fn new(template: impl Template) -> Self {
        let (windows, words, scalars) = Default::default();
        let mut new =
            Self { shader: Shader::new(template), windows, words, scalars, groups: [1; 3] };
        // The library hides values from the compiler by mixing this in.
        new.u32("opaque_zero", 0);
        new
    }

    /// Binds a read-only array of the WGSL type `element`.
    pub fn read(&mut self, name: impl Into<Name>, element: &'static str, at: Window) -> &mut Self {
        self.bind(name.into(), element, false, at)
    }

    /// Binds an array that can be read and written.
    pub fn write(&mut self, name: impl Into<Name>, element: &'static str, at: Window) -> &mut Self {
        self.bind(name.into(), element, true, at)
    }

    fn bind(&mut self, name: Name, element: &'static str, writable: bool, at: Window) -> &mut Self {
        self.interface().arrays.push((name, element, writable));
        self.windows.push(at);
        self
    }

    /// Adds a `u32` parameter: the low 32 bits of `value`.
    pub fn u32(&mut self, name: impl Into<Name>, value: usize) -> &mut Self {
        self.word(name.into(), "u32", value as u32)
    }

    /// Adds a `u32` parameter in two's complement, so that wrapping sums of strides come out right.
    pub fn stride(&mut self, name: impl Into<Name>, value: isize) -> &mut Self {
        self.word(name.into(), "u32", value as u32)
    }

    pub fn i32(&mut self, name: impl Into<Name>, value: isize) -> &mut Self {
        self.word(name.into(), "i32", value as u32)
    }

    pub fn f32(&mut self, name: impl Into<Name>, value: f32) -> &mut Self {
        self.word(name.into(), "f32", value.to_bits())
    }

    /// Adds the parameters `low{number}` and `high{number}`, which hold a scalar of the launch.
    pub(crate) fn scalar(&mut self, number: usize, scalar: usize) -> &mut Self {
        self.scalars.push((self.words.len(), scalar));
        self.u32(("low", number), 0).u32(("high", number), 0)
    }

    /// Puts a launch's `scalars` in a copy of the words, at the `places` of [`Self::scalars`].
    pub fn fill_in(places: &[(usize, usize)], scalars: &[u64], words: &mut [u32]) {
        for &(word, scalar) in places {
            words[word] = scalars[scalar] as u32;
            words[word + 1] = (scalars[scalar] >> 32) as u32;
        }
    }

    fn word(&mut self, name: Name, ty: &'static str, bits: u32) -> &mut Self {
        self.interface().parameters.push((name, ty));
        self.words.push(bits);
        self
    }

    /// Runs `count` workgroups, folded into two dimensions if they are many, of a template that
    /// begins with [`entry_point`].
    pub fn over(&mut self, count: usize) -> &mut Self {
        let down = count.div_ceil(Target::MAX_GROUPS).max(1);
        let across = count.div_ceil(down);
        self.groups = [across as u32, down as u32, 1];
        self.u32("groups", count).u32("groups_across", across)
    }

    fn interface(&mut self) -> &mut Interface {
        &mut self.shader.interface
    }
}

/// The opening of `main`, up to and without its closing brace, for [`Dispatch::over`]. It defines
/// `group`, which is uniform, and `lane`, in `0..threads`.
pub fn entry_point(threads: u32) -> String {
    format!(
        "@compute @workgroup_size({threads})
fn main(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {{
let group = group_id.y * p.groups_across + group_id.x;
if group >= p.groups {{ return; }}
"
    )
}

/// A step as a GPU runs it. Each dispatch sees the writes of those before it.
#[derive(Clone, Debug, Default)]
pub struct Lowered {
    pub dispatches: Vec<Dispatch>,
    /// The sizes of buffers that live for one launch. Their content starts undefined.
    pub scratch: Vec<usize>,
}

impl Lowered {
    /// Adds a scratch buffer, which [`Target::window`] can then cut.
    pub fn add_scratch(&mut self, bytes: usize) -> Memory {
        self.scratch.push(bytes);
        Memory::Scratch(self.scratch.len() - 1)
    }

    /// Adds a dispatch. What it reads from a buffer that it also writes is copied first, since
    /// WebGPU cannot bind both. `None` if it exceeds the target's limits, or if two of its writable
    /// windows overlap.
    #[must_use]
    pub fn push(&mut self, mut dispatch: Dispatch, target: &Target) -> Option<()> {
        let fits = dispatch.windows.len() <= target.max_bindings
            && dispatch.words.len() * 4 <= Target::MAX_PARAMETER_BYTES
            && dispatch.groups.iter().all(|&count| count as usize <= Target::MAX_GROUPS);
        fits.then_some(())?;
        if !target.is_cuda() {
            aliasing::separate(&mut dispatch, self)?;
        }
        self.dispatches.push(dispatch);
        Some(())
    }
}
