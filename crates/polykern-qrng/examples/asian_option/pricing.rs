//! Calls on the arithmetic and the geometric mean of a stock's prices, by formula and by simulation.

use std::f64::consts::SQRT_2;

use polykern::{Argument, Device, Grid, Kernel, Null, Result, Source};
use polykern_qrng::{Bridge, Generator, HEADER, Sequence};

const SPOT: f64 = 100.0;
const STRIKE: f64 = 100.0;
const RATE: f64 = 0.05;
const VOLATILITY: f64 = 0.2;
const YEARS: f64 = 1.0;
pub(crate) const DATES: usize = 64;
pub(crate) const PATHS: usize = 1 << 16;

const GROUP: usize = 128;
/// Payoffs are summed as whole multiples of one over this.
const SCALE: u32 = 1 << 24;

/// The mean and the standard deviation of one step of the price's logarithm.
fn step() -> (f64, f64) {
    let years = YEARS / DATES as f64;
    ((RATE - VOLATILITY * VOLATILITY / 2.0) * years, VOLATILITY * years.sqrt())
}

fn discount() -> f64 {
    (-RATE * YEARS).exp()
}

/// The geometric mean is log-normal, so its call has a formula like Black and Scholes's.
pub(crate) fn exact_geometric() -> f64 {
    let (n, (drift, deviation)) = (DATES as f64, step());
    let median = SPOT * (drift * (n + 1.0) / 2.0).exp();
    let spread = deviation * ((n + 1.0) * (2.0 * n + 1.0) / (6.0 * n)).sqrt();
    let below = |z: f64| libm::erfc(-z / SQRT_2) / 2.0;
    let d2 = (median / STRIKE).ln() / spread;
    discount() * (median * (spread * spread / 2.0).exp() * below(d2 + spread) - STRIKE * below(d2))
}

/// One price from each of several scrambles.
pub(crate) struct Estimates(Vec<f64>);

impl Estimates {
    pub(crate) fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// That of the mean. The scrambles are independent, though the paths of one are not.
    pub(crate) fn standard_error(&self) -> f64 {
        self.rms_distance(self.mean()) / (self.0.len() as f64 - 1.0).sqrt()
    }

    pub(crate) fn rms_distance(&self, from: f64) -> f64 {
        let squares = self.0.iter().map(|price| (price - from).powi(2));
        (squares.sum::<f64>() / self.0.len() as f64).sqrt()
    }
}

pub(crate) struct Prices {
    pub(crate) arithmetic: Estimates,
    pub(crate) geometric: Estimates,
}

/// How a point becomes a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Construction {
    Bridge,
    Plain,
}

/// The simulation, on one device.
pub(crate) struct Simulation(Kernel);

impl Simulation {
    pub(crate) fn source() -> Source {
        let source = Source::portable("payoffs.pk", include_str!("payoffs.pk"));
        let source = source.header("qrng.h", HEADER).define("DATES", DATES);
        source.define("GROUP", GROUP).define("SCALE", SCALE)
    }

    pub(crate) fn new(device: &Device) -> Result<Self> {
        Ok(Self(device.compile(&Self::source())?.kernel("sum_payoffs")?))
    }

    pub(crate) fn prices(&self, construction: Construction, scrambles: u64) -> Result<Prices> {
        let (kernel, device) = (&self.0, self.0.device());
        let (queue, sobol) = (device.queue(), Sequence::sobol(DATES)?);
        let bridge = Bridge::even(DATES, DATES as f64)?.table::<f32>(&queue)?;
        let bridge: &dyn Argument = match construction {
            Construction::Bridge => &bridge,
            Construction::Plain => &Null,
        };
        let [spot, strike, drift, deviation] = [SPOT, STRIKE, step().0, step().1].map(|x| x as f32);

        let sums = queue.zeros::<[u64; 2]>(PATHS / GROUP)?;
        let mut prices = [Vec::new(), Vec::new()];
        for seed in 0..scrambles {
            let table = Generator::new(device, &sobol.owen_scrambled(seed)).table()?;
            let args: &[&dyn Argument] =
                &[&sums, &table, bridge, &spot, &strike, &drift, &deviation];
            queue.run(kernel, Grid::exact(PATHS), args)?;
            let sums = queue.download(&sums)?;
            for (option, prices) in prices.iter_mut().enumerate() {
                let payoffs: u64 = sums.iter().map(|sum| sum[option]).sum();
                prices.push(discount() * payoffs as f64 / f64::from(SCALE) / PATHS as f64);
            }
        }
        let [arithmetic, geometric] = prices.map(Estimates);
        Ok(Prices { arithmetic, geometric })
    }
}
