//! Select, partition and unique. All keep the order.

use polykern::{Buffer, Pod, Result};

use crate::call::Call;
use crate::expression::{Role, Terms};
use crate::recipe::Recipe;
use crate::scan::Chain;
use crate::tuning::SelectTile;
use crate::view::View;
use crate::{Algorithms, Commands, Expr, Index, Number};

/// Larger elements are read twice, and not kept in local memory.
const MOST_STAGED_BYTES: usize = 16;

struct Outputs {
    selected: View,
    rest: Option<View>,
    count: View,
}

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Copies each element `a` for which `keep` holds to the front of `selected`, and writes how many.
    ///
    /// `selected` is at least as long as `input`, and keeps its other elements.
    ///
    /// ```
    /// # use polykern_algo::Algorithms;
    /// # let device = polykern::Device::best()?;
    /// # let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    /// let (x, odd, count) = (queue.upload(&[3, 4, 5])?, queue.zeros(3)?, queue.zeros::<u32>(1)?);
    /// algo.select(&queue, &x, "a % 2 != 0", &odd, &count)?;
    /// assert_eq!((queue.download(&odd)?, queue.download(&count)?), (vec![3, 5, 0], vec![2]));
    /// # Ok::<(), polykern::Error>(())
    /// ```
    pub fn select<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: &Buffer<T>,
        keep: impl Into<Expr>,
        selected: &Buffer<T>,
        count: &Buffer<I>,
    ) -> Result<()> {
        self.call("select", to, |call| {
            let (selected, count) = (call.view("selected", selected)?, call.view("count", count)?);
            call.select(
                View::new("input", input),
                keep.into(),
                &Outputs { selected, rest: None, count },
                false,
            )
        })
    }

    /// As [`select`](Self::select), and copies the other elements to the front of `rest`.
    pub fn partition<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: &Buffer<T>,
        keep: impl Into<Expr>,
        selected: &Buffer<T>,
        rest: &Buffer<T>,
        count: &Buffer<I>,
    ) -> Result<()> {
        self.call("partition", to, |call| {
            let (selected, count) = (call.view("selected", selected)?, call.view("count", count)?);
            let outputs = Outputs { selected, rest: Some(call.view("rest", rest)?), count };
            call.select(View::new("input", input), keep.into(), &outputs, false)
        })
    }

    /// Selects the first of each run of equal numbers, as [`Vec::dedup`] does.
    pub fn unique<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: &Buffer<T>,
        selected: &Buffer<T>,
        count: &Buffer<I>,
    ) -> Result<()> {
        self.call("unique", to, |call| {
            let (selected, count) = (call.view("selected", selected)?, call.view("count", count)?);
            let outputs = Outputs { selected, rest: None, count };
            call.select(View::new("input", input), Expr::fixed("a == b"), &outputs, true)
        })
    }

    /// Selects all but each element `b` that is the `same` as the element `a` just before it.
    pub fn unique_by<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: &Buffer<T>,
        same: impl Into<Expr>,
        selected: &Buffer<T>,
        count: &Buffer<I>,
    ) -> Result<()> {
        self.call("unique_by", to, |call| {
            let (selected, count) = (call.view("selected", selected)?, call.view("count", count)?);
            call.select(
                View::new("input", input),
                same.into(),
                &Outputs { selected, rest: None, count },
                true,
            )
        })
    }
}

impl Call<'_> {
    fn select(
        &mut self,
        input: View,
        test: Expr,
        outputs: &Outputs,
        drops_repeats: bool,
    ) -> Result<()> {
        let (Outputs { selected, rest, count }, element) = (outputs, input.element);
        let test = match drops_repeats {
            true => test.led_by("a", Role::Previous, input.clone()).led_by("b", Role::Each, input),
            false => test.led_by("a", Role::Each, input),
        };
        let terms = Terms::new(self, &test, None)?;
        count.expect_single()?;
        count.expect_to_count(terms.lead)?;
        count.expect_apart(terms.views().chain([selected]).chain(rest))?;
        selected.expect_apart(rest)?;
        for output in [selected].into_iter().chain(rest) {
            output.expect_room_for(terms.lead)?;
            output.expect_apart(terms.views())?;
        }

        let stages_elements = element.size <= MOST_STAGED_BYTES;
        let tile = SelectTile::of(
            self.strategy(),
            if stages_elements { element.size } else { MOST_STAGED_BYTES },
        );
        let recipe = Recipe::new("select.pk")
            .term(terms.formula(None))
            .typedef("Element", element)
            .typedef("Index", count.element)
            .constant("RUN", tile.run)
            .constant("RESIDENT", SelectTile::RESIDENT)
            .constant("ROUNDS", tile.rounds)
            .constant("STAGES_ELEMENTS", stages_elements)
            .constant("KEEPS_REST", rest.is_some())
            .constant("DROPS_REPEATS", drops_repeats);
        let chain = Chain {
            tiles: terms.len().div_ceil(tile.len()),
            items: tile.items,
            total_size: count.element.size,
        };
        // SAFETY: an element goes to an index no greater than its own, and the outputs have that one.
        unsafe {
            self.chain(recipe, chain, &[&terms, selected, rest.as_ref().unwrap_or(selected), count])
        }
    }
}
