//! Solves Poisson's equation on a square by conjugate gradients. A step is one graph, and its
//! scalars never leave the device.

use polykern::{Device, Grid, Result, Source, args};
use polykern_algo::{Algorithms, Expr};

const SIDE: usize = 128;
const CELLS: usize = SIDE * SIDE;

const LAPLACIAN: &str = "
    KERNEL void laplacian(GLOBAL float* out, GLOBAL const float* u, uint side) {
        uint x = get_global_id(0), y = get_global_id(1), i = y * side + x;
        if (x >= side || y >= side) return;
        out[i] = 4.0f * u[i] - (x > 0 ? u[i - 1] : 0.0f) - (x + 1 < side ? u[i + 1] : 0.0f)
                             - (y > 0 ? u[i - side] : 0.0f) - (y + 1 < side ? u[i + side] : 0.0f);
    }";

pub(crate) fn main() -> Result<()> {
    let device = Device::best()?;
    let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    let laplacian =
        device.compile(&Source::portable("laplacian.pk", LAPLACIAN))?.kernel("laplacian")?;
    let (grid, side) = (Grid::cover([SIDE, SIDE]), SIDE as u32);

    // The right side is made from a known solution. From x = 0, it is also the first residual.
    let solution = Vec::from_iter((0..CELLS).map(|i| (i as f32 * 0.37).sin()));
    let vector = || queue.zeros::<f32>(CELLS);
    let (x, r, p, ap) = (vector()?, vector()?, vector()?, vector()?);
    queue.run(&laplacian, grid, args![&r, &queue.upload(&solution)?, side])?;
    queue.copy(&r, &p)?;
    let scalar = || queue.zeros::<f32>(1);
    let (rr, next_rr, pap) = (scalar()?, scalar()?, scalar()?);
    algo.dot(&queue, &r, &r, &rr)?;

    let mut step = device.recorder();
    let with_alpha = |text| Expr::new(text).scalar("rr", &rr).scalar("pap", &pap);
    step.run(&laplacian, grid, args![&ap, &p, side])?;
    algo.dot(&mut step, &p, &ap, &pap)?;
    algo.map(&mut step, with_alpha("x + rr / pap * p").each("x", &x).each("p", &p), &x)?;
    algo.map(&mut step, with_alpha("r - rr / pap * ap").each("r", &r).each("ap", &ap), &r)?;
    algo.dot(&mut step, &r, &r, &next_rr)?;
    let direction = Expr::new("r + next / rr * p").scalar("next", &next_rr).scalar("rr", &rr);
    algo.map(&mut step, direction.each("r", &r).each("p", &p), &p)?;
    step.copy(&next_rr, &rr)?;
    let step = step.finish()?;

    // The host looks only now and then.
    let (goal, mut steps) = (queue.download(&rr)?[0] * 1e-12, 0);
    while queue.download(&rr)?[0] > goal {
        (0..20).try_for_each(|_| queue.replay(&step))?;
        steps += 20;
    }

    let errors = queue.download(&x)?.into_iter().zip(solution).map(|(x, exact)| (x - exact).abs());
    let error = errors.max_by(f32::total_cmp).unwrap_or_default();
    println!("{device}: {steps} steps, and no cell is off by more than {error:.1e}");
    assert!(error < 1e-3);
    Ok(())
}
