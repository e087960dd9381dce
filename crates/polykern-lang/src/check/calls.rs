//! Calls: of the user's functions, of the library's, and of the compiler's own.

use super::built_ins::Instance;
use super::overloads::Choice;
use super::scope::Binding;
use super::{Checker, ExprId, attributes};
use crate::ir::{ExprKind, Function, Id, Scalar, Type};
use crate::messages::{Checked, Message, Reported};
use crate::parse::ast::{self, Name};
use crate::span::Span;
use crate::symbol::Symbol;

/// The answer to `__has_builtin` and its kin.
pub(crate) fn has_extension(name: &str) -> bool {
    let is_built_in =
        matches!(name.strip_prefix("__builtin_"), Some("expect" | "astype" | "offsetof"));
    is_built_in || attributes::is_supported(name.trim_matches('_'))
}

#[derive(Clone)]
pub(super) enum Callee {
    Function(Id<Function>),
    /// The OpenCL driver's function of this name.
    Driver(Symbol),
}

/// What a name means for some types of arguments.
#[derive(Clone)]
pub(super) struct Resolved {
    pub(super) callee: Callee,
    pub(super) parameters: Vec<Type>,
    pub(super) result: Type,
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        name: Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Checked<ExprId> {
        let group = match self.scope.names.get(name.symbol) {
            Some(Binding::Functions(group)) => Some(group),
            Some(Binding::Broken) => return Err(Reported),
            // A built-in is no name in a scope, so a variable may be called the same.
            Some(_) if !self.library.templates.contains_key(&name.symbol) => {
                return Err(
                    self.error(name.span, format!("`{}` is no function", self.text(name.symbol)))
                );
            }
            _ => match self.special_call(name, arguments, span) {
                Some(checked) => return checked,
                None => None,
            },
        };
        let arguments = self.values(arguments)?;
        let resolved = match group.map(|group| &self.overloads[group]) {
            Some(only) if !only.is_overloadable => {
                self.only_function(only.functions[0], arguments.len(), span)?
            }
            group => {
                let own = group.map(|it| it.functions.clone()).unwrap_or_default();
                self.resolve(name, &own, &arguments, span)?
            }
        };
        self.finish_call(resolved, arguments, span)
    }

    /// Calls a function of the library.
    pub(super) fn call_by_name(
        &mut self,
        name: &str,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let name = Name { symbol: self.session.names.intern(name), span };
        let resolved = self.resolve(name, &[], &arguments, span)?;
        self.finish_call(resolved, arguments, span)
    }

    /// `convert_T`.
    pub(super) fn convert_lanes(&mut self, value: ExprId, to: Type) -> Checked<ExprId> {
        let (from, span) = (self.ty(value), self.span(value));
        if let Some(lanes) = self.constant_lanes(value).filter(|_| from.lanes() == to.lanes()) {
            let lanes = lanes
                .into_iter()
                .map(|lane| self.cast(lane, to.with_lanes(1), span))
                .collect::<Checked<_>>()?;
            return Ok(self.value_of(ExprKind::Compose(lanes), to, span));
        } else if from == to || from.is_integer() {
            return self.cast(value, to, span);
        }
        self.call_by_name(&format!("convert_{}", self.program.types.show(to)), vec![value], span)
    }

    pub(super) fn finish_call(
        &mut self,
        resolved: Resolved,
        mut arguments: Vec<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        for (argument, &parameter) in arguments.iter_mut().zip(&resolved.parameters) {
            *argument = self.convert(*argument, parameter)?;
        }
        let kind = match resolved.callee {
            Callee::Function(function) => ExprKind::Call(function, arguments),
            Callee::Driver(name) => ExprKind::Native(name, arguments),
        };
        Ok(self.value_of(kind, resolved.result, span))
    }

    fn resolved(&self, function: Id<Function>) -> Resolved {
        let (parameters, result) =
            (self.parameter_types(function), self.program.functions[function].result);
        Resolved { callee: Callee::Function(function), parameters, result }
    }

