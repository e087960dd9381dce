//! Prices an arithmetic Asian option, with an error estimate from several scrambles, and holds the
//! geometric one against its closed form. It does so with the Brownian bridge, and without.

#![forbid(unsafe_code)]

mod pricing;

use anyhow::{Result, ensure};
use polykern::Device;

use crate::pricing::{Construction, DATES, PATHS, Prices, Simulation, exact_geometric};

const SCRAMBLES: u64 = 32;

fn main() -> Result<()> {
    let device = Device::best()?;
    let (simulation, exact) = (Simulation::new(&device)?, exact_geometric());
    println!("{DATES} dates, {SCRAMBLES} scrambles of {PATHS} paths, on {device}");
    println!("The geometric option is worth {exact:.6}. After each price is its standard error.");
    println!("{:6} {:>20} {:>20}   RMS error of one scramble", "", "arithmetic", "geometric");

    for construction in [Construction::Bridge, Construction::Plain] {
        let Prices { arithmetic, geometric } = simulation.prices(construction, SCRAMBLES)?;
        print!("{:6}", format!("{construction:?}"));
        for estimates in [&arithmetic, &geometric] {
            print!(" {:9.6} ± {:.6}", estimates.mean(), estimates.standard_error());
        }
        let errors = [arithmetic.rms_distance(arithmetic.mean()), geometric.rms_distance(exact)];
        println!("   {:.1e} and {:.1e}", errors[0], errors[1]);
        let is_close = (geometric.mean() - exact).abs() < 4.0 * geometric.standard_error();
        ensure!(is_close, "the geometric price is over four standard errors from its closed form");
    }
    Ok(())
}
