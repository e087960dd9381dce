//! The order of a sort, and keys as its kernels see them: see `keys.h`.

use std::ops::Range;

use polykern::Result;

use crate::Number;
use crate::element::{Class, Element};
use crate::recipe::Recipe;
use crate::view::View;

pub(super) const DIGIT_BITS: usize = 8;
pub(super) const DIGITS: usize = 1 << DIGIT_BITS;

/// Which way a sort goes, and by which bits. Either way, equal keys keep their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    is_descending: bool,
    bits: Option<(u32, u32)>,
}

impl Order {
    /// The least key comes first. Floats go by [`f32::total_cmp`].
    pub const fn ascending() -> Self {
        Self { is_descending: false, bits: None }
    }

    /// The greatest key comes first.
    pub const fn descending() -> Self {
        Self { is_descending: true, bits: None }
    }

    /// Compares only these bits, and so saves a pass for each eight that are left out.
    ///
    /// They are the bits of the unsigned integer with the key's rank. That is a signed key with its
    /// top bit inverted, and likewise a float, but for a negative one, whose bits are all inverted.
    #[must_use]
    pub const fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }
}

pub(crate) struct Keys {
    pub(crate) view: View,
    pub(crate) flip: u64,
    pub(super) bits: Range<u32>,
    is_float: bool,
}

impl Keys {
    pub(crate) fn new<K: Number>(view: View, order: Order) -> Result<Self> {
        let width = 8 * size_of::<K>() as u32;
        let (start, end) = order.bits.unwrap_or((0, width));
        if start > end || end > width {
            bail!(
                Invalid,
                "the bits {start}..{end} are not among the {width} of `{}`",
                view.element.name
            );
        }
        let sign = u64::from(K::CLASS != Class::Unsigned) << (width - 1);
        let flip = if order.is_descending { !sign } else { sign };
        Ok(Self { view, flip, bits: start..end, is_float: K::CLASS == Class::Float })
    }

    pub(crate) fn recipe(&self, file: &'static str) -> Recipe {
        let key = Element::unsigned(self.view.element.size);
        Recipe::new(file).typedef("Key", key).constant("HAS_FLOAT_KEYS", self.is_float)
    }

    /// The lowest bit of each pass.
    pub(super) fn shifts(&self) -> impl ExactSizeIterator<Item = u32> {
        self.bits.clone().step_by(DIGIT_BITS)
    }
}
