//! The points against GSL 2.7.1 and SciPy 1.17.1, and the properties that make them useful.

use std::collections::HashSet;

use polykern::{ErrorKind, Result};
use polykern_qrng::{Order, Sequence};

use crate::harness::{PERIOD, rigs};

/// Stands for a long array of the reference's. A change to any one value changes it.
fn digest(values: impl IntoIterator<Item = u32>) -> u64 {
    values.into_iter().fold(0, |sum, value| sum.wrapping_mul(1_000_003).wrapping_add(value.into()))
}

#[test]
fn niederreiters_table_is_gsls() -> Result<()> {
    let sequence = Sequence::niederreiter(12)?;
    let rows: Vec<Vec<u32>> = include_str!("reference/gsl_table.csv")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect();
    assert_eq!(rows.len(), 31);
    for rig in rigs() {
        for (bit, row) in rows.iter().enumerate() {
            let point = rig.integers(&sequence, 1 << bit..(1 << bit) + 1);
            let digits: Vec<_> = point.iter().map(|integer| integer >> 1).collect();
            assert_eq!(&digits, row, "{}, bit {bit}", rig.device);
        }
    }
    Ok(())
}

#[test]
fn niederreiters_points_are_gsls_in_gray_order() -> Result<()> {
    let sequence = Sequence::niederreiter(12)?.with_order(Order::Gray);
    for rig in rigs() {
        // 65,536 calls of gsl_qrng_get, times 2^32.
        assert_eq!(
            digest(rig.integers(&sequence, 0..65_536)),
            1966717801972367360,
            "{}",
            rig.device
        );
    }
    Ok(())
}

#[test]
fn niederreiters_points_are_the_cuda_samples_in_natural_order() -> Result<()> {
    let sequence = Sequence::niederreiter(3)?;
    for rig in rigs() {
        for (index, digits) in [
            (936, [182452224, 1101004800, 1191706624]),
            (16777215, [2147483520, 8421504, 11296]),
            (155189645, [1488978248, 989359416, 278786234]),
            (1854147920, [89657531, 764630267, 1688954921]),
            (2147483647, [2147483647, 2147483647, 1728083831]),
        ] {
            let point = rig.integers(&sequence, index..index + 1);
            assert!(point.iter().map(|integer| integer >> 1).eq(digits), "{}, {index}", rig.device);
        }
    }
    Ok(())
}

/// The digests are of `qmc.Sobol(d, scramble=False, bits=32)`.
#[test]
fn sobols_points_are_scipys_in_gray_order() -> Result<()> {
    let widest = Sequence::sobol(Sequence::MAX_DIMENSIONS)?;
    let directions = (0..widest.dimensions()).flat_map(|d| (0..32).map(move |bit| (d, 1 << bit)));
    let directions = directions.map(|(d, index)| widest.integer(d, index).unwrap());
    assert_eq!(digest(directions), 6574473047184733605);
    for dimensions in [100, 101, 1000, 1001] {
        assert_eq!(Sequence::sobol(dimensions)?, widest.select(0..dimensions)?);
    }

    let (widest, forty) =
        (widest.with_order(Order::Gray), Sequence::sobol(40)?.with_order(Order::Gray));
    for rig in rigs() {
        assert_eq!(digest(rig.integers(&widest, 0..16)), 7562725435822309376, "{}", rig.device);
        let later = rig.integers(&forty, 1_000_003..1_000_003 + 4099);
        assert_eq!(digest(later), 10392099937284382720, "{}", rig.device);
    }
    Ok(())
}

/// Whether every dyadic box of volume 2^t / N holds exactly 2^t of the N points.
fn is_net(points: &[u32], dimensions: usize, t: u32) -> bool {
    /// Tries each way to share `digits` among the dimensions that `sides` does not cover yet.
    fn is_even(points: &[&[u32]], sides: &[u32], digits: u32, t: u32) -> bool {
        let with = |side| [sides, &[side]].concat();
        if sides.len() + 1 < points[0].len() {
            return (0..=digits).all(|side| is_even(points, &with(side), digits - side, t));
        }
        let (sides, mut counts) = (with(digits), vec![0; points.len() >> t]);
        for point in points {
            let append = |place, (&x, &side)| place << side | u64::from(x) >> (32 - side);
            counts[point.iter().zip(&sides).fold(0u64, append) as usize] += 1;
        }
        counts.iter().all(|&count| count == 1 << t)
    }
    let points: Vec<_> = points.chunks(dimensions).collect();
    is_even(&points, &[], points.len().ilog2() - t, t)
}

