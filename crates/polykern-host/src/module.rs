//! Modules and their kernels.

use std::sync::{Arc, OnceLock};

use polykern_core::machine::Code;
use polykern_core::{
    Binary, Interface, Kernel, KernelLimits, MathMode, Module, Result, Unit, bail, error,
};

use crate::memory::Allocation;
use crate::plan::Plan;
use crate::register::{BLOCK, BLOCKS};

/// A binary starts with this. Its code is for one version alone.
const MARK: &str = concat!("polykern-host ", env!("CARGO_PKG_VERSION"), "\n");
/// The private memory of a whole group, up to which it may have more than one work item.
const MOST_PRIVATE_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub(crate) struct HostModule {
    code: Code,
    interface: Interface,
    log: String,
    statics: Arc<[Allocation]>,
    /// Each is made when it is first asked for.
    kernels: Vec<OnceLock<Result<HostKernel>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct HostKernel(pub(crate) Arc<Loaded>);

#[derive(Debug)]
pub(crate) struct Loaded {
    pub(crate) name: String,
    pub(crate) plan: Plan,
    pub(crate) statics: Arc<[Allocation]>,
    limits: KernelLimits,
}

impl HostModule {
    pub(crate) fn of_unit(unit: &Unit) -> Result<Self> {
        let (Some(code), Some(interface)) = (&unit.code, &unit.interface) else {
            bail!(Unsupported, "{} is native code, and the host device has no compiler", unit.name);
        };
        check_options(unit)?;
        Self::new(code.clone(), interface.clone(), unit.translation_log.clone().unwrap_or_default())
    }

    pub(crate) fn of_binary(binary: Binary) -> Result<Self> {
        let json = binary.code.strip_prefix(MARK.as_bytes());
        let json = json.ok_or_else(|| error!(Invalid, "it is no code of {}", MARK.trim()))?;
        let damaged = |cause| error!(Invalid, "its code is damaged").caused_by(cause);
        let (code, interface) = serde_json::from_slice(json).map_err(damaged)?;
        Self::new(code, interface, binary.log)
    }

    fn new(code: Code, interface: Interface, log: String) -> Result<Self> {
        let statics = code.statics.iter().map(|it| Allocation::new(it.bytes.len()));
        let statics = statics.collect::<Result<Arc<[_]>>>()?;
        for (memory, content) in statics.iter().zip(&code.statics) {
            // SAFETY: it has this size, and nothing else has it yet.
            let bytes = unsafe { std::slice::from_raw_parts_mut(memory.start(), memory.size()) };
            bytes.copy_from_slice(&content.bytes);
            for &(at, target) in &content.pointers {
                let pointer: &mut [u8; 8] = bytes[at..].first_chunk_mut().expect("it lies inside");
                let offset = u64::from_le_bytes(*pointer);
                *pointer = offset.wrapping_add(statics[target].start() as u64).to_le_bytes();
            }
        }
        let kernels = code.kernels.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { code, interface, log, statics, kernels })
    }

    fn load(&self, index: usize) -> Result<HostKernel> {
        let (name, plan) = (
            self.interface.kernels[index].name.clone(),
            Plan::new(self.code.kernels[index].clone())?,
        );
        let required = self.interface.kernels[index].required_group_size;
        let most =
            required.map_or(usize::MAX, |sides| sides.into_iter().fold(1, usize::saturating_mul));
        let mut limits = KernelLimits::default();
        limits.max_group_size =
            (MOST_PRIVATE_BYTES / plan.private_bytes.max(1)).min(most).clamp(1, BLOCK * BLOCKS);
        (limits.local_memory, limits.private_memory) =
            (plan.local_bytes, plan.private_bytes + plan.column_bytes);
        (limits.preferred_multiple, limits.takes_offset) = (BLOCK, true);
        Ok(HostKernel(Arc::new(Loaded { name, plan, statics: self.statics.clone(), limits })))
    }
}

/// OpenCL's options only allow things, which it need not do.
fn check_options(unit: &Unit) -> Result<()> {
    const INEXACT: [&str; 6] =
        ["fast-relaxed", "unsafe-math", "finite-math", "mad-", "no-signed", "denorms"];

    for option in &unit.options {
        let allowance = option.strip_prefix("-cl-");
        if allowance.is_none() && !matches!(option.as_str(), "-w" | "-g") {
            bail!(Compile, "{}: the host device has no option `{option}`", unit.name);
        } else if unit.math == MathMode::Deterministic
            && allowance.is_some_and(|it| INEXACT.iter().any(|start| it.starts_with(start)))
        {
            bail!(Invalid, "{}: the option `{option}` contradicts deterministic mode", unit.name);
        }
    }
    Ok(())
}

impl Module for HostModule {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn log(&self) -> &str {
        &self.log
    }

    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>> {
        let slot = self
            .kernels
            .get(index)
            .ok_or_else(|| error!(NotFound, "there is no kernel {index}"))?;
        Ok(Box::new(slot.get_or_init(|| self.load(index)).clone()?))
    }

    fn binary(&self) -> Result<Binary> {
        let mut binary = Binary::new(MARK.into());
        serde_json::to_writer(&mut binary.code, &(&self.code, &self.interface))
            .map_err(|cause| error!(Driver, "cannot write the code out").caused_by(cause))?;
        (binary.interface, binary.log) = (Some(self.interface.clone()), self.log.clone());
        Ok(binary)
    }
}

impl Kernel for HostKernel {
    fn limits(&self) -> &KernelLimits {
        &self.0.limits
    }
}
