//! `polykern emit`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use polykern::project::Target;
use polykern::{Language, Project};

use crate::files::{Outputs, commit};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A kernels.toml
    manifest: PathBuf,
    /// The folder for NAME.cu, NAME.cl and NAME.hip of each kernel
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Take the parameters' values for an architecture such as sm_90 or gfx90a
    #[arg(long, value_name = "ARCH", value_parser = architecture)]
    target: Option<String>,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let project = Project::load(&self.manifest)?;
        let mut files = Vec::new();
        for (extension, target) in self.targets() {
            for (kernel, text) in project.standalone(&target)? {
                files.push((self.output.join(&kernel.name).with_extension(extension), text));
            }
        }

        let folder = &self.output;
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let mut outputs = Outputs::sparing_project(&self.manifest, &project);
        let outputs: Vec<_> =
            files.iter().map(|(path, _)| outputs.admit(path)).collect::<Result<_>>()?;

        let mut drafts = Vec::new();
        for (output, (_, text)) in outputs.iter().zip(&files) {
            drafts.extend(output.draft(|file| Ok(file.write_all(text.as_bytes())?))?);
        }
        commit(drafts)?;
        Ok(files.iter().try_for_each(|(path, _)| writeln!(out, "{}", path.display()))?)
    }

    fn targets(&self) -> [(&str, Target); 3] {
        let architecture = self.target.as_deref();
        let among = |family| architecture.filter(|name| name.starts_with(family));
        [
            ("cu", Target::gpu(Language::Cuda, among(NVIDIA))),
            ("cl", Target::gpu(Language::OpenCl, architecture)),
            ("hip", Target::hip(among(AMD))),
        ]
    }
}

const NVIDIA: &str = "sm_";
const AMD: &str = "gfx";

fn architecture(name: &str) -> Result<String> {
    ensure!(name.starts_with(NVIDIA) || name.starts_with(AMD), "expected one like sm_90 or gfx90a");
    Ok(name.to_owned())
}
