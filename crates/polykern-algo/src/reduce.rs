//! Reductions: of everything, of segments, and of runs of equal keys.

use polykern::{Buffer, Grid, Pod, Result, Untyped, args};

use crate::call::Call;
use crate::element::Element;
use crate::expression::{Operator, Role, Terms};
use crate::recipe::Recipe;
use crate::scan::Scan;
use crate::tuning::{GROUP, REDUCTION_ROWS, reduction_span, team_size};
use crate::view::View;
use crate::{Algorithms, Commands, Expr, Index, Input, Number, Op};

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Combines all of `input` into the one element of `result`. Of nothing, that is the identity.
    pub fn reduce<'a, T: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        result: &Buffer<T>,
        op: Op<'_>,
    ) -> Result<()> {
        self.call("reduce", to, |call| {
            call.reduce(&input.into_expr(), &call.view("result", result)?, op)
        })
    }

    /// The sum of the products of `a` and `b`.
    pub fn dot<'a, T: Number>(
        &self,
        to: impl Into<Commands<'a>>,
        a: &Buffer<T>,
        b: &Buffer<T>,
        result: &Buffer<T>,
    ) -> Result<()> {
        let products = Expr::fixed("a * b").led_by("b", Role::Each, View::new("b", b));
        let products = products.led_by("a", Role::Each, View::new("a", a));
        self.call("dot", to, |call| call.reduce(&products, &call.view("result", result)?, Op::Sum))
    }

    /// The index of the first least element. It passes over NaNs, and gives `I::MAX` if nothing is left.
    pub fn argmin<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        index: &Buffer<I>,
    ) -> Result<()> {
        self.call("argmin", to, |call| {
            call.find(&input.into_expr(), Element::of::<T>(), &call.view("index", index)?, Op::Min)
        })
    }

    /// As [`argmin`](Self::argmin), for the first greatest.
    pub fn argmax<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        index: &Buffer<I>,
    ) -> Result<()> {
        self.call("argmax", to, |call| {
            call.find(&input.into_expr(), Element::of::<T>(), &call.view("index", index)?, Op::Max)
        })
    }

    /// Reduces `input[offsets[k]..offsets[k + 1]]` into `results[k]`.
    ///
    /// Offsets that go back, or past the end, read nothing outside `input`. The next wait returns
    /// `OutOfBounds` for them.
    pub fn segmented_reduce<'a, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        input: impl Input<T>,
        offsets: &Buffer<I>,
        results: &Buffer<T>,
        op: Op<'_>,
    ) -> Result<()> {
        self.call("segmented_reduce", to, |call| {
            let (offsets, results) =
                (call.view("offsets", offsets)?, call.view("results", results)?);
            call.reduce_segments(&input.into_expr(), &offsets, &results, op)
        })
    }

    /// For each run of equal `keys`, writes its first key and the total of its `values`. The count
    /// of runs goes to `count`. Both outputs are at least as long as `keys`.
    #[expect(clippy::too_many_arguments, reason = "it has two inputs and three outputs")]
    pub fn reduce_by_key<'a, K: Number, T: Pod, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        values: impl Input<T>,
        run_keys: &Buffer<K>,
        run_totals: &Buffer<T>,
        count: &Buffer<I>,
        op: Op<'_>,
    ) -> Result<()> {
        self.call("reduce_by_key", to, |call| {
            let (keys, count) = (call.view("keys", keys)?, call.view("count", count)?);
            let runs = [call.view("run_keys", run_keys)?, call.view("run_totals", run_totals)?];
            call.reduce_by_key(&keys, &values.into_expr(), &runs, &count, op)
        })
    }
}

