//! Stable radix sorts, from the least significant digit on.

mod chunks;
mod order;
mod tiles;

use polykern::{Argument, Buffer, Pod, Result};

pub(crate) use self::order::Keys;
pub use self::order::Order;
use crate::call::{Call, Pass};
use crate::element::Element;
use crate::recipe::Recipe;
use crate::view::View;
use crate::{Algorithms, Commands, Expr, Index, Number, Strategy};

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Sorts in place, from the least key on. Floats go by [`f32::total_cmp`].
    pub fn sort<'a, K: Number>(&self, to: impl Into<Commands<'a>>, keys: &Buffer<K>) -> Result<()> {
        self.sort_with(to, keys, Order::ascending())
    }

    /// As [`sort`](Self::sort), in any [`Order`].
    pub fn sort_with<'a, K: Number>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        order: Order,
    ) -> Result<()> {
        self.call("sort", to, |call| {
            call.sort(&Keys::new::<K>(call.view("keys", keys)?, order)?, None)
        })
    }

    /// Sorts `keys` in place, and moves each value with its key. Those of equal keys keep their order.
    pub fn sort_by_key<'a, K: Number, V: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        values: &Buffer<V>,
    ) -> Result<()> {
        self.sort_by_key_with(to, keys, values, Order::ascending())
    }

    /// As [`sort_by_key`](Self::sort_by_key), in any [`Order`].
    pub fn sort_by_key_with<'a, K: Number, V: Pod>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        values: &Buffer<V>,
        order: Order,
    ) -> Result<()> {
        self.call("sort_by_key", to, |call| {
            let (keys, values) = (call.view("keys", keys)?, call.view("values", values)?);
            values.expect_len_of(&keys)?;
            values.expect_apart([&keys])?;
            call.sort(&Keys::new::<K>(keys, order)?, Some(&values))
        })
    }

    /// Writes the indices of `keys` in the order in which a stable sort would put them. The keys stay as they are.
    pub fn argsort<'a, K: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        indices: &Buffer<I>,
    ) -> Result<()> {
        self.argsort_with(to, keys, indices, Order::ascending())
    }

    /// As [`argsort`](Self::argsort), in any [`Order`].
    pub fn argsort_with<'a, K: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        keys: &Buffer<K>,
        indices: &Buffer<I>,
        order: Order,
    ) -> Result<()> {
        self.call("argsort", to, |call| {
            let (keys, indices) = (call.view("keys", keys)?, call.view("indices", indices)?);
            indices.expect_len_of(&keys)?;
            indices.expect_to_count(&keys)?;
            indices.expect_apart([&keys])?;
            // SAFETY: the copy fills it.
            let copy = Keys::new::<K>(unsafe { call.scratch_like(&keys) }?, order)?;
            call.copy(&keys, &copy.view)?;
            call.map(&Expr::fixed("i"), &indices)?;
            call.sort(&copy, Some(&indices))
        })
    }
}

/// What a pass reads or writes: keys, and as many values or none.
#[derive(Clone)]
struct Side {
    keys: View,
    values: Option<View>,
}

impl Side {
    /// The bytes of the words in which values are moved.
    fn word_size(&self) -> usize {
        self.values.as_ref().map_or(1, View::word_size)
    }

    /// `count` must hold any place among the keys.
    fn recipe(&self, keys: &Keys, file: &'static str, count: Element) -> Recipe {
        let value_size = self.values.as_ref().map_or(0, |it| it.element.size);
        keys.recipe(file)
            .typedef("Count", count)
            .typedef("Word", Element::unsigned(self.word_size()))
            .constant("VALUE_WORDS", value_size / self.word_size())
    }
}

impl Pass for Side {
    fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>) {
        self.keys.pass(args);
        self.values.as_ref().unwrap_or(&self.keys).pass(args);
    }
}

impl Call<'_> {
    fn sort(&mut self, keys: &Keys, values: Option<&View>) -> Result<()> {
        let data = Side { keys: keys.view.clone(), values: values.cloned() };
        // The top two bits of a count tell a state, and the last tiles reach past the end.
        match (self.strategy(), keys.view.len()) {
            (_, len) if len < 2 || keys.bits.is_empty() => Ok(()),
            (Strategy::SinglePass, ..0x3f00_0000) => self.sort_tiles::<u32>(keys, data),
            (Strategy::SinglePass, _) => self.sort_tiles::<u64>(keys, data),
            (_, ..=0xffff_ffff) => self.sort_chunks::<u32>(keys, data),
            _ => self.sort_chunks::<u64>(keys, data),
        }
    }

    /// # Safety
    ///
    /// The call writes each element before it reads it.
    unsafe fn scratch_like(&self, view: &View) -> Result<View> {
        // SAFETY: passed on to the caller.
        Ok(View::over("scratch", view.element, unsafe { self.scratch(view.bytes.len()) }?))
    }

    /// Has `pass` move the data to and fro, and leaves it where it was. A pass gets its number,
    /// its lowest bit, and the side to read before the side to write.
    ///
    /// # Safety
    ///
    /// Each pass writes all of its second side.
    unsafe fn make_passes(
        &mut self,
        keys: &Keys,
        data: Side,
        mut pass: impl FnMut(&mut Self, u32, u32, &[Side; 2]) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the first pass fills it.
        let like = |view| unsafe { self.scratch_like(view) };
        let spare =
            Side { keys: like(&data.keys)?, values: data.values.as_ref().map(like).transpose()? };
        let mut sides = [data, spare];
        for (number, shift) in (0..).zip(keys.shifts()) {
            pass(self, number, shift, &sides)?;
            sides.reverse();
        }
        if keys.shifts().len() % 2 == 1 {
            let [spare, data] = &sides;
            self.copy(&spare.keys, &data.keys)?;
            spare.values.iter().zip(&data.values).try_for_each(|(from, to)| self.copy(from, to))?;
        }
        Ok(())
    }
}
