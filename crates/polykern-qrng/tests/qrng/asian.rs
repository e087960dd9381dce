//! The example's option: what the bridge is for.

#[path = "../../examples/asian_option/pricing.rs"]
pub(crate) mod pricing;

use polykern::Result;

use self::pricing::{Construction, DATES, PATHS, Simulation, exact_geometric};
use crate::harness::rigs;

#[test]
fn the_bridge_leaves_a_third_of_the_error_at_most() -> Result<()> {
    assert_eq!((DATES, PATHS), (64, 1 << 16));
    for rig in rigs() {
        let (simulation, exact) = (Simulation::new(&rig.device)?, exact_geometric());
        let mut errors = Vec::new();
        for construction in [Construction::Bridge, Construction::Plain] {
            let prices = simulation.prices(construction, 12)?;
            let (arithmetic, geometric) = (prices.arithmetic, prices.geometric);
            let miss = (geometric.mean() - exact).abs();
            assert!(miss < 4.0 * geometric.standard_error(), "{}, {construction:?}", rig.device);
            errors
                .push([arithmetic.rms_distance(arithmetic.mean()), geometric.rms_distance(exact)]);
        }
        let is_better =
            errors[0].iter().zip(errors[1]).all(|(bridge, plain)| 3.0 * bridge <= plain);
        assert!(is_better, "{}: {errors:?}", rig.device);
    }
    Ok(())
}
