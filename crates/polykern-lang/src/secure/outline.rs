//! The steps of a kernel in a row, numbered as they are walked, with how far each jump reaches.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::flat::{Flat, Label, Step, StepKind};

pub(super) struct Outline<'a> {
    pub(super) steps: Vec<&'a Step>,
    parents: Vec<Option<usize>>,
    /// The first step after all those in each.
    ends: Vec<usize>,
    pub(super) jumps: Vec<Jump>,
}

pub(super) struct Jump {
    pub(super) at: usize,
    /// The steps that a work item may miss by taking it.
    pub(super) skipped: Range<usize>,
    pub(super) ends_kernel: bool,
    /// Whether it goes to just after a loop that it leaves.
    pub(super) is_break: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn of(flat: &'a Flat) -> Self {
        let mut outline =
            Self { steps: Vec::new(), parents: Vec::new(), ends: Vec::new(), jumps: Vec::new() };
        outline.add(&flat.steps, None);
        let label = |(at, step): (usize, &&Step)| {
            if let StepKind::Label(it) = step.kind { Some((it, at)) } else { None }
        };
        let (labels, last): (FxHashMap<Label, usize>, _) =
            (outline.steps.iter().enumerate().filter_map(label).collect(), flat.ends());
        for (at, step) in outline.steps.iter().enumerate() {
            if let StepKind::Jump(to) = step.kind {
                let is_left = |&it: &usize| {
                    matches!(outline.steps[it].kind, StepKind::Loop { .. })
                        && outline.ends[it] <= labels[&to]
                };
                let start = outline.ancestors(at).filter(is_left).last().unwrap_or(at);
                outline.jumps.push(Jump {
                    at,
                    skipped: start + 1..labels[&to],
                    ends_kernel: last.contains(&to),
                    is_break: start != at && outline.ends[start] == labels[&to],
                });
            }
        }
        outline
    }

    fn add(&mut self, steps: &'a [Step], parent: Option<usize>) {
        for step in steps {
            let at = self.steps.len();
            self.steps.push(step);
            self.parents.push(parent);
            self.ends.push(at);
            step.blocks().into_iter().for_each(|block| self.add(block, Some(at)));
            self.ends[at] = self.steps.len();
        }
    }

    fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[at], |&it| self.parents[it])
    }

    pub(super) fn marking(&self, test: impl Fn(usize, &Step) -> bool) -> Vec<bool> {
        self.steps.iter().enumerate().map(|(at, step)| test(at, step)).collect()
    }

    /// Also marks what decides whether a marked step is reached, but for the kernel's returns.
    pub(super) fn close(&self, marks: &mut [bool]) {
        loop {
            for at in (0..marks.len()).rev() {
                if let Some(parent) = self.parents[at].filter(|_| marks[at]) {
                    marks[parent] = true;
                }
            }
            let has_any = any_in(marks);
            let more = Vec::from_iter(
                self.jumps
                    .iter()
                    .filter(|it| !it.ends_kernel && !marks[it.at] && has_any(&it.skipped)),
            );
            if more.is_empty() {
                return;
            }
            more.into_iter().for_each(|jump| marks[jump.at] = true);
        }
    }
}

/// Tells whether a range has a mark.
pub(super) fn any_in(marks: &[bool]) -> impl Fn(&Range<usize>) -> bool + use<> {
    let mut before = vec![0];
    marks.iter().for_each(|&mark| before.push(before[before.len() - 1] + usize::from(mark)));
    move |range| before[range.end] > before[range.start]
}
