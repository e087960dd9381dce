//! One safe form of a kernel, loaded on its device.

use std::sync::Arc;

use polykern_core::bail;
use polykern_core::safety::{Formula, Input, SafeForm};
use polykern_source::visible_signature;

use super::Worksheet;
use super::kernel::KernelState;
use super::{Kernel, Module, find_kernel};
use crate::memory::Region;
use crate::ordering::Checklist;
use crate::{ArgInfo, ArgKind, Capability, DeviceKind, Language, Result};

/// A CPU's driver may keep the private memory of a whole group on one thread's stack.
const MOST_PRIVATE_BYTES: u64 = 2 << 20;

pub(crate) struct SafeKernel {
    /// Its signature leaves out the hidden parameters and the report.
    pub(crate) code: Kernel,
    pub(crate) conditions: Formula,
    pub(crate) hidden: Box<[Input]>,
    /// The same two, for the fast path.
    pub(crate) worksheet: Option<Worksheet>,
    /// `None` if it keeps no check.
    pub(crate) checklist: Option<Arc<Checklist>>,
    /// The pairs of parameters whose buffers must not overlap.
    exclusive: Box<[(usize, usize)]>,
    /// Whether it takes a view as its whole block, and adds the offset by itself.
    pub(crate) takes_blocks: bool,
    pub(super) requirements: Vec<String>,
}

impl SafeKernel {
    /// `module` has the code for `form` of `original`.
    pub(super) fn new(original: &Kernel, module: &Module, form: SafeForm) -> Result<Self> {
        let device = module.device().info();
        let index = find_kernel(module.name(), module.kernels(), original.name())?;
        let info = visible_signature(&module.kernels()[index], &form, original.info())?;
        let SafeForm { conditions, requirements, checks, hidden, tag, private_bytes, local_bytes } =
            form;

        let mut state = KernelState::new(module, index, info.clone())?;
        if device.kind != DeviceKind::Gpu && private_bytes > 0 {
            let most_items = (MOST_PRIVATE_BYTES / private_bytes) as usize;
            if most_items == 0 {
                bail!(
                    Grid,
                    "each work item has {private_bytes} bytes of its own, and a whole group on \
                     a CPU may have {MOST_PRIVATE_BYTES}: move the arrays to a buffer"
                );
            }
            state.limits.max_group_size = state.limits.max_group_size.min(most_items);
        }
        state.limits.local_memory = state.limits.local_memory.max(local_bytes as usize);
        let ids = usize::try_from(Input::LIMIT).unwrap_or(usize::MAX);
        state.max_work_items = state.max_work_items.map(|most| most.min(ids));
        Ok(Self {
            code: Kernel::new(module.clone(), Arc::new(state)),
            worksheet: Worksheet::new(&conditions, &hidden, info.args.len()),
            conditions,
            hidden: hidden.into(),
            exclusive: exclusive_pairs(&info.args, &original.info().args),
            checklist: (!checks.is_empty()).then(|| Checklist { kernel: info, tag, checks }.into()),
            takes_blocks: device.language == Language::OpenCl
                && !device.has(Capability::MachineCode),
            requirements,
        })
    }

    /// Two parameters whose buffers overlap, and must not.
    #[inline(always)]
    pub(crate) fn overlap<'a>(
        &self,
        region: impl Fn(usize) -> Option<&'a Region>,
    ) -> Option<(usize, usize)> {
        let overlaps = |&(a, b): &_| region(a).zip(region(b)).is_some_and(|(a, b)| a.overlaps(b));
        self.exclusive.iter().copied().find(overlaps)
    }
}

/// Those of which one is `restrict` and one is written through.
fn exclusive_pairs(safe: &[ArgInfo], original: &[ArgInfo]) -> Box<[(usize, usize)]> {
    let pointers = || (0..safe.len()).filter(|&index| safe[index].kind == ArgKind::Pointer);
    let pairs = pointers().flat_map(|a| pointers().filter(move |&b| a < b).map(move |b| (a, b)));
    let is_restrict = |index: usize| safe[index].is_restrict || original[index].is_restrict;
    let excludes = |&(a, b): &(usize, usize)| {
        (is_restrict(a) || is_restrict(b)) && (safe[a].writes() || safe[b].writes())
    };
    pairs.filter(excludes).collect()
}
