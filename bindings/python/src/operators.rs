//! Python's operators on tensors, each a call of one function of the op table.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use pyo3::Borrowed;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use rushlight::dispatch::{self, Call, Function, Value};
use rushlight::error;

use crate::arguments::to_value;
use crate::boundary::{Outcome, slot};
use crate::function_object::invoke;
use crate::heap_type::Slot;
use crate::interception::Intercepted;
use crate::registry::registry;

struct Operator {
    namespace: &'static str,
    name: &'static str,
    function: OnceLock<Option<&'static Function>>,
}

impl Operator {
    const fn new(namespace: &'static str, name: &'static str) -> Self {
        Self { namespace, name, function: OnceLock::new() }
    }

    fn call<'py>(
        &self,
        left: Borrowed<'_, 'py, PyAny>,
        right: Option<Borrowed<'_, 'py, PyAny>>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let objects = &[left, right.unwrap_or(left)][..1 + usize::from(right.is_some())];
        Intercepted { namespace: "operator", name: self.name, objects, keywords: &[] }
            .or_run(left.py(), || self.run(left, right))
    }

    /// Gives `NotImplemented` unless the operands are tensors or numbers, so that Python asks the
    /// other side.
    fn run<'py>(
        &self,
        left: Borrowed<'_, 'py, PyAny>,
        right: Option<Borrowed<'_, 'py, PyAny>>,
    ) -> Outcome<Bound<'py, PyAny>> {
        let (py, find) = (left.py(), || dispatch::function(self.namespace, self.name));
        let function = (*self.function.get_or_init(find))
            .ok_or_else(|| error!(NotImplemented, "Rushlight has no {}", self.name))?;
        let values = [to_value(left)?, right.map_or(Ok(Value::None), to_value)?];
        let values = &values[..1 + usize::from(right.is_some())];
        if !values.iter().all(|value| matches!(value, Value::Tensor(_) | Value::Scalar(_))) {
            return Ok(py.NotImplemented().into_bound(py));
        }
        invoke(py, function, Call { values, keywords: &[] })
    }

    /// # Safety
    /// The thread must be attached, and the operands live. `right` is null for a unary operator.
    unsafe fn apply(&self, left: *mut PyObject, right: *mut PyObject) -> *mut PyObject {
        // SAFETY: the caller's promise.
        unsafe {
            slot(|py| self.call(Borrowed::from_ptr(py, left), Borrowed::from_ptr_or_opt(py, right)))
        }
    }
}

/// A slot that takes the named operands, and then perhaps the modulus of `pow`.
macro_rules! operator {
    ($slot:ident, $namespace:literal $name:literal, $left:ident $(, $right:ident $(, $modulus:ident)?)?) => {{
        unsafe extern "C" fn call(
            $left: *mut PyObject $(, $right: *mut PyObject $(, $modulus: *mut PyObject)?)?
        ) -> *mut PyObject {
            static OPERATOR: Operator = Operator::new($namespace, $name);
            // SAFETY: Python calls a number slot attached, with live operands.
            unsafe {
                $($(if $modulus != ffi::Py_None() {
                    return ffi::Py_NewRef(ffi::Py_NotImplemented());
                })?)?
                OPERATOR.apply($left, [$($right,)? std::ptr::null_mut()][0])
            }
        }
        (ffi::$slot, call as *const c_void)
    }};
}

pub fn slots() -> Vec<Slot> {
    vec![
        operator!(Py_nb_negative, "torch" "neg", x),
        operator!(Py_nb_positive, "torch" "positive", x),
        operator!(Py_nb_absolute, "torch" "abs", x),
        operator!(Py_nb_invert, "torch" "bitwise_not", x),
        operator!(Py_nb_add, "torch" "add", x, y),
        operator!(Py_nb_subtract, "torch" "sub", x, y),
        operator!(Py_nb_multiply, "torch" "mul", x, y),
        operator!(Py_nb_true_divide, "torch" "div", x, y),
        operator!(Py_nb_floor_divide, "torch" "floor_divide", x, y),
        operator!(Py_nb_remainder, "torch" "remainder", x, y),
        operator!(Py_nb_power, "torch" "pow", x, y, modulus),
        operator!(Py_nb_matrix_multiply, "torch" "matmul", x, y),
        operator!(Py_nb_and, "torch" "bitwise_and", x, y),
        operator!(Py_nb_or, "torch" "bitwise_or", x, y),
        operator!(Py_nb_xor, "torch" "bitwise_xor", x, y),
        operator!(Py_nb_lshift, "torch" "bitwise_left_shift", x, y),
        operator!(Py_nb_rshift, "torch" "bitwise_right_shift", x, y),
        operator!(Py_nb_inplace_add, "method" "add_", x, y),
        operator!(Py_nb_inplace_subtract, "method" "sub_", x, y),
        operator!(Py_nb_inplace_multiply, "method" "mul_", x, y),
        operator!(Py_nb_inplace_true_divide, "method" "div_", x, y),
        operator!(Py_nb_inplace_floor_divide, "method" "floor_divide_", x, y),
        operator!(Py_nb_inplace_remainder, "method" "remainder_", x, y),
        operator!(Py_nb_inplace_power, "method" "pow_", x, y, modulus),
        operator!(Py_nb_inplace_and, "method" "bitwise_and_", x, y),
        operator!(Py_nb_inplace_or, "method" "bitwise_or_", x, y),
        operator!(Py_nb_inplace_xor, "method" "bitwise_xor_", x, y),
        operator!(Py_nb_inplace_lshift, "method" "bitwise_left_shift_", x, y),
        operator!(Py_nb_inplace_rshift, "method" "bitwise_right_shift_", x, y),
        (ffi::Py_tp_richcompare, compare as *const c_void),
    ]
}

unsafe extern "C" fn compare(
    left: *mut PyObject,
    right: *mut PyObject,
    which: c_int,
) -> *mut PyObject {
    /// In the order of Python's `Py_LT` to `Py_GE`.
    static COMPARISONS: [Operator; 6] = [
        Operator::new("torch", "lt"),
        Operator::new("torch", "le"),
        Operator::new("torch", "eq"),
        Operator::new("torch", "ne"),
        Operator::new("torch", "gt"),
        Operator::new("torch", "ge"),
    ];
    let comparison = &COMPARISONS[which as usize];
    // SAFETY: Python calls this slot attached, with live operands.
    unsafe {
        slot(|py| {
            let (left, right) = (Borrowed::from_ptr(py, left), Borrowed::from_ptr(py, right));
            let result = comparison.call(left, Some(right))?;
            // NumPy also declines, and Python would then compare the two by identity.
            if result.is(py.NotImplemented()) && right.hasattr("__array_interface__")? {
                let tensor = registry()?.plain_element.bind(py).call1((right,))?;
                return comparison.call(left, Some(tensor.as_borrowed()));
            }
            Ok(result)
        })
    }
}
