//! `polykern compile`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use polykern::{Compiler, Project};

use crate::files::{self, Outputs};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The project's kernels.toml
    manifest: PathBuf,
    /// The architectures to compile for, such as sm_80,sm_90
    #[arg(long = "target", value_name = "TARGETS", value_delimiter = ',', required = true)]
    targets: Vec<String>,
    /// The .pkb file to write [default: the manifest's name, ending in .pkb]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let project = Project::load(&self.manifest)?;
        let path = self.output.unwrap_or_else(|| self.manifest.with_extension("pkb"));
        files::check_extension(&path, &["pkb"])?;
        let file = Outputs::sparing_project(&self.manifest, &project).admit(&path)?;
        let compilers = self.targets.iter().map(|target| Compiler::for_target(target.trim()));
        let compilers = compilers.collect::<Result<Vec<_>, _>>()?;

        let bar = output::progress("compiling", 0);
        let prebuilt = polykern::prebuild(&project, &compilers, |progress| {
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
            bar.set_message(progress.unit.to_owned());
        })?;
        drop(bar);

        file.write(|file| Ok(file.write_all(prebuilt.as_bytes())?))?;
        let size = output::bytes(prebuilt.as_bytes().len() as u64);
        let targets = Vec::from_iter(prebuilt.targets()).join(", ");
        Ok(writeln!(out, "{}: {size} for {targets}", path.display())?)
    }
}
