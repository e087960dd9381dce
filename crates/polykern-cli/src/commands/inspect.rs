//! `polykern inspect`

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use polykern::{
    AddressSpace, Capability, Compiler, Device, GlobalInfo, KernelInfo, KernelLimits, Language,
    Project, Source,
};
use polykern_core::layout;
use polykern_core::safety::SafeForm;
use polykern_source::Target;

use crate::json::{Document, inspect as json};
use crate::options::{DeviceOption, SourceOptions};
use crate::output::{self, bytes};
use crate::safety;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A .pk, .cu or .cl file
    file: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
    /// Compile for an architecture such as sm_90, which needs NVRTC but no GPU
    #[arg(long, value_name = "ARCH", conflicts_with = "device")]
    target: Option<String>,
    /// Write JSON, with every known fact
    #[arg(long)]
    json: bool,
    /// Write a kernels.toml that declares these kernels
    #[arg(long, conflicts_with = "json")]
    manifest: bool,
    #[command(flatten)]
    source: SourceOptions,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let source = self.source.load(&self.file)?;
        let report = match &self.target {
            Some(target) => Report::for_target(target, &source)?,
            None => Report::for_device(&self.device.open_for(&source)?, &source)?,
        };
        if !report.log.trim().is_empty() {
            output::note(&report.log);
        }
        if report.kernels.is_empty() {
            let name = source.name();
            output::note(format_args!("{name} has no kernels; a template needs --instantiate"));
        }
        if self.manifest {
            let kernels: Vec<_> = report.kernels.into_iter().map(|kernel| kernel.info).collect();
            return Ok(
                out.write_all(Project::draft(&source, report.language, &kernels).as_bytes())?
            );
        }
        if self.json { report.to_json().write(out) } else { report.write(out) }
    }
}

struct Report {
    /// The id of a device, or an architecture.
    compiled_for: String,
    language: Language,
    kernels: Vec<Kernel>,
    globals: Vec<GlobalInfo>,
    log: String,
}

impl Report {
    fn for_target(target: &str, source: &Source) -> Result<Self> {
        let compiler = Compiler::for_target(target)?;
        let binary = compiler.compile(source)?;
        let interface = binary.interface.context("the compiler does not describe its kernels")?;
        let forms =
            source.safe_forms(Target::for_language(compiler.language()), &interface.kernels);
        let kernels = interface.kernels.into_iter().zip(forms);
        Ok(Self {
            compiled_for: target.to_owned(),
            language: compiler.language(),
            kernels: kernels.map(|(info, form)| Kernel { info, limits: None, form }).collect(),
            globals: interface.globals,
            log: binary.log,
        })
    }

    fn for_device(device: &Device, source: &Source) -> Result<Self> {
        let module = device.compile(source)?;
        let forms = source.safe_forms(Target::for_device(device.info()), module.kernels());
        let kernels = module.kernels().iter().zip(forms).map(|(info, form)| {
            let limits = Some(module.kernel(&info.symbol)?.limits().clone());
            Ok(Kernel { info: info.clone(), limits, form })
        });
        let has_globals = device.info().has(Capability::Globals);
        Ok(Self {
            compiled_for: device.id().to_owned(),
            language: device.info().language,
            kernels: kernels.collect::<Result<_>>()?,
            globals: if has_globals { module.globals()?.to_vec() } else { Vec::new() },
            log: module.log().to_owned(),
        })
    }

    fn to_json(&self) -> json::Inspection<'_> {
        let kernels = self
            .kernels
            .iter()
            .map(|it| json::Kernel::new(&it.info, it.limits.as_ref(), it.form.as_ref()));
        json::Inspection {
            compiled_for: &self.compiled_for,
            kernels: kernels.collect(),
            globals: self.globals.iter().map(json::Global::new).collect(),
            log: &self.log,
        }
    }

    fn write(&self, out: &mut dyn Write) -> Result<()> {
        for kernel in &self.kernels {
            writeln!(out, "{}", kernel.info)?;
            output::table(out, kernel.facts())?;
        }
        let (args, mut shown) = (self.kernels.iter().flat_map(|it| &it.info.args), HashSet::new());
        for record in args.filter_map(layout::of_parameter) {
            if !record.fields.is_empty() && shown.insert(record.clone()) {
                writeln!(out, "struct {}: {} bytes", record.element, record.size())?;
                let rows = layout::rows(&record).into_iter();
                output::table(
                    out,
                    rows.map(|(offset, field)| format!("  byte {offset}\t{field}")),
                )?;
            }
        }
        for GlobalInfo { name, size, address_space, .. } in &self.globals {
            let space =
                if *address_space == AddressSpace::Constant { "constant" } else { "global" };
            writeln!(out, "{space} {name}: {size} bytes")?;
        }
        Ok(())
    }
}

struct Kernel {
    info: KernelInfo,
    /// Only a device knows these.
    limits: Option<KernelLimits>,
    /// That for typical launches.
    form: polykern::Result<SafeForm>,
}

impl Kernel {
    /// The rows under the signature.
    fn facts(&self) -> impl Iterator<Item = String> {
        let KernelInfo { name, symbol, attributes, required_group_size, .. } = &self.info;
        let limits = self.limits.as_ref();
        let memory = |size: usize| (size > 0).then(|| bytes(size as u64));
        let group = match required_group_size {
            Some([x, y, z]) => Some(format!("exactly {x},{y},{z}")),
            None => limits.map(|KernelLimits { max_group_size, preferred_multiple, .. }| {
                format!("up to {max_group_size}, best a multiple of {preferred_multiple}")
            }),
        };
        let facts = [
            ("symbol", (symbol != name).then(|| symbol.clone())),
            ("attributes", (!attributes.is_empty()).then(|| attributes.join(" "))),
            ("group size", group),
            ("local memory", limits.and_then(|limits| memory(limits.local_memory))),
            ("private memory", limits.and_then(|limits| memory(limits.private_memory))),
            ("registers", limits.and_then(|limits| Some(limits.registers?.to_string()))),
        ];
        let facts = facts.into_iter().filter_map(|(name, fact)| Some((name, fact?)));
        facts.chain(self.safety()).map(|(name, fact)| format!("  {name}\t{fact}"))
    }

    fn safety(&self) -> Vec<(&'static str, String)> {
        let form = match &self.form {
            Ok(form) => form,
            Err(refusal) => return vec![("safe", format!("no: {}", safety::reason(refusal)))],
        };
        let verdict = if form.checks.is_empty() { "yes, with no check" } else { "yes" };
        let mut rows = vec![("safe", verdict.to_owned())];
        rows.extend(form.requirements.iter().map(|it| ("proved if", it.clone())));
        rows.extend(safety::checked_lines(&form.checks).map(|it| ("checked at", it)));
        rows
    }
}
