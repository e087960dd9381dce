//! The sort in which no group waits for another: see `sort_chunks.pk`.

use polykern::{Argument, Grid, Result};

use super::order::DIGITS;
use super::{Keys, Side};
use crate::call::{Call, Pass};
use crate::element::Element;
use crate::scan::Scan;
use crate::view::View;
use crate::{Index, Input, Op, Strategy};

impl Call<'_> {
    pub(super) fn sort_chunks<C: Index>(&mut self, keys: &Keys, data: Side) -> Result<()> {
        let (len, units) = (keys.view.len(), self.device().info().compute_units.max(1));
        let (items, most_chunks) =
            if self.strategy() == Strategy::Serial { (1, 4 * units) } else { (32, 256 * units) };
        // A chunk's counts take a 40th of its keys' bytes at most.
        let span =
            len.div_ceil(most_chunks).max(40 * DIGITS * size_of::<C>() / keys.view.element.size);
        let chunks = len.div_ceil(span);
        let kernels = self.kernels(data.recipe(keys, "sort_chunks.pk", Element::of::<C>()))?;
        let (grid, sizes) =
            (Grid::groups(chunks.div_ceil(items), items), [len, span, chunks].map(|it| it as u64));

        // SAFETY: each chunk writes its own counts. Scanned, they give each key a place of its own,
        // which the kernel checks too.
        unsafe {
            let counts = self.scratch::<C>(DIGITS * chunks)?;
            let (terms, places) = (Input::<C>::into_expr(&counts), View::new("counts", &counts));
            let counts: &dyn Argument = &counts;
            self.make_passes(keys, data, |call, _, shift, [from, to]| {
                let pass: [&dyn Pass; 7] =
                    [&sizes[0], &keys.flip, &shift, &keys.bits.end, &sizes[1], &sizes[2], &counts];
                call.launch(&kernels[0], grid, &[&[&from.keys as &dyn Pass], &pass[..]].concat())?;
                call.scan_into(&terms, &places, Op::Sum, Scan::Exclusive)?;
                call.launch(&kernels[1], grid, &[&[from as &dyn Pass, to], &pass[..]].concat())
            })
        }
    }
}
