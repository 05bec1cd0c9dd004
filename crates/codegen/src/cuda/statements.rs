//! Prints a function. Each expression gets a variable, declared at the top so that `goto` may pass
//! it; the compiler turns them all into registers.

use std::fmt::Write;

use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Block, Expression, Function, Handle, Module, Statement};

use super::types::type_name;
use super::{Printed, natives, unprintable};

pub(super) struct FunctionPrinter<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    declarations: String,
    body: String,
    loops: usize,
}

impl<'a> FunctionPrinter<'a> {
    pub fn new(module: &'a Module, function: &'a Function, info: &'a FunctionInfo) -> Self {
        Self { module, function, info, declarations: String::new(), body: String::new(), loops: 0 }
    }

    pub fn argument_name(&self, index: usize) -> String {
        format!("a{index}")
    }

    pub fn print(mut self) -> Printed {
        let (module, function) = (self.module, self.function);
        let name = function.name.as_deref().unwrap_or_default();
        let result =
            function.result.as_ref().map_or(Ok("void".into()), |x| type_name(module, x.ty))?;
        let mut arguments = Vec::new();
        for (index, argument) in function.arguments.iter().enumerate() {
            arguments.push(format!(
                "{} {}",
                type_name(module, argument.ty)?,
                self.argument_name(index)
            ));
        }
        let opening = format!("DEVICE {result} f_{name}({})", arguments.join(", "));
        if let Some(body) = natives::body(name) {
            return Ok(format!("{opening} {{ {body} }}\n"));
        }
        for (handle, variable) in function.local_variables.iter() {
            let value = variable.init.map_or(Ok("{}".into()), |id| self.initial_value(id))?;
            let (ty, index) = (type_name(module, variable.ty)?, handle.index());
            let _ = writeln!(self.declarations, "{ty} local{index} = {value};");
        }
        self.block(&function.body, 0)?;
        Ok(format!("{opening} {{\n{}{}}}\n", self.declarations, self.body))
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend([text.as_ref(), "\n"]);
    }

    /// Runs `value`, and keeps it if it is an expression's.
    fn assign(&mut self, id: Option<Handle<Expression>>, value: &str) -> Printed<()> {
        if let Some(id) = id {
            let (ty, name) = (self.type_of(id)?, self.name(id)?);
            let _ = writeln!(self.declarations, "{ty} {name};");
            self.body += &(name + " = ");
        }
        self.line(format!("{value};"));
        Ok(())
    }

    /// `enclosing` is the number of the loop that `continue` means.
    fn block(&mut self, block: &Block, enclosing: usize) -> Printed<()> {
        block.iter().try_for_each(|statement| self.statement(statement, enclosing))
    }

    fn statement(&mut self, statement: &Statement, enclosing: usize) -> Printed<()> {
        match statement {
            Statement::Emit(range) => {
                for id in range.clone() {
                    if !self.is_pointer(id) {
                        self.assign(Some(id), &self.compute(id)?)?;
                    }
                }
            }
            Statement::Block(block) => self.block(block, enclosing)?,
            Statement::If { condition, accept, reject } => {
                self.line(format!("if ({}) {{", self.name(*condition)?));
                self.block(accept, enclosing)?;
                if !reject.is_empty() {
                    self.line("} else {");
                    self.block(reject, enclosing)?;
                }
                self.line("}");
            }
            Statement::Loop { body, continuing, break_if } => {
                self.loops += 1;
                let number = self.loops;
                self.line("for (;;) {");
                self.block(body, number)?;
                self.line(format!("next{number}:;"));
                self.block(continuing, number)?;
                if let Some(condition) = *break_if {
                    self.line(format!("if ({}) break;", self.name(condition)?));
                }
                self.line("}");
            }
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line(format!("goto next{enclosing};")),
            Statement::Return { value: None } => self.line("return;"),
            &Statement::Return { value: Some(value) } => {
                self.line(format!("return {};", self.name(value)?))
            }
            Statement::ControlBarrier(_) => self.line("__syncthreads();"),
            &Statement::Store { pointer, value } => {
                self.line(format!("{} = {};", self.name(pointer)?, self.name(value)?));
            }
            &Statement::WorkGroupUniformLoad { pointer, result } => {
                self.line("__syncthreads();");
                self.assign(Some(result), &self.name(pointer)?)?;
                self.line("__syncthreads();");
            }
            &Statement::Atomic { pointer, fun, value, result } => {
                let function = match fun {
                    AtomicFunction::Add => "atomicAdd",
                    AtomicFunction::And => "atomicAnd",
                    AtomicFunction::InclusiveOr => "atomicOr",
                    AtomicFunction::ExclusiveOr => "atomicXor",
                    AtomicFunction::Min => "atomicMin",
                    AtomicFunction::Max => "atomicMax",
                    _ => return unprintable(fun),
                };
                self.assign(
                    result,
                    &format!("{function}(&{}, {})", self.name(pointer)?, self.name(value)?),
                )?;
            }
            Statement::Call { function, arguments, result } => {
                let name = self.module.functions[*function].name.as_deref().unwrap_or_default();
                let arguments =
                    arguments.iter().map(|&id| self.name(id)).collect::<Printed<Vec<_>>>()?;
                self.assign(*result, &format!("f_{name}({})", arguments.join(", ")))?;
            }
            other => return unprintable(other),
        }
        Ok(())
    }
}
