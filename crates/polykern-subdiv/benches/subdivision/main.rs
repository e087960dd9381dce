//! Times subdivision on every device, beside OpenSubdiv's stencil table and its CPU evaluator.

mod opensubdiv;
mod set_up;

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use polykern::{Device, Grid, Queue, Source, args};
use polykern_subdiv::obj::{self, Model};
use polykern_subdiv::{
    Channel, Edit, EditPath, Field, Operation, Scheme, Stencils, Subdivider, Topology,
};

use self::opensubdiv::{Reference, Table};

#[derive(Parser)]
struct Options {
    /// The folder with OpenSubdiv's `shapes`
    #[arg(long, env = "POLYKERN_SUBDIV_DATA")]
    data: Option<PathBuf>,
    /// OpenSubdiv's reference program, if it is not `osd_oracle` in that folder
    #[arg(long, env = "POLYKERN_OSD_ORACLE")]
    oracle: Option<PathBuf>,
    /// The shape, whose name starts with its scheme
    #[arg(long, default_value = "catmark_car")]
    shape: String,
    /// The levels to time on each device
    #[arg(long, value_delimiter = ',', default_value = "4,5,6")]
    levels: Vec<usize>,
    /// The level at which to time OpenSubdiv on the host
    #[arg(long, default_value = "5")]
    host_level: usize,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// One level, as both libraries have it.
struct Level {
    topology: Topology,
    table: Table,
    /// OpenSubdiv's index for each of our vertices that a face uses.
    partners: Vec<Option<u32>>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let subdividers = Device::all()?.iter().map(Subdivider::new).collect::<Result<Vec<_>, _>>()?;
    match &options.data {
        Some(data) => compare(&options, data, &subdividers)?,
        None => println!("OpenSubdiv is not timed: that needs --data or POLYKERN_SUBDIV_DATA"),
    }
    set_up::print_growth(&subdividers[0])
}

fn compare(options: &Options, data: &Path, subdividers: &[Subdivider]) -> Result<()> {
    let Options { shape, levels, host_level, .. } = options;
    let (scheme, name) = match shape.split('_').next() {
        Some("catmark") => (Scheme::CatmullClark, "catmark"),
        Some("loop") => (Scheme::Loop, "loop"),
        _ => bail!("the shape's name must start with `catmark_` or `loop_`"),
    };
    let mesh = data.join(format!("shapes/{shape}.obj"));
    let text = fs::read(&mesh).with_context(|| format!("cannot read {}", mesh.display()))?;
    let model = obj::read(&text[..], scheme)?;
    let program = options.oracle.clone().unwrap_or_else(|| data.join("osd_oracle"));
    let reference = Reference { program, mesh, scheme: name };

    let levels = thread::scope(|scope| {
        let (model, reference) = (&model, &reference);
        let start = |&level: &usize| scope.spawn(move || Level::new(model, reference, level));
        let threads: Vec<_> = levels.iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Result<Vec<_>>>()
    })?;

    for subdivider in subdividers {
        println!("\n{shape} on {}, µs per frame", subdivider.device());
        println!(
            "level  stride  vertices  evaluator  baseline  speed-up     fill  stencils   waited  baseline    error"
        );
        for level in &levels {
            time_frames(subdivider, &model, level)?;
        }
    }

    let theirs = reference.times(*host_level)?;
    // These have no ratios: the two make different things, and a CPU device uses every core.
    println!("\nOn the host at level {host_level}, ms");
    println!(
        "OpenSubdiv, on one thread: CpuEvaluator {:.1}; every level's topology and a stencil table {:.0}",
        theirs.cpu_evaluator, theirs.set_up
    );
    for subdivider in subdividers {
        let ours = set_up::measure(subdivider, &model.mesh, *host_level)?;
        let (device, alone) = (subdivider.device(), ours.evaluator);
        println!(
            "polykern: an evaluator for {device} {alone:.2}; listing the faces {:.1}",
            ours.faces
        );
    }
    Ok(())
}

impl Level {
    fn new(model: &Model, reference: &Reference, level: usize) -> Result<Self> {
        let topology = Topology::new(&model.mesh, level)?;
        // Levels down to an edit are in OpenSubdiv's order.
        let mut edited = model.mesh.clone();
        edited.add_edit(Edit::value(
            EditPath::new(0, &vec![0; level], 0),
            Operation::Add,
            0,
            &[],
        ))?;
        let mut partners = vec![None; topology.vertex_count(level)?];
        for (ours, theirs) in
            topology.faces(level)?.zip(Topology::new(&edited, level)?.faces(level)?)
        {
            ours.iter().zip(theirs.iter()).for_each(|(&a, &b)| partners[a as usize] = Some(b));
        }
        Ok(Self { topology, table: reference.table(level)?, partners })
    }

