//! `polykern subdivide`

mod libraries;
mod normals;
mod refined;

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use polykern_subdiv::obj::{self, Centred};

use self::refined::Refined;
use crate::files::{self, Outputs};
use crate::options::DeviceOption;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The control mesh, with any crease, corner, hole and edit tags
    #[arg(value_name = "IN.obj")]
    input: PathBuf,
    /// The rules of subdivision
    #[arg(long, default_value = "catmark")]
    scheme: Scheme,
    /// How many times to subdivide
    #[arg(long, value_name = "N")]
    levels: usize,
    /// Move the vertices to the limit surface, and write its normals
    #[arg(long)]
    limit: bool,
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
        let device = self.device.open()?;
        let (needed, limit) =
            (refined::largest_buffer(model, vertices, self.limit), device.info().max_allocation);
        ensure!(
            needed <= limit,
            "level {} needs {} for its {vertices} vertices, and the largest buffer on {device} is {}",
            self.levels,
            output::bytes(needed),
            output::bytes(limit)
        );

        let progress = output::progress("refining", vertices);
        progress.tick();
        let refined = Refined::new(&device, &input, self.levels, self.limit)?;
        progress.set_prefix("writing");
        file.write(|file| refined.write(file, &progress))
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
        let mut model = obj::read_f64(file, scheme)?;
        model
            .attributes
            .rename_libraries(|name| libraries::path_from(&self.output, &self.input, name));
        Ok(Centred::new(model)?)
    }
}
