//! Jumps backwards and into blocks. Such a jump notes the label that it seeks and starts a loop again,
//! in which each block leads on to that label.
//!
//! Each stretch between barriers has a loop of its own, so that work items which jump different ways
//! are together again at the next barrier.

use std::ops::Range;
use std::slice;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lowering::{Lowered, Lowering};
use super::{ExprId, Label, Role, Step, StepKind, Steps, any_step, walk};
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

/// The labels among some steps that a jump among them reaches backwards, or from outside their block.
fn hard_labels(steps: &[Step]) -> FxHashSet<Label> {
    let (mut sought, mut hard) = (FxHashSet::default(), FxHashSet::default());
    find_hard(steps, &mut FxHashSet::default(), &mut sought);
    walk(steps, &mut |step| match step.kind {
        StepKind::Label(label) if sought.contains(&label) => _ = hard.insert(label),
        _ => {}
    });
    hard
}

/// The steps that a loop has to take in: those with a hard label, with a jump to one, or with a jump
/// into their midst.
fn tangle(steps: &[Step], hard: &FxHashSet<Label>) -> Option<Range<usize>> {
    let (mut range, mut places) = (None::<Range<usize>>, FxHashMap::default());
    for (at, step) in steps.iter().enumerate().rev() {
        let (mut is_needed, inside) = (false, range.clone().unwrap_or_default());
        walk(slice::from_ref(step), &mut |step| match step.kind {
            StepKind::Label(label) | StepKind::Jump(label) if hard.contains(&label) => {
                is_needed = true
            }
            StepKind::Label(label) => _ = places.insert(label, at),
            StepKind::Jump(to) => {
                is_needed |= places.get(&to).is_some_and(|it| inside.contains(it))
            }
            _ => {}
        });
        if is_needed {
            range.get_or_insert(at..at + 1).start = at;
        }
    }
    range
}

impl Lowering<'_> {
    /// Lowers statements that no jump leaves, but a `return`.
    pub(super) fn with_gotos(&mut self, lower: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        /// A loop takes in a step at which work items meet only for the jumps that cross it.
        const BOUNDS: [fn(&Step) -> bool; 3] =
            [|it| it.meets() || it.role() == Some(Role::Shuffle), Step::meets, |_| false];

        let function = self.callers.last().expect("it is in a function");
        if !self.program.functions[*function].has_labels {
            return lower(self);
        }
        let (mut steps, ()) = self.apart(lower)?;
        for is_bound in BOUNDS {
            if !hard_labels(&steps).is_empty() {
                steps = self.seek_between(steps, is_bound)?;
            }
        }
        self.flat.steps.extend(steps);
        Ok(())
    }

    /// Resolves the hard jumps that cross no bound.
    fn seek_between(&mut self, steps: Steps, is_bound: fn(&Step) -> bool) -> Lowered<Steps> {
        let (mut all, mut stretch) = (Vec::new(), Vec::new());
        for mut step in steps {
            if !any_step(slice::from_ref(&step), is_bound) {
                stretch.push(step);
                continue;
            }
            for block in step.blocks_mut() {
                *block = self.seek_between(std::mem::take(block), is_bound)?;
            }
            all.extend(self.seek_within(std::mem::take(&mut stretch))?);
            all.push(step);
        }
        all.extend(self.seek_within(stretch)?);
        Ok(all)
    }

    /// Resolves the hard jumps to labels among the same steps.
    fn seek_within(&mut self, mut steps: Steps) -> Lowered<Steps> {
        let (labels, span) = (hard_labels(&steps), self.span);
        let Some(Range { start, end }) = tangle(&steps, &labels) else { return Ok(steps) };
        let (after, inside) = (steps.split_off(end), steps.split_off(start));
        let [name, again, end] = [(); 3].map(|()| self.flat.new_label());
        let seeking = Seeking { labels, sought: self.variable(sym::EMPTY, Type::UINT), again };
        // Ahead of all the function's steps, since a jump may lead into the loop.
        self.push(StepKind::Clear(seeking.sought));
        let (mut body, _) = self.lead_through(inside, &seeking)?;
        body.extend([StepKind::Jump(end), StepKind::Label(again)].map(|kind| Step { kind, span }));
        let kinds = [StepKind::Loop { name, body, unroll: None }, StepKind::Label(end)];
        steps.extend(kinds.map(|kind| Step { kind, span }).into_iter().chain(after));
        Ok(steps)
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
                // A wider loop may seek the same label, and must not take the way to it for a jump.
                let entry = self.flat.new_label();
                entries.push((vec![label], entry));
                self.flat.steps.push(step);
                self.push(StepKind::Label(entry));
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
