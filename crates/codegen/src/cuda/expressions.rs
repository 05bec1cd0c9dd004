//! Prints expressions. One on vectors is printed a component at a time, so the prelude needs no
//! operators, and WGSL's rules for scalars are stated once.

use naga::{
    BinaryOperator, Expression, GlobalVariable, Handle, MathFunction, Module, RelationalFunction,
    Scalar, ScalarKind, TypeInner, UnaryOperator,
};

use super::statements::FunctionPrinter;
use super::types::{literal, scalar_name, type_name, unnamed_type};
use super::{Printed, unprintable};

type Id = Handle<Expression>;

pub(super) fn global_name(module: &Module, variable: Handle<GlobalVariable>) -> String {
    format!("g_{}", module.global_variables[variable].name.as_deref().unwrap_or_default())
}

/// The scalars of a constant, in order.
fn constant_scalars(module: &Module, id: Id) -> Printed {
    Ok(match &module.global_expressions[id] {
        &Expression::Literal(value) => literal(value)?,
        &Expression::Constant(other) => constant_scalars(module, module.constants[other].init)?,
        &Expression::Splat { size, value } => {
            vec![constant_scalars(module, value)?; size as usize].join(", ")
        }
        Expression::Compose { components, .. } => {
            let parts = components.iter().map(|&part| constant_scalars(module, part));
            parts.collect::<Printed<Vec<_>>>()?.join(", ")
        }
        other => return unprintable(other),
    })
}

impl FunctionPrinter<'_> {
    fn inner(&self, id: Id) -> &TypeInner {
        self.info[id].ty.inner_with(&self.module.types)
    }

    pub fn type_of(&self, id: Id) -> Printed {
        match self.info[id].ty.handle() {
            Some(ty) => type_name(self.module, ty),
            None => unnamed_type(self.module, self.inner(id)),
        }
    }

    pub fn is_pointer(&self, id: Id) -> bool {
        self.inner(id).pointer_space().is_some()
    }

    fn width(&self, id: Id) -> Option<usize> {
        match *self.inner(id) {
            TypeInner::Vector { size, .. } => Some(size as usize),
            _ => None,
        }
    }

    fn scalar(&self, id: Id) -> Printed<Scalar> {
        self.inner(id).scalar().map_or_else(|| unprintable(self.inner(id)), Ok)
    }

    /// How a statement names a value that has been computed, or what a pointer points to.
    pub fn name(&self, id: Id) -> Printed {
        Ok(match self.function.expressions[id] {
            Expression::Literal(value) => literal(value)?,
            Expression::ZeroValue(ty) => format!("{}{{}}", type_name(self.module, ty)?),
            Expression::Constant(constant) => {
                let scalars = constant_scalars(self.module, self.module.constants[constant].init)?;
                format!("{}{{{scalars}}}", self.type_of(id)?)
            }
            Expression::FunctionArgument(index) => self.argument_name(index as usize),
            Expression::GlobalVariable(variable) => global_name(self.module, variable),
            Expression::LocalVariable(variable) => format!("local{}", variable.index()),
            Expression::Access { .. } | Expression::AccessIndex { .. } if self.is_pointer(id) => {
                self.compute(id)?
            }
            _ => format!("e{}", id.index()),
        })
    }

    /// The value of an initialiser, whose parts have not been computed.
    pub fn initial_value(&self, id: Id) -> Printed {
        let scalars = match &self.function.expressions[id] {
            &Expression::Splat { size, value } => vec![self.initial_value(value)?; size as usize],
            Expression::Compose { components, .. } => {
                let mut scalars = Vec::new();
                for &part in components {
                    let whole = self.initial_value(part)?;
                    match self.width(id).and(self.width(part)) {
                        Some(width) => {
                            scalars.extend((0..width).map(|c| format!("{whole}.v[{c}]")))
                        }
                        None => scalars.push(whole),
                    }
                }
                scalars
            }
            _ => return self.name(id),
        };
        Ok(format!("{}{{{}}}", self.type_of(id)?, scalars.join(", ")))
    }

    /// A component of a vector; a scalar stands for all of them.
    fn component(&self, id: Id, c: usize) -> Printed {
        let name = self.name(id)?;
        Ok(if self.width(id).is_some() { format!("{name}.v[{c}]") } else { name })
    }

    fn components(&self, id: Id) -> Printed<Vec<String>> {
        (0..self.width(id).unwrap_or(1)).map(|c| self.component(id, c)).collect()
    }

    fn element(&self, base: Id, index: &str) -> Printed {
        let container = match *self.inner(base) {
            TypeInner::Pointer { base, .. } => &self.module.types[base].inner,
            ref inner => inner,
        };
        let base = self.name(base)?;
        Ok(match container {
            TypeInner::Struct { .. } => format!("{base}.m{index}"),
            TypeInner::Array { size: naga::ArraySize::Dynamic, .. } => format!("{base}[{index}]"),
            _ => format!("{base}.v[{index}]"),
        })
    }

    /// An expression in terms of the names of its operands.
    pub fn compute(&self, id: Id) -> Printed {
        let parts = match &self.function.expressions[id] {
            &Expression::Load { pointer } => return self.name(pointer),
            &Expression::Access { base, index } => return self.element(base, &self.name(index)?),
            &Expression::AccessIndex { base, index } => {
                return self.element(base, &index.to_string());
            }
            &Expression::Relational { fun, argument } => {
                return match fun {
                    RelationalFunction::All => Ok(self.components(argument)?.join(" & ")),
                    RelationalFunction::Any => Ok(self.components(argument)?.join(" | ")),
                    _ => unprintable(fun),
                };
            }
            &Expression::Math { fun: MathFunction::Dot, arg, arg1: Some(other), .. } => {
                let pairs = self.components(arg)?.into_iter().zip(self.components(other)?);
                return Ok(Vec::from_iter(pairs.map(|(a, b)| format!("{a} * {b}"))).join(" + "));
            }
            Expression::Compose { components, .. } if self.width(id).is_some() => components
                .iter()
                .map(|&part| self.components(part))
                .collect::<Printed<Vec<_>>>()?
                .concat(),
            Expression::Compose { components, .. } => {
                components.iter().map(|&part| self.name(part)).collect::<Printed<_>>()?
            }
            _ => match self.width(id) {
                Some(width) => {
                    (0..width).map(|c| self.compute_component(id, c)).collect::<Printed<_>>()?
                }
                None => return self.compute_component(id, 0),
            },
        };
        Ok(format!("{{{}}}", parts.join(", ")))
    }

    fn compute_component(&self, id: Id, c: usize) -> Printed {
        let (at, result) = (|operand: Id| self.component(operand, c), self.scalar(id)?);
        let value = match self.function.expressions[id] {
            Expression::Splat { value, .. } => return at(value),
            Expression::Swizzle { vector, pattern, .. } => {
                return self.component(vector, pattern[c] as usize);
            }
            Expression::Select { condition, accept, reject } => {
                format!("{} ? {} : {}", at(condition)?, at(accept)?, at(reject)?)
            }
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => format!("!{}", at(expr)?),
            Expression::Unary { op: UnaryOperator::BitwiseNot, expr } => format!("~{}", at(expr)?),
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                format!("-{}", wrapping(result, &at(expr)?))
            }
            Expression::Binary { op, left, right } => {
                binary(op, self.scalar(left)?, &at(left)?, &at(right)?)
            }
            Expression::As { expr, .. } => at(expr)?,
            Expression::Bitcast { expr, .. } => reinterpret(self.scalar(expr)?, result, &at(expr)?),
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let operands = [Some(arg), arg1, arg2].into_iter().flatten().map(at);
                math(fun, result, &operands.collect::<Printed<Vec<_>>>()?)?
            }
            ref other => return unprintable(other),
        };
        Ok(format!("{}({value})", scalar_name(result)?))
    }
}

