use polykern::{Recorder, Result};

use super::evaluator::Data;
use super::field::Pass;
use super::levels::{self, LevelStep};
use super::patches::PatchSteps;
use super::{Channel, Evaluator, Field, Rule, Subdivider};
use crate::topology::{Counts, check_level};
use crate::{Scheme, Topology};

/// A [`Topology`]'s tables on a device. Any number of evaluators can share them.
#[derive(Debug)]
pub struct Refiner {
    subdivider: Subdivider,
    scheme: Scheme,
    counts: Vec<Counts>,
    steps: Vec<LevelStep>,
    patches: PatchSteps,
}

impl Refiner {
    pub(super) fn new(subdivider: &Subdivider, topology: &Topology) -> Result<Self> {
        let Topology { scheme, counts, faces, tables, .. } = topology;
        let queue = subdivider.device.queue();
        let step = |(level, table)| {
            let level: usize = level;
            LevelStep::upload(&queue, *scheme, counts[level], &faces[level], table)
        };
        Ok(Self {
            subdivider: subdivider.clone(),
            scheme: *scheme,
            counts: counts.clone(),
            steps: tables.iter().enumerate().map(step).collect::<Result<_>>()?,
            patches: PatchSteps::upload(&queue, topology)?,
        })
    }

    /// Checks the channels' fields, and records the work that refines them, in their order.
    ///
    /// # Errors
    ///
    /// `Invalid` if a channel names a level that is not there, or its fields are too short or
    /// differ in length. Those of [`Device::compile`](polykern::Device::compile) and of a
    /// [`Recorder`] too.
    pub fn evaluator(&self, channels: &[Channel]) -> Result<Evaluator> {
        let mut recorder = self.subdivider.device.recorder();
        for (index, channel) in channels.iter().enumerate() {
            self.record(&mut recorder, channel)
                .map_err(|error| error.context(format!("channel {index}")))?;
        }
        Ok(Evaluator { graph: recorder.finish()? })
    }

    fn record(&self, recorder: &mut Recorder, channel: &Channel) -> Result<()> {
        let Subdivider { kernels, device } = &self.subdivider;
        let last = self.counts.len() - 1;
        let level = channel.level.unwrap_or(last);
        check_level(level, last)?;
        let whole = Pass::new(&channel.control, &channel.refined)?;
        whole.check_holds([self.counts[0].vertices, self.counts[level].vertices])?;
        if level == 0 {
            return levels::record_copy(kernels, recorder, &whole, self.counts[0].vertices);
        }

        let rule = match (channel.data, self.scheme) {
            (Data::Varying, _) | (_, Scheme::Bilinear) => Rule::Linear,
            (_, Scheme::CatmullClark) => Rule::CatmullClark,
            (_, Scheme::Loop) => Rule::Loop,
        };
        let width = whole.width();
        let mut points = whole.source;
        for (reached, step) in (1..=level).zip(&self.steps) {
            let target = if reached == level {
                whole.target.clone()
            } else {
                Field::packed(&device.queue().zeros(self.counts[reached].vertices * width)?, width)?
            };
            step.record(kernels, recorder, &Pass::new(&points, &target)?, rule)?;
            if channel.data == Data::Edited {
                step.record_edits(kernels, recorder, &target)?;
            }
            points = target;
        }
        if level > self.steps.len() {
            let pass = Pass::new(&points, &whole.target)?;
            self.patches.record(kernels, recorder, &pass, level - self.steps.len(), rule)?;
        }
        Ok(())
    }
}