impl Call<'_> {
    fn reduce(&mut self, input: &Expr, result: &View, op: Op<'_>) -> Result<()> {
        let (terms, operator) = (Terms::new(self, input, None)?, op.on(result.element)?);
        result.expect_single()?;
        result.expect_apart(terms.views())?;
        match operator.is_commutative {
            true => self.fold(&terms, result.element, operator, result, false),
            false => self.scan(&terms, operator, result, Scan::Total),
        }
    }

    fn find(&mut self, input: &Expr, element: Element, index: &View, op: Op<'_>) -> Result<()> {
        let terms = Terms::new(self, input, None)?;
        index.expect_single()?;
        index.expect_to_count(terms.lead)?;
        index.expect_apart(terms.views())?;
        self.fold(&terms, element, op.on(element)?, index, true)
    }

    /// `result` has one element.
    fn fold(
        &mut self,
        terms: &Terms<'_>,
        element: Element,
        operator: Operator,
        result: &View,
        finds_index: bool,
    ) -> Result<()> {
        let total_size =
            if finds_index { 2 * element.size.max(result.element.size) } else { element.size };
        // A lone work item keeps a total for each column in local memory.
        let has_room = 1024 * total_size <= self.device().info().local_memory;
        let items = if has_room { self.strategy().items(GROUP) } else { GROUP };
        let recipe = Recipe::new("reduce.pk")
            .term(terms.formula(Some(element)))
            .operator(operator)
            .typedef("Result", result.element)
            .constant("FINDS_INDEX", finds_index)
            .constant("ITEMS", items)
            .constant("ROWS_IN_FLIGHT", REDUCTION_ROWS);
        let (kernels, span) = (self.kernels(recipe)?, reduction_span(terms.len()));
        let (groups, board) = (terms.len().div_ceil(span).max(1), self.board(0)?);

        // SAFETY: each group reads its span of the terms, and writes its own total before that is read.
        unsafe {
            let partials = match groups {
                1 => result.allocation().clone(),
                _ => self.scratch::<u8>(groups * total_size)?,
            };
            let (span, count) = (span as u64, groups as u32);
            self.launch(
                &kernels[0],
                Grid::groups(groups, items),
                &[terms, &span, result, &partials, &board],
            )?;
            match kernels.get(1).filter(|_| groups > 1) {
                Some(last) => {
                    self.launch(last, Grid::groups(1, items), &[&partials, &count, result])
                }
                None => Ok(()),
            }
        }
    }

    fn reduce_segments(
        &mut self,
        input: &Expr,
        offsets: &View,
        results: &View,
        op: Op<'_>,
    ) -> Result<()> {
        let (terms, operator) = (Terms::new(self, input, None)?, op.on(results.element)?);
        offsets.expect_edges_of(results)?;
        results.expect_apart(terms.views().chain([offsets]))?;
        let (segments, len) = (results.len(), terms.len() as u64);
        let team = team_size(terms.len() / segments.max(1));
        let recipe = Recipe::new("segments.pk")
            .term(terms.formula(Some(results.element)))
            .operator(operator)
            .typedef("Index", offsets.element)
            .constant("ITEMS", GROUP)
            .constant("TEAM", team);
        let reduce = self.kernels(recipe)?;
        let check = self.kernels(Recipe::new("offsets.pk").typedef("Index", offsets.element))?;

        self.run(
            &check[0],
            Grid::cover(segments),
            args![Untyped(&offsets.bytes), segments as u64, len],
        )?;
        let grid = Grid::groups((segments * team).div_ceil(GROUP), GROUP);
        // SAFETY: there is one offset more than there are results, and the kernel clamps each.
        unsafe { self.launch(&reduce[0], grid, &[&terms, offsets, &(segments as u64), results]) }
    }

    fn reduce_by_key(
        &mut self,
        keys: &View,
        values: &Expr,
        [run_keys, run_totals]: &[View; 2],
        count: &View,
        op: Op<'_>,
    ) -> Result<()> {
        let (terms, element) = (Terms::new(self, values, Some(keys))?, run_totals.element);
        terms.lead.expect_len_of(keys)?;
        run_keys.expect_room_for(keys)?;
        run_totals.expect_room_for(keys)?;
        count.expect_single()?;
        count.expect_to_count(keys)?;
        let outputs = [run_keys, run_totals, count];
        for (at, output) in outputs.iter().enumerate() {
            output
                .expect_apart(terms.views().chain([keys]).chain(outputs[..at].iter().copied()))?;
        }
        let recipe = Recipe::new("reduce_by_key.pk")
            .term(terms.formula(Some(element)))
            .operator(op.on(element)?)
            .typedef("Key", keys.element)
            .typedef("Index", count.element);
        // The count's type must not change the order, so a total is taken to have a `u64`.
        let total_size = (element.align.max(8) + element.size).next_multiple_of(8);
        // SAFETY: there are no more runs than keys, and the outputs have room for so many.
        unsafe {
            self.scan_tiles(
                recipe,
                total_size,
                keys.len(),
                &[&terms, keys, run_keys, run_totals, count],
            )
        }
    }
}