/// Signed integers wrap in WGSL, and must not overflow in C++.
fn wrapping(scalar: Scalar, value: &str) -> String {
    match scalar.kind {
        ScalarKind::Sint => format!("u{}({value})", 8 * scalar.width),
        _ => value.into(),
    }
}

fn binary(op: BinaryOperator, scalar: Scalar, a: &str, b: &str) -> String {
    use BinaryOperator::*;
    let wrapped = |sign: &str| format!("{} {sign} {}", wrapping(scalar, a), wrapping(scalar, b));
    let count = format!("({b} & {}u)", 8 * u32::from(scalar.width) - 1);
    let sign = match op {
        Add => return wrapped("+"),
        Subtract => return wrapped("-"),
        Multiply => return wrapped("*"),
        ShiftLeft => return format!("{} << {count}", wrapping(scalar, a)),
        ShiftRight => return format!("{a} >> {count}"),
        Modulo if scalar.kind == ScalarKind::Float => return format!("fmod({a}, {b})"),
        Modulo => "%",
        Divide => "/",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And | LogicalAnd => "&",
        InclusiveOr | LogicalOr => "|",
        ExclusiveOr => "^",
    };
    format!("{a} {sign} {b}")
}

fn reinterpret(from: Scalar, to: Scalar, value: &str) -> String {
    let function = match (from.kind == ScalarKind::Float, to.kind == ScalarKind::Float, to.width) {
        (true, false, 4) => "__float_as_uint",
        (false, true, 4) => "__uint_as_float",
        (true, false, _) => "__double_as_longlong",
        (false, true, _) => "__longlong_as_double",
        _ => "",
    };
    format!("{function}({value})")
}

/// CUDA overloads most of its functions for every scalar type.
fn math(function: MathFunction, scalar: Scalar, operands: &[String]) -> Printed {
    use MathFunction::*;
    let is_float = scalar.kind == ScalarKind::Float;
    let name = match (function, operands) {
        (Abs, [x]) if !is_float => return Ok(format!("{x} > 0 ? {0} : -{0}", wrapping(scalar, x))),
        (Clamp, [x, low, high]) => return Ok(format!("min(max({x}, {low}), {high})")),
        (FirstLeadingBit, [x]) if scalar == Scalar::U32 => return Ok(format!("31 - __clz({x})")),
        (CountTrailingZeros, [x]) => return Ok(format!("__clz(__brev({x}))")),
        (ExtractBits, [x, first, count]) if scalar == Scalar::U32 => {
            return Ok(format!("u64({x}) >> {first} & ((1ull << {count}) - 1)"));
        }
        (Dot4I8Packed, [a, b]) => return Ok(format!("__dp4a(i32({a}), i32({b}), 0)")),
        (Abs, _) => "fabs",
        (Min, _) => "min",
        (Max, _) => "max",
        (Fma, _) => "fma",
        (Floor, _) => "floor",
        (Ceil, _) => "ceil",
        (Round, _) => "rint",
        (Trunc, _) => "trunc",
        (Sqrt, _) => "sqrt",
        (InverseSqrt, _) => "rsqrt",
        // As exact as WGSL promises.
        (Exp, _) if scalar == Scalar::F32 => "__expf",
        (Log, _) => "log",
        (CountLeadingZeros, _) => "__clz",
        (CountOneBits, _) => "__popc",
        (ReverseBits, _) => "__brev",
        _ => return unprintable(function),
    };
    Ok(format!("{name}({})", operands.join(", ")))
}
