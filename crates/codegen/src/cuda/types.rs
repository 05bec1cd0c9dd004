//! WGSL's types and literals, as the prelude spells them.

use naga::{ArraySize, Handle, Literal, Module, Scalar, ScalarKind, Type, TypeInner};

use super::{Printed, unprintable};

pub(super) fn scalar_name(scalar: Scalar) -> Printed {
    let letter = match scalar.kind {
        ScalarKind::Bool => return Ok("bool".into()),
        ScalarKind::Sint => 'i',
        ScalarKind::Uint => 'u',
        ScalarKind::Float => 'f',
        kind => return unprintable(kind),
    };
    Ok(format!("{letter}{}", 8 * scalar.width))
}

pub(super) fn type_name(module: &Module, ty: Handle<Type>) -> Printed {
    match &module.types[ty] {
        Type { name: Some(name), inner: TypeInner::Struct { .. } } => Ok(name.clone()),
        Type { inner, .. } => unnamed_type(module, inner),
    }
}

pub(super) fn unnamed_type(module: &Module, inner: &TypeInner) -> Printed {
    Ok(match *inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => scalar_name(scalar)?,
        TypeInner::Vector { size, scalar } => {
            format!("Vec<{}, {}>", scalar_name(scalar)?, size as u8)
        }
        TypeInner::Array { base, size: ArraySize::Constant(size), .. } => {
            format!("Array<{}, {size}>", type_name(module, base)?)
        }
        _ => return unprintable(inner),
    })
}

/// Members are numbered: `m0`, `m1`, and so on.
pub(super) fn declare_structs(module: &Module) -> Printed {
    let mut text = String::new();
    for (_, ty) in module.types.iter() {
        if let Type { name: Some(name), inner: TypeInner::Struct { members, .. } } = ty
            && !["Byte", "Short"].contains(&name.as_str())
        {
            text += &format!("struct {name} {{");
            for (index, member) in members.iter().enumerate() {
                text += &format!(" {} m{index};", type_name(module, member.ty)?);
            }
            text += " };\n";
        }
    }
    Ok(text)
}

pub(super) fn literal(value: Literal) -> Printed {
    Ok(match value {
        Literal::Bool(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::U64(value) => format!("{value}ull"),
        Literal::I32(value) => format!("i32({value}ll)"),
        Literal::I64(value) => format!("i64({}ull)", value as u64),
        Literal::F32(value) => format!("({value:e}f)"),
        Literal::F64(value) => format!("({value:e})"),
        _ => return unprintable(value),
    })
}
