//! The Python callables of the op table. They are called through the vectorcall protocol, so that
//! a call builds no tuple and no dictionary.

use std::ffi::{c_ulong, c_void};
use std::ptr::null;

use pyo3::exceptions::PyLookupError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple, PyType};
use pyo3::{Borrowed, IntoPyObjectExt};
use rushlight::dispatch::{self, Call, Function, Value};
use smallvec::SmallVec;

use crate::arguments::to_value;
use crate::boundary::{Outcome, detached, slot};
use crate::heap_type;
use crate::interception::Intercepted;
use crate::results::entry_result;

// The protocol is the same in Python 3.11, but joined the stable ABI's headers only in 3.12.
const HAVE_VECTORCALL: c_ulong = 1 << 11;
const ARGUMENTS_OFFSET: usize = 1 << (usize::BITS - 1);
type Vectorcall = unsafe extern "C" fn(
    *mut PyObject,
    *const *mut PyObject,
    usize,
    *mut PyObject,
) -> *mut PyObject;

#[repr(C)]
struct FunctionObject {
    header: PyObject,
    vectorcall: Vectorcall,
    function: &'static Function,
}

/// Calls a function of the table, without the interpreter's lock if it waits for values.
#[inline]
pub fn invoke<'py>(
    py: Python<'py>,
    function: &Function,
    call: Call<'_>,
) -> Outcome<Bound<'py, PyAny>> {
    let matched = function.resolve(call)?;
    let output =
        if matched.overload.reads { detached(py, || matched.run()) } else { matched.run() }?;
    Ok(entry_result(py, matched.overload.entry, output)?)
}

/// The callable of that name in a namespace.
#[pyfunction]
pub fn function<'py>(py: Python<'py>, namespace: &str, name: &str) -> PyResult<Bound<'py, PyAny>> {
    let found = functions(py, namespace)?.get_item(name)?;
    found.ok_or_else(|| PyLookupError::new_err(format!("Rushlight has no {namespace} {name}")))
}

/// The callables of a namespace, by name.
#[pyfunction]
pub fn functions<'py>(py: Python<'py>, namespace: &str) -> PyResult<Bound<'py, PyDict>> {
    static OBJECTS: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let objects = OBJECTS.get_or_try_init(py, || make_objects(py))?;
    let found = PyDict::new(py);
    for (function, object) in dispatch::functions().iter().zip(objects) {
        if function.namespace == namespace {
            found.set_item(&function.name, object)?;
        }
    }
    Ok(found)
}

fn make_objects(py: Python<'_>) -> PyResult<Vec<Py<PyAny>>> {
    let (plain, method) = (make_type(py, false)?, make_type(py, true)?);
    let make = |function: &'static Function| {
        let class = if function.is_bound() { method.bind(py) } else { plain.bind(py) };
        // SAFETY: the new object has room for a `FunctionObject`, whose fields need no drop.
        unsafe {
            let object = ffi::PyType_GenericAlloc(class.as_type_ptr(), 0);
            let bound = Bound::from_owned_ptr_or_err(py, object)?;
            (&raw mut (*object.cast::<FunctionObject>()).vectorcall).write(vectorcall);
            (&raw mut (*object.cast::<FunctionObject>()).function).write(function);
            Ok(bound.unbind())
        }
    };
    dispatch::functions().iter().map(make).collect()
}

fn make_type(py: Python<'_>, is_method: bool) -> PyResult<Py<PyType>> {
    fn forever<T: Default>(mut items: Vec<T>) -> *const c_void {
        items.push(T::default());
        items.leak().as_ptr().cast()
    }
    let member = ffi::PyMemberDef {
        name: c"__vectorcalloffset__".as_ptr(),
        type_code: ffi::Py_T_PYSSIZET,
        offset: std::mem::offset_of!(FunctionObject, vectorcall) as isize,
        flags: ffi::Py_READONLY,
        doc: null(),
    };
    let attribute = |name: &std::ffi::CStr, get: ffi::getter| ffi::PyGetSetDef {
        name: name.as_ptr(),
        get: Some(get),
        ..Default::default()
    };
    let attributes = vec![
        attribute(c"__name__", name),
        attribute(c"__qualname__", name),
        attribute(c"__doc__", doc),
    ];
    let pickler = ffi::PyMethodDef {
        ml_name: c"__reduce__".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: reduce },
        ml_flags: ffi::METH_NOARGS,
        ml_doc: null(),
    };
    let mut slots = vec![
        (ffi::Py_tp_members, forever(vec![member])),
        (ffi::Py_tp_getset, forever(attributes)),
        (ffi::Py_tp_methods, vec![pickler, ffi::PyMethodDef::zeroed()].leak().as_ptr().cast()),
        (ffi::Py_tp_call, call_with_tuple as *const c_void),
        (ffi::Py_tp_repr, repr as *const c_void),
    ];
    let (mut class, mut flags) = (c"rushlight.function", HAVE_VECTORCALL);
    if is_method {
        slots.push((ffi::Py_tp_descr_get, bind as *const c_void));
        (class, flags) = (c"rushlight.method", flags | ffi::Py_TPFLAGS_METHOD_DESCRIPTOR);
    }
    // SAFETY: `FunctionObject` starts with the header; the tables are leaked and end with zeros.
    unsafe { heap_type::new::<FunctionObject>(py, class, flags, &slots) }
}

