//! Which pointers may be written through.
//!
//! A pointer is followed through variables, arguments and results. One that goes anywhere else,
//! such as into memory or an integer, counts as written through.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Expr, ExprKind, Function, Id, Node, Program, StatementKind, Variable};

/// What can hold a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Variable(Id<Variable>),
    Result(Id<Function>),
    /// Where every pointer goes that is written through.
    Writer,
}

pub(super) struct Flows<'a> {
    program: &'a Program,
    /// Where each holder gets its pointers from.
    sources: FxHashMap<Holder, Vec<Holder>>,
}

impl<'a> Flows<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self { program, sources: FxHashMap::default() }
    }

    pub(super) fn written(mut self) -> FxHashSet<Holder> {
        let (mut written, mut next) = (FxHashSet::default(), vec![Holder::Writer]);
        while let Some(holder) = next.pop() {
            written.insert(holder);
            next.extend(self.sources.remove(&holder).into_iter().flatten());
        }
        written
    }

    pub(super) fn node(&mut self, node: Node<'_>, function: Id<Function>) {
        let program = self.program;
        let expr = match node {
            Node::Expr(expr) => &program[expr],
            Node::Statement(statement) => {
                return match &statement.kind {
                    StatementKind::Declare(variable, Some(value)) => {
                        self.value(*value, Holder::Variable(*variable))
                    }
                    StatementKind::Return(Some(value)) => {
                        self.value(*value, Holder::Result(function))
                    }
                    StatementKind::Asm(asm) => {
                        asm.outputs.iter().for_each(|it| self.escape(it.1));
                        asm.inputs.iter().for_each(|it| self.value(it.1, Holder::Writer));
                    }
                    _ => {}
                };
            }
        };
        match &expr.kind {
            ExprKind::Assign(place, value) => {
                self.place(*place, Holder::Writer);
                let variable =
                    if let ExprKind::Variable(id) = program[*place].kind { Some(id) } else { None };
                self.value(
                    *value,
                    variable
                        .filter(|&id| !program.variables[id].is_static)
                        .map_or(Holder::Writer, Holder::Variable),
                );
            }
            ExprKind::Step { place, .. } => self.place(*place, Holder::Writer),
            ExprKind::Address(place) if matches!(program[*place].kind, ExprKind::Variable(_)) => {
                self.escape(*place)
            }
            ExprKind::Call(callee, arguments) => {
                let pairs = arguments.iter().zip(&program.functions[*callee].parameters);
                pairs.for_each(|(&argument, &parameter)| {
                    self.value(argument, Holder::Variable(parameter))
                });
            }
            ExprKind::Convert(value) | ExprKind::Bitcast(value)
                if !expr.ty.is_pointer()
                    && expr.ty.scalar().is_some_and(|it| it.size() > 1 || expr.ty.lanes() > 1) =>
            {
                self.value(*value, Holder::Writer);
            }
            ExprKind::Variant(_, value) => self.value(*value, Holder::Writer),
            ExprKind::Compose(values) | ExprKind::Native(_, values) => {
                values.iter().for_each(|&it| self.value(it, Holder::Writer))
            }
            _ => {}
        }
    }

    /// Anything may be done with a place, and with the pointer in it.
    fn escape(&mut self, place: Id<Expr>) {
        self.place(place, Holder::Writer);
        self.content(place, Holder::Writer);
    }

    /// Notes that `to` may get the pointer `value`.
    fn value(&mut self, value: Id<Expr>, to: Holder) {
        let program = self.program;
        match &program[value].kind {
            _ if !program[value].ty.is_pointer() => {}
            ExprKind::Load(place) | ExprKind::Step { place, .. } => self.content(*place, to),
            ExprKind::Address(place) | ExprKind::Decay(place) => self.place(*place, to),
            ExprKind::Call(callee, _) => {
                self.sources.entry(to).or_default().push(Holder::Result(*callee))
            }
            ExprKind::Assign(_, value) => self.value(*value, to),
            _ => program.children(Node::Expr(value), &mut |child| {
                if let Node::Expr(child) = child {
                    self.value(child, to);
                }
            }),
        }
    }

    fn content(&mut self, place: Id<Expr>, to: Holder) {
        if let ExprKind::Variable(variable) = self.program[place].kind {
            self.sources.entry(to).or_default().push(Holder::Variable(variable));
        }
    }

    /// The same for the pointer through which a place is reached.
    fn place(&mut self, place: Id<Expr>, to: Holder) {
        match self.program[place].kind {
            ExprKind::Element(pointer, _) => self.value(pointer, to),
            ExprKind::Field(whole, _) | ExprKind::Lanes(whole, _) => self.place(whole, to),
            _ => {}
        }
    }
}
