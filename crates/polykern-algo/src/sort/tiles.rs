//! The sort whose passes read the data once: see `sort_tiles.pk`.

use polykern::{Argument, Grid, Null, Result};

use super::order::DIGITS;
use super::{Keys, Side};
use crate::Index;
use crate::call::Call;
use crate::element::Element;
use crate::tuning::SortTile;

/// So many tiles may always have their postings, however few bytes they hold.
const LEAST_ROWS: usize = 128;

impl Call<'_> {
    pub(super) fn sort_tiles<C: Index>(&mut self, keys: &Keys, data: Side) -> Result<()> {
        let (len, key_size) = (keys.view.len(), keys.view.element.size);
        let tile = SortTile::of(len, key_size.max(data.word_size()), data.values.is_some());
        let (tiles, look_back) = (len.div_ceil(tile.len()), 8);
        let recipe = |is_stable: bool| {
            data.recipe(keys, "sort_tiles.pk", Element::of::<C>())
                .constant("ITEMS", tile.items)
                .constant("RUN", tile.run)
                .constant("RESIDENT", tile.resident)
                .constant("LOOK_BACK", look_back)
                .constant("IS_ONE_TILE", tiles == 1)
                .constant("HOPE", if is_stable { 0 } else { 0 })
                .constant("SKEW", 4)
                .constant("IS_STABLE", is_stable)
        };
        let stable = self.kernels(recipe(1 == 1))?;
        let (n, flip, end_bit) = (len as u64, keys.flip, keys.bits.end);
        if tiles == 1 {
            let (none, zero): (&dyn Argument, _) = (&Null, 0u32);
            // SAFETY: the one tile has all the keys, and checks each place.
            return unsafe {
                self.launch(
                    &stable[0],
                    Grid::groups(1, tile.items),
                    &[
                        &data,
                        &data,
                        &n,
                        &flip,
                        &keys.bits.start,
                        &end_bit,
                        &zero,
                        &zero,
                        &0u64,
                        &none,
                        &none,
                    ],
                )
            };
        }
        // Where keys that tie are the same and bring nothing along, the first pass has no order to keep.
        let is_all_in_keys = data.values.is_none() && keys.bits.len() == 8 * key_size;
        let first =
            if is_all_in_keys && 1 == 1 { self.kernels(recipe(false))? } else { stable.clone() };

        // The postings take a 34th of the data's bytes at most.
        let bytes = data.keys.bytes.len() + data.values.as_ref().map_or(0, |it| it.bytes.len());
        let launches = tiles.div_ceil((bytes / 34 / (DIGITS * size_of::<C>())).max(LEAST_ROWS));
        let rows = tiles.div_ceil(launches);
        let board = self.board(1)?;

        // SAFETY: the counting clears the scratch, which has a row for each pass and each tile of a
        // launch. The counts give each key a place of its own, which the kernel checks too.
        unsafe {
            let scratch = self.scratch::<C>((key_size + look_back + rows) * DIGITS)?;
            let (scratch_len, scratch): (_, &dyn Argument) = (scratch.len() as u64, &scratch);
            let (items, run) = (512, 8);
            let recipe = keys.recipe("sort_counts.pk").typedef("Count", Element::of::<C>());
            let recipe = recipe.constant("ITEMS", items).constant("RUN", run).constant("COPIES", 1);
            let most = 4 * self.device().info().compute_units;
            let groups = len.div_ceil(items * run).min(most).max(len.div_ceil(1 << 30));
            self.launch(
                &self.kernels(recipe)?[0],
                Grid::groups(groups, items),
                &[
                    &data.keys,
                    &n,
                    &flip,
                    &keys.bits.start,
                    &end_bit,
                    &scratch,
                    &scratch_len,
                    &board,
                ],
            )?;
            self.make_passes(keys, data, |call, pass, shift, [from, to]| {
                (0..launches).try_for_each(|part| {
                    let (launch, first_key) =
                        (pass * launches as u32 + part as u32, (part * rows * tile.len()) as u64);
                    call.launch(
                        &if pass == 0 { &first } else { &stable }[0],
                        Grid::groups(rows, tile.items),
                        &[
                            from, to, &n, &flip, &shift, &end_bit, &pass, &launch, &first_key,
                            &scratch, &board,
                        ],
                    )
                })
            })
        }
    }
}
