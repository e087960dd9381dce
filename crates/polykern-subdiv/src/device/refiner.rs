use polykern::{Buffer, Recorder, Result};

use super::evaluator::Data;
use super::field::Pass;
use super::levels::{self, LevelStep};
use super::patches::PatchSteps;
use super::quantities::Output;
use super::{Channel, Evaluator, Field, Quantity, Rule, Subdivider};
use crate::face_varying::check_face_varying;
use crate::topology::{Counts, check_level};
use crate::{Scheme, Topology};

/// A [`Topology`]'s tables on a device. Any number of evaluators can share them.
#[derive(Debug)]
pub struct Refiner {
    subdivider: Subdivider,
    rule: Rule,
    counts: Vec<Counts>,
    point_count: usize,
    sources: Option<Buffer<u32>>,
    steps: Vec<LevelStep>,
    patches: PatchSteps,
    face_varying: Vec<Self>,
}

impl Refiner {
    pub(super) fn new(subdivider: &Subdivider, topology: &Topology) -> Result<Self> {
        let Topology { scheme, counts, faces, tables, .. } = topology;
        let queue = subdivider.device.queue();
        let step = |(level, table)| {
            let level: usize = level;
            LevelStep::upload(&queue, *scheme, counts[level], &faces[level], table)
        };
        let face_varying = topology.face_varying.iter().map(|values| Self::new(subdivider, values));
        Ok(Self {
            subdivider: subdivider.clone(),
            rule: match scheme {
                _ if topology.is_linear => Rule::Linear,
                Scheme::Loop => Rule::Loop,
                _ => Rule::CatmullClark,
            },
            counts: counts.clone(),
            point_count: topology.point_count,
            sources: topology.sources.as_ref().map(|sources| queue.upload(sources)).transpose()?,
            steps: tables.iter().enumerate().map(step).collect::<Result<_>>()?,
            patches: PatchSteps::upload(&subdivider.kernels, &queue, topology)?,
            face_varying: face_varying.collect::<Result<_>>()?,
        })
    }

    /// Checks the channels' fields, and records the work that refines them, in their order.
    ///
    /// # Errors
    ///
    /// `Invalid` if a channel names a level or face-varying data that is not there, asks for a limit
    /// that it cannot have, or has fields that are too short or do not fit each other. Those of
    /// [`Device::compile`](polykern::Device::compile) and of a [`Recorder`] too.
    pub fn evaluator(&self, channels: &[Channel]) -> Result<Evaluator> {
        Evaluator::new(&self.subdivider.device, channels, |recorder, channel| match channel.data {
            Data::FaceVarying(index) => {
                check_face_varying(index, self.face_varying.len())?;
                self.face_varying[index].record(recorder, channel)
            }
            _ => self.record(recorder, channel),
        })
    }

    fn record(&self, recorder: &mut Recorder, channel: &Channel) -> Result<()> {
        let last = self.counts.len() - 1;
        let level = channel.level.unwrap_or(last);
        check_level(level, last)?;
        let rule = if channel.data == Data::Varying { Rule::Linear } else { self.rule };
        match channel.limit.as_deref() {
            // Linear data is its own limit.
            Some([Quantity::Value]) if rule == Rule::Linear => {}
            Some(quantities) => {
                ensure!(
                    level == last,
                    "only the last level has a limit, and this is level {level}"
                );
                return self.record_limit(recorder, channel, quantities, rule);
            }
            None => {}
        }

        let whole = Pass::new(&channel.control, &channel.refined)?;
        whole.check_holds([self.point_count, self.counts[level].vertices])?;
        if level <= self.steps.len() {
            return self
                .record_tables(recorder, channel, rule, level, Some(&whole.target))
                .map(drop);
        }
        let points = self.record_tables(recorder, channel, rule, self.steps.len(), None)?;
        self.patches.record(
            recorder,
            &Pass::new(&points, &whole.target)?,
            level - self.steps.len(),
            rule,
        )
    }

    fn record_limit(
        &self,
        recorder: &mut Recorder,
        channel: &Channel,
        quantities: &[Quantity],
        rule: Rule,
    ) -> Result<()> {
        let outputs = Output::all(quantities, channel.control.length, &channel.refined)?;
        ensure!(
            quantities.iter().all(|quantity| quantity.order() < 2),
            "refined vertices have no second derivatives: a `Surface` gives those"
        );
        ensure!(channel.data != Data::Varying, "varying data has no tangents at refined vertices");
        channel.control.check_holds("source", self.point_count)?;
        channel.refined.check_holds("target", self.counts[self.counts.len() - 1].vertices)?;
        let points = self.record_tables(recorder, channel, rule, self.steps.len(), None)?;
        self.patches.record_limit(recorder, &points, &outputs, rule)
    }

    /// Records the steps to a level that has tables. Gives its points, which are in `target` if
    /// there is one.
    fn record_tables(
        &self,
        recorder: &mut Recorder,
        channel: &Channel,
        rule: Rule,
        level: usize,
        target: Option<&Field>,
    ) -> Result<Field> {
        let Subdivider { kernels, device } = &self.subdivider;
        let pass_to = |points: &Field, reached: usize| match target.filter(|_| reached == level) {
            Some(target) => Pass::new(points, target),
            None => Pass::new(points, &points.scratch(self.counts[reached].vertices)?),
        };

        let mut sources = self.sources.clone();
        if sources.is_none() && level == 0 && target.is_some() {
            sources = Some(device.queue().upload(&Vec::from_iter(0..self.point_count as u32))?);
        }
        let mut points = channel.control.clone();
        if let Some(sources) = sources {
            let pass = pass_to(&points, 0)?;
            levels::record_gather(kernels, recorder, &pass, &sources)?;
            points = pass.target;
        }
        for (reached, step) in (1..=level).zip(&self.steps) {
            let pass = pass_to(&points, reached)?;
            step.record(kernels, recorder, &pass, rule)?;
            if channel.data == Data::Edited {
                step.edits().record(kernels, recorder, &pass.target)?;
            }
            points = pass.target;
        }
        Ok(points)
    }
}
