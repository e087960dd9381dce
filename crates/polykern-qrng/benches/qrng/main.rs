//! Times generation on every device, or those in `POLYKERN_DEVICE`, beside a plain fill of the same
//! buffer, cuRAND on a CUDA device and GSL on a CPU. Each timed output is checked.
//!
//! `cargo bench -p polykern-qrng [-- PART_OF_A_CASE_NAME]`

mod case;
mod check;
mod curand;
mod gsl;

use std::time::Duration;

use anyhow::Result;
use polykern::{Capability, Device, DeviceKind, Language, Queue, discover};
use polykern_qrng::{Bridge, Formula, Generator, InverseNormal, Layout, Real, Sequence};

use crate::case::{Case, Kind, cases};
use crate::curand::Curand;

/// The calls in one timed batch, which hides the latency of a launch.
const BATCH: u32 = 10;

fn main() -> Result<()> {
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let selector = std::env::var("POLYKERN_DEVICE").unwrap_or_default();
    for found in discover().select(&selector)? {
        let bench = Bench::new(&found.open()?)?;
        let is_wanted = |case: &Case| {
            case.to_string().contains(&filter)
                && (!case.is_double || found.info().has(Capability::Fp64))
        };
        for case in cases().into_iter().filter(is_wanted) {
            if case.is_double { bench.generate::<f64>(case) } else { bench.generate::<f32>(case) }?;
        }
        if "inverse".contains(&filter) {
            bench.inverse_normal()?;
        }
    }
    Ok(())
}

struct Bench {
    queue: Queue,
    generator: Generator,
    /// The values that each case writes, to within a point.
    values: usize,
    /// GSL does other work on fewer threads, so only cuRAND gives ratios.
    curand: Option<Curand>,
}

impl Bench {
    fn new(device: &Device) -> Result<Self> {
        let info = device.info();
        let log_points = if info.kind == DeviceKind::Gpu { 26 } else { 23 };
        println!("\n{device}: 3 x 2^{log_points} values, medians");
        if info.kind == DeviceKind::Cpu {
            match gsl::time(1 << log_points) {
                Ok([uniform, normal]) => println!(
                    "GSL, in doubles on one thread: uniform {uniform:.3?}, normal {normal:.3?}"
                ),
                Err(why) => println!("no peer: {why:#}"),
            }
        }
        let curand = (info.language == Language::Cuda).then(|| Curand::open(device));
        let curand = curand.and_then(|it| it.inspect_err(|why| println!("no peer: {why:#}")).ok());
        let generator = Generator::new(device, &Sequence::sobol(1)?);
        Ok(Self { queue: device.queue(), generator, values: 3 << log_points, curand })
    }

    fn time(&self, work: impl Fn() -> polykern::Result<()>) -> Result<Duration> {
        median(|| Ok(self.queue.time(|| (0..BATCH).try_for_each(|_| work()))? / BATCH))
    }

    fn generate<T: Real + Into<f64>>(&self, case: Case) -> Result<()> {
        let Self { queue, .. } = self;
        let count = self.values / case.dimensions;
        let (first, count) = if case.is_odd { (1_234_567, count | 1) } else { (0, count) };
        let plain = Sequence::sobol(case.dimensions)?;
        let sequence = if case.is_owen { plain.owen_scrambled(1) } else { plain };
        let generator = self.generator.with_sequence(&sequence).with_layout(case.layout);
        let points = || first..first + count as u64;

        let out = queue.zeros::<T>(count * case.dimensions)?;
        let words = out.cast::<u32>()?;
        let fill = self.time(|| queue.fill(&words, f32::NAN.to_bits()))?;
        let integer = |dimension, point: usize| sequence.integer(dimension, first + point as u64);
        let time = match case.kind {
            Kind::Uniform => self.time(|| generator.uniform(queue, points(), &out))?,
            Kind::Normal(formula) => {
                self.time(|| generator.with_formula(formula).normal(queue, points(), &out))?
            }
            Kind::Paths { factors } => {
                let bridge = Bridge::even(case.dimensions / factors, 1.0)?;
                let bridge = bridge.with_correlation(&check::correlation(factors))?;
                self.time(|| generator.paths(queue, &bridge, points(), &out))?
            }
        };
        match (case.kind, case.layout) {
            (Kind::Paths { factors }, _) => check::paths(queue, &out, &case, factors, integer)?,
            (kind, layout) => {
                check::samples(queue, &out, kind != Kind::Uniform, |at| match layout {
                    Layout::PointMajor => integer(at % case.dimensions, at / case.dimensions),
                    _ => integer(at / count, at % count),
                })?
            }
        }

        print!("{}", row(&case.to_string(), time, "fill", fill));
        if let Some(curand) = self.curand.as_ref().filter(|_| case.is_curands()) {
            let theirs = curand.time::<T>(&case, count)?;
            let ratio = theirs.div_duration_f64(time);
            print!("{ratio:7.2}x cuRAND ({:.3} ms)", theirs.as_secs_f64() * 1e3);
        }
        println!();
        Ok(())
    }

    fn inverse_normal(&self) -> Result<()> {
        let Self { queue, values, .. } = self;
        let (input, out) = (queue.zeros::<f32>(*values)?, queue.zeros::<f32>(*values)?);
        let sequence = Sequence::sobol(1)?;
        self.generator.with_sequence(&sequence).uniform(queue, 0..*values as u64, &input)?;
        let inverse = InverseNormal::new(queue.device(), Formula::Minimax);
        let copy = self.time(|| queue.copy(&input, &out))?;
        let time = self.time(|| inverse.apply(queue, &input, &out))?;
        check::samples(queue, &out, true, |at| sequence.integer(0, at as u64))?;
        println!("{}", row("inverse, buffer to buffer", time, "copy", copy));
        Ok(())
    }
}

fn row(case: &str, time: Duration, limit_name: &str, limit: Duration) -> String {
    let share = 100.0 * limit.div_duration_f64(time);
    let [time, limit] = [time, limit].map(|time| time.as_secs_f64() * 1e3);
    format!("{case:48}{time:8.3} ms {share:4.0}% of {limit_name} ({limit:.3} ms)")
}

/// The median of several runs, after one that warms up.
fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    run()?;
    let mut times = (0..7).map(|_| run()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2])
}
