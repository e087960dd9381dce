//! Any range of Brownian paths, and the bridges that are refused. `quantlib` has their values.

use polykern::{Device, ErrorKind, Result};
use polykern_qrng::{Bridge, Generator, Layout, Sequence};

use crate::harness::{LAYOUTS, PERIOD, normals, rigs};

#[test]
fn any_range_of_paths_is_written_whole() -> Result<()> {
    // The factors are one and the same, and the first date is the start itself.
    let bridge = Bridge::new(&[0.0, 1.0, 4.0])?.with_correlation(&[1.0; 4])?;
    let sequence = Sequence::sobol(6)?.scrambled(2);
    for (first, count) in
        [(0, 0), (0, 1), (1023, 2), (77, 4500), (PERIOD - 2100, 2100), (PERIOD, 0)]
    {
        let exact = (first..first + count).map(|index| {
            let z = normals(&sequence, index);
            [0.0, z[0] / 2.0 + 0.75f64.sqrt() * z[4], 2.0 * z[0]]
        });
        let (exact, paths) = (Vec::from_iter(exact), count as usize);
        for (rig, layout) in rigs().iter().flat_map(|rig| LAYOUTS.map(|layout| (rig, layout))) {
            let drawn = rig.draw::<f32>(
                &rig.generator(&sequence).with_layout(layout),
                |generator, queue, points, out| generator.paths(queue, &bridge, points, out),
                first..first + count,
                6 * paths,
            );
            for (at, value) in drawn.into_iter().enumerate() {
                let (column, path) = match layout {
                    Layout::PointMajor => (at % 6, at / 6),
                    _ => (at / paths, at % paths),
                };
                let is_near = (f64::from(value) - exact[path][column / 2]).abs() < 1e-5;
                assert!(is_near, "{}, {layout:?}, path {path} from {first}: {value}", rig.device);
            }
        }
    }
    Ok(())
}

/// The host device has the largest groups of any CPU.
#[test]
fn the_most_factors_fit_a_group_on_the_host() -> Result<()> {
    let (queue, factors) = (Device::open("host")?.queue(), Bridge::MAX_FACTORS);
    let identity =
        Vec::from_iter((0..factors * factors).map(|at| f64::from(at % (factors + 1) == 0)));
    let (bridge, sequence) =
        (Bridge::even(1, 1.0)?.with_correlation(&identity)?, Sequence::sobol(factors)?);
    let path = queue.zeros::<f64>(factors)?;
    Generator::new(queue.device(), &sequence).paths(&queue, &bridge, 77..78, &path)?;
    for (value, exact) in queue.download(&path)?.into_iter().zip(normals(&sequence, 77)) {
        assert!((value - exact).abs() < 1e-13, "{value} is not {exact}");
    }
    Ok(())
}

#[test]
fn what_is_no_brownian_motion_is_refused() -> Result<()> {
    let bridge = Bridge::even(100, 1.0)?;
    let identity =
        |size: usize| Vec::from_iter((0..size * size).map(|at| f64::from(at % (size + 1) == 0)));
    for (result, expected) in [
        (Bridge::new(&[]), "a bridge has 1 to 21201 steps, not 0"),
        (Bridge::even(usize::MAX, 1.0), "a bridge has 1 to 21201 steps"),
        (Bridge::new(&[1.0, 2.0, 2.0]), "times must increase, but time 2 is 2.0, after 2.0"),
        (Bridge::new(&[-1.0, 2.0]), "time 0 is -1.0, not from 0 to 3.4e38"),
        (Bridge::new(&[1.0, f64::NAN]), "time 1 is NaN"),
        (Bridge::even(2, f64::INFINITY), "the last time is inf"),
        (bridge.with_correlation(&[]), "a bridge has 1 to 256 factors, not 0"),
        (bridge.with_correlation(&identity(257)), "1 to 256 factors, not 257"),
        (bridge.with_correlation(&identity(213)), "of 213 factors has 1 to 99 steps, not 100"),
        (bridge.with_correlation(&[1.0, 0.5]), "is square, but this has 2 entries"),
        (bridge.with_correlation(&[1.0, 0.0, 0.0, 0.04]), "factor 1 with 1 is 0.04, not 1"),
        (bridge.with_correlation(&[1.0, 2.0, 2.0, 1.0]), "factor 1 with 0 is 2, not from -1 to 1"),
        (bridge.with_correlation(&[1.0, f64::NAN, 0.5, 1.0]), "but that of 0 with 1 is NaN"),
        (bridge.with_correlation(&[1.0, 0.0, 0.5, 1.0]), "is 0.5, but that of 0 with 1 is 0"),
        (
            bridge.with_correlation(&[1.0, 0.9, 0.9, 0.9, 1.0, -0.9, 0.9, -0.9, 1.0]),
            "factors 0 to 2 contradict each other",
        ),
        (
            bridge.with_correlation(&[1.0, 1.0, 0.0, 1.0, 1.0, 0.5, 0.0, 0.5, 1.0]),
            "not positive semi-definite",
        ),
    ] {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Invalid && error.to_string().contains(expected),
            "{error}"
        );
    }

    let rig = &rigs()[0];
    let (queue, generator) = (rig.device.queue(), rig.generator(&Sequence::sobol(3)?));
    let out = queue.zeros::<f32>(6)?;
    for (steps, points, expected) in [
        (
            2,
            0..3,
            "the bridge takes 2 dimensions, one for each step and factor, but the sequence has 3",
        ),
        (3, 0..3, "3 points in 3 dimensions are 9 values, but the buffer holds 6"),
    ] {
        let error = generator.paths(&queue, &Bridge::even(steps, 1.0)?, points, &out).unwrap_err();
        assert_eq!(error.to_string(), expected);
    }
    Ok(())
}