/// # Safety
/// `object` must be one that `make_objects` made.
unsafe fn function_of(object: *mut PyObject) -> &'static Function {
    // SAFETY: the caller's promise.
    unsafe { (*object.cast::<FunctionObject>()).function }
}

unsafe extern "C" fn vectorcall(
    callable: *mut PyObject,
    arguments: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: by the protocol, `names` is null or a tuple, and `arguments` holds `count` objects,
    // then one for each name. All of them outlive the call. A `Borrowed` is a bare pointer.
    unsafe {
        slot(|py| {
            let mut keywords = SmallVec::<[&str; 6]>::new();
            if !names.is_null() {
                for place in 0..ffi::PyTuple_Size(names) {
                    let name = Borrowed::from_ptr(py, ffi::PyTuple_GetItem(names, place));
                    keywords.push(name.extract()?);
                }
            }
            let objects: &[Borrowed<'_, '_, PyAny>] =
                match (count & !ARGUMENTS_OFFSET) + keywords.len() {
                    0 => &[],
                    length => std::slice::from_raw_parts(arguments.cast(), length),
                };
            let (function, keywords) = (function_of(callable), &keywords[..]);
            let (namespace, name) = (function.namespace, function.name.as_str());
            Intercepted { namespace, name, objects, keywords }.or_run(py, || {
                let mut values = SmallVec::<[Value<'_>; 8]>::new();
                for &object in objects {
                    values.push(to_value(object)?);
                }
                invoke(py, function, Call { values: &values, keywords })
            })
        })
    }
}

unsafe extern "C" fn call_with_tuple(
    callable: *mut PyObject,
    positional: *mut PyObject,
    named: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python passes a tuple, and null or a dictionary; `objects` keeps each argument alive.
    unsafe {
        slot(|py| {
            let positional = Borrowed::from_ptr(py, positional).cast_unchecked::<PyTuple>();
            let (mut objects, mut names) = (positional.iter().collect::<Vec<_>>(), Vec::new());
            if let Some(named) = Borrowed::from_ptr_or_opt(py, named) {
                for (name, object) in named.cast_unchecked::<PyDict>().iter() {
                    names.push(name);
                    objects.push(object);
                }
            }
            let pointers: Vec<_> = objects.iter().map(Bound::as_ptr).collect();
            let names = PyTuple::new(py, names)?;
            let result = vectorcall(callable, pointers.as_ptr(), positional.len(), names.as_ptr());
            Ok(Bound::from_owned_ptr_or_err(py, result)?)
        })
    }
}

unsafe extern "C" fn bind(
    method: *mut PyObject,
    owner: *mut PyObject,
    _: *mut PyObject,
) -> *mut PyObject {
    static METHOD_TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    // SAFETY: Python passes the descriptor, and null or the instance.
    unsafe {
        slot(|py| {
            let method = Bound::from_borrowed_ptr(py, method);
            Ok(match Borrowed::from_ptr_or_opt(py, owner) {
                Some(owner) => {
                    METHOD_TYPE.import(py, "types", "MethodType")?.call1((method, owner))?
                }
                None => method,
            })
        })
    }
}

/// Gives a text about the function inside `object`.
///
/// # Safety
/// As for `function_of` and `slot`.
unsafe fn text(object: *mut PyObject, about: fn(&Function) -> String) -> *mut PyObject {
    // SAFETY: the caller's promise.
    unsafe { slot(|py| Ok(about(function_of(object)).into_bound_py_any(py)?)) }
}

unsafe extern "C" fn name(object: *mut PyObject, _: *mut c_void) -> *mut PyObject {
    // SAFETY: Python calls a type's getter with an instance.
    unsafe { text(object, |function| function.name.clone()) }
}

unsafe extern "C" fn doc(object: *mut PyObject, _: *mut c_void) -> *mut PyObject {
    // SAFETY: Python calls a type's getter with an instance.
    unsafe { text(object, Function::help) }
}

unsafe extern "C" fn repr(object: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls a type's slot with an instance.
    unsafe { text(object, |function| format!("<built-in function {}>", function.name)) }
}

unsafe extern "C" fn reduce(object: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls a type's method with an instance.
    unsafe {
        slot(|py| {
            let Function { namespace, name, .. } = function_of(object);
            let find = py.import("rushlight._table")?.getattr("function")?;
            Ok((find, (namespace, name)).into_bound_py_any(py)?)
        })
    }
}