    /// The furthest that a coordinate is from OpenSubdiv's, as a share of the bounding box.
    fn error(&self, ours: &[f32], theirs: &[f32], stride: usize) -> Result<f32> {
        let extent = |axis: usize| {
            let values = || theirs[axis..].iter().step_by(stride).copied();
            values().fold(f32::MIN, f32::max) - values().fold(f32::MAX, f32::min)
        };
        let diagonal = extent(0).hypot(extent(1)).hypot(extent(2));
        let mut worst = 0.0f32;
        for (point, partner) in ours.chunks(stride).zip(&self.partners) {
            let Some(partner) = partner else { continue };
            for (a, b) in point[..3].iter().zip(&theirs[*partner as usize * stride..]) {
                let error = (a - b).abs() / diagonal;
                ensure!(error <= 1e-5, "a coordinate is {a}, and by OpenSubdiv's table {b}");
                worst = worst.max(error);
            }
        }
        Ok(worst)
    }
}

/// Prints a row for each stride.
fn time_frames(subdivider: &Subdivider, model: &Model, level: &Level) -> Result<()> {
    let (device, queue) = (subdivider.device(), subdivider.device().queue());
    let source = Source::portable("baseline.pk", include_str!("baseline.pk"));
    let kernel = device.compile(&source)?.kernel("baseline")?;
    let (sizes, offsets, indices, weights) = level.table.parts();
    let stencil_table =
        subdivider.stencil_table(Stencils::new(sizes, offsets, indices, weights)?)?;
    let (count, last) = (sizes.len(), level.topology.levels());
    ensure!(
        indices.iter().all(|&i| (i as usize) < model.positions.len()),
        "a table for another mesh"
    );
    let (sizes, offsets) = (queue.upload(sizes)?, queue.upload(offsets)?);
    let (indices, weights) = (queue.upload(indices)?, queue.upload(weights)?);

    for stride in [3, 6] {
        let padded = |point: &[f32; 3]| point.repeat(stride / 3);
        let control = queue.upload(&model.positions.iter().flat_map(padded).collect::<Vec<_>>())?;
        let refined = queue.filled(count * stride, f32::NAN)?;
        let (from, to) = (Field::new(&control, 0, 3, stride)?, Field::new(&refined, 0, 3, stride)?);
        let channel = Channel::vertex(from.clone(), to.clone());
        let evaluator = subdivider.refiner(&level.topology)?.evaluator(&[channel])?;

        let ours = Timing::of(&queue, || evaluator.start(&queue))?;
        let our_points = queue.download(&refined)?;
        queue.fill(&refined, f32::NAN)?;
        let baseline = Timing::of(&queue, || {
            let args = args![
                &refined,
                &control,
                &sizes,
                &offsets,
                &indices,
                &weights,
                count as u32,
                stride as u32
            ];
            // SAFETY: the table and its indices were checked above, and `refined` has `count` points.
            unsafe { queue.launch(&kernel, Grid::cover(count).group_size(256), args) }
        })?;
        let error = level.error(&our_points, &queue.download(&refined)?, stride)?;
        let fill = Timing::of(&queue, || queue.fill(&refined.view(..3 * count)?, f32::NAN))?;
        let stencils = Timing::of(&queue, || stencil_table.apply(&queue, &from, &to, 0..count))?;
        level.error(&our_points, &queue.download(&refined)?, stride)?;

        println!(
            "{last:5} {stride:7} {count:9} {:10.1} {:9.1} {:8.1}x {:8.1} {:9.1} {:8.1} {:9.1} {error:8.0e}",
            ours.in_a_row,
            baseline.in_a_row,
            baseline.in_a_row / ours.in_a_row,
            fill.in_a_row,
            stencils.in_a_row,
            ours.waited,
            baseline.waited,
        );
    }
    Ok(())
}

/// Microseconds per frame on the host's clock.
struct Timing {
    /// With frames started one after the other.
    in_a_row: f64,
    /// With a wait for each.
    waited: f64,
}

impl Timing {
    fn of(queue: &Queue, start: impl Fn() -> polykern::Result<()>) -> Result<Self> {
        let frames =
            |count: u32| (0..count).try_for_each(|_| start()).and_then(|()| queue.finish());
        frames(1)?;
        let waited = median(9, || frames(1))?.as_secs_f64();
        let count = (0.01 / waited).ceil() as u32;
        let in_a_row = median(7, || frames(count))?.as_secs_f64() / f64::from(count);
        Ok(Self { in_a_row: in_a_row * 1e6, waited: waited * 1e6 })
    }
}

fn median(runs: usize, work: impl Fn() -> polykern::Result<()>) -> polykern::Result<Duration> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = (0..runs).map(time).collect::<polykern::Result<Vec<_>>>()?;
    times.sort();
    Ok(times[runs / 2])
}
