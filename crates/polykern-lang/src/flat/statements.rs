//! Statements.

use super::lowering::{Binding, Lowered, Lowering, Operand, Slot};
use super::{ExprId, Label, Step, StepKind, Steps};
use crate::ir::{
    BinaryOp, ExprKind, Id, Loop, Node, Space, Statement, StatementKind, Type, Variable,
};
use crate::span::Span;
use crate::symbol::Symbol;

impl Lowering<'_> {
    pub(super) fn statements(&mut self, block: &[Statement]) -> Lowered {
        block.iter().try_for_each(|it| self.at(self.span_of(it), |this| this.statement(&it.kind)))
    }

    /// One that a safe form has added is the kernel's, so that no branch of the source is blamed for it.
    fn span_of(&self, statement: &Statement) -> Span {
        let is_added = self.is_for_instructions() && statement.span == Span::default();
        if is_added { self.program.functions[self.flat.kernel].span } else { statement.span }
    }

    fn block(&mut self, block: &[Statement]) -> Lowered<Steps> {
        Ok(self.apart(|this| this.statements(block))?.0)
    }

    pub(super) fn jump(&mut self, to: Label) {
        self.jumped_to.insert(to);
        self.push(StepKind::Jump(to));
    }

    fn only_jump(&mut self, to: Label) -> Steps {
        self.jumped_to.insert(to);
        vec![Step { kind: StepKind::Jump(to), span: self.span }]
    }

    /// Puts a label here, if anything has jumped to it.
    pub(super) fn land(&mut self, label: Label) {
        if self.jumped_to.contains(&label) {
            self.push(StepKind::Label(label));
        }
    }

    fn named(&mut self, name: Symbol) -> Label {
        *self.frame.labels.entry(name).or_insert_with(|| self.flat.new_label())
    }

    fn statement(&mut self, statement: &StatementKind) -> Lowered {
        match *statement {
            StatementKind::Declare(variable, value) => self.declare(variable, value)?,
            StatementKind::Expr(expr) => _ = self.operand(expr)?,
            StatementKind::Block(ref block) => self.statements(block)?,
            StatementKind::If(test, ref yes, ref no) => {
                let test = self.condition(test)?;
                let (yes, no) = (self.block(yes)?, self.block(no)?);
                self.branch(test, yes, no);
            }
            StatementKind::Loop(ref it) => self.repeat(it)?,
            StatementKind::Switch(value, ref body) => self.switch(value, body)?,
            StatementKind::Case(value) => {
                let label = self.flat.new_label();
                self.frame.cases.push((value, label));
                self.push(StepKind::Label(label));
            }
            StatementKind::Label(name) => {
                let label = self.named(name);
                self.push(StepKind::Label(label));
            }
            StatementKind::Goto(name) => {
                let label = self.named(name);
                self.jump(label);
            }
            StatementKind::Break => self.jump(*self.frame.breaks.last().expect("it is in a loop")),
            StatementKind::Continue => {
                self.jump(*self.frame.continues.last().expect("it is in a loop"))
            }
            StatementKind::Return(value) => {
                let (exit, result) = self.frame.exit.expect("it is in a function");
                if let Some((value, slot)) = value.zip(result) {
                    self.operand(value).map(|value| self.fill(slot, value))?;
                }
                self.jump(exit);
            }
            StatementKind::Asm(_) => {
                return self.refuse("inline PTX can reach any memory", "use a built-in function");
            }
        }
        Ok(())
    }

    /// What follows a branch that jumps away needs no `else`.
    fn branch(&mut self, test: ExprId, mut yes: Steps, mut no: Steps) {
        let leaves =
            |steps: &Steps| matches!(steps.last(), Some(Step { kind: StepKind::Jump(_), .. }));
        let rest = match (leaves(&yes), leaves(&no)) {
            (true, _) => std::mem::take(&mut no),
            (_, true) => std::mem::take(&mut yes),
            _ => Vec::new(),
        };
        self.push(StepKind::If(test, yes, no));
        self.flat.steps.extend(rest);
    }

    fn repeat(&mut self, it: &Loop) -> Lowered {
        self.statements(&it.start)?;
        let [name, next, end] = [(); 3].map(|()| self.flat.new_label());
        let runs_once =
            it.tests_last && it.condition.and_then(|it| self.program.bits_of(it)) == Some(0);
        let test = |this: &mut Self| {
            let Some(condition) = it.condition.filter(|_| !runs_once) else { return Ok(()) };
            let test = this.condition(condition)?;
            let leave = this.only_jump(end);
            this.push(StepKind::If(test, Vec::new(), leave));
            Lowered::Ok(())
        };
        let (body, ()) = self.apart(|this| {
            if !it.tests_last {
                test(this)?;
            }
            this.frame.breaks.push(end);
            this.frame.continues.push(next);
            this.statements(&it.body)?;
            this.frame.breaks.pop();
            this.frame.continues.pop();
            this.land(next);
            it.step.map(|step| this.operand(step)).transpose()?;
            if it.tests_last { test(this) } else { Ok(()) }
        })?;
        match runs_once {
            true => self.flat.steps.extend(body),
            false => self.push(StepKind::Loop { name, body, unroll: it.unroll }),
        }
        self.land(end);
        Ok(())
    }

    fn switch(&mut self, value: ExprId, body: &[Statement]) -> Lowered {
        let (value, end) = (self.value(value).map(|it| self.simple(it))?, self.flat.new_label());
        let outer = std::mem::take(&mut self.frame.cases);
        self.frame.breaks.push(end);
        let body = self.block(body)?;
        self.frame.breaks.pop();
        let mut otherwise = end;
        for (case, label) in std::mem::replace(&mut self.frame.cases, outer) {
            let Some(case) = case else {
                otherwise = label;
                continue;
            };
            let test = self.program.binary(BinaryOp::Equal, value, case);
            let jump = self.only_jump(label);
            self.push(StepKind::If(test, jump, Vec::new()));
        }
        self.jump(otherwise);
        self.flat.steps.extend(body);
        self.land(end);
        Ok(())
    }

    pub(super) fn declare(&mut self, variable: Id<Variable>, value: Option<ExprId>) -> Lowered {
        if let Some(table) = value.filter(|&it| self.is_table(variable, it)) {
            self.keep_as_constant(variable, table);
            return Ok(());
        }
        let slot = match self.binding(variable) {
            Binding::Memory(memory) => return self.initialise(memory, value),
            Binding::Slot(slot) => slot,
            Binding::Alias(_) => unreachable!("it is declared once"),
        };
        // Its own initialiser may read it.
        let is_it =
            |node| matches!(node, Node::Expr(it) if self.program.root(it) == Some(variable));
        let mut starts_as_zero = value.is_none();
        value.iter().for_each(|&it| {
            self.program.walk(Node::Expr(it), &mut |node| starts_as_zero |= is_it(node))
        });
        if starts_as_zero {
            self.clear(slot);
        }
        let Some(value) = value else { return Ok(()) };
        let value = self.operand(value)?;
        if starts_as_zero || self.frame.usage.changed.contains(&variable) {
            self.fill(slot, value);
            return Ok(());
        }
        match slot {
            Slot::Value(own) => {
                self.flat.set_once.insert(own);
                self.fill(slot, value);
            }
            Slot::Pointer(_) => {
                let pointer: Operand = self.each(value, Self::saved);
                self.frame.bindings.insert(variable, Binding::Alias(pointer));
            }
        }
        Ok(())
    }

    pub(super) fn clear(&mut self, slot: Slot) {
        match slot {
            Slot::Value(variable) => self.push(StepKind::Clear(variable)),
            Slot::Pointer(_) => {
                let null = self.pointing_nowhere(0);
                self.fill(slot, null);
            }
        }
    }

    /// Whether it is a constant array, which compilers keep once for all work items.
    fn is_table(&self, variable: Id<Variable>, value: ExprId) -> bool {
        let Variable { object, .. } = self.program.variables[variable];
        let mut is_table = object.qualifiers.is_const
            && matches!(object.ty, Type::Array(_))
            && !self.frame.bindings.contains_key(&variable)
            && !self.program.types.contents(object.ty).has_pointers;
        self.program.walk(Node::Expr(value), &mut |node| {
            is_table &= matches!(node, Node::Expr(it) if matches!(
                self.program[it].kind,
                ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Compose(_) | ExprKind::Splat(_)
            ));
        });
        is_table
    }

    fn keep_as_constant(&mut self, variable: Id<Variable>, table: ExprId) {
        let memory = self.memory_of(variable);
        let own = self.flat.memories[memory].variable;
        self.flat.variables.retain(|&it| it != own);
        let own = &mut self.program.variables[own];
        (own.is_static, own.value, own.object.qualifiers.space) =
            (true, Some(table), Space::Constant);
    }
}
