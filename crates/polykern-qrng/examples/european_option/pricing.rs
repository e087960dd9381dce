//! A European call option, priced by formula and by simulation.

use std::f64::consts::SQRT_2;
use std::ops::Range;

use polykern::{Argument, Device, Grid, Kernel, Null, Result, Source};
use polykern_qrng::{Generator, HEADER, Sequence};

const SPOT: f64 = 100.0;
const STRIKE: f64 = 105.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const YEARS: f64 = 1.0;

/// Payoffs are summed as whole multiples of one over this.
const SCALE: u32 = 1 << 24;

/// The exact price.
pub(crate) fn black_scholes() -> f64 {
    let below = |z: f64| libm::erfc(-z / SQRT_2) / 2.0;
    let d2 = (median() / STRIKE).ln() / deviation();
    SPOT * below(d2 + deviation()) - STRIKE * discount() * below(d2)
}

/// The price that a sum of payoffs over `paths` gives.
pub(crate) fn price(payoffs: u64, paths: u64) -> f64 {
    discount() * payoffs as f64 / f64::from(SCALE) / paths as f64
}

/// The median of the stock's price at expiry.
fn median() -> f64 {
    SPOT * ((RATE - VOLATILITY * VOLATILITY / 2.0) * YEARS).exp()
}

/// The standard deviation of that price's logarithm.
fn deviation() -> f64 {
    VOLATILITY * YEARS.sqrt()
}

fn discount() -> f64 {
    (-RATE * YEARS).exp()
}

/// The simulation, on one device.
pub(crate) struct Simulation(Kernel);

impl Simulation {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let source = Source::portable("payoffs.pk", include_str!("payoffs.pk"));
        let source = source.header("qrng.h", HEADER).define("SCALE", SCALE);
        Ok(Self(device.compile(&source)?.kernel("sum_payoffs")?))
    }

    /// Sums the payoffs of `paths`, drawn from `sequence` or else pseudo-randomly.
    pub(crate) fn payoffs(
        &self,
        sequence: Option<&Sequence>,
        seed: u32,
        paths: Range<u64>,
    ) -> Result<u64> {
        const GROUPS: usize = 256;

        let (kernel, device) = (&self.0, self.0.device());
        let table =
            sequence.map(|plain| Generator::new(device, &plain.scrambled(seed.into())).table());
        let table = table.transpose()?;
        let table = table.as_ref().map_or(&Null as &dyn Argument, |table| table);

        let queue = device.queue();
        let sums = queue.zeros::<u64>(GROUPS)?;
        let (first, count) = (paths.start as u32, paths.end - paths.start);
        let [median, deviation, strike] = [median(), deviation(), STRIKE].map(|x| x as f32);
        let args: &[&dyn Argument] =
            &[&sums, table, &seed, &first, &count, &median, &deviation, &strike];
        queue.run(kernel, Grid::groups(GROUPS, 128), args)?;
        Ok(queue.download(&sums)?.iter().sum())
    }
}
