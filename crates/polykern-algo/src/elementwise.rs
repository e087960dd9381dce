//! The algorithms in which no element depends on another's result.

use polykern::{Buffer, Grid, Pod, Result, Untyped, args};

use crate::call::Call;
use crate::element::Element;
use crate::expression::Terms;
use crate::recipe::Recipe;
use crate::sort::Keys;
use crate::tuning::GROUP;
use crate::view::View;
use crate::{Algorithms, Commands, Expr, Index, Input, Number, Order, Strategy};

/// The kernels of `permute.pk`, in their order.
#[derive(Clone, Copy)]
enum Move {
    Gather,
    Scatter,
}

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Writes each value of an [`Expr`]. `output` may be one of its operands.
    pub fn map<'a, T: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        output: &Buffer<T>,
    ) -> Result<()> {
        self.call("map", to, |call| call.map(&input.into_expr(), &call.view("output", output)?))
    }

    /// Sets `target[k]` to `source[indices[k]]`.
    ///
    /// An index past the end gives zero, and the next wait returns `OutOfBounds` with that index.
    pub fn gather<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        source: &Buffer<T>,
        indices: &Buffer<I>,
        target: &Buffer<T>,
    ) -> Result<()> {
        self.call("gather", to, |call| call.permute(Move::Gather, source, indices, target))
    }

    /// Sets `target[indices[k]]` to `source[k]`. An element with several sources gets each word from any of them.
    ///
    /// An index past the end is skipped, and the next wait returns `OutOfBounds` with that index.
    pub fn scatter<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        source: &Buffer<T>,
        indices: &Buffer<I>,
        target: &Buffer<T>,
    ) -> Result<()> {
        self.call("scatter", to, |call| call.permute(Move::Scatter, source, indices, target))
    }

    /// For each query, writes how many of the `sorted` keys come before it in the order of [`sort`](Self::sort).
    pub fn lower_bound<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        sorted: &Buffer<T>,
        queries: &Buffer<T>,
        places: &Buffer<I>,
    ) -> Result<()> {
        self.call("lower_bound", to, |call| {
            let sorted = Keys::new::<T>(call.view("sorted", sorted)?, Order::ascending())?;
            call.lower_bound(
                &sorted,
                &call.view("queries", queries)?,
                &call.view("places", places)?,
            )
        })
    }
}

impl Call<'_> {
    pub(crate) fn map(&mut self, input: &Expr, output: &View) -> Result<()> {
        let terms = Terms::new(self, input, Some(output))?;
        terms.expect_to_fill(output)?;
        // A processor's compiler vectorises across the work items.
        let run = if self.strategy() == Strategy::Serial {
            1
        } else {
            (16 / output.element.size).clamp(1, 8)
        };
        let recipe = Recipe::new("map.pk").term(terms.formula(Some(output.element)));
        let kernels = self.kernels(recipe.constant("ITEMS", GROUP).constant("RUN", run))?;
        let grid = Grid::groups(terms.len().div_ceil(GROUP * run), GROUP);
        // SAFETY: the kernel reads and writes only below the count of terms.
        unsafe { self.launch(&kernels[0], grid, &[&terms, output]) }
    }

    fn permute<T: Pod, I: Index>(
        &mut self,
        way: Move,
        source: &Buffer<T>,
        indices: &Buffer<I>,
        target: &Buffer<T>,
    ) -> Result<()> {
        let (source, indices) = (&self.view("source", source)?, &self.view("indices", indices)?);
        let target = &self.view("target", target)?;
        match way {
            Move::Gather => target.expect_len_of(indices)?,
            Move::Scatter => source.expect_len_of(indices)?,
        }
        target.expect_apart([source, indices])?;
        let word_size = source.word_size().min(target.word_size());
        let recipe = Recipe::new("permute.pk")
            .typedef("Index", indices.element)
            .typedef("Word", Element::unsigned(word_size))
            .constant("WORDS", source.element.size / word_size);
        let (kernels, len) = (self.kernels(recipe)?, indices.len());
        let [source, indices, target] = [source, indices, target].map(|view| Untyped(&view.bytes));
        self.run(
            &kernels[way as usize],
            Grid::cover(len),
            args![source, indices, target, len as u64],
        )
    }

    fn lower_bound(&mut self, sorted: &Keys, queries: &View, places: &View) -> Result<()> {
        places.expect_len_of(queries)?;
        places.expect_to_count(&sorted.view)?;
        places.expect_apart([&sorted.view, queries])?;
        let kernels = self.kernels(sorted.recipe("search.pk").typedef("Index", places.element))?;
        let [key_count, len] = [&sorted.view, queries].map(|it| it.len() as u64);
        // SAFETY: a search stays among the keys whatever their order, and each query has its place.
        unsafe {
            self.launch(
                &kernels[0],
                Grid::cover(queries.len()),
                &[&sorted.view, &key_count, queries, &len, &sorted.flip, places],
            )
        }
    }
}
