//! The sort whose passes read the data once: see `sort_tiles.pk`.

use polykern::{Argument, Buffer, Grid, Null, Result};

use super::order::DIGITS;
use super::{Keys, Side};
use crate::Index;
use crate::call::{Call, Pass};
use crate::element::Element;
use crate::tuning::{SORT_LOOK_BACK, SortTile};

/// So many tiles may always have their postings, however few bytes they hold.
const LEAST_ROWS: usize = 128;

impl Call<'_> {
    /// A `C` holds any place among the keys, with two bits to spare.
    pub(super) fn sort_tiles<C: Index>(&mut self, keys: &Keys, data: Side) -> Result<()> {
        let (len, key_size) = (keys.view.len(), keys.view.element.size);
        let tile = SortTile::of(
            len,
            key_size.max(data.word_size()),
            data.values.is_some(),
            size_of::<C>(),
        );
        let tiles = len.div_ceil(tile.len());
        let recipe = data
            .recipe(keys, "sort_tiles.pk", Element::of::<C>())
            .constant("ITEMS", tile.items)
            .constant("RUN", tile.run)
            .constant("RESIDENT", tile.resident)
            .constant("LOOK_BACK", SORT_LOOK_BACK)
            .constant("IS_ONE_TILE", tiles == 1);
        let (kernels, n, flip, end_bit) =
            (self.kernels(recipe)?, len as u64, keys.flip, keys.bits.end);
        if tiles == 1 {
            let (none, shift): (&dyn Argument, _) = (&Null, keys.bits.start);
            let given: &[&dyn Pass] =
                &[&data, &data, &n, &flip, &shift, &end_bit, &0u32, &0u32, &0u64, &none, &none];
            // SAFETY: the one tile has all the keys, and writes only below their count.
            return unsafe { self.launch(&kernels[0], Grid::groups(1, tile.items), given) };
        }

        // The postings take a 34th of the data's bytes at most.
        let bytes = data.keys.bytes.len() + data.values.as_ref().map_or(0, |it| it.bytes.len());
        let parts = tiles.div_ceil((bytes / 34 / (DIGITS * size_of::<C>())).max(LEAST_ROWS));
        let (rows, board) = (tiles.div_ceil(parts), self.board(1)?);

        // SAFETY: the counting clears the scratch, which has a row for each pass and each tile of a
        // launch. The counts give each key a place of its own, which the kernel bounds too.
        unsafe {
            let scratch = self.scratch::<C>((key_size + SORT_LOOK_BACK + rows) * DIGITS)?;
            self.count_digits(keys, &scratch, &board)?;
            let (scratch, grid): (&dyn Argument, _) = (&scratch, Grid::groups(rows, tile.items));
            self.make_passes(keys, data, |call, pass, shift, [from, to]| {
                (0..parts).try_for_each(|part| {
                    let (launch, first_key) =
                        (pass * parts as u32 + part as u32, (part * rows * tile.len()) as u64);
                    let given: &[&dyn Pass] = &[
                        from, to, &n, &flip, &shift, &end_bit, &pass, &launch, &first_key,
                        &scratch, &board,
                    ];
                    call.launch(&kernels[0], grid, given)
                })
            })
        }
    }

    /// # Safety
    ///
    /// `scratch` has a row for each byte of a key, and there is a board.
    unsafe fn count_digits<C: Index>(
        &mut self,
        keys: &Keys,
        scratch: &Buffer<C>,
        board: &Option<Buffer<u64>>,
    ) -> Result<()> {
        let (tile, len) = (SortTile::COUNTING, keys.view.len());
        let recipe = keys.recipe("sort_counts.pk").typedef("Count", Element::of::<C>());
        let kernels =
            self.kernels(recipe.constant("ITEMS", tile.items).constant("RUN", tile.run))?;
        let most = tile.resident * self.device().info().compute_units;
        let groups = len.div_ceil(tile.len()).min(most).max(len.div_ceil(1 << 30));
        let (n, scratch_len, scratch): (_, _, &dyn Argument) =
            (len as u64, scratch.len() as u64, scratch);
        let Keys { view, flip, bits, .. } = keys;
        let given: &[&dyn Pass] =
            &[view, &n, flip, &bits.start, &bits.end, &scratch, &scratch_len, board];
        // SAFETY: passed on to the caller.
        unsafe { self.launch(&kernels[0], Grid::groups(groups, tile.items), given) }
    }
}
