//! Times generation on every device, or those in `POLYKERN_DEVICE`, beside a plain fill of the same
//! buffer, cuRAND on a CUDA device and GSL on a CPU. Each timed output is checked.
//!
//! `cargo bench -p polykern-qrng [-- PART_OF_A_CASE_NAME]`

mod curand;
mod gsl;

use std::f64::consts::SQRT_2;
use std::time::Duration;

use anyhow::{Result, ensure};
use polykern::{Buffer, Capability, Device, DeviceKind, Language, Queue, discover};
use polykern_qrng::{Formula, Generator, InverseNormal, Layout, Real, Sequence};

/// The calls in one timed batch, which hides the latency of a launch.
const BATCH: u32 = 10;

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    dimensions: usize,
    /// Whether the count and the first index are odd.
    is_odd: bool,
    is_double: bool,
    layout: Layout,
    normal: Option<Formula>,
}

impl Case {
    /// Whether its output has the shape and type that cuRAND is timed with.
    fn is_curands(&self) -> bool {
        let is_plain = !self.is_odd && !self.is_double && self.layout == Layout::DimensionMajor;
        is_plain && self.dimensions == 3
    }
}

fn cases() -> Vec<Case> {
    let (is_odd, is_double, layout) = (false, false, Layout::DimensionMajor);
    let rows =
        Case { name: "3 dimensions", dimensions: 3, is_odd, is_double, layout, normal: None };
    let points = Case { name: "3, point-major", layout: Layout::PointMajor, ..rows };
    let shapes = [
        rows,
        Case { name: "256 dimensions", dimensions: 256, ..rows },
        Case { name: "3, odd", is_odd: true, ..rows },
        points,
        Case { name: "256, point-major", dimensions: 256, ..points },
        Case { name: "255, point-major, odd", dimensions: 255, is_odd: true, ..points },
        Case { name: "3, point-major, f64", is_double: true, ..points },
    ];
    let normal = shapes.map(|case| Case { normal: Some(Formula::Minimax), ..case });
    [&shapes[..], &normal, &[Case { name: "3, Moro", normal: Some(Formula::Moro), ..rows }]]
        .concat()
}

fn main() -> Result<()> {
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let selector = std::env::var("POLYKERN_DEVICE").unwrap_or_default();
    for found in discover().select(&selector)? {
        let bench = Bench::new(&found.open()?)?;
        let is_wanted = |case: &Case| {
            case.name.contains(&filter) && (!case.is_double || found.info().has(Capability::Fp64))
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

/// Another library's time for as many values in 3 dimensions.
struct Peer {
    name: &'static str,
    uniform: Duration,
    normal: Duration,
}

struct Bench {
    queue: Queue,
    generator: Generator,
    /// The values that each case writes, to within a point.
    values: usize,
    /// GSL does other work on fewer threads, so only cuRAND gives ratios.
    curand: Option<Peer>,
}

impl Bench {
    fn new(device: &Device) -> Result<Self> {
        let info = device.info();
        let log_points = if info.kind == DeviceKind::Gpu { 26 } else { 23 };
        println!("\n{device}: 3 x 2^{log_points} values, medians");
        let peer = match (info.language, info.kind) {
            (Language::Cuda, _) => Some(curand::time(device, 1 << log_points)),
            (_, DeviceKind::Cpu) => Some(gsl::time(1 << log_points)),
            _ => None,
        };
        let peer = peer.and_then(|peer| peer.inspect_err(|why| println!("no peer: {why:#}")).ok());
        if let Some(Peer { name, uniform, normal }) = &peer {
            println!("{name}: uniform {uniform:.3?}, normal {normal:.3?}");
        }
        let curand = peer.filter(|_| info.language == Language::Cuda);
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
        let sequence = Sequence::sobol(case.dimensions)?;
        let generator = self.generator.with_sequence(&sequence).with_layout(case.layout);
        let points = || first..first + count as u64;

        let out = queue.zeros::<T>(count * case.dimensions)?;
        let words = out.cast::<u32>()?;
        let fill = self.time(|| queue.fill(&words, f32::NAN.to_bits()))?;
        let time = self.time(|| match case.normal {
            None => generator.uniform(queue, points(), &out),
            Some(formula) => generator.with_formula(formula).normal(queue, points(), &out),
        })?;
        check_samples(queue, &out, case.normal.is_some(), |at| {
            let (dimension, point) = match case.layout {
                Layout::DimensionMajor => (at / count, at % count),
                Layout::PointMajor => (at % case.dimensions, at / case.dimensions),
                other => unreachable!("{other:?}"),
            };
            sequence.integer(dimension, first + point as u64)
        })?;

        let kind = if case.normal.is_some() { "normal" } else { "uniform" };
        let peer = self.curand.as_ref().filter(|_| case.is_curands());
        let beside_peer = peer.map_or(String::new(), |peer| {
            let theirs = if case.normal.is_some() { peer.normal } else { peer.uniform };
            format!("{:7.2}x {}", theirs.div_duration_f64(time), peer.name)
        });
        println!("{}{beside_peer}", row(kind, case.name, time, "fill", fill));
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
        check_samples(queue, &out, true, |at| sequence.integer(0, at as u64))?;
        println!("{}", row("inverse", "buffer to buffer", time, "copy", copy));
        Ok(())
    }
}

fn row(kind: &str, case: &str, time: Duration, limit_name: &str, limit: Duration) -> String {
    let share = 100.0 * limit.div_duration_f64(time);
    let [time, limit] = [time, limit].map(|time| time.as_secs_f64() * 1e3);
    format!("{kind:8}{case:22}{time:8.3} ms {share:4.0}% of {limit_name} ({limit:.3} ms)")
}

/// The median of several runs, after one that warms up.
fn median(mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    run()?;
    let mut times = (0..7).map(|_| run()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2])
}

/// Checks windows all along a buffer against the integer that belongs at each place.
fn check_samples<T: Real + Into<f64>>(
    queue: &Queue,
    out: &Buffer<T>,
    is_normal: bool,
    integer_at: impl Fn(usize) -> Option<u32>,
) -> Result<()> {
    const WINDOW: usize = 2000;
    for start in (0..=20).map(|step| (out.len() - WINDOW) * step / 20) {
        for (at, value) in (start..).zip(queue.download(&out.view(start..start + WINDOW)?)?) {
            check(value.into(), is_normal, integer_at(at))?;
        }
    }
    Ok(())
}

/// Checks that a value stands for the coordinate `integer`.
fn check(value: f64, is_normal: bool, integer: Option<u32>) -> Result<()> {
    let actual = if is_normal { libm::erfc(-value / SQRT_2) / 2.0 } else { value };
    let expected = integer.map_or(f64::NAN, f64::from) / Sequence::PERIOD as f64;
    ensure!((actual - expected).abs() < 1e-6, "a timed output stands for {actual}, not {expected}");
    Ok(())
}
