//! A disc of stars under its own gravity: three kernels, a graph and a reduction.

use polykern::{Device, Grid, Result, Source, args};

const BODIES: usize = 1000;
const STEPS: u32 = 100;
const TIME_STEP: f32 = 0.005;
const SOFTENING: f32 = 0.1;

fn main() -> Result<()> {
    let device = Device::best()?;
    let source = Source::portable("nbody.pk", include_str!("nbody.pk"))
        .define("TILE", 128)
        .define("SOFTENING", format!("{SOFTENING:?}f"));
    let module = device.compile(&source)?;
    let (drift, kick) = (module.kernel("drift")?, module.kernel("kick")?);
    let add_energy = module.kernel("add_energy")?;

    let queue = device.queue();
    let (bodies, velocities): (Vec<_>, Vec<_>) = (0..BODIES).map(star).unzip();
    let (bodies, velocities) = (queue.upload(&bodies)?, queue.upload(&velocities)?);
    let (grid, n) = (Grid::cover(BODIES), BODIES as u32);

    let mut leapfrog = device.recorder();
    leapfrog.run(&drift, grid, args![&bodies, &velocities, TIME_STEP / 2.0, n])?;
    leapfrog.run(&kick, grid, args![&velocities, &bodies, TIME_STEP, n])?;
    leapfrog.run(&drift, grid, args![&bodies, &velocities, TIME_STEP / 2.0, n])?;
    let step = leapfrog.finish()?;
    let energy = || -> Result<f64> {
        let total = queue.zeros::<f32>(1)?;
        queue.run(&add_energy, grid, args![&total, &bodies, &velocities, n])?;
        Ok(queue.download(&total)?[0].into())
    };

    let before = energy()?;
    let elapsed = queue.time(|| (0..STEPS).try_for_each(|_| queue.replay(&step)))?;
    let after = energy()?;
    println!("{device}: {STEPS} steps in {elapsed:.1?}, energy from {before:.6} to {after:.6}");

    let (kinetic, potential) = energies(&queue.download(&bodies)?, &queue.download(&velocities)?);
    assert!((after - (kinetic + potential)).abs() < 1e-5, "the host finds another energy");
    assert!((after - before).abs() < 1e-4, "energy is not conserved");
    assert!(kinetic > 0.1, "the disc has not begun to collapse");
    Ok(())
}

/// A body on a sunflower's spiral, and its velocity: too slow to hold the disc up.
fn star(index: usize) -> ([f32; 4], [f32; 4]) {
    let golden_angle = std::f32::consts::PI * (3.0 - 5f32.sqrt());
    let radius = (index as f32 / BODIES as f32).sqrt();
    let (sin, cos) = (index as f32 * golden_angle).sin_cos();
    let (x, y) = (radius * cos, radius * sin);
    ([x, y, 0.0, 1.0 / BODIES as f32], [-0.2 * y, 0.2 * x, 0.0, 0.0])
}

/// The kinetic and the potential energy, in doubles.
fn energies(bodies: &[[f32; 4]], velocities: &[[f32; 4]]) -> (f64, f64) {
    let squared_distance =
        |a: &[f32; 4], b: &[f32; 4]| (0..3).map(|k| f64::from(a[k] - b[k]).powi(2)).sum::<f64>();
    let (mut kinetic, mut potential) = (0.0, 0.0);
    for (i, (body, velocity)) in bodies.iter().zip(velocities).enumerate() {
        kinetic += 0.5 * f64::from(body[3]) * squared_distance(velocity, &[0.0; 4]);
        for other in &bodies[..i] {
            let distance = squared_distance(body, other).sqrt().hypot(SOFTENING.into());
            potential -= f64::from(body[3] * other[3]) / distance;
        }
    }
    (kinetic, potential)
}
