//! Groups of options that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use polykern::{
    Capability, Device, DeviceInfo, DeviceKind, FoundDevice, Language, MathMode, Source, discover,
};

/// A mistake in the command line that clap cannot see. Like those it can, it exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

/// `--device`
#[derive(clap::Args)]
pub(crate) struct DeviceOption {
    /// cuda, opencl, host, cuda:1, gpu, cpu, a UUID, a PCI address, part of a name, or local-rank. run,
    /// check, conformance and bench also take all
    #[arg(long, value_name = "D")]
    device: Option<String>,
}

impl DeviceOption {
    /// The selector from the command line, or else from the environment.
    fn selector(&self) -> Option<String> {
        let from_environment = || std::env::var("POLYKERN_DEVICE").ok().filter(|s| !s.is_empty());
        self.device.clone().or_else(from_environment)
    }

    /// Whether the user asked for every device.
    pub(crate) fn is_all(&self) -> bool {
        self.selector().is_some_and(|selector| selector.eq_ignore_ascii_case("all"))
    }

    /// The devices that match, best first, and at least one. With no selector, all match.
    pub(crate) fn matches(&self) -> Result<Vec<FoundDevice>> {
        let selector = self.selector().unwrap_or_else(|| "all".into());
        let mut matches: Vec<_> = discover().select(&selector)?.into_iter().cloned().collect();
        matches.sort_by_key(|device| device.info().kind != DeviceKind::Gpu);
        Ok(matches)
    }

    /// Opens the best matching device.
    pub(crate) fn open(&self) -> Result<Device> {
        // In the environment, `all` must suit every command, as it does `Device::best`.
        ensure!(
            self.device.is_none() || !self.is_all(),
            Usage("this command uses one device, so --device cannot be `all`".into())
        );
        Ok(self.selector().map_or_else(Device::best, |selector| Device::open(&selector))?)
    }

    /// Opens the best matching device that takes the language of `source`. One whose own compiler
    /// does comes first, as that has the vendor's extensions too.
    pub(crate) fn open_for(&self, source: &Source) -> Result<Device> {
        let is_at_home =
            |info: &DeviceInfo| [info.language, Language::Portable].contains(&source.language());
        // The best device nearly always does, and finding it need not load every driver.
        let best = self.open()?;
        if is_at_home(best.info()) {
            return Ok(best);
        }
        let matches = self.matches()?;
        let able = || matches.iter().filter(|found| source.runs_on(found.info().language));
        let has_compiler = |info: &DeviceInfo| !info.has(Capability::MachineCode);
        let at_home = able().find(|found| is_at_home(found.info()) && has_compiler(found.info()));
        let able = at_home.or_else(|| able().next());
        let device = able.with_context(|| {
            let reasons: Vec<_> = matches.iter().filter_map(|it| refusal(it, source)).collect();
            format!("no matching device can compile {}\n  {}", source.name(), reasons.join("\n  "))
        })?;
        Ok(device.open()?)
    }
}

/// Why `source` does not run on `device`, if it does not.
pub(crate) fn refusal(device: &FoundDevice, source: &Source) -> Option<String> {
    let language = device.info().language;
    let reason = (!source.runs_on(language)).then(|| source.to_unit(language).err())??;
    Some(format!("{}: {reason}", device.id()))
}

/// How to compile a kernel file.
#[derive(clap::Args)]
#[command(next_help_heading = "Compiling")]
pub(crate) struct SourceOptions {
    /// Define a macro; with no value, as 1
    #[arg(short = 'D', long = "define", value_name = "K=V")]
    defines: Vec<String>,
    /// Look for included files in this folder too
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Instantiate a CUDA template kernel, such as 'scale<float>'
    #[arg(long = "instantiate", value_name = "EXPR")]
    instantiations: Vec<String>,
    /// Pass one argument to the device's compiler as it is
    #[arg(long = "option", value_name = "ARG", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Give the same floating-point results on every device
    #[arg(long)]
    deterministic: bool,
    /// Trade floating-point accuracy for speed
    #[arg(long, conflicts_with = "deterministic")]
    fast_math: bool,
}

impl SourceOptions {
    /// Reads a kernel file, and applies the options to it.
    pub(crate) fn load(&self, file: &Path) -> Result<Source> {
        let mut source = Source::file(file)?;
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            source = source.define(name, value);
        }
        source = self.include_dirs.iter().fold(source, Source::include_dir);
        source = self.instantiations.iter().fold(source, Source::instantiate);
        source = self.options.iter().fold(source, Source::option);
        Ok(match (self.deterministic, self.fast_math) {
            (true, _) => source.deterministic(),
            (_, true) => source.math(MathMode::Fast),
            _ => source,
        })
    }
}

/// Splits `NAME=VALUE`.
pub(crate) fn named(text: &str) -> Result<(String, &str)> {
    let (name, value) = text.split_once('=').context("expected a name, `=` and a value")?;
    ensure!(!name.is_empty(), "the name before `=` is missing");
    ensure!(!value.is_empty(), "the value after `=` is missing");
    Ok((name.to_owned(), value))
}
