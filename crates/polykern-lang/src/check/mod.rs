//! From the tree to the IR: names, types and every rule of the language.

mod attributes;
mod built_ins;
mod calls;
mod constants;
mod conversions;
mod declarations;
mod expressions;
mod functions;
mod initializers;
mod operators;
mod overloads;
mod places;
mod printf;
mod records;
mod scope;
mod statements;
mod types;

use std::fmt::Display;

use rustc_hash::FxHashMap;

pub(crate) use self::built_ins::Template;
pub(crate) use self::calls::has_extension;
use self::scope::Binding;
pub(crate) use self::scope::Scope;
use crate::ir::{Expr, ExprKind, Id, Program, Type};
use crate::library::Library;
use crate::messages::{Checked, Message, Reported};
use crate::parse::Items;
use crate::parse::ast::Item;
use crate::span::Span;
use crate::symbol::Symbol;
use crate::{Rules, Session, Target};

type ExprId = Id<Expr>;

struct Checker<'a> {
    session: &'a mut Session,
    library: &'static Library,
    target: &'a Target,
    rules: Rules,
    program: Program,
    scope: Scope,
    /// The library's while the user's text is checked, and the other way round.
    other_scope: Scope,
    is_in_library: bool,
    body: statements::Body,
    /// The user's functions, in groups of one name.
    overloads: Vec<functions::Overloads>,
    /// The index of each name's group.
    groups: FxHashMap<Symbol, usize>,
    instances: built_ins::Instances,
    /// How many elements initialisers have filled.
    elements: usize,
}

pub(crate) fn check(
    session: &mut Session,
    mut items: Items,
    target: &Target,
    rules: Rules,
) -> Checked<Program> {
    let library = Library::get();
    let mut checker = Checker {
        session,
        library,
        target,
        rules,
        program: Program::default(),
        scope: library.scope.clone(),
        other_scope: library.scope.clone(),
        is_in_library: false,
        body: statements::Body::default(),
        overloads: Vec::new(),
        groups: FxHashMap::default(),
        instances: built_ins::Instances::default(),
        elements: 0,
    };
    checker.in_library(Checker::declare_library)?;
    checker.scope.enter();
    while let Some(item) = items.next(checker.session) {
        _ = match &item {
            Item::Declaration(declaration) => checker.declaration(declaration, &mut Vec::new()),
            Item::Function(function) => checker.define(function),
        };
    }
    checker.session.messages.check()?;
    if rules.is_safe {
        checker.in_library(Checker::instantiate_helpers)?;
    }
    checker.in_library(Checker::define_instances)?;
    checker.session.messages.check().map(|()| checker.program)
}

impl Checker<'_> {
    fn report(&mut self, message: Message) -> Reported {
        self.session.messages.add(message)
    }

    fn error(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Message::error(span, text))
    }

    fn warn(&mut self, span: Span, text: impl Display) {
        if !self.is_in_library {
            self.report(Message::warning(span, text));
        }
    }

    fn text(&self, symbol: Symbol) -> &str {
        self.session.names.text(symbol)
    }

    /// A type for a message.
    fn show(&self, ty: Type) -> String {
        format!("`{}`", self.program.types.show(ty))
    }

    fn ty(&self, expr: ExprId) -> Type {
        self.program[expr].ty
    }

    fn span(&self, expr: ExprId) -> Span {
        self.program[expr].span
    }

    fn value_of(&mut self, kind: ExprKind, ty: Type, span: Span) -> ExprId {
        self.program.exprs.add(Expr { kind, ty, place: None, span })
    }

    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.enter();
        let checked = check(self);
        self.scope.leave();
        checked
    }

    fn in_library<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        if self.is_in_library {
            return check(self);
        }
        std::mem::swap(&mut self.scope, &mut self.other_scope);
        self.is_in_library = true;
        let checked = check(self);
        self.is_in_library = false;
        std::mem::swap(&mut self.scope, &mut self.other_scope);
        checked
    }

    /// The error for a name that nothing has, with one that `fits` as a guess.
    fn unknown(
        &mut self,
        what: &str,
        name: Symbol,
        span: Span,
        fits: fn(Binding) -> bool,
    ) -> Reported {
        let own = self.scope.names.iter().filter(|it| fits(it.1)).map(|it| self.text(it.0));
        let macros = self.session.macro_names.iter().map(|&it| self.text(it));
        let built_in = self
            .library
            .templates
            .keys()
            .map(|&it| self.text(it))
            .filter(|it| !it.starts_with("pk_"));
        let built_in = built_in.filter(|_| fits(Binding::Functions(0)));
        let basic = "void bool char short int long half float double unsigned"
            .split(' ')
            .filter(|_| what == "type");
        let message = Message::error(span, format_args!("unknown {what} `{}`", self.text(name)));
        let message =
            message.suggest(self.text(name), own.chain(macros).chain(built_in).chain(basic));
        self.report(message)
    }
}
