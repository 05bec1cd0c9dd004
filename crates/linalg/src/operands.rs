//! A routine's operands at their addresses, seen one matrix of the batch at a time.

use faer::{Mat, MatMut, MatRef, c32, c64};
use rushlight_ir::{DType, RoutineCall, View};

use crate::number::{Double, Number};

#[derive(Clone, Copy)]
struct Operand {
    start: *mut u8,
    rows: usize,
    columns: usize,
    dtype: DType,
    parts: usize,
}

pub struct Operands {
    inputs: Vec<Operand>,
    outputs: Vec<Operand>,
}

// SAFETY: the addresses are used only through `Operands::item`, under its conditions.
unsafe impl Sync for Operands {}

impl Operands {
    pub fn new(call: &RoutineCall, buffers: &[*mut u8]) -> Self {
        let operand = |view: &View| {
            let (shape, dtype) = (&view.layout.shape, view.dtype);
            assert!(view.layout.is_contiguous());
            let start = buffers[view.buffer].wrapping_add(view.layout.offset * dtype.size());
            Operand { start, rows: shape[2], columns: shape[1], dtype, parts: shape[3] }
        };
        Self {
            inputs: call.inputs.iter().map(operand).collect(),
            outputs: call.outputs.iter().map(operand).collect(),
        }
    }

    /// # Safety
    /// The index must lie within the batch, and the views within their buffers. While the item or
    /// anything taken from it lives, nothing else may write its matrices or read its outputs.
    pub unsafe fn item(&self, index: usize) -> Item<'_> {
        Item { inputs: &self.inputs, outputs: &self.outputs, index }
    }
}

/// The operands of one problem. Outputs are handed out in order, each once.
pub struct Item<'a> {
    inputs: &'a [Operand],
    outputs: &'a [Operand],
    index: usize,
}

/// Evaluates `$body` with `$T` as the type of an operand's elements.
macro_rules! with_element {
    ($operand:expr, $T:ident => $body:expr) => {
        with_element!(@ $operand, $T, $body, (DType::F32, 1): f32, (DType::F32, _): c32, (_, 1): f64, (_, _): c64)
    };
    (@ $operand:expr, $T:ident, $body:expr, $(($dtype:pat, $parts:pat): $type:ty),+) => {
        match ($operand.dtype, $operand.parts) {
            $(($dtype, $parts) => {
                type $T = $type;
                $body
            })+
        }
    };
}

impl<'a> Item<'a> {
    fn place<T>(&self, operand: Operand) -> *mut [T] {
        assert_eq!(size_of::<T>(), operand.dtype.size() * operand.parts);
        let count = operand.rows * operand.columns;
        let start = operand.start.cast::<T>().wrapping_add(self.index * count);
        std::ptr::slice_from_raw_parts_mut(start, count)
    }

    fn input_elements<T>(&self, input: usize) -> &'a [T] {
        // SAFETY: these are the conditions of `Operands::item`; any bits make a number.
        unsafe { &*self.place(self.inputs[input]) }
    }

    fn output_elements<T>(&mut self) -> &'a mut [T] {
        let place = self.place(self.outputs[0]);
        self.outputs = &self.outputs[1..];
        // SAFETY: as for inputs, and this output is not handed out again.
        unsafe { &mut *place }
    }

    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// The number of columns of an output that is yet to be handed out, if there is one.
    pub fn columns_of_output(&self, output: usize) -> Option<usize> {
        self.outputs.get(output).map(|operand| operand.columns)
    }

    pub fn integer_input(&self, input: usize) -> &'a [i32] {
        self.input_elements(input)
    }

    pub fn integer_output(&mut self) -> &'a mut [i32] {
        self.output_elements()
    }

    pub fn put_info(&mut self, info: usize) {
        self.integer_output()[0] = info as i32;
    }

    pub fn input<T: Number>(&self, input: usize) -> MatRef<'a, T> {
        let Operand { rows, columns, .. } = self.inputs[input];
        MatRef::from_column_major_slice(self.input_elements(input), rows, columns)
    }

    pub fn output<T: Number>(&mut self) -> MatMut<'a, T> {
        let Operand { rows, columns, .. } = self.outputs[0];
        MatMut::from_column_major_slice_mut(self.output_elements(), rows, columns)
    }

    /// The next output, holding a copy of an input.
    pub fn copy_of_input<T: Number>(&mut self, input: usize) -> MatMut<'a, T> {
        let Operand { rows, columns, .. } = self.inputs[input];
        let copy = self.output_elements();
        copy.copy_from_slice(self.input_elements(input));
        MatMut::from_column_major_slice_mut(copy, rows, columns)
    }

    /// A copy of an input, in double precision.
    pub fn load<T: Double>(&self, input: usize) -> Mat<T> {
        let operand = self.inputs[input];
        with_element!(operand, Element => {
            let elements = self.input_elements::<Element>(input);
            let at = |row: usize, column: usize| T::narrowed(elements[column * operand.rows + row].widened());
            Mat::from_fn(operand.rows, operand.columns, at)
        })
    }

    /// Rounds a matrix into the next output.
    pub fn store<T: Double>(&mut self, matrix: &Mat<T>) {
        let rows = self.outputs[0].rows;
        with_element!(self.outputs[0], Element => {
            for (column, into) in self.output_elements::<Element>().chunks_mut(rows).enumerate() {
                let pairs = into.iter_mut().zip(matrix.col_as_slice(column));
                pairs.for_each(|(into, value)| *into = Element::narrowed(value.widened()));
            }
        })
    }

    /// Fills the remaining outputs with NaN.
    pub fn store_nan(&mut self) {
        while let Some(&output) = self.outputs.first() {
            let nan = c64::new(f64::NAN, f64::NAN);
            with_element!(output, Element => self.output_elements().fill(Element::narrowed(nan)));
        }
    }

    /// Reports a failure in the next output, and fills the others with NaN.
    pub fn fail(&mut self) {
        self.put_info(1);
        self.store_nan();
    }
}
