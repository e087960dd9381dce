//! Loops that a fault could keep going: a failed read gives zero, and an overrun no longer crashes.

use rustc_hash::FxHashMap;

use super::Securing;
use super::meeting::Plan;
use super::uniformity::Spread;
use crate::flat::{Call, Role, Step, StepKind, Steps, any_step, walk, walk_mut};
use crate::ir::{Helper, Type};
use crate::prove::Proof;
use crate::span::Span;

impl Securing<'_> {
    /// Has a work item with a fault leave such a loop. In a typical form, loops with a count stay
    /// as they are, so that they unroll.
    pub(super) fn bound_loops(&mut self, plan: &Plan, is_typical: bool) {
        let mut steps = std::mem::take(&mut self.flat.steps);
        let has_checks = any_step(&steps, |it| self.keeps_check(it));
        // No other fault changes a value that the whole group shares.
        let may_divide_by_zero =
            any_step(&steps, |it| matches!(it.kind, StepKind::Divide(..)) && self.keeps_check(it));
        let (mut at, mut needs_exit) = (0, FxHashMap::default());
        walk(&steps, &mut |step| {
            if let StepKind::Loop { name, ref body, .. } = step.kind {
                let may_fault = any_step(body, |it| self.keeps_check(it));
                let is_needed = match self.proofs.has(Proof::Ends(name)) {
                    true => may_fault && !is_typical,
                    false => {
                        may_fault || may_divide_by_zero || has_checks && !is_uniform(body, at, plan)
                    }
                };
                needs_exit.insert(name, is_needed);
            }
            at += 1;
        });
        walk_mut(&mut steps, &mut |step| {
            let (span, StepKind::Loop { name, body, .. }) = (step.span, &mut step.kind) else {
                return;
            };
            // Otherwise the compiler may take it to end.
            if self.target.has_ptx
                && !self.proofs.has(Proof::Ends(*name))
                && !body.iter().any(Step::meets)
            {
                let expr = self.program.call(Helper::Effect, &[]);
                let effect = Call { result: None, expr, access: None, role: Role::Effect };
                body.push(Step { kind: StepKind::Call(Box::new(effect)), span });
            }
            if needs_exit[name] {
                self.leave_on_fault(body, span);
            }
        });
        self.flat.steps = steps;
    }

    /// A group that meets in the loop leaves it together, as the rest may depend on that work item.
    fn leave_on_fault(&mut self, body: &mut Steps, span: Span) {
        let mut has_fault = self.program.read(self.fault.check);
        if any_step(body, Step::meets) {
            let anyone = self.variable("anyone", Type::BOOL);
            let own = self.program.convert(has_fault, Type::BOOL);
            body.push(Step { kind: StepKind::Vote(anyone, own), span });
            has_fault = self.program.read(anyone);
        }
        let leave = vec![Step { kind: StepKind::Jump(self.end), span }];
        body.push(Step { kind: StepKind::If(has_fault, leave, Vec::new()), span });
    }
}

/// Whether the turns of the loop with the number `at` follow from the arguments and the group's ids.
fn is_uniform(body: &[Step], mut at: usize, plan: &Plan) -> bool {
    let mut is_uniform = true;
    walk(body, &mut |step| {
        at += 1;
        is_uniform &= match step.kind {
            StepKind::Jump(_) => plan.spreads[at].control == Spread::Uniform,
            StepKind::If(..) => !plan.is_shared[at] || plan.spreads[at].value == Spread::Uniform,
            _ => true,
        };
    });
    is_uniform
}
