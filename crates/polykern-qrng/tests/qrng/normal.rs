//! The inverse normal, fused and by itself, against `ndtri`.

use polykern::{DeviceKind, Grid, Result, Source, args};
use polykern_qrng::{Formula, Generator, HEADER, Real, Sequence};

use crate::harness::{LAYOUTS, PERIOD, Rig, expected, ndtri, probability, rigs};

/// Each formula's bound on the error in `f32`, and in `f64` within ±6.3.
const BOUNDS: [(Formula, f64, f64); 2] =
    [(Formula::Minimax, 3e-6, 1e-14), (Formula::Moro, 3e-6, 3.1e-9)];

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(rig: &Rig, actual: &[T], exact: &[f64], bound: f64) {
    assert_eq!(actual.len(), exact.len());
    for (&actual, exact) in actual.iter().zip(exact) {
        let actual = actual.into();
        assert!((actual - exact).abs() <= bound, "{}: {actual} is not {exact}", rig.device);
    }
}

fn apply<T: Real>(rig: &Rig, formula: Formula, probabilities: &[T]) -> Result<Vec<T>> {
    let queue = rig.device.queue();
    let values = queue.upload(probabilities)?;
    rig.inverse_normal(formula).apply(&queue, &values, &values)?;
    queue.download(&values)
}

fn apply_to_integers<T: Real>(rig: &Rig, formula: Formula, integers: &[u32]) -> Result<Vec<T>> {
    let queue = rig.device.queue();
    let out = queue.zeros(integers.len())?;
    rig.inverse_normal(formula).apply_to_integers(&queue, &queue.upload(integers)?, &out)?;
    queue.download(&out)
}

#[test]
fn generated_values_are_the_quantiles_of_the_points() -> Result<()> {
    let sequence = Sequence::sobol(3)?;
    for (points, layout) in [0..1501, PERIOD - 1501..PERIOD].into_iter().zip(LAYOUTS) {
        let integers = expected(&sequence, points.clone(), layout);
        let exact: Vec<_> = integers.into_iter().map(probability).map(ndtri).collect();
        for (rig, (formula, single, double)) in
            rigs().iter().flat_map(|rig| BOUNDS.map(|b| (rig, b)))
        {
            let generator = rig.generator(&sequence).with_layout(layout).with_formula(formula);
            let drawn = rig.draw::<f32>(&generator, Generator::normal, points.clone(), exact.len());
            assert_close(rig, &drawn, &exact, single);
            if rig.has_f64() {
                let drawn =
                    rig.draw::<f64>(&generator, Generator::normal, points.clone(), exact.len());
                assert_close(rig, &drawn, &exact, double);
            }
        }
    }
    Ok(())
}

#[test]
fn integers_are_exact_into_both_tails() -> Result<()> {
    let spread = (0..30_000).map(|step| (f64::from(step) * 31.0 / 30_000.0).exp2() as u32);
    let lower = (0..2000).chain(spread).chain((0..=4096).map(|step| step << 19));
    let integers: Vec<_> =
        lower.flat_map(|integer: u32| [integer, integer.wrapping_neg()]).collect();
    let exact: Vec<_> = integers.iter().copied().map(probability).map(ndtri).collect();
    for (rig, (formula, single, double)) in rigs().iter().flat_map(|rig| BOUNDS.map(|b| (rig, b))) {
        assert_close(rig, &apply_to_integers::<f32>(rig, formula, &integers)?, &exact, single);
        if rig.has_f64() {
            assert_close(rig, &apply_to_integers::<f64>(rig, formula, &integers)?, &exact, double);
        }
    }
    Ok(())
}

#[test]
fn floats_are_exact_from_the_least_to_the_greatest() -> Result<()> {
    let one = 1f32.to_bits();
    let bits = (1..one).step_by(20_011).chain(1..100).chain(one - 3000..one);
    let all: Vec<_> = bits.map(f32::from_bits).collect();
    for (formula, least) in [(Formula::Minimax, 0.0), (Formula::Moro, (-33f32).exp2())] {
        let probabilities: Vec<_> = all.iter().copied().filter(|&p| p >= least).collect();
        let exact: Vec<_> = probabilities.iter().map(|&p| ndtri(p.into())).collect();
        for rig in rigs() {
            assert_close(rig, &apply(rig, formula, &probabilities)?, &exact, 3e-6);
        }
    }
    Ok(())
}

