//! The table that kernels read, as `qrng.h` describes it.
//!
//! Until Owen's scramble, a coordinate is an affine function of the index's bits whatever the
//! construction and the order, so one kind of table serves them all.

use crate::owen::Key;
use crate::sequence::BITS;
use crate::{Layout, Sequence};

const DIGIT_ENTRIES: usize = 16 * BITS / 4;
const ENTRIES: usize = DIGIT_ENTRIES + BITS;

/// The table for the kernel that writes `layout`.
pub(crate) fn build(sequence: &Sequence, layout: Layout) -> Vec<u32> {
    let dimensions = (0..sequence.dimensions()).map(|dimension| entries(sequence, dimension));
    match layout {
        Layout::DimensionMajor => dimensions.flatten().collect(),
        Layout::PointMajor => {
            let pitch = sequence.dimensions().next_multiple_of(4);
            let mut table = vec![0; ENTRIES * pitch];
            for (dimension, entries) in dimensions.enumerate() {
                let column = dimension % 4 * (pitch / 4) + dimension / 4;
                table.chunks_mut(pitch).zip(entries).for_each(|(row, entry)| row[column] = entry);
            }
            table
        }
    }
}

fn entries(sequence: &Sequence, dimension: usize) -> [u32; ENTRIES] {
    let key = sequence.key(dimension);
    let linear = |index| match (sequence.linear(dimension, index), key) {
        (integer, None) => integer,
        (integer, Some(_)) => integer.reverse_bits(),
    };
    // A look-up takes one entry for each digit. So only the first digit's hold the origin, and the
    // key costs no room: the next three hold its halves, which cancel.
    let (origin, Key { factor, term }) = (linear(0), key.unwrap_or_default());
    let zeros = [origin, factor, term, factor ^ term, 0, 0, 0, 0];
    std::array::from_fn(|entry| match entry {
        ..DIGIT_ENTRIES => {
            zeros[entry / 16] ^ origin ^ linear((entry as u32 % 16) << (entry / 16 * 4))
        }
        _ => origin ^ linear(u32::MAX >> (ENTRIES - 1 - entry)),
    })
}
