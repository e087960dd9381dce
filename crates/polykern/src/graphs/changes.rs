//! Changes to a graph that has been made.

use std::sync::Arc;

use polykern_core::{bail, error};

use super::step::{LaunchStep, Step};
use super::{Graph, GraphState, Node};
use crate::launching::{Argument, Grid, Mode};
use crate::memory::{Buffer, Region};
use crate::threads::lock;
use crate::{Pod, Result};

impl Graph {
    /// Changes some or all of a safe launch's arguments, as in `args![dt = 0.5f32]`, and proves it anew.
    ///
    /// # Errors
    ///
    /// `NotFound` if the node is another graph's, `Unsupported` if it is an unchecked launch, and
    /// those of [`Recorder::run`](super::Recorder::run). The graph is then unchanged.
    pub fn update_args(&self, node: Node, args: &[&dyn Argument]) -> Result<()> {
        self.change(node, Mode::Safe, |launch| launch.set_args(args))
    }

    /// Changes a safe launch's grid, and proves it anew.
    ///
    /// # Errors
    ///
    /// Those of [`update_args`](Self::update_args).
    pub fn update_grid(&self, node: Node, grid: Grid) -> Result<()> {
        self.change(node, Mode::Safe, |launch| launch.set_grid(grid))
    }

    /// Makes every step that uses one of two buffers of the same length, or a view inside it, use
    /// the other. If the graph has only one of them, this replaces it.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ or the buffers overlap, and `NotFound` if the graph uses
    /// neither. `Argument` if one is on another device, or does not suit a parameter. `Unsupported`
    /// if an unchecked launch uses one. The graph is then unchanged.
    pub fn exchange_buffers<T: Pod>(&self, first: &Buffer<T>, second: &Buffer<T>) -> Result<()> {
        self.swap(Mode::Safe, first, second)
    }

    /// As [`update_args`](Self::update_args), for any launch. A safe one stays safe.
    ///
    /// # Errors
    ///
    /// `NotFound` if the node is another graph's, and those of [`Recorder::launch`](super::Recorder::launch). The graph is
    /// then unchanged.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`](super::Recorder::launch), with the new arguments.
    pub unsafe fn set_args(&self, node: Node, args: &[&dyn Argument]) -> Result<()> {
        self.change(node, Mode::Unchecked, |launch| launch.set_args(args))
    }

    /// As [`update_grid`](Self::update_grid), for any launch.
    ///
    /// # Errors
    ///
    /// Those of [`set_args`](Self::set_args).
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`](super::Recorder::launch), with the new grid.
    pub unsafe fn set_grid(&self, node: Node, grid: Grid) -> Result<()> {
        self.change(node, Mode::Unchecked, |launch| launch.set_grid(grid))
    }

    /// As [`exchange_buffers`](Self::exchange_buffers), whichever launches use them.
    ///
    /// # Errors
    ///
    /// Those of that method, but for its refusal of unchecked launches.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`](super::Recorder::launch), with what the buffers now hold.
    pub unsafe fn swap_buffers<T: Pod>(&self, first: &Buffer<T>, second: &Buffer<T>) -> Result<()> {
        self.swap(Mode::Unchecked, first, second)
    }

    pub(super) fn swap<T: Pod>(
        &self,
        mode: Mode,
        first: &Buffer<T>,
        second: &Buffer<T>,
    ) -> Result<()> {
        first.expect_len(second.len())?;
        let (first, second) = (first.region(), second.region());
        self.device.expect_own("the first buffer", first.device())?;
        self.device.expect_own("the second buffer", second.device())?;
        if first.overlaps(second) {
            bail!(Invalid, "the two buffers to swap overlap");
        }
        let counterpart = |region: &Region| {
            let within = |own: &Region, other: &Arc<Region>| {
                let is_whole = region.size() == other.size();
                let offset = own.offset_of(region)?;
                Some(if is_whole { other.clone() } else { other.part(offset, region.size()) })
            };
            within(first, second).or_else(|| within(second, first))
        };

        let pick = |state: &GraphState| {
            let is_affected = |step: &Step| step.regions().any(|(it, _)| counterpart(it).is_some());
            let steps = state.steps.iter().enumerate().filter(|(_, step)| is_affected(step));
            let steps = Vec::from_iter(steps.map(|(index, step)| (index, step.clone())));
            if steps.is_empty() && first.size() > 0 {
                bail!(NotFound, "the graph uses neither of the two buffers to swap");
            }
            Ok(steps)
        };
        self.edit(mode, pick, |step| step.replace_regions(counterpart))
    }

    fn change(
        &self,
        node: Node,
        mode: Mode,
        edit: impl Fn(&mut LaunchStep) -> Result<()>,
    ) -> Result<()> {
        let pick = |state: &GraphState| match state.steps.get(node.step) {
            Some(step) if node.recording == state.recording => Ok(vec![(node.step, step.clone())]),
            _ => Err(error!(NotFound, "the node belongs to another graph")),
        };
        self.edit(mode, pick, |step| match step {
            Step::Launch(launch) => edit(launch),
            _ => Ok(()),
        })
    }

    /// Edits copies of some steps, and puts all of them in place or none. An edit may compile, so the
    /// graph is not locked meanwhile, and it starts over if another change has come between.
    fn edit(
        &self,
        mode: Mode,
        pick: impl Fn(&GraphState) -> Result<Vec<(usize, Step)>>,
        edit: impl Fn(&mut Step) -> Result<()>,
    ) -> Result<()> {
        loop {
            let state = lock(&self.state);
            let (changes, mut steps) = (state.changes, pick(&state)?);
            drop(state);
            for (_, step) in &mut steps {
                expect_mode(mode, step)?;
                edit(step)?;
            }
            let mut state = lock(&self.state);
            if state.changes == changes {
                state.changes += 1;
                steps
                    .into_iter()
                    .for_each(|(index, step)| state.replace(&self.device, index, step));
                return Ok(());
            }
        }
    }
}

/// Refuses a safe change to a launch that only its recorder has vouched for.
fn expect_mode(mode: Mode, step: &Step) -> Result<()> {
    match step {
        Step::Launch(launch) if mode == Mode::Safe && launch.mode == Mode::Unchecked => {
            let name = launch.name();
            let error = error!(
                Unsupported,
                "kernel `{name}` was recorded with `launch`, so no change to it is safe: record it \
                 with `run`, or use `set_args`, `set_grid` or `swap_buffers`"
            );
            Err(error.with_kernel(name))
        }
        _ => Ok(()),
    }
}
