//! Scans, and the launches of every kernel whose tiles form a chain: see `chain.h`.

use polykern::{Argument, Buffer, Grid, Null, Pod, Result};

use crate::call::{Call, Pass};
use crate::expression::{Operator, Terms};
use crate::recipe::Recipe;
use crate::tuning::{BAND, SCAN_BATCH, ScanTile};
use crate::view::View;
use crate::{Algorithms, Commands, Expr, Input, Op};

/// What a scan writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scan {
    Inclusive,
    Exclusive,
    /// Only the total of all.
    Total,
}

/// How a chain's elements are shared out.
pub(crate) struct Chain {
    pub(crate) tiles: usize,
    pub(crate) items: usize,
    /// No less than that of the kernel's `Total`.
    pub(crate) total_size: usize,
}

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Writes the total of `input[..=k]` to `output[k]`. The two may be the same view.
    pub fn inclusive_scan<'a, T: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        output: &Buffer<T>,
        op: Op<'_>,
    ) -> Result<()> {
        self.call("inclusive_scan", to, |call| {
            call.scan_into(&input.into_expr(), &call.view("output", output)?, op, Scan::Inclusive)
        })
    }

    /// Writes the total of `input[..k]` to `output[k]`, and so the identity first. The two may be the same view.
    pub fn exclusive_scan<'a, T: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        output: &Buffer<T>,
        op: Op<'_>,
    ) -> Result<()> {
        self.call("exclusive_scan", to, |call| {
            call.scan_into(&input.into_expr(), &call.view("output", output)?, op, Scan::Exclusive)
        })
    }
}

impl Call<'_> {
    pub(crate) fn scan_into(
        &mut self,
        input: &Expr,
        output: &View,
        op: Op<'_>,
        scan: Scan,
    ) -> Result<()> {
        let terms = Terms::new(self, input, Some(output))?;
        terms.expect_to_fill(output)?;
        self.scan(&terms, op.on(output.element)?, output, scan)
    }

    /// `output` has an element for each that `scan` writes.
    pub(crate) fn scan(
        &mut self,
        terms: &Terms<'_>,
        operator: Operator,
        output: &View,
        scan: Scan,
    ) -> Result<()> {
        let recipe = Recipe::new("scan.pk")
            .term(terms.formula(Some(output.element)))
            .operator(operator)
            .constant("IS_INCLUSIVE", scan == Scan::Inclusive)
            .constant("IS_REDUCTION", scan == Scan::Total);
        // SAFETY: the kernel reads and writes only below the count of terms.
        unsafe { self.scan_tiles(recipe, output.element.size, terms.len(), &[terms, output]) }
    }

    /// Launches a recipe that includes `scan.h`, over `len` elements.
    ///
    /// # Safety
    ///
    /// Its `load`, `store` and `finish` stay inside `views`, and its `Total` has at most `total_size` bytes.
    pub(crate) unsafe fn scan_tiles(
        &mut self,
        recipe: Recipe,
        total_size: usize,
        len: usize,
        views: &[&dyn Pass],
    ) -> Result<()> {
        let tile = ScanTile::of(total_size);
        let recipe = recipe.constant("SIDE", tile.side).constant("RUN", tile.run);
        let (tiles, items) = (len.div_ceil(tile.len()), self.strategy().items(tile.items()));
        let chain = Chain { tiles, items, total_size };
        let is_staged = self.device().info().local_memory > ScanTile::LOCAL_BYTES;
        let recipe = recipe.constant("IS_STAGED", is_staged);
        // SAFETY: passed on to the caller.
        unsafe {
            match items {
                1 => self.scan_on_cores(recipe, chain, views),
                _ => self.chain(recipe.constant("RESIDENT", tile.resident), chain, views),
            }
        }
    }

    /// As [`chain`](Self::chain), for `scan_serial.h`.
    unsafe fn scan_on_cores(
        &mut self,
        recipe: Recipe,
        chain: Chain,
        views: &[&dyn Pass],
    ) -> Result<()> {
        let (tiles, batch) = (chain.tiles.max(1), SCAN_BATCH);
        let kernels = self.kernels(
            recipe.constant("ITEMS", 1usize).constant("BAND", BAND).constant("BATCH", batch),
        )?;
        let (batches, count) = (tiles.div_ceil(batch), tiles as u64);
        let cores = (batches / 2).min(self.device().info().compute_units);
        // SAFETY: there is a total for each tile, which is read only once its batch's state tells of it.
        unsafe {
            if cores < 2 {
                let none: &dyn Argument = &Null;
                return self.launch(
                    &kernels[0],
                    Grid::groups(1, 1),
                    &[views, &[&count, &none, &none, &1u32]].concat(),
                );
            }
            let (totals, states) =
                (self.scratch::<u8>(tiles * chain.total_size)?, self.scratch::<u32>(2 + batches)?);
            self.clear(&View::new("states", &states))?;
            [0u32, 1].iter().try_for_each(|is_second| {
                self.launch(
                    &kernels[0],
                    Grid::groups(cores, 1),
                    &[views, &[&count, &totals, &states, is_second]].concat(),
                )
            })
        }
    }

    /// Launches a recipe that includes `chain.h`.
    ///
    /// # Safety
    ///
    /// With so many tiles, or with one if there is none, its kernel stays inside `views`.
    pub(crate) unsafe fn chain(
        &mut self,
        recipe: Recipe,
        chain: Chain,
        views: &[&dyn Pass],
    ) -> Result<()> {
        let Chain { tiles, items, total_size } = chain;
        let recipe = recipe.constant("ITEMS", items).constant("BAND", BAND);
        let (kernels, grid) = (self.kernels(recipe)?, Grid::groups(tiles.max(1), items));
        let board = self.board((tiles + tiles.div_ceil(BAND)) * total_size.div_ceil(4))?;

        // SAFETY: the board, or the totals, have room for each tile. A tile reads only the totals of
        // those before it, which the first launch has written.
        unsafe {
            let [accumulate, kernel] = &kernels[..] else {
                return self.launch(&kernels[0], grid, &[views, &[&board]].concat());
            };
            let (totals, earlier) =
                (self.scratch::<u8>(tiles.max(1) * total_size)?, tiles.saturating_sub(1));
            if earlier > 0 {
                self.launch(
                    kernel,
                    Grid::groups(earlier, items),
                    &[views, &[&totals, &0u32]].concat(),
                )?;
            }
            if earlier > 1 {
                self.launch(accumulate, Grid::groups(1, 1), &[&totals, &(earlier as u64)])?;
            }
            self.launch(kernel, grid, &[views, &[&totals, &1u32]].concat())
        }
    }
}
