//! Jumps backwards and into blocks. Such a jump notes the label that it seeks and starts the
//! function again, where each block leads on to that label.

use rustc_hash::FxHashSet;

use super::lowering::{Lowered, Lowering};
use super::{ExprId, Label, Step, StepKind, Steps};
use crate::ir::{BinaryOp, Id, Type, Variable};
use crate::symbol::sym;

struct Seeking {
    labels: FxHashSet<Label>,
    /// The number of the label that is sought, or zero.
    sought: Id<Variable>,
    again: Label,
}

/// Notes the labels of the jumps that do not find them `ahead`.
fn find_hard(steps: &[Step], ahead: &mut FxHashSet<Label>, hard: &mut FxHashSet<Label>) {
    for step in steps.iter().rev() {
        match step.kind {
            StepKind::Label(label) => _ = ahead.insert(label),
            StepKind::Jump(label) if !ahead.contains(&label) => _ = hard.insert(label),
            _ => step.blocks().into_iter().for_each(|block| find_hard(block, ahead, hard)),
        }
    }
    for step in steps {
        if let StepKind::Label(label) = step.kind {
            ahead.remove(&label);
        }
    }
}

impl Lowering<'_> {
    /// Lowers statements that no jump leaves, but a `return`.
    pub(super) fn with_gotos(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        let function = self.callers.last().expect("it is in a function");
        if !self.program.functions[*function].has_labels {
            return lower(self);
        }
        let ((steps, ()), mut labels) = (self.apart(lower)?, FxHashSet::default());
        find_hard(&steps, &mut self.frame.exit.iter().map(|it| it.0).collect(), &mut labels);
        if labels.is_empty() {
            self.flat.steps.extend(steps);
            return Ok(());
        }
        let [name, again, end] = [(); 3].map(|()| self.flat.new_label());
        let seeking = Seeking { labels, sought: self.variable(sym::EMPTY, Type::UINT), again };
        self.push(StepKind::Clear(seeking.sought));
        let (mut body, _) = self.lead_through(steps, &seeking)?;
        body.extend(
            [StepKind::Jump(end), StepKind::Label(again)]
                .map(|kind| Step { kind, span: self.span }),
        );
        self.push(StepKind::Loop { name, body, unroll: None });
        self.push(StepKind::Label(end));
        Ok(())
    }

    /// Also gives the hard labels in the block.
    fn lead_through(&mut self, steps: Steps, seeking: &Seeking) -> Lowered<(Steps, Vec<Label>)> {
        let mut entries = Vec::new();
        let (rest, ()) = self.apart(|this| {
            for mut step in steps {
                let mut inside = Vec::new();
                for block in step.blocks_mut() {
                    let (steps, labels) = this.lead_through(std::mem::take(block), seeking)?;
                    *block = steps;
                    inside.push(labels);
                }
                this.seek_in(step, &inside, seeking, &mut entries);
            }
            Ok(())
        })?;
        let lead = |(labels, entry): &(Vec<Label>, Label)| {
            let jump = vec![Step { kind: StepKind::Jump(*entry), span: self.span }];
            Step {
                kind: StepKind::If(self.seeks(labels, seeking), jump, Vec::new()),
                span: self.span,
            }
        };
        let steps = entries.iter().map(lead).chain(rest).collect();
        Ok((steps, entries.into_iter().flat_map(|it| it.0).collect()))
    }

    fn seek_in(
        &mut self,
        mut step: Step,
        inside: &[Vec<Label>],
        seeking: &Seeking,
        entries: &mut Vec<(Vec<Label>, Label)>,
    ) {
        match step.kind {
            StepKind::Jump(label) if seeking.labels.contains(&label) => {
                let number = self.program.integer(label.0.into(), Type::UINT);
                self.set(seeking.sought, number);
                step.kind = StepKind::Jump(seeking.again);
            }
            StepKind::Label(label) if seeking.labels.contains(&label) => {
                entries.push((vec![label], label));
                self.flat.steps.push(step);
                return self.push(StepKind::Clear(seeking.sought));
            }
            _ if inside.iter().all(Vec::is_empty) => {}
            _ => {
                let before = self.flat.new_label();
                entries.push((inside.concat(), before));
                self.push(StepKind::Label(before));
                if let StepKind::If(test, ..) = &mut step.kind {
                    let (is_seeking, is_in_yes) =
                        (self.program.read(seeking.sought), self.seeks(&inside[0], seeking));
                    let [is_in_yes, own] =
                        [is_in_yes, *test].map(|it| self.program.convert(it, Type::BOOL));
                    *test = self.program.choose(is_seeking, is_in_yes, own);
                }
            }
        }
        self.flat.steps.push(step);
    }

    fn seeks(&mut self, labels: &[Label], seeking: &Seeking) -> ExprId {
        let program = &mut *self.program;
        let (sought, none) = (program.read(seeking.sought), program.zero(Type::INT));
        labels.iter().fold(none, |any, label| {
            let is_it = program.binary_with(BinaryOp::Equal, sought, label.0.into());
            program.binary(BinaryOp::BitOr, any, is_it)
        })
    }
}
