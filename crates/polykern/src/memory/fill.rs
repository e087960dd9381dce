//! Filling with an element of any size, on drivers that take only a few.

use polykern_core::Command;

use super::Region;
use crate::{Capability, Result};

/// A piece of a fill. Offsets count from the start of the block.
#[derive(Debug, PartialEq)]
enum Step<'a> {
    Repeat {
        offset: usize,
        size: usize,
        pattern: &'a [u8],
    },
    /// Copies the range's first `size` bytes to `offset`.
    Extend {
        offset: usize,
        size: usize,
    },
}

/// Hands `emit` the commands that fill `target` with copies of `element`.
pub(crate) fn for_each_fill_command(
    target: &Region,
    element: &[u8],
    mut emit: impl FnMut(&Command<'_>) -> Result<()>,
) -> Result<()> {
    let (buffer, start) = (target.raw_block(), target.offset());
    let (info, size) = (target.device().info(), target.size());
    let widest = info.max_fill_pattern;
    if info.has(Capability::AnyFillPattern) && element.len() <= widest && size > 0 {
        return emit(&Command::Fill { buffer, offset: start, size, pattern: element });
    }
    plan(start, size, element, widest, |step| {
        emit(&match step {
            Step::Repeat { offset, size, pattern } => {
                Command::Fill { buffer, offset, size, pattern }
            }
            Step::Extend { offset, size } => Command::Copy {
                source: buffer,
                source_offset: start,
                target: buffer,
                target_offset: offset,
                size,
            },
        })
    })
}

fn plan(
    start: usize,
    size: usize,
    element: &[u8],
    widest: usize,
    mut emit: impl FnMut(Step<'_>) -> Result<()>,
) -> Result<()> {
    /// No driver is faster with a longer pattern.
    const WIDEST: usize = 16;
    /// From here on, the widest pattern gains more than two further commands cost.
    const LONG: usize = if cfg!(test) { 64 } else { 4 << 20 };
    /// NVIDIA's OpenCL fills at full speed only from a multiple of this.
    const ROW: usize = if cfg!(test) { 32 } else { 512 };
    /// Copies of no more than this read from a GPU's cache.
    const LONGEST_COPY: usize = if cfg!(test) { 64 } else { 16 << 20 };

    if size == 0 {
        return Ok(());
    }
    let alignment = |sizes: usize| 1 << (sizes | widest | WIDEST).trailing_zeros();

    let width = alignment(start | size);
    let pattern: [u8; WIDEST] = std::array::from_fn(|i| element[i % element.len()]);
    // By Fine and Wilf's theorem, two periodic texts that agree this far agree everywhere.
    if (0..element.len() + width).all(|i| element[i % element.len()] == pattern[i % width]) {
        let short = &pattern[..width];
        if size < LONG || widest < WIDEST {
            return emit(Step::Repeat { offset: start, size, pattern: short });
        }
        let long: [u8; WIDEST] = std::array::from_fn(|i| short[i % width]);
        let (head, tail) = (start.next_multiple_of(ROW), (start + size) / WIDEST * WIDEST);
        let parts = [(start..head, short), (head..tail, &long[..]), (tail..start + size, short)];
        return parts.into_iter().filter(|(range, _)| !range.is_empty()).try_for_each(
            |(range, pattern)| {
                emit(Step::Repeat { offset: range.start, size: range.len(), pattern })
            },
        );
    }

    // Write one element in pieces, then keep doubling what is there.
    let width = alignment(start | element.len());
    for (index, pattern) in element.chunks(width).enumerate() {
        emit(Step::Repeat { offset: start + index * width, size: width, pattern })?;
    }
    let (mut filled, mut stamp) = (element.len(), 0);
    while filled < size {
        stamp = if filled <= LONGEST_COPY.max(element.len()) { filled } else { stamp };
        let added = stamp.min(size - filled);
        emit(Step::Extend { offset: start + filled, size: added })?;
        filled += added;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const UNTOUCHED: u8 = 9;

    /// The memory after the fill, and the count of commands.
    fn simulate(start: usize, count: usize, element: &[u8], widest: usize) -> (Vec<u8>, usize) {
        let total = count * element.len();
        let (mut memory, mut commands) = (vec![UNTOUCHED; start + total + 1], 0);
        let run = |step: Step<'_>| {
            commands += 1;
            match step {
                Step::Repeat { offset, size, pattern } => {
                    let width = pattern.len();
                    assert!(width.is_power_of_two() && width <= widest);
                    assert!(offset % width == 0 && size % width == 0 && size > 0);
                    let range = &mut memory[offset..offset + size];
                    range.chunks_mut(width).for_each(|chunk| chunk.copy_from_slice(pattern));
                }
                Step::Extend { offset, size } => {
                    assert!(start + size <= offset);
                    memory.copy_within(start..start + size, offset);
                }
            }
            Ok(())
        };
        plan(start, total, element, widest, run).unwrap();
        (memory, commands)
    }

    #[test]
    fn a_repeating_element_takes_one_command() {
        assert_eq!(simulate(0, 1000, &[0; 12], 4).1, 1);
        assert_eq!(simulate(3, 1000, &[0; 8], 4).1, 1);
        assert_eq!(simulate(32, 1000, &1.5f64.to_le_bytes(), 128).1, 1);
        // Or, if it is long, one for each end and a wide one between.
        assert_eq!(simulate(3, 1000, &[7], 128).1, 3);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn exactly_the_range_is_filled(
            start in 0..40usize,
            count in 0..40usize,
            unit in prop::collection::vec(0..2u8, 1..9),
            repeats in 1..5usize,
            widest in prop::sample::select(vec![1, 4, 128]),
        ) {
            let element = unit.repeat(repeats);
            let expected = [vec![UNTOUCHED; start], element.repeat(count), vec![UNTOUCHED]].concat();
            prop_assert_eq!(simulate(start, count, &element, widest).0, expected);
        }
    }
}
