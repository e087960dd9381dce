//! What a program can learn of a kernel's safe form.

use polykern_core::safety::Check;

use super::Kernel;
use crate::{KernelLimits, Problem, Result};

/// How [`Queue::run`](crate::Queue::run) keeps a kernel inside its memory, in typical launches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Safety {
    /// What the host proves of a launch, such as `n <= len(x)`. A launch that does not satisfy all of
    /// it is as safe, and runs with more checks.
    pub requirements: Vec<String>,
    /// The checks that stay in the kernel.
    pub checks: Vec<KeptCheck>,
    /// What this code needs and allows on its device.
    pub limits: KernelLimits,
}

/// A check that no proof has removed from a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeptCheck {
    /// What it finds.
    pub problem: Problem,
    /// The source or header.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The name of the parameter, the array or the field, for an access.
    pub memory: Option<String>,
}

impl Kernel {
    /// Describes its safe form, and compiles that unless it is there already. The first
    /// [`run`](crate::Queue::run) of a typical launch then has nothing to wait for.
    ///
    /// ```
    /// use polykern::{Device, Source};
    ///
    /// let text = "KERNEL void pick(GLOBAL int* y, GLOBAL const int* x) { y[0] = x[y[0]]; }";
    /// let pick = Device::best()?.compile(&Source::portable("pick.pk", text))?.kernel("pick")?;
    /// assert!(pick.safety()?.checks.iter().any(|check| check.memory.as_deref() == Some("x")));
    /// # Ok::<(), polykern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Unsupported`, with the reason, if it has no safe form. `Grid` if its work items keep more
    /// than a CPU's stack holds, and those of [`Device::compile`](crate::Device::compile).
    pub fn safety(&self) -> Result<Safety> {
        let form = self.first_safe_form()?;
        let describe = |Check { problem, place: (file, line, column), memory, .. }| KeptCheck {
            problem,
            file,
            line,
            column,
            memory,
        };
        let checks = form.checklist.iter().flat_map(|list| list.checks.clone());
        Ok(Safety {
            requirements: form.requirements.clone(),
            checks: checks.map(describe).collect(),
            limits: form.code.limits().clone(),
        })
    }
}
