//! `polykern check`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use polykern::project::Target;
use polykern::{Compiler, Device, Progress, Project, Registry};

use crate::options::DeviceOption;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A kernels.toml
    manifest: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
    /// Compile for an architecture such as sm_90, which needs NVRTC but no GPU
    #[arg(long, value_name = "ARCH", conflicts_with = "device")]
    target: Option<String>,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let project = Project::load(&self.manifest)?;
        let checked = self.check(&project, out)?;
        ensure!(
            checked > 0 || project.kernels().is_empty(),
            "no kernel was checked: choose another --device, or for .cu sources a --target such as \
             sm_90"
        );
        Ok(())
    }

    /// Gives the count of kernels that were checked, summed over the devices.
    fn check(&self, project: &Project, out: &mut dyn Write) -> Result<usize> {
        if let Some(target) = &self.target {
            return report(out, target, project, for_target(project, target)?);
        }
        if !self.device.is_all() {
            let device = self.device.open()?;
            return report(out, device.id(), project, on_device(project, &device)?);
        }
        let (mut total, mut failed) = (0, Vec::new());
        for found in self.device.matches()? {
            match found.open().and_then(|device| on_device(project, &device)) {
                Ok(checked) => total += report(out, found.id(), project, checked)?,
                Err(error) => {
                    output::note(format_args!("{}: {error}", found.id()));
                    failed.push(found.id().to_owned());
                }
            }
        }
        ensure!(failed.is_empty(), "the check failed on {}", failed.join(", "));
        Ok(total)
    }
}

/// This and [`on_device`] give the count of kernels that were checked.
fn for_target(project: &Project, architecture: &str) -> polykern::Result<usize> {
    let compiler = Compiler::for_target(architecture)?;
    compiler.check(project, &Target::gpu(compiler.language(), Some(architecture)), progress())
}

fn on_device(project: &Project, device: &Device) -> polykern::Result<usize> {
    let registry = Registry::new(device, project.clone())?;
    registry.compile_all(progress())?;
    Ok((0..registry.names().len()).filter(|&id| registry.supports(id)).count())
}

fn progress() -> impl FnMut(Progress<'_>) {
    let bar = output::progress("compiling", 0);
    move |Progress { done, total, unit, .. }| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(unit.to_owned());
    }
}

fn report(out: &mut dyn Write, place: &str, project: &Project, checked: usize) -> Result<usize> {
    let declared = project.kernels().len();
    write!(out, "{place}: {checked} of {declared} kernels are as declared")?;
    if checked < declared {
        write!(out, "; the rest have no source for it")?;
    }
    writeln!(out)?;
    Ok(checked)
}
