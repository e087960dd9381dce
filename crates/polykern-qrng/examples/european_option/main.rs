//! Prices a European option with Sobol points and with pseudo-random numbers, and prints how fast
//! each approaches Black and Scholes's price. Given a path, it also draws that there as an SVG.

#![forbid(unsafe_code)]

mod plot;
mod pricing;

use anyhow::{Result, ensure};
use polykern::Device;
use polykern_qrng::Sequence;

use crate::pricing::{Simulation, black_scholes, price};

const SEEDS: u32 = 16;

/// The root mean square errors at one count of paths.
struct Errors {
    paths: u64,
    sobol: f64,
    pseudo_random: f64,
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let (simulation, sobol) = (Simulation::new(&device)?, Sequence::sobol(1)?);
    let error = |sequence, paths| {
        let mut squares = 0.0;
        for seed in 0..SEEDS {
            let payoffs = simulation.payoffs(sequence, seed, 0..paths)?;
            squares += (price(payoffs, paths) - black_scholes()).powi(2);
        }
        anyhow::Ok((squares / f64::from(SEEDS)).sqrt())
    };

    println!(
        "Black-Scholes gives {:.6}. RMS errors over {SEEDS} seeds on {device}:",
        black_scholes()
    );
    println!("{:>9} {:>9} {:>14}", "paths", "Sobol", "pseudo-random");
    let mut rows = Vec::new();
    for paths in (8..=22).step_by(2).map(|power| 1 << power) {
        let (sobol, pseudo_random) = (error(Some(&sobol), paths)?, error(None, paths)?);
        println!("{paths:9} {sobol:9.2e} {pseudo_random:14.2e}");
        ensure!(sobol < pseudo_random, "Sobol points should come closer");
        rows.push(Errors { paths, sobol, pseudo_random });
    }
    std::env::args_os().nth(1).map_or(Ok(()), |path| plot::draw(path.as_ref(), &rows))
}
