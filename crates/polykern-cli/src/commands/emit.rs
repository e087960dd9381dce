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
        let mut outputs = Outputs::sparing_project(&self.manifest, &project);
        let (mut paths, mut drafts) = (Vec::new(), Vec::new());
        for (extension, target) in self.targets() {
            let (files, folder) = (project.standalone(&target)?, &self.output);
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))?;
            for (kernel, text) in files {
                let path = folder.join(&kernel.name).with_extension(extension);
                let write = |file: &mut dyn Write| Ok(file.write_all(text.as_bytes())?);
                drafts.extend(outputs.admit(&path)?.draft(write)?);
                paths.push(path);
            }
        }
        commit(drafts)?;
        Ok(paths.iter().try_for_each(|path| writeln!(out, "{}", path.display()))?)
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
