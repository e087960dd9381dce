//! Typedefs and variables.

use super::Checker;
use super::attributes::Attributes;
use super::scope::Binding;
use super::types::Declared;
use crate::ir::{Block, Id, Object, Space, Statement, StatementKind, Type, Variable};
use crate::messages::{Checked, Message};
use crate::parse::ast::{Declaration, Declarator, Derived, Initializer, Name, Specifiers};
use crate::span::Span;
use crate::symbol::{Symbol, sym};

impl Specifiers {
    pub(super) fn has(&self, word: Symbol) -> bool {
        self.words.iter().any(|known| known.symbol == word)
    }
}

impl Checker<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration, out: &mut Block) -> Checked {
        match declaration {
            Declaration::Names(specifiers, declarators) => {
                let base = self.specified(specifiers);
                let mut outcome = base.map(drop);
                for (declarator, initializer) in declarators {
                    let Some(name) = declarator.name else { continue };
                    let declared = base.and_then(|base| {
                        self.declare(specifiers, base, name, declarator, initializer.as_ref(), out)
                    });
                    if declared.is_err() && self.scope.names.get_here(name.symbol).is_none() {
                        self.scope.names.bind(name.symbol, Binding::Broken);
                    }
                    outcome = outcome.and(declared);
                }
                outcome
            }
            Declaration::StaticAssert(condition, reason) => {
                if self.integer_constant(condition)? != 0 {
                    return Ok(());
                }
                let reason = reason.as_ref().map(|reason| self.string(reason)).transpose()?;
                let reason = reason
                    .map_or(String::new(), |it| format!(": {}", String::from_utf8_lossy(&it)));
                Err(self.error(condition.span, format_args!("the static assertion fails{reason}")))
            }
        }
    }

    fn declare(
        &mut self,
        specifiers: &Specifiers,
        base: Declared,
        name: Name,
        declarator: &Declarator,
        initializer: Option<&Initializer>,
        out: &mut Block,
    ) -> Checked {
        let is_function = matches!(declarator.derived.last(), Some(Derived::Function(_)));
        if initializer.is_some() && (is_function || specifiers.has(sym::TYPEDEF)) {
            return Err(self.error(name.span, "only a variable has an initialiser"));
        } else if is_function && !specifiers.has(sym::TYPEDEF) {
            return self.declare_function(specifiers, base, declarator).map(drop);
        }
        let attributes = self.attributes([&specifiers.attributes, &declarator.attributes])?;
        let declared = self.derive(base, &declarator.derived, &attributes, name.span)?;
        if specifiers.has(sym::TYPEDEF) {
            if let Type::Record(id) = declared.object.ty {
                let text = self.text(name.symbol).to_owned();
                let record = &mut self.program.types.records[id];
                record.name.get_or_insert(record.alias.get_or_insert(text).clone());
            }
            return self.bind(
                name,
                Binding::Type(Declared { align: attributes.align.or(declared.align), ..declared }),
            );
        }
        let variable = self.variable(specifiers, declared, &attributes, name)?;
        self.initialize(variable, initializer, specifiers.has(sym::EXTERN), out)
    }

    pub(super) fn add_variable(
        &mut self,
        name: Symbol,
        object: Object,
        span: Span,
    ) -> Id<Variable> {
        let id = self.program.new_variable(name, object);
        self.program.variables[id].span = span;
        id
    }

    fn variable(
        &mut self,
        specifiers: &Specifiers,
        declared: Declared,
        attributes: &Attributes,
        name: Name,
    ) -> Checked<Id<Variable>> {
        let (mut object, is_outermost) = (declared.object, self.body.function.is_none());
        let qualifiers = &mut object.qualifiers;
        let lasts = is_outermost || specifiers.has(sym::STATIC) || specifiers.has(sym::EXTERN);
        if lasts && !declared.has_space {
            qualifiers.space = if qualifiers.is_const || object.ty == Type::Sampler {
                Space::Constant
            } else {
                Space::Global
            };
        }
        let is_in_kernel =
            self.body.function.is_some_and(|it| self.program.functions[it].kernel.is_some());
        let words = |opencl, portable| if self.rules.is_portable { portable } else { opencl };
        let problem = match qualifiers.space {
            _ if matches!(object.ty, Type::Image(..)) => "an image can only be a parameter",
            Space::Global if lasts && self.rules.has_globals => "",
            Space::Global | Space::Private if lasts => words(
                "a variable that outlives a kernel must be `__constant`",
                "a variable that outlives a kernel must be `CONSTANT`",
            ),
            Space::Global => words(
                "only a pointer's target can be `__global`",
                "only a pointer's target can be `GLOBAL`",
            ),
            Space::Local if !is_in_kernel && !self.is_in_library => {
                "only a kernel can declare local memory"
            }
            _ => "",
        };
        if !problem.is_empty() {
            return Err(self.error(name.span, problem));
        }

        let is_static = matches!(qualifiers.space, Space::Global | Space::Constant);
        if let Some(Binding::Variable(known)) = self.scope.names.get(name.symbol)
            && (is_outermost || specifiers.has(sym::EXTERN))
            && let earlier = &mut self.program.variables[known]
            && earlier.is_static
            && (earlier.value.is_none() || specifiers.has(sym::EXTERN))
            && self.program.types.innermost(earlier.object.ty)
                == self.program.types.innermost(object.ty)
        {
            earlier.object = if earlier.value.is_none() { object } else { earlier.object };
            return Ok(known);
        }
        let id = self.add_variable(name.symbol, object, name.span);
        let align = attributes
            .align
            .or(declared.align)
            .filter(|&it| it > self.program.types.align(object.ty));
        let variable = &mut self.program.variables[id];
        (variable.align, variable.is_restrict, variable.is_static) =
            (align, declared.is_restrict, is_static);
        self.bind(name, Binding::Variable(id)).map(|()| id)
    }

    fn initialize(
        &mut self,
        id: Id<Variable>,
        initializer: Option<&Initializer>,
        is_extern: bool,
        out: &mut Block,
    ) -> Checked {
        let Variable { object: Object { ty, qualifiers }, span, is_static, .. } =
            self.program.variables[id];
        let value = match initializer {
            None if is_extern => return Ok(()),
            None if qualifiers.space == Space::Constant || ty == Type::Sampler => {
                return Err(self.error(span, "a constant needs an initialiser"));
            }
            Some(_) if qualifiers.space == Space::Local => {
                let message = Message::error(span, "local memory cannot have an initialiser");
                return Err(
                    self.report(message.help("assign it in the kernel, ahead of a barrier"))
                );
            }
            _ => initializer.map(|it| self.initializer(ty, it)).transpose()?,
        };
        let ty = value.map_or(ty, |value| self.ty(value));
        if ty != Type::Sampler {
            self.size_of(ty, span)?;
        }
        let is_constant = value.is_none_or(|value| self.is_constant(value));
        if let Some(value) = value.filter(|_| is_static && !is_constant) {
            return Err(self.error(self.span(value), "this must be known at compile time"));
        }
        let never_changes =
            (qualifiers.is_const && !qualifiers.is_volatile && ty.scalar().is_some())
                || ty == Type::Sampler;
        let known = if is_static {
            Some(value.unwrap_or_else(|| self.zero(ty, span)))
        } else {
            value.filter(|_| never_changes && is_constant)
        };
        let variable = &mut self.program.variables[id];
        (variable.object.ty, variable.value) = (ty, known);
        if ty == Type::Sampler {
            // Each use takes the value, as a driver allows a sampler few places.
            (variable.object.qualifiers.is_const, variable.value) = (true, value);
        } else if let Some(function) =
            self.body.function.filter(|_| qualifiers.space == Space::Local)
        {
            self.program.functions[function].outermost.push(id);
        } else if !is_static {
            out.push(Statement { kind: StatementKind::Declare(id, value), span });
        }
        Ok(())
    }
}
