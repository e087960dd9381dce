//! Times subdivision on every device, beside plain kernels over OpenSubdiv's tables.

mod baseline;
mod frames;
#[path = "../../tests/opensubdiv/mod.rs"]
mod opensubdiv;
mod set_up;
mod timing;

use std::path::{Path, PathBuf};
use std::{fs, thread};

use anyhow::{Context, Result};
use clap::Parser;
use polykern::Device;
use polykern_subdiv::obj::{self, Model};
use polykern_subdiv::{Location, Scheme, Subdivider, Topology};

use self::frames::Frames;
use self::opensubdiv::{Arrays, Reference, scheme_of};

#[derive(Parser)]
struct Options {
    /// The mesh to time beside OpenSubdiv. Its name starts with its scheme, as `catmark_car.obj` does
    #[arg(long)]
    mesh: Option<PathBuf>,
    /// The levels to time. The last is also timed with normals and UVs
    #[arg(long, value_delimiter = ',', default_value = "4,5,6")]
    levels: Vec<usize>,
    /// The count of locations to evaluate
    #[arg(long, default_value = "10000000")]
    locations: usize,
    /// The level to isolate features to, for those
    #[arg(long, default_value = "6")]
    isolation: usize,
    /// The level at which to time OpenSubdiv on the host
    #[arg(long, default_value = "5")]
    host_level: usize,
    /// The devices, where the default is all
    #[arg(long, value_delimiter = ',')]
    device: Vec<String>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

/// What OpenSubdiv makes of the mesh.
struct Tables {
    /// For each level.
    stencils: Vec<Arrays>,
    limit_stencils: Arrays,
    /// The last level, refined in `f64`.
    refined: Arrays,
    uv_stencils: Option<Arrays>,
    /// For each order of the locations.
    patches: Vec<Arrays>,
    times: Arrays,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let devices = match options.device.is_empty() {
        true => Device::all()?,
        false => options.device.iter().map(|name| Device::open(name)).collect::<Result<_, _>>()?,
    };
    let subdividers = devices.iter().map(Subdivider::new).collect::<Result<Vec<_>, _>>()?;
    match &options.mesh {
        Some(path) => compare(&options, path, &subdividers)?,
        None => println!("OpenSubdiv is not timed: that needs --mesh"),
    }
    set_up::print_growth(&subdividers[0])
}

fn compare(options: &Options, path: &Path, subdividers: &[Subdivider]) -> Result<()> {
    let scheme = scheme_of(path).context("the mesh's name must start with `catmark` or `loop`")?;
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let plain = obj::read(text.as_bytes(), scheme)?;
    let mut model = plain.clone();
    if let Some(texture) = &plain.texture {
        model.mesh.add_face_varying(texture.corners.clone())?;
    }
    // The peer's patch kernel has no triangles.
    let orders =
        if scheme == Scheme::CatmullClark { orders(&model, options.locations) } else { Vec::new() };
    let tables = Tables::new(options, (&text, scheme), model.texture.is_some(), &orders)?;
    let topologies = options.levels.iter().map(|&level| Topology::new(&model.mesh, level));
    let topologies = topologies.collect::<Result<Vec<_>, _>>()?;

    for subdivider in subdividers {
        println!(
            "\n{} on {}, µs per frame\n{}",
            path.display(),
            subdivider.device(),
            frames::HEADER
        );
        let frames = Frames::new(subdivider, &model)?;
        for (topology, stencils) in topologies.iter().zip(&tables.stencils) {
            frames.positions(topology, stencils)?;
        }
        frames.limits(
            &topologies[topologies.len() - 1],
            [&tables.limit_stencils, &tables.refined],
            tables.uv_stencils.as_ref(),
        )?;
        for ((order, locations), patches) in orders.iter().zip(&tables.patches) {
            frames.locations(order, options.isolation, locations, patches)?;
        }
    }

    // These have no ratios: the two make different things, and a CPU device uses every core.
    let (level, [times]) = (options.host_level, tables.times.get::<f32, 1>(0));
    println!("\nOn the host at level {level}, ms");
    println!(
        "OpenSubdiv, on one thread: CpuEvaluator {:.1}; every level's topology and a stencil table {:.0}",
        times[1], times[0]
    );
    for subdivider in subdividers {
        let ours = set_up::measure(subdivider, &plain.mesh, level)?;
        let (device, alone) = (subdivider.device(), ours.evaluator);
        println!(
            "polykern: an evaluator for {device} {alone:.2}; listing the faces {:.1}",
            ours.faces
        );
    }
    Ok(())
}

/// Random locations, and the same ones face by face.
fn orders(model: &Model, count: usize) -> Vec<(&'static str, Vec<Location>)> {
    let (rng, faces) = (&mut fastrand::Rng::with_seed(1), model.mesh.ptex_face_count() as u32);
    let random: Vec<_> = (0..count)
        .map(|_| Location { face: rng.u32(..faces), u: rng.f32(), v: rng.f32() })
        .collect();
    let mut sorted = random.clone();
    sorted.sort_unstable_by_key(|location| location.face);
    vec![("at random", random), ("face by face", sorted)]
}

impl Tables {
    /// Makes them side by side, as the largest take many seconds.
    fn new(
        options: &Options,
        mesh: (&str, Scheme),
        has_uvs: bool,
        orders: &[(&str, Vec<Location>)],
    ) -> Result<Self> {
        let (reference, last) = (&Reference::new()?, options.levels[options.levels.len() - 1]);
        let times = reference.run("times", mesh, options.host_level, &[])?;
        thread::scope(|scope| {
            let start = |command: &'static str, level, locations| {
                scope.spawn(move || reference.run(command, mesh, level, locations))
            };
            let finish =
                |thread: thread::ScopedJoinHandle<'_, Result<Arrays>>| thread.join().unwrap();
            let stencils: Vec<_> =
                options.levels.iter().map(|&level| start("stencils", level, &[])).collect();
            let (limit, uvs) = (
                start("limit-stencils", last, &[]),
                has_uvs.then(|| start("uv-stencils", last, &[])),
            );
            let refined = start("refine", last, &[]);
            let patches: Vec<_> = orders
                .iter()
                .map(|(_, locations)| start("patches", options.isolation, locations))
                .collect();
            Ok(Self {
                stencils: stencils.into_iter().map(finish).collect::<Result<_>>()?,
                limit_stencils: finish(limit)?,
                refined: finish(refined)?,
                uv_stencils: uvs.map(finish).transpose()?,
                patches: patches.into_iter().map(finish).collect::<Result<_>>()?,
                times,
            })
        })
    }
}
