use polykern_core::SamplerInfo;

use crate::{Addressing, Filter};

/// How a kernel reads an [`Image`](crate::Image): the argument for a `sampler_t`. It is a plain
/// value, which suits every device.
///
/// ```
/// use polykern::{Addressing, Sampler};
///
/// const TILED: Sampler = Sampler::linear().normalized().addressing(Addressing::Repeat);
/// assert_ne!(TILED, Sampler::default());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Sampler(pub(crate) SamplerInfo);

impl Sampler {
    /// Takes positions in pixels, and clamps them to the edge.
    pub const fn new(filter: Filter) -> Self {
        Self(SamplerInfo::new(filter))
    }

    /// [`new`](Self::new) with [`Filter::Nearest`], which is the default.
    pub const fn nearest() -> Self {
        Self::new(Filter::Nearest)
    }

    /// [`new`](Self::new) with [`Filter::Linear`].
    pub const fn linear() -> Self {
        Self::new(Filter::Linear)
    }

    /// Takes positions from 0 to 1 across the image.
    pub const fn normalized(mut self) -> Self {
        self.0.is_normalized = true;
        self
    }

    /// Sets what lies outside the image.
    pub const fn addressing(mut self, addressing: Addressing) -> Self {
        self.0.addressing = addressing;
        self
    }
}
