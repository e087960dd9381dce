//! Prices a European option over MPI ranks. Each takes a device of its own and a range of the one
//! Sobol sequence, so the price does not depend on how many there are.

#[path = "../../../crates/polykern-qrng/examples/european_option/pricing.rs"]
mod pricing;

use anyhow::{Context, Result, ensure};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use polykern::Device;
use polykern_qrng::Sequence;

use crate::pricing::{Simulation, black_scholes, price};

const PATHS: u64 = 1 << 24;
const SEED: u32 = 1;

fn main() -> Result<()> {
    let universe = mpi::initialize().context("MPI was already initialised")?;
    let world = universe.world();
    if let Err(error) = run(&world) {
        // Returning would leave the other ranks waiting for this one.
        eprintln!("rank {}: {error}", world.rank());
        world.abort(1);
    }
    Ok(())
}

fn run(world: &SimpleCommunicator) -> Result<()> {
    let (rank, ranks) = (world.rank() as u64, world.size() as u64);
    let device = Device::open("local-rank")?;
    let paths = PATHS * rank / ranks..PATHS * (rank + 1) / ranks;
    println!("rank {rank} takes paths {paths:?} on {}", device.id());

    let own = Simulation::new(&device)?.payoffs(Some(&Sequence::sobol(1)?), SEED, paths)?;
    let mut total = 0u64;
    world.all_reduce_into(&own, &mut total, SystemOperation::sum());

    if rank == 0 {
        let (price, exact) = (price(total, PATHS), black_scholes());
        println!("price {price}, and by Black-Scholes {exact:.6}");
        ensure!((price - exact).abs() < 1e-4, "the price is too far from the formula's");
    }
    Ok(())
}