#[test]
fn doubles_are_exact_down_to_1e_300() -> Result<()> {
    let lower = (1..3000).map(|step| 10f64.powf(f64::from(step) / -10.0));
    let upper = (1..=53).map(|step| 1.0 - f64::from(-step).exp2());
    let probabilities: Vec<_> = lower.chain(upper).collect();
    let exact: Vec<_> = probabilities.iter().copied().map(ndtri).collect();
    for rig in rigs() {
        match apply(rig, Formula::Minimax, &probabilities) {
            Ok(actual) => assert_close(rig, &actual, &exact, 4e-14),
            Err(error) => {
                assert!(!rig.has_f64() && error.to_string().contains("no f64"), "{error}")
            }
        }
    }
    Ok(())
}

#[test]
fn what_is_no_probability_gives_what_ndtri_gives() -> Result<()> {
    let odd = [0.0, -0.0, 1.0, -0.1, 1.5, f32::INFINITY, f32::NAN];
    let expected = "[-inf, -inf, inf, NaN, NaN, NaN, NaN]";
    for (rig, (formula, ..)) in rigs().iter().flat_map(|rig| BOUNDS.map(|b| (rig, b))) {
        assert_eq!(format!("{:?}", apply(rig, formula, &odd)?), expected);
        if rig.has_f64() {
            assert_eq!(format!("{:?}", apply(rig, formula, &odd.map(f64::from))?), expected);
        }
        assert!(apply::<f32>(rig, formula, &[])?.is_empty());

        let queue = rig.device.queue();
        let (input, out) = (queue.zeros::<f32>(3)?, queue.zeros(2)?);
        let error = rig.inverse_normal(formula).apply(&queue, &input, &out).unwrap_err();
        assert_eq!(error.to_string(), "the input has 3 values, but the output holds 2");
    }
    Ok(())
}

/// The other tests tie the `f64` formula to `ndtri`. This one ties the `f32` formulas to that: at
/// every integer and every float on a GPU, and at a sample of them elsewhere.
#[test]
fn no_input_is_further_than_3e_6() -> Result<()> {
    let text = r#"
        #include "qrng.h"
        DEVICE float worse(float worst, float actual, double exact) {
            return isfinite(actual) ? fmax(worst, (float)fabs(actual - exact)) : INFINITY;
        }
        KERNEL void sweep(GLOBAL float* errors, uint stride) {
            float3 worst = make_float3(0.0f);
            for (ulong i = get_global_id64(0) * stride; i >> 32 == 0; i += get_global_size64(0) * stride) {
                double exact = qrng_normal_f64((uint)i);
                worst.x = worse(worst.x, qrng_normal((uint)i), exact);
                worst.y = worse(worst.y, qrng_normal_moro((uint)i), exact);
                float p = as_float((uint)i);
                if (p > 0.0f && p < 1.0f) worst.z = worse(worst.z, qrng_inverse_normal(p), qrng_inverse_normal_f64(p));
            }
            atomic_max(errors, worst.x);
            atomic_max(errors + 1, worst.y);
            atomic_max(errors + 2, worst.z);
        }"#;
    let source = Source::portable("sweep.pk", text).header("qrng.h", HEADER);
    assert!(rigs().iter().any(Rig::has_f64), "no device has the doubles to compare with");
    for Rig { device, .. } in rigs().iter().filter(|rig| rig.has_f64()) {
        let (queue, sweep) = (device.queue(), device.compile(&source)?.kernel("sweep")?);
        let (stride, groups) =
            if device.info().kind == DeviceKind::Gpu { (1u32, 4096) } else { (4099, 8) };
        let errors = queue.zeros::<f32>(3)?;
        queue.run(&sweep, Grid::groups(groups, 128), args![&errors, stride])?;
        let errors = queue.download(&errors)?;
        println!("{device}: integers, Moro's integers and floats are off by at most {errors:?}");
        assert!(errors.iter().all(|error| (1e-7..3e-6).contains(error)), "{device}: {errors:?}");
    }
    Ok(())
}
