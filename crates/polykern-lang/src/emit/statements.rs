//! Statements.

use std::fmt::Write;

use super::expressions::ANY;
use super::names::harmless;
use super::{Emitter, put};
use crate::ir::{Asm, Expr, Id, Loop, Statement, StatementKind, Type, string_literal};

impl Emitter<'_> {
    pub(super) fn statements(&mut self, block: &[Statement]) {
        for statement in block {
            self.start_line(statement.span);
            self.statement(statement);
        }
    }

    fn braces(&mut self, inside: impl FnOnce(&mut Self)) {
        self.out += "{";
        self.names.enter();
        self.indent += 1;
        inside(self);
        self.indent -= 1;
        self.names.leave();
        self.newline();
        self.out += "}";
    }

    fn block(&mut self, block: &[Statement]) {
        self.braces(|emitter| emitter.statements(block));
    }

    fn around(&mut self, before: &str, expr: Option<Id<Expr>>, after: &str) {
        self.out += before;
        expr.into_iter().for_each(|expr| self.expr(expr, ANY));
        self.out += after;
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            // C++ allows no jump past an initialiser.
            &StatementKind::Declare(id, Some(value))
                if self.is_cuda
                    && self.function.is_some_and(|it| it.has_labels)
                    && !matches!(self.program[value].ty, Type::Array(_))
                    && !self.program.variables[id].object.qualifiers.is_volatile =>
            {
                self.declaration(id, None);
                put!(self, "; {} = ", self.names.of_variable(id));
                self.initializer(value);
                self.out += ";";
            }
            StatementKind::Declare(id, value) => {
                self.declaration(*id, *value);
                self.out += ";";
            }
            StatementKind::Expr(expr) => self.around("", Some(*expr), ";"),
            StatementKind::Block(block) => self.block(block),
            StatementKind::If(condition, yes, no) => {
                self.around("if (", Some(*condition), ") ");
                self.block(yes);
                self.out += if no.is_empty() { "" } else { " else " };
                match &no[..] {
                    [] => {}
                    [Statement { kind: StatementKind::If(..), .. }] => self.statements(no),
                    _ => self.block(no),
                }
            }
            StatementKind::Loop(it)
                if it.start.len() > 1 || self.function.is_some_and(|it| it.has_labels) =>
            {
                self.braces(|emitter| {
                    emitter.statements(&it.start);
                    emitter.start_line(statement.span);
                    emitter.repetition(it, &[]);
                })
            }
            StatementKind::Loop(it) => {
                self.names.enter();
                self.repetition(it, &it.start);
                self.names.leave();
            }
            StatementKind::Switch(value, body) => {
                self.around("switch (", Some(*value), ") ");
                self.block(body);
            }
            StatementKind::Case(value) => {
                self.around(if value.is_some() { "case " } else { "default" }, *value, ":;")
            }
            StatementKind::Label(name) => {
                put!(self, "{}:;", harmless(self.session.names.text(*name)))
            }
            StatementKind::Goto(name) => {
                put!(self, "goto {};", harmless(self.session.names.text(*name)))
            }
            StatementKind::Break => self.out += "break;",
            StatementKind::Continue => self.out += "continue;",
            StatementKind::Return(value) => {
                self.around(if value.is_some() { "return " } else { "return" }, *value, ";")
            }
            StatementKind::Asm(asm) => self.asm(asm),
        }
    }

    fn repetition(&mut self, it: &Loop, start: &[Statement]) {
        match it.unroll {
            None => {}
            Some(None | Some(0)) => self.out += "_Pragma(\"unroll\") ",
            Some(Some(count)) => put!(self, "_Pragma(\"unroll {}\") ", count.min(i32::MAX as u64)),
        }
        if it.tests_last {
            self.out += "do ";
            self.block(&it.body);
            return self.around(" while (", it.condition, ");");
        }
        self.out += "for (";
        match start.first() {
            Some(start) => self.statement(start),
            None => self.out += ";",
        }
        self.around(" ", it.condition, ";");
        self.around(" ", it.step, ") ");
        self.block(&it.body);
    }

    fn asm(&mut self, asm: &Asm) {
        put!(
            self,
            "{}{}({}",
            if self.is_cuda { "asm" } else { "__asm__" },
            if asm.is_volatile { " volatile" } else { "" },
            string_literal(&asm.text)
        );
        let parts = [asm.outputs.len(), asm.inputs.len(), asm.clobbers.len()]
            .iter()
            .rposition(|&len| len > 0);
        for operands in
            [&asm.outputs, &asm.inputs].into_iter().take(parts.map_or(0, |last| last + 1))
        {
            self.out += " :";
            for (index, (constraint, operand)) in operands.iter().enumerate() {
                self.around(
                    &format!(
                        "{} {}(",
                        if index > 0 { "," } else { "" },
                        string_literal(constraint)
                    ),
                    Some(*operand),
                    ")",
                );
            }
        }
        for (index, clobber) in asm.clobbers.iter().enumerate() {
            put!(self, "{} {}", if index > 0 { "," } else { " :" }, string_literal(clobber));
        }
        self.out += ");";
    }

    pub(super) fn statement_expression(&mut self, block: &[Statement], value: Option<Id<Expr>>) {
        let result = self.type_name(value.map_or(Type::Void, |it| self.program[it].ty));
        self.out += &if self.is_cuda { format!("[&]() -> {result} ") } else { "(".to_owned() };
        self.braces(|emitter| {
            emitter.statements(block);
            emitter.newline();
            emitter.around(if emitter.is_cuda { "return " } else { "" }, value, ";");
        });
        self.out += if self.is_cuda { "()" } else { ")" };
    }
}
