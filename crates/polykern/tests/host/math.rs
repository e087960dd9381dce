//! The vectorised functions of floats, against the system's own of doubles.

use polykern::{Grid, HostBackend, Result, args};

use crate::{kernel, open};

type Reference = fn(f64, f64) -> f64;

/// Each with the most ulp that it may be off. OpenCL allows 3, 4 and 16.
const FUNCTIONS: [(&str, Reference, f64); 9] = [
    ("sin(x)", |x, _| x.sin(), 2.0),
    ("cos(x)", |x, _| x.cos(), 2.0),
    ("exp(x)", |x, _| x.exp(), 2.0),
    ("exp2(x)", |x, _| x.exp2(), 2.0),
    ("exp10(x)", |x, _| 10f64.powf(x), 2.0),
    ("log(x)", |x, _| x.ln(), 2.0),
    ("log2(x)", |x, _| x.log2(), 2.0),
    ("log10(x)", |x, _| x.log10(), 2.0),
    ("pow(x, y)", f64::powf, 2.0),
];

#[test]
fn functions_keep_their_bounds_over_all_magnitudes() -> Result<()> {
    let (device, mut random) = (open(HostBackend::default()), fastrand::Rng::with_seed(1));
    let edges = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 1e-45];
    let near_turns =
        (1..700_000).step_by(37).map(|it| (f64::from(it) * std::f64::consts::FRAC_PI_2) as f32);
    let spread = (0..=u32::MAX).step_by(65_537).map(f32::from_bits);
    let xs = Vec::from_iter(edges.into_iter().chain(near_turns).chain(spread));
    let ys = Vec::from_iter(
        xs.iter().map(|x| (random.f32() - 0.5) * 280.0 / x.abs().log2().abs().max(1e-7)),
    );
    let queue = device.queue();
    let (x, y, out) = (queue.upload(&xs)?, queue.upload(&ys)?, queue.zeros::<f32>(xs.len())?);

    for (call, reference, most) in FUNCTIONS {
        let text = format!(
            "KERNEL void k(GLOBAL float* out, GLOBAL const float* xs, GLOBAL const float* ys, uint n) {{
                uint i = get_global_id(0);
                if (i < n) {{ float x = xs[i], y = ys[i]; out[i] = {call}; }}
            }}"
        );
        queue.run(
            &kernel(&device, &text)?,
            Grid::cover(xs.len()),
            args![&out, &x, &y, xs.len() as u32],
        )?;
        for ((got, &x), &y) in queue.download(&out)?.into_iter().zip(&xs).zip(&ys) {
            let exact = reference(x.into(), y.into());
            let size = (exact as f32).abs().min(f32::MAX.next_down());
            let error = (f64::from(got) - exact).abs() / f64::from(size.next_up() - size);
            let is_same =
                got.to_bits() == (exact as f32).to_bits() || got.is_nan() && exact.is_nan();
            assert!(
                is_same || exact != 0.0 && error <= most,
                "{call} of {x:e}, {y:e} is {got:e}, not {exact:e}"
            );
        }
    }
    Ok(())
}
