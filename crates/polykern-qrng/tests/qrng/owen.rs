//! What sets Owen's scramble apart. `sequences` has its nets, and `fill` ties devices to the host.

use std::f64::consts::E;

use polykern::Result;
use polykern_qrng::{Generator, Sequence};

use crate::harness::{probability, rigs};

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

#[test]
fn the_error_of_a_smooth_integrand_falls_as_n_to_the_minus_1_5() -> Result<()> {
    const POWERS: [i32; 2] = [6, 14];
    let plain = Sequence::sobol(2)?;
    for rig in rigs() {
        let mut squares = [0.0; 2];
        for seed in 0..100 {
            let points = rig.integers(&plain.owen_scrambled(seed), 0..1 << POWERS[1]);
            for (square, power) in squares.iter_mut().zip(POWERS) {
                // The mean of y exp(xy) over the square is e - 2.
                let integrand = |point: &[u32]| {
                    let [x, y] = [point[0], point[1]].map(probability);
                    y * (x * y).exp()
                };
                *square +=
                    (mean(points[..2 << power].chunks(2).map(integrand)) - (E - 2.0)).powi(2);
            }
        }
        // In two dimensions the rate has a factor of the root of log N.
        let [few, many] = [0, 1].map(|at| (squares[at] / f64::from(POWERS[at])).sqrt());
        let rate = (many / few).log2() / f64::from(POWERS[1] - POWERS[0]);
        assert!((rate + 1.5).abs() < 0.06, "{}: {rate}", rig.device);
    }
    Ok(())
}

/// Owen's own scramble puts one point in each of N intervals, uniformly and independently. So their
/// mean has a variance of 1 / 12N³, and is all but normal.
#[test]
fn errors_have_owens_variance_and_no_heavy_tails() -> Result<()> {
    let plain = Sequence::sobol(1)?;
    let moments = |scramble: fn(&Sequence, u64) -> Sequence, count: usize| {
        let error = |seed| {
            let sequence = scramble(&plain, seed);
            let point = |index| probability(sequence.integer(0, index as u64).unwrap());
            (mean((0..count).map(point)) - 0.5) * (12.0 * (count as f64).powi(3)).sqrt()
        };
        let errors = Vec::from_iter((0..4000).map(error));
        let [variance, fourth] = [2, 4].map(|power| mean(errors.iter().map(|it| it.powi(power))));
        (variance, fourth / variance / variance)
    };
    for count in [16, 512] {
        let (variance, kurtosis) = moments(Sequence::owen_scrambled, count);
        assert!((variance - 1.0).abs() < 0.1 && kurtosis < 4.0, "{count}: {variance}, {kurtosis}");
    }
    // The check can fail.
    assert!(moments(Sequence::scrambled, 64).1 > 20.0);
    Ok(())
}

#[test]
fn normal_values_are_the_quantiles_of_the_scrambled_points() -> Result<()> {
    let sequence = Sequence::sobol(1)?.owen_scrambled(9);
    for rig in rigs() {
        let drawn = rig.draw::<f32>(&rig.generator(&sequence), Generator::normal, 3..1500, 1497);
        for (index, z) in (3..).zip(drawn) {
            let exact = crate::harness::normals(&sequence, index)[0];
            assert!((f64::from(z) - exact).abs() < 3e-6, "{}, {index}", rig.device);
        }
    }
    Ok(())
}
