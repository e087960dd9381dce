//! Statements, and the jumps between them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Binding;
use super::{Checker, ExprId};
use crate::ir::{
    Asm, Block, ExprKind, Function, Id, Loop, Scalar, Statement, StatementKind, Type, Variable,
};
use crate::messages::{Checked, Message};
use crate::parse::ast::{self, Label, Name};
use crate::span::Span;
use crate::symbol::{Symbol, sym};

/// The function that is being checked.
#[derive(Default)]
pub(super) struct Body {
    pub(super) function: Option<Id<Function>>,
    jumps: Jumps,
}

/// Where a jump can go from here.
#[derive(Default)]
struct Jumps {
    labels: FxHashMap<Symbol, Span>,
    gotos: Vec<Name>,
    loops: usize,
    /// Each one's type, and the cases so far.
    switches: Vec<(Type, FxHashSet<Option<u64>>)>,
    is_in_expression: bool,
}

impl Checker<'_> {
    pub(super) fn function_body(
        &mut self,
        id: Id<Function>,
        statements: &[ast::Statement],
    ) -> Checked {
        self.body = Body { function: Some(id), jumps: Jumps::default() };
        let body = self.scoped(|checker| {
            for parameter in checker.program.functions[id].parameters.clone() {
                let Variable { name: symbol, span, object, .. } =
                    checker.program.variables[parameter];
                if matches!(object.ty, Type::Record(_)) {
                    checker.size_of(object.ty, span)?;
                }
                if symbol != sym::EMPTY {
                    checker.bind(Name { symbol, span }, Binding::Variable(parameter))?;
                }
            }
            Ok(checker.statements(statements))
        });
        let jumps = std::mem::take(&mut self.body).jumps;
        let Function { result, span, .. } = self.program.functions[id];
        self.program.functions[id].body = Some(body?);
        if result != Type::Void {
            self.size_of(result, span)?;
        }
        self.check_gotos(&jumps)
    }

    fn check_gotos(&mut self, jumps: &Jumps) -> Checked {
        let Some(lost) = jumps.gotos.iter().find(|it| !jumps.labels.contains_key(&it.symbol))
        else {
            return Ok(());
        };
        let (name, known) = (self.text(lost.symbol), jumps.labels.keys().map(|&it| self.text(it)));
        let message =
            Message::error(lost.span, format_args!("unknown label `{name}`")).suggest(name, known);
        Err(self.report(message))
    }

    /// An error ends only its own statement.
    fn statements(&mut self, statements: &[ast::Statement]) -> Block {
        fn returns(block: &Block) -> bool {
            block.last().is_some_and(|last| match &last.kind {
                StatementKind::Block(inner) => returns(inner),
                kind => matches!(kind, StatementKind::Return(_)),
            })
        }

        let mut block = Vec::with_capacity(statements.len());
        for statement in statements {
            if self.session.messages.is_full() || (self.is_in_library && returns(&block)) {
                break;
            }
            _ = self.statement(statement, &mut block);
        }
        block
    }

    /// A statement as the body of another.
    fn nested(&mut self, statement: &ast::Statement) -> Block {
        match &statement.kind {
            ast::StatementKind::Block(statements) => self.scoped(|it| it.statements(statements)),
            _ => self.scoped(|it| it.statements(std::slice::from_ref(statement))),
        }
    }

    fn statement(&mut self, statement: &ast::Statement, out: &mut Block) -> Checked {
        let span = statement.span;
        let kind = match &statement.kind {
            ast::StatementKind::Declaration(declaration) => {
                return self.declaration(declaration, out);
            }
            ast::StatementKind::Expr(expr) => StatementKind::Expr(self.discarded(expr)?),
            ast::StatementKind::Block(statements) if statements.is_empty() => return Ok(()),
            ast::StatementKind::Block(_) => StatementKind::Block(self.nested(statement)),
            ast::StatementKind::If(condition, yes, no) => {
                let condition = self.condition(condition);
                if let Some(holds) =
                    condition.ok().and_then(|it| self.truth_of(it)).filter(|_| self.is_in_library)
                {
                    return if holds { Some(yes) } else { no.as_ref() }
                        .map_or(Ok(()), |it| self.statement(it, out));
                }
                let (yes, no) = (self.nested(yes), no.as_ref().map(|it| self.nested(it)));
                StatementKind::If(condition?, yes, no.unwrap_or_default())
            }
            ast::StatementKind::Loop(it) => {
                StatementKind::Loop(Box::new(self.scoped(|checker| checker.repetition(it))?))
            }
            ast::StatementKind::Switch(value, body) => {
                let value = self.integer(value)?;
                let ty = self.ty(value).map(Scalar::promoted);
                let value = self.convert(value, ty)?;
                self.body.jumps.switches.push((ty, FxHashSet::default()));
                let body = self.nested(body);
                self.body.jumps.switches.pop();
                StatementKind::Switch(value, body)
            }
            ast::StatementKind::Labelled(labels, inner) => {
                for label in labels {
                    out.extend(self.label(label).map(|kind| Statement { kind, span }));
                }
                return self.statement(inner, out);
            }
            ast::StatementKind::Goto(name) => {
                self.body.jumps.gotos.push(*name);
                StatementKind::Goto(name.symbol)
            }
            ast::StatementKind::Break
                if self.body.jumps.loops + self.body.jumps.switches.len() > 0 =>
            {
                StatementKind::Break
            }
            ast::StatementKind::Continue if self.body.jumps.loops > 0 => StatementKind::Continue,
            ast::StatementKind::Break
            | ast::StatementKind::Continue
            | ast::StatementKind::Return(_)
                if self.body.jumps.is_in_expression =>
            {
                return Err(
                    self.error(span, "a jump out of a statement expression is not supported")
                );
            }
            ast::StatementKind::Break | ast::StatementKind::Continue => {
                return Err(self.error(span, "this is in no loop"));
            }
            ast::StatementKind::Return(value) => self.exit(value.as_ref(), span, out)?,
            ast::StatementKind::Asm(asm) => StatementKind::Asm(Box::new(self.asm(asm, span)?)),
        };
        out.push(Statement { kind, span });
        Ok(())
    }

    fn repetition(&mut self, it: &ast::Loop) -> Checked<Loop> {
        let start = self.statements(it.start.as_slice());
        let condition = it.condition.as_ref().map(|it| self.condition(it)).transpose();
        let step = it.step.as_ref().map(|it| self.discarded(it)).transpose();
        self.body.jumps.loops += 1;
        let body = self.nested(&it.body);
        self.body.jumps.loops -= 1;
        let unroll = it
            .unroll
            .as_ref()
            .map(|count| count.as_ref().map(|it| self.count(it)).transpose())
            .transpose()?;
        Ok(Loop {
            start,
            condition: condition?,
            step: step?,
            body,
            tests_last: it.tests_last,
            unroll,
        })
    }

    fn label(&mut self, label: &Label) -> Checked<StatementKind> {
        self.body
            .function
            .iter()
            .for_each(|&function| self.program.functions[function].has_labels = true);
        let (value, span) = match label {
            Label::Named(name) => {
                let Some(earlier) = self.body.jumps.labels.insert(name.symbol, name.span) else {
                    return Ok(StatementKind::Label(name.symbol));
                };
                return Err(self.report(
                    Message::error(name.span, "two labels have this name")
                        .related(earlier, "the first"),
                ));
            }
            Label::Case(value) => (Some(self.integer_constant(value)? as u64), value.span),
            Label::Default(span) => (None, *span),
        };
        let Some((ty, cases)) = self.body.jumps.switches.last_mut() else {
            return Err(self.error(span, "this is in no `switch`"));
        };
        let (ty, value) = (*ty, value.zip(ty.scalar()).map(|(bits, scalar)| scalar.wrap(bits)));
        if !cases.insert(value) {
            return Err(self.error(span, "the `switch` has this case already"));
        }
        Ok(StatementKind::Case(value.map(|bits| self.value_of(ExprKind::Integer(bits), ty, span))))
    }

    fn exit(
        &mut self,
        value: Option<&ast::Expr>,
        span: Span,
        out: &mut Block,
    ) -> Checked<StatementKind> {
        let result = self.body.function.map_or(Type::Void, |it| self.program.functions[it].result);
        match value.map(|it| self.value(it)).transpose()? {
            _ if self.body.jumps.is_in_expression => {
                Err(self.error(span, "a jump out of a statement expression is not supported"))
            }
            None if result == Type::Void => Ok(StatementKind::Return(None)),
            None => {
                Err(self.error(span, format!("the function must return {}", self.show(result))))
            }
            Some(value) if result == Type::Void && self.ty(value) == Type::Void => {
                out.push(Statement { kind: StatementKind::Expr(value), span });
                Ok(StatementKind::Return(None))
            }
            Some(value) if result == Type::Void => {
                Err(self.error(self.span(value), "the function returns nothing"))
            }
            Some(value) => Ok(StatementKind::Return(Some(self.convert(value, result)?))),
        }
    }

    /// `({ ...; value; })`.
    pub(super) fn statement_expression(
        &mut self,
        statements: &[ast::Statement],
        span: Span,
    ) -> Checked<ExprId> {
        if self.body.function.is_none() {
            return Err(self.error(span, "statements belong in a function"));
        }
        let (before, last) = match statements.split_last() {
            Some((ast::Statement { kind: ast::StatementKind::Expr(last), .. }, before)) => {
                (before, Some(last))
            }
            _ => (statements, None),
        };
        let outer = std::mem::replace(
            &mut self.body.jumps,
            Jumps { is_in_expression: true, ..Jumps::default() },
        );
        let (block, value) = self.scoped(|checker| {
            (checker.statements(before), last.map(|it| checker.value(it)).transpose())
        });
        let inner = std::mem::replace(&mut self.body.jumps, outer);
        self.check_gotos(&inner)?;
        let value = value?;
        Ok(self.value_of(
            ExprKind::Block(block, value),
            value.map_or(Type::Void, |it| self.ty(it)),
            span,
        ))
    }

    fn asm(&mut self, asm: &ast::Asm, span: Span) -> Checked<Asm> {
        if !self.target.has_ptx {
            let message = Message::error(span, "inline PTX compiles only for NVIDIA's devices");
            return Err(self.report(if self.rules.is_portable {
                message.help("put it under `#ifdef PK_PTX`")
            } else {
                message
            }));
        }
        let mut operands =
            |list: &[(ast::Expr, ast::Expr)],
             check: fn(&mut Self, &ast::Expr) -> Checked<ExprId>| {
                let operand = |(constraint, operand): &(_, ast::Expr)| match check(self, operand)? {
                    checked if self.ty(checked).is_testable() => {
                        Ok((self.string(constraint)?, checked))
                    }
                    _ => Err(self.error(operand.span, "PTX takes only scalars and pointers")),
                };
                list.iter().map(operand).collect::<Checked<Vec<_>>>()
            };
        let (outputs, inputs) =
            (operands(&asm.outputs, Self::assignable)?, operands(&asm.inputs, Self::value)?);
        let clobbers = asm.clobbers.iter().map(|it| self.string(it)).collect::<Checked<_>>()?;
        Ok(Asm {
            is_volatile: asm.is_volatile,
            text: self.string(&asm.text)?,
            outputs,
            inputs,
            clobbers,
        })
    }
}