    fn only_function(&mut self, id: Id<Function>, given: usize, span: Span) -> Checked<Resolved> {
        let function = &self.program.functions[id];
        if function.parameters.len() != given {
            let text = format!(
                "`{}` takes {}, not {given}",
                self.text(function.name),
                crate::count(function.parameters.len(), "argument")
            );
            return Err(self
                .report(Message::error(span, text).related(function.span, "it is declared here")));
        }
        Ok(self.resolved(id))
    }

    /// The best of the user's functions and the library's.
    fn resolve(
        &mut self,
        name: Name,
        own: &[Id<Function>],
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<Resolved> {
        let key = (
            name.symbol,
            own.len(),
            self.is_in_library,
            Vec::from_iter(arguments.iter().map(|&it| self.ty(it))),
        );
        if let Some(known) = self.instances.resolved.get(&key) {
            return Ok(known.clone());
        }
        let types = &key.3;
        let built_in = self.candidates(name.symbol, types);
        if own.is_empty() && built_in.is_none() {
            return Err(self.unknown("function", name.symbol, name.span, |it| {
                matches!(it, Binding::Functions(_))
            }));
        }
        let (built_in, own) =
            (built_in.unwrap_or_default(), Vec::from_iter(own.iter().map(|&it| self.resolved(it))));
        let all = Vec::from_iter(
            own.iter()
                .map(|it| &it.parameters[..])
                .chain(built_in.iter().map(|it| &it.parameters[..])),
        );
        let resolved = match self.choose(types, all.iter().copied()) {
            Choice::One(index) if index < own.len() => own[index].clone(),
            Choice::One(index) if self.takes(&built_in[index - own.len()], types) => {
                self.instantiate(built_in[index - own.len()].clone())
            }
            Choice::Several(_)
                if own.is_empty() && !built_in.iter().any(|it| self.takes(it, types)) =>
            {
                return Err(self.no_function(name.symbol, types, &all, Choice::None, span));
            }
            choice => return Err(self.no_function(name.symbol, types, &all, choice, span)),
        };
        self.instances.resolved.insert(key, resolved.clone());
        Ok(resolved)
    }

    /// In the dialect, no built-in silently cuts a float to an integer or reads memory as another type.
    fn takes(&self, instance: &Instance, arguments: &[Type]) -> bool {
        let is_float = |ty: Type| ty.scalar().map(Scalar::is_float);
        let is_lossy = |(&from, &to): (&Type, &Type)| {
            (is_float(from), is_float(to)) == (Some(true), Some(false))
                || self.fit(from, to) == Some(super::overloads::Fit::Doubtful)
        };
        !self.rules.is_portable
            || self.is_in_library
            || !arguments.iter().zip(&instance.parameters).any(is_lossy)
    }

    fn no_function(
        &mut self,
        name: Symbol,
        arguments: &[Type],
        all: &[&[Type]],
        choice: Choice,
        span: Span,
    ) -> Reported {
        const MOST_SHOWN: usize = 4;

        let list = |types: &[Type]| {
            format!(
                "({})",
                Vec::from_iter(types.iter().map(|&ty| self.program.types.show(ty).to_string()))
                    .join(", ")
            )
        };
        let mut near = match &choice {
            Choice::Several(best) => Vec::from_iter(best.iter().map(|&index| all[index])),
            _ => all.to_vec(),
        };
        let distance = |it: &&[Type]| {
            (it.len() != arguments.len(), it.iter().zip(arguments).filter(|(a, b)| a != b).count())
        };
        near.sort_by_key(|it| {
            (distance(it), it.first().and_then(|ty| ty.scalar()).is_some_and(|it| it.size() != 4))
        });
        let more = if near.len() > MOST_SHOWN { ", and others" } else { "" };
        let near = Vec::from_iter(near.iter().take(MOST_SHOWN).map(|it| list(it))).join(", ");
        let (name, given) = (self.text(name), list(arguments));
        let message = match choice {
            Choice::Several(_) => {
                Message::error(span, format_args!("`{name}` is ambiguous for {given}"))
                    .help(format_args!("give the arguments the types of one of {near}{more}"))
            }
            _ if all.is_empty() => {
                Message::error(span, format_args!("`{name}` does not take {given}"))
            }
            _ => Message::error(span, format_args!("`{name}` does not take {given}"))
                .help(format_args!("it takes {near}{more}")),
        };
        self.report(message)
    }

    /// What no function could do.
    fn special_call(
        &mut self,
        name: Name,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Option<Checked<ExprId>> {
        let text = self.session.names.text(name.symbol);
        let (head, tail) = text.trim_start_matches('_').split_once('_').unwrap_or((text, ""));
        let named = matches!(head, "as" | "make" | "convert")
            .then(|| self.library.number_type(tail))
            .flatten();
        let is_own = text.starts_with("__builtin_");
        Some(match (head, tail, named, arguments) {
            ("printf", "", _, [format, rest @ ..]) => self.printf(format, rest, span),
            ("as", _, Some(ty), [value]) => {
                self.value(value).and_then(|it| self.bitcast(it, ty, span))
            }
            ("make", _, Some(ty), _) if self.rules.is_portable && ty.lanes() > 1 => {
                self.values(arguments).and_then(|it| self.vector(ty, &it, span))
            }
            ("convert", _, Some(ty), [value]) => {
                self.value(value).and_then(|value| match self.ty(value) {
                    from @ Type::Number(_, 1)
                        if ty.lanes() == 1
                            && (from.is_integer()
                                || !ty.is_integer()
                                || self.truth_of(value).is_some()) =>
                    {
                        self.cast(value, ty, span)
                    }
                    from if from.lanes() == ty.lanes() => self.convert_lanes(value, ty),
                    _ => Err(self.mismatch(value, self.ty(value).with_lanes(ty.lanes()))),
                })
            }
            _ if is_own => {
                let tail = tail.to_owned();
                return self.compiler_call(&tail, arguments, span);
            }
            _ => return None,
        })
    }

    fn compiler_call(
        &mut self,
        name: &str,
        arguments: &[ast::Expr],
        span: Span,
    ) -> Option<Checked<ExprId>> {
        Some(match (name, arguments) {
            ("expect", [value, _]) => self.value(value).and_then(|it| self.convert(it, Type::LONG)),
            ("astype", [value, ty]) => self
                .value(value)
                .and_then(|it| self.type_of(ty).and_then(|ty| self.bitcast(it, ty, span))),
            ("offsetof", [ty, field]) => self
                .type_of(ty)
                .and_then(|ty| self.offset_of(ty, field))
                .map(|it| self.number(it.1 as i64, Type::SIZE, span)),
            _ if !self.is_in_library => return None,
            ("native", [ty, text, rest @ ..]) => (|| {
                let (ty, text) = (self.type_of(ty)?, self.string(text)?);
                let text = self.session.names.intern(&String::from_utf8_lossy(&text));
                self.values(rest)
                    .map(|arguments| self.value_of(ExprKind::Native(text, arguments), ty, span))
            })(),
            ("fail", _) => self
                .values(arguments)
                .map(|arguments| self.value_of(ExprKind::Fail(arguments), Type::Void, span)),
            ("lanes", [ty]) => {
                self.type_of(ty).map(|ty| self.number(ty.lanes().into(), Type::INT, span))
            }
            ("grid", [ty]) => self.type_of(ty).map(|ty| self.value_of(ExprKind::Grid, ty, span)),
            _ => return None,
        })
    }

    fn offset_of(&mut self, ty: Type, field: &ast::Expr) -> Checked<(Type, u64)> {
        let ((mut ty, mut offset), name) = match &field.kind {
            ast::ExprKind::Name(symbol) => ((ty, 0), Name { symbol: *symbol, span: field.span }),
            ast::ExprKind::Member(whole, name) => (self.offset_of(ty, whole)?, *name),
            _ => return Err(self.error(field.span, "expected a field's name")),
        };
        for index in self.find_field(ty, name)? {
            let field = &self.program.types.fields(ty)[index];
            (ty, offset) = (field.object.ty, offset + field.offset);
        }
        Ok((ty, offset))
    }
}
