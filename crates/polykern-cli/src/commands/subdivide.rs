//! `polykern subdivide`

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use polykern::{Buffer, Device};
use polykern_subdiv::obj::{self, Centred, Model};
use polykern_subdiv::{Channel, Field, Subdivider, Topology};

use crate::files::{self, Outputs};
use crate::options::DeviceOption;
use crate::output;

/// The vertices or faces that are written between two steps of the progress bar.
const BATCH: usize = 1 << 16;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The control mesh, with any crease, corner, hole and edit tags
    #[arg(value_name = "IN.obj")]
    input: PathBuf,
    /// The rules of subdivision
    #[arg(long)]
    scheme: Scheme,
    /// How many times to subdivide
    #[arg(long, value_name = "N")]
    levels: usize,
    /// Where to write the last level
    #[arg(short, long, value_name = "OUT.obj")]
    output: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scheme {
    Bilinear,
    #[value(alias = "catmull-clark")]
    Catmark,
    Loop,
}

impl Options {
    pub(crate) fn run(self) -> Result<()> {
        files::check_extension(&self.output, &["obj"])?;
        let file =
            Outputs::sparing([self.input.clone()], "the control mesh").admit(&self.output)?;
        let input = self.read().with_context(|| format!("cannot read {}", self.input.display()))?;
        let model = input.model();
        if !model.dropped.is_empty() {
            output::note(format_args!("note: the output leaves out {}", model.dropped.join(", ")));
        }
        let vertices = model.mesh.refined_vertex_count(self.levels)?;
        // A position, and then a colour if there are any.
        let width = if model.colours.is_some() { 6 } else { 3 };
        let device = self.device.open()?;
        let (needed, limit) = (4 * width as u64 * vertices as u64, device.info().max_allocation);
        ensure!(
            needed <= limit,
            "level {} needs {} for its {vertices} vertices, and the largest buffer on {device} is {}",
            self.levels,
            output::bytes(needed),
            output::bytes(limit)
        );

        let progress = output::progress("refining", vertices);
        progress.tick();
        let topology = Topology::new(&model.mesh, self.levels)?;
        let refined = refine(&device, model, &topology, width)?;

        progress.set_prefix("writing");
        progress.inc_length(topology.face_count(self.levels)? as u64);
        file.write(|file| {
            write_vertices(file, &input, &refined, width, &progress)?;
            for (index, face) in topology.faces(self.levels)?.enumerate() {
                obj::write_face(file, &face)?;
                if index % BATCH == 0 {
                    progress.set_position((vertices + index) as u64);
                }
            }
            Ok(obj::write_tags(file, &topology)?)
        })
    }

    fn read(&self) -> Result<Centred> {
        let scheme = match self.scheme {
            Scheme::Bilinear => polykern_subdiv::Scheme::Bilinear,
            Scheme::Catmark => polykern_subdiv::Scheme::CatmullClark,
            Scheme::Loop => polykern_subdiv::Scheme::Loop,
        };
        let file = File::open(&self.input)?;
        let [size, limit] = [file.metadata()?.len(), obj::MAX_BYTES as u64];
        ensure!(size <= limit, "the file is over the limit of {}", output::bytes(limit));
        Ok(Centred::new(obj::read_f64(file, scheme)?)?)
    }
}

/// The last level's vertices, of `width` floats each.
fn refine(
    device: &Device,
    model: &Model,
    topology: &Topology,
    width: usize,
) -> Result<Buffer<f32>> {
    let queue = device.queue();
    let refined = queue.zeros(width * topology.vertex_count(topology.levels())?)?;
    let control = |points: &[[f32; 3]]| Field::packed(&queue.upload(points.as_flattened())?, 3);
    let target = |offset| Field::new(&refined, offset, 3, width);
    let mut channels = vec![Channel::vertex(control(&model.positions)?, target(0)?)];
    if let Some(colours) = &model.colours {
        channels.push(Channel::varying(control(colours)?, target(3)?));
    }
    Subdivider::new(device)?.refiner(topology)?.evaluator(&channels)?.run(&queue)?;
    Ok(refined)
}

fn write_vertices(
    file: &mut dyn Write,
    input: &Centred,
    refined: &Buffer<f32>,
    width: usize,
    progress: &ProgressBar,
) -> Result<()> {
    let queue = refined.device().queue();
    for start in (0..refined.len()).step_by(BATCH * width) {
        let floats =
            queue.download(&refined.view(start..refined.len().min(start + BATCH * width))?)?;
        ensure!(floats.iter().all(|x| x.is_finite()), "the coordinates overflow 32-bit floats");
        for (index, vertex) in (start / width..).zip(floats.chunks(width)) {
            input.write_vertex(file, index, vertex)?;
        }
        progress.inc((floats.len() / width) as u64);
    }
    Ok(())
}
