//! The table that kernels read, as `qrng.h` describes it.
//!
//! A coordinate is an affine function of the index's bits whatever the construction, order and
//! scramble, so one kind of table serves them all.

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
    let integer =
        |index: u32| sequence.integer(dimension, index.into()).expect("the dimension is in range");
    let origin = integer(0);
    std::array::from_fn(|entry| match entry {
        // A look-up takes one entry for each digit, so only the first digit's hold the origin.
        0..16 => integer(entry as u32),
        16..DIGIT_ENTRIES => origin ^ integer((entry as u32 % 16) << (entry / 16 * 4)),
        _ => origin ^ integer(u32::MAX >> (ENTRIES - 1 - entry)),
    })
}
