//! Any range of points, in either layout and as any type.

use std::ops::Range;

use polykern::{ErrorKind, Result};
use polykern_qrng::{Generator, Layout, Order, Sequence};

use crate::harness::{LAYOUTS, PERIOD, expected, probability, rigs};

/// Dimensions and points that meet each edge: of a packet, a span, a tile and the period.
fn shapes() -> impl Iterator<Item = (usize, Range<u64>)> {
    let ranges =
        [(0, 0), (5, 1), (2, 3), (127, 37), (4093, 131), (PERIOD - 1031, 1031), (PERIOD, 0)];
    let short = [1, 2, 3, 4, 5, 33].into_iter().flat_map(move |d| ranges.map(|range| (d, range)));
    let long = [(1, (3, 70_001)), (3, ((1 << 31) - 9999, 20_002)), (257, (65_001, 701))];
    short.chain(long).map(|(dimensions, (first, count))| (dimensions, first..first + count))
}

#[test]
fn every_shape_holds_the_sequences_own_points() -> Result<()> {
    for ((dimensions, points), is_owen) in shapes().flat_map(|it| [(it.clone(), false), (it, true)])
    {
        let linear = Sequence::niederreiter(dimensions)?.with_order(Order::Gray).scrambled(3);
        let sequence = if is_owen { linear.owen_scrambled(4) } else { linear };
        for layout in LAYOUTS {
            let integers = expected(&sequence, points.clone(), layout);
            let doubles: Vec<_> = integers.iter().copied().map(probability).collect();
            let len = integers.len();
            for rig in rigs() {
                let case =
                    format!("{}, {dimensions} x {points:?}, {layout:?}, {is_owen}", rig.device);
                let generator = rig.generator(&sequence).with_layout(layout);
                let drawn = rig.draw(&generator, Generator::integers, points.clone(), len);
                assert!(drawn == integers, "{case}");
                // A packet holds half as many doubles.
                if rig.has_f64() && !is_owen {
                    let drawn =
                        rig.draw::<f64>(&generator, Generator::uniform, points.clone(), len);
                    assert!(drawn == doubles, "{case}");
                }
            }
        }
    }
    Ok(())
}

#[test]
fn devices_that_each_take_a_range_give_the_one_sequence() -> Result<()> {
    let sequence = Sequence::sobol(6)?.scrambled(11);
    let ranges = [0..1, 1..334, 334..5000, 5000..9999];
    let parts = ranges.into_iter().zip(rigs().iter().cycle());
    let joined: Vec<_> = parts.flat_map(|(points, rig)| rig.integers(&sequence, points)).collect();
    assert!(joined == rigs()[0].integers(&sequence, 0..9999));
    Ok(())
}

#[test]
fn floats_round_down_and_stay_inside_the_interval() -> Result<()> {
    // The first dimension reverses the index's bits, so these reach the least and greatest integers.
    let sequence = Sequence::niederreiter(3)?;
    for points in [0..5000, (1 << 31) - 2500..(1 << 31) + 2500, PERIOD - 5000..PERIOD] {
        for (rig, layout) in rigs().iter().flat_map(|rig| LAYOUTS.map(|layout| (rig, layout))) {
            let generator = rig.generator(&sequence).with_layout(layout);
            let drawn = rig.draw::<f32>(&generator, Generator::uniform, points.clone(), 15_000);
            for (x, integer) in drawn.into_iter().zip(expected(&sequence, points.clone(), layout)) {
                let around = f64::from(x)..f64::from(x.next_up());
                let is_right = 0.0 < x && x < 1.0 && around.contains(&probability(integer));
                assert!(is_right, "{}: {integer} gave {x}", rig.device);
            }
        }
    }
    Ok(())
}

#[test]
fn a_wrong_range_is_refused_and_nothing_is_written() -> Result<()> {
    for rig in rigs() {
        let (queue, generator) = (rig.device.queue(), rig.generator(&Sequence::sobol(3)?));
        let out = queue.filled(6, 7u32)?;
        for (start, end, expected) in [
            (PERIOD - 1, PERIOD + 1, "run past the period of 4294967296"),
            (0, u64::MAX, "run past the period"),
            (5, 3, "the range of points 5..3 ends before it starts"),
            (0, 3, "3 points in 3 dimensions are 9 values, but the buffer holds 6"),
            (0, 1, "are 3 values, but the buffer holds 6"),
        ] {
            let error = generator.integers(&queue, start..end, &out).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Invalid && error.to_string().contains(expected),
                "{error}"
            );
        }
        assert_eq!(queue.download(&out)?, [7; 6]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a device that can allocate 17 GiB"]
fn an_output_can_have_more_than_2_to_the_32_values() -> Result<()> {
    const LEN: usize = 17 << 28;
    let large = |rig: &&crate::harness::Rig| rig.device.info().max_allocation >= 4 * LEN as u64;
    assert!(rigs().iter().any(|rig| large(&rig)), "no device is large enough");
    for rig in rigs().iter().filter(large) {
        let queue = rig.device.queue();
        let whole = queue.zeros::<u32>(LEN)?;
        for (dimensions, count) in [(1, 1 << 32), (3, LEN / 3 - 2), (1001, LEN / 1001)] {
            let sequence = Sequence::sobol(dimensions)?.scrambled(dimensions as u64);
            let (out, first) = (whole.view(..dimensions * count)?, PERIOD - count as u64);
            for layout in LAYOUTS {
                rig.generator(&sequence).with_layout(layout).integers(
                    &queue,
                    first..PERIOD,
                    &out,
                )?;
                let ends = [1 << 30, 1 << 31, 1 << 32].map(|edge| out.len().min(edge + 500));
                for end in ends.into_iter().chain([1000, out.len()]) {
                    for (at, integer) in
                        (end - 1000..).zip(queue.download(&out.view(end - 1000..end)?)?)
                    {
                        let (dimension, point) = match layout {
                            Layout::DimensionMajor => (at / count, at % count),
                            Layout::PointMajor => (at % dimensions, at / dimensions),
                            other => unreachable!("{other:?}"),
                        };
                        let expected = sequence.integer(dimension, first + point as u64);
                        assert_eq!(Some(integer), expected, "{}, {layout:?}, {at}", rig.device);
                    }
                }
            }
        }
        println!("{}: {LEN} values", rig.device);
        drop(whole);
        queue.finish()?;
        rig.device.trim_pool();
    }
    Ok(())
}
