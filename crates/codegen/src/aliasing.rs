//! Keeps a dispatch within WebGPU's rules for binding one buffer several times: never both
//! read-only and writable, and no writable window that overlaps another.

use crate::{Dispatch, Lowered, Template, Window, entry_point};

const THREADS: u32 = 256;

#[derive(Debug, PartialEq, Eq, Hash)]
struct CopyWindow;

impl Template for CopyWindow {
    fn print(&self) -> String {
        let body = "if at < p.count { copy[at] = original[at]; }";
        format!("{}let at = group * {THREADS}u + lane;\n{body}\n}}\n", entry_point(THREADS))
    }
}

pub(crate) fn separate(dispatch: &mut Dispatch, lowered: &mut Lowered) -> Option<()> {
    let arrays = &dispatch.shader.interface.arrays;
    let written: Vec<usize> = (0..arrays.len()).filter(|&index| arrays[index].2).collect();
    for index in 0..dispatch.windows.len() {
        let window = dispatch.windows[index];
        let others = written.iter().filter(|&&other| other != index);
        let mut rivals = others.map(|&other| dispatch.windows[other]);
        if written.contains(&index) {
            let overlaps = |other: Window| other.start < window.end && window.start < other.end;
            if rivals.any(|other| other.memory == window.memory && overlaps(other)) {
                return None;
            }
        } else if rivals.any(|other| other.memory == window.memory) {
            dispatch.windows[index] = copy(window, lowered);
        }
    }
    Some(())
}

fn copy(original: Window, lowered: &mut Lowered) -> Window {
    let bytes = original.end - original.start;
    let copy = Window { memory: lowered.add_scratch(bytes), start: 0, end: bytes };
    let mut dispatch = Dispatch::new(CopyWindow);
    dispatch.read("original", "vec4<u32>", original).write("copy", "vec4<u32>", copy);
    dispatch.u32("count", bytes / 16).over((bytes / 16).div_ceil(THREADS as usize));
    lowered.dispatches.push(dispatch);
    copy
}
