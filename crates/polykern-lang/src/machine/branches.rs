//! Conditions and loops, as jumps.

use polykern_core::machine::{Label, Operation, Operator};

use super::assembler::{Assembled, Assembler};
use super::operators::operator_of;
use super::values::number_of;
use crate::flat::{Step, StepKind};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar, Type};

impl Assembler<'_> {
    pub(super) fn branch(&mut self, test: Id<Expr>, yes: &[Step], no: &[Step]) -> Assembled {
        for (outcome, taken, other) in [(true, yes, no), (false, no, yes)] {
            if let [Step { kind: StepKind::Jump(to), .. }] = *taken {
                let to = self.label(to);
                self.jump_if(test, outcome, to)?;
                return self.steps(other);
            }
        }
        let (otherwise, end) = (self.new_label(), self.new_label());
        self.jump_if(test, false, otherwise)?;
        self.steps(yes)?;
        if !no.is_empty() {
            self.control(Operation::Jump(end));
        }
        self.control(Operation::Label(otherwise));
        self.steps(no)?;
        self.control(Operation::Label(end));
        Ok(())
    }

    pub(super) fn repeat(&mut self, body: &[Step]) -> Assembled {
        let start = self.new_label();
        self.control(Operation::Label(start));
        self.steps(body)?;
        self.control(Operation::Repeat(start));
        Ok(())
    }

    /// Each comparison is a branch of its own, which often is the same for all work items.
    fn jump_if(&mut self, test: Id<Expr>, outcome: bool, to: Label) -> Assembled {
        let Expr { ref kind, ty, .. } = self.program[test];
        let (test, mut operands) = match *kind {
            ExprKind::Integer(bits) => {
                if (bits != 0) == outcome {
                    self.control(Operation::Jump(to));
                }
                return Ok(());
            }
            ExprKind::Convert(inner) if ty == Type::BOOL => {
                return self.jump_if(inner, outcome, to);
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let (settles, past) = (op == BinaryOp::Or, self.new_label());
                self.jump_if(left, settles, if settles == outcome { to } else { past })?;
                self.jump_if(right, outcome, to)?;
                self.control(Operation::Label(past));
                return Ok(());
            }
            ExprKind::Binary(op, left, right) if op.is_test() => {
                let ((test, is_swapped), left) = (operator_of(op), self.value(left)?[0]);
                let right = self.value(right)?[0];
                (test, if is_swapped { [right, left] } else { [left, right] })
            }
            _ => {
                let value = self.value(test)?[0];
                (Operator::NotEqual, [value, value.with(self.constant(0))])
            }
        };
        if operands[0].scalar == Scalar::Half {
            operands = operands.map(|it| self.widened(it));
        }
        let (branch, number) =
            (Operation::Branch { test, outcome, to }, number_of(operands[0].scalar));
        self.perform(branch, number, &operands.map(|it| it.register));
        Ok(())
    }
}
