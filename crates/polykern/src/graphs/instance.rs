//! Arguments that stay bound from one replay to the next, on drivers that bind them to a kernel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::backend;
use crate::compiling::Kernel;

/// An instance of a kernel. The steps that share one have equal arguments.
pub(super) struct Instance {
    pub(super) raw: Box<dyn backend::Kernel>,
    is_bound: AtomicBool,
}

impl Instance {
    /// One that is fit for new arguments: `old`, unless other steps share it. Where there is none,
    /// a step binds its arguments at each launch.
    pub(super) fn unbound(kernel: &Kernel, mut old: Option<Arc<Self>>) -> Option<Arc<Self>> {
        if let Some(own) = old.as_mut().and_then(Arc::get_mut) {
            own.is_bound = false.into();
            return old;
        }
        let raw = kernel.raw().keeps_arguments().then(|| kernel.new_instance())?.ok()?;
        Some(Arc::new(Self { raw, is_bound: false.into() }))
    }

    #[inline]
    pub(super) fn is_bound(&self) -> bool {
        self.is_bound.load(Ordering::Relaxed)
    }

    /// Notes that a launch has given it its arguments.
    pub(super) fn set_bound(&self) {
        self.is_bound.store(true, Ordering::Relaxed);
    }
}
