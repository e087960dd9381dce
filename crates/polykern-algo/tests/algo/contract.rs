//! The first program that users see, and the examples.

#[path = "../../examples/conjugate_gradients.rs"]
mod conjugate_gradients;
#[path = "../../examples/particle_grid.rs"]
mod particle_grid;

use polykern::Device;
use polykern_algo::{Algorithms, Op};

#[test]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best()?;
    let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    let keys = queue.upload(&[3.0f32, -1.0, 2.0])?;
    let ids = queue.upload(&[0u32, 1, 2])?;
    let (sums, total) = (queue.zeros::<f32>(3)?, queue.zeros::<f32>(1)?);

    algo.sort_by_key(&queue, &keys, &ids)?; // Stable, in place. `sort` takes keys alone.
    algo.inclusive_scan(&queue, &keys, &sums, Op::Sum)?; // And `exclusive_scan`.
    algo.reduce(&queue, &keys, &total, Op::Sum)?; // Results stay on the device: no call waits.
    assert_eq!(queue.download(&ids)?, [1, 2, 0]);
    assert_eq!(queue.download(&sums)?, [-1.0, 1.0, 4.0]);
    assert_eq!(queue.download(&total)?, [4.0]);
    Ok(())
}

#[test]
#[ignore = "slow"]
fn thorough_examples_pass_their_own_checks() -> polykern::Result<()> {
    conjugate_gradients::main().and_then(|()| particle_grid::main())
}
