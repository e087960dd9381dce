//! Barriers around the branches of a whole group, for compilers that make loops of the work items.
//!
//! PoCL copies the code after a join once for each way in, and has the first work item choose the way
//! for all. Where one work item's `if` runs straight into such a join, its test is thus lost, and
//! with it a bounds check. A barrier on each way in keeps the two kinds of branch apart.

use super::Securing;
use super::meeting::Plan;
use crate::flat::{Call, Label, Role, Step, StepKind, Steps, walk};
use crate::ir::{Helper, Statement, Type};
use crate::span::Span;

impl Securing<'_> {
    /// Leaves a kernel as it is if its barriers stand only in plain loops.
    pub(super) fn separate_joins(&mut self, plan: &Plan) {
        let (mut at, mut is_plain) = (0, plan.is_simple);
        let mut is_first_in_loop = false;
        walk(&self.flat.steps, &mut |step| {
            let is_test =
                is_first_in_loop && step.blocks().iter().map(|it| it.len()).sum::<usize>() == 1;
            is_plain &= !plan.is_shared[at] || !matches!(step.kind, StepKind::If(..)) || is_test;
            (at, is_first_in_loop) = (at + 1, matches!(step.kind, StepKind::Loop { .. }));
        });
        if is_plain {
            return;
        }
        self.marks_barriers = true;
        let ends = self.flat.steps.len() - self.flat.ends().len();
        let (ends, steps) = (self.flat.steps.split_off(ends), std::mem::take(&mut self.flat.steps));
        self.flat.steps = self.separated(steps, plan, &mut 0);
        self.flat.steps.extend(ends);
    }

    fn separated(&mut self, steps: Steps, plan: &Plan, at: &mut usize) -> Steps {
        let targets = shared_targets(&steps, plan, *at);
        let mut out = Vec::new();
        for mut step in steps {
            let is_shared = plan.is_shared[*at];
            let is_turn = match step.kind {
                StepKind::Label(label) => targets.contains(&label),
                StepKind::If(..) | StepKind::Loop { .. } | StepKind::Jump(_) => is_shared,
                _ => false,
            };
            if is_turn {
                self.close(&mut out);
                *at += 1;
                step.blocks_mut().for_each(|it| *it = self.separated(std::mem::take(it), plan, at));
            } else {
                walk(std::slice::from_ref(&step), &mut |_| *at += 1);
            }
            out.push(step);
        }
        self.close(&mut out);
        out
    }

    /// Ends the steps with a barrier, unless they are none, have one, or never get there.
    fn close(&mut self, steps: &mut Steps) {
        let is_open = |last: &&Step| {
            !matches!(last.kind, StepKind::Jump(_) | StepKind::Loop { .. })
                && last.role() != Some(Role::Barrier)
        };
        if let Some(span) = steps.last().filter(is_open).map(|it| it.span) {
            steps.push(self.barrier(span));
        }
    }

    /// What follows a barrier, so that the optimiser cannot merge those ahead of a join into one behind it.
    pub(super) fn mark(&mut self) -> Statement {
        let mark = self.variable("mark", Type::UINT);
        self.program.variables[mark].object.qualifiers.is_volatile = true;
        let number = self.program.integer(mark.index() as u64, Type::UINT);
        self.set(mark, number)
    }

    pub(super) fn barrier(&mut self, span: Span) -> Step {
        let flags = self.program.zero(Type::UINT);
        let expr = self.program.call(Helper::Barrier, &[flags]);
        let call = Call { result: None, expr, access: None, role: Role::Barrier };
        Step { kind: StepKind::Call(Box::new(call)), span }
    }
}

/// The labels that the whole group jumps to from these steps, of which the first has the number `at`.
fn shared_targets(steps: &[Step], plan: &Plan, mut at: usize) -> Vec<Label> {
    let mut targets = Vec::new();
    walk(steps, &mut |step| {
        if let StepKind::Jump(to) = step.kind
            && plan.is_shared[at]
        {
            targets.push(to);
        }
        at += 1;
    });
    targets
}