#[test]
fn every_aligned_block_is_a_net() -> Result<()> {
    for (plain, t) in [
        (Sequence::niederreiter(2)?, 0),
        (Sequence::niederreiter(3)?, 1),
        (Sequence::niederreiter(4)?, 3),
        (Sequence::sobol(3)?, 1),
    ] {
        let dimensions = plain.dimensions();
        for sequence in [
            plain.clone(),
            plain.with_order(Order::Gray),
            plain.scrambled(7),
            plain.owen_scrambled(7),
            plain.with_order(Order::Gray).scrambled(1).owen_scrambled(2),
        ] {
            for (rig, first) in rigs().iter().flat_map(|rig| [(rig, 0), (rig, PERIOD - 3072)]) {
                let points = rig.integers(&sequence, first..first + 1024);
                assert!(is_net(&points, dimensions, t), "{}, {sequence:?}, {first}", rig.device);
            }
        }
    }
    // The check can fail: three dimensions have no t of 0, and a block must be aligned.
    assert!(!is_net(&rigs()[0].integers(&Sequence::niederreiter(3)?, 0..1024), 3, 0));
    assert!(!is_net(&rigs()[0].integers(&Sequence::niederreiter(2)?, 1..1025), 2, 0));
    Ok(())
}

/// Niederreiter's bound for one polynomial of degree e is t = e - 1, and his initial terms reach
/// t = 0 at each multiple of e.
#[test]
fn high_niederreiter_dimensions_fill_every_interval() -> Result<()> {
    let sequence = Sequence::niederreiter(Sequence::MAX_DIMENSIONS)?;
    for (dimension, degree) in [(999, 13), (2000, 14), (21_200, 18)] {
        let points =
            rigs()[0].integers(&sequence.select(dimension..dimension + 1)?, 0..1 << degree);
        assert!(is_net(&points, 1, 0), "dimension {dimension}");
    }
    let row = |d| -> Vec<_> { (0..32).map(|bit| sequence.integer(d, 1 << bit)).collect() };
    assert_eq!((0..21_201).map(row).collect::<HashSet<_>>().len(), 21_201);
    Ok(())
}

#[test]
fn scrambled_estimates_are_unbiased_and_close() -> Result<()> {
    let plain = Sequence::sobol(2)?;
    // The mean of xy over the square is 1/4. 256 random points would miss it by 0.014.
    let error = |seed| {
        let sequence = plain.scrambled(seed);
        let coordinate = |d, index| f64::from(sequence.integer(d, index).unwrap()) / PERIOD as f64;
        (0..256).map(|index| coordinate(0, index) * coordinate(1, index)).sum::<f64>() / 256.0
            - 0.25
    };
    let errors: Vec<_> = (0..400).map(error).collect();
    let spread = (errors.iter().map(|error| error * error).sum::<f64>() / 400.0).sqrt();
    assert!((1e-5..5e-4).contains(&spread), "{spread}");
    assert!((errors.iter().sum::<f64>() / 400.0).abs() < 4.0 * spread / 20.0);
    Ok(())
}

#[test]
fn a_seed_keeps_its_points() -> Result<()> {
    let plain = Sequence::sobol(9)?;
    let scrambled = plain.scrambled(42);
    assert_eq!(scrambled.select(4..7)?, plain.select(4..7)?.scrambled(42));
    assert_eq!(scrambled.with_order(Order::Gray), plain.with_order(Order::Gray).scrambled(42));
    assert_ne!(scrambled, plain.scrambled(43));
    // Recorded from this library: users' saved results depend on it.
    assert_eq!(
        digest((0..9).map(|d| scrambled.integer(d, 0xDEAD_BEEF).unwrap())),
        18334744394972585048
    );

    let nested = plain.owen_scrambled(42);
    assert_eq!(nested.select(4..7)?, plain.select(4..7)?.owen_scrambled(42));
    assert_eq!(nested, plain.owen_scrambled(43).owen_scrambled(42));
    assert_ne!(nested, plain.owen_scrambled(43));
    assert_eq!(
        digest((0..9).map(|d| nested.integer(d, 0xDEAD_BEEF).unwrap())),
        14697165396094019383
    );
    Ok(())
}

#[test]
fn dimensions_and_points_that_do_not_exist_are_refused() -> Result<()> {
    let three = Sequence::sobol(3)?;
    for (result, expected) in [
        (Sequence::sobol(0), "a sequence has 1 to 21201 dimensions, not 0"),
        (Sequence::niederreiter(21_202), "a sequence has 1 to 21201 dimensions, not 21202"),
        (three.select(2..4), "cannot select 2..4 of 3 dimensions"),
        (three.select(1..1), "cannot select 1..1 of 3 dimensions"),
    ] {
        let error = result.unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Invalid, expected));
    }
    assert_eq!(three.integer(3, 0), None);
    assert_eq!(three.integer(0, PERIOD - 1), Some(u32::MAX));
    assert_eq!(three.integer(0, PERIOD), None);
    Ok(())
}
