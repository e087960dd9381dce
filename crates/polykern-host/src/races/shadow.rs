//! The latest accesses to each word of memory, or to each byte where kernels tell those apart.

use std::collections::HashMap;

const PAGE: u64 = 1024;
/// Beyond so many, all are forgotten. That can hide a race, and never invents one.
const MOST_PAGES: usize = 16 << 10;

/// One access.
#[derive(Clone, Copy)]
pub(super) struct Trace {
    pub(super) group: u32,
    pub(super) time: u32,
    pub(super) place: u32,
    pub(super) lane: u16,
    pub(super) manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    /// Of local memory. Code that trusts warps has such accesses, and so do locks and loops of exchanges.
    Volatile,
    Atomic,
    /// An atomic one that locks and such loops are made of.
    Exchange,
}

impl Manner {
    pub(super) fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Exchange)
    }

    /// Whether the two may come in any order.
    pub(super) fn goes_with(self, other: Self) -> bool {
        self.is_atomic() && other.is_atomic()
            || matches!(
                (self, other),
                (Self::Volatile, Self::Exchange) | (Self::Exchange, Self::Volatile)
            )
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    /// The last that was not atomic, and its value.
    pub(super) write: Option<Trace>,
    pub(super) value: u32,
    /// The latest, and one that is not ordered before it.
    pub(super) reads: [Option<Trace>; 2],
    /// Likewise, of the atomic writes.
    pub(super) updates: [Option<Trace>; 2],
}

#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Vec<Cell>>,
    indices: HashMap<u64, usize>,
    /// The number and the index of the page that was used last.
    latest: Option<(u64, usize)>,
}

impl Shadow {
    /// The cell at an address, and its bytes, for an access that has `size` more from there on.
    pub(super) fn cell(&mut self, address: u64, size: u64) -> (&mut Cell, u64) {
        let number = address / PAGE;
        let index =
            self.latest.filter(|it| it.0 == number).map_or_else(|| self.find(number), |it| it.1);
        let page = &mut self.pages[index];
        if page.len() < PAGE as usize && (size < 4 || !address.is_multiple_of(4)) {
            let bytes =
                |cell: &Cell| cell.value.to_le_bytes().map(|it| Cell { value: it.into(), ..*cell });
            *page = page.iter().flat_map(bytes).collect();
        }
        let bytes = if page.len() < PAGE as usize { 4 } else { 1 };
        (&mut page[(address % PAGE / bytes) as usize], bytes)
    }

    fn find(&mut self, number: u64) -> usize {
        if self.pages.len() == MOST_PAGES {
            *self = Self::default();
        }
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.pages.push(vec![Cell::default(); PAGE as usize / 4]);
            self.pages.len() - 1
        });
        self.latest.insert((number, index)).1
    }
}
