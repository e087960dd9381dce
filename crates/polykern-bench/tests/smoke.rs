//! Every benchmark runs, and computes rightly, on every device. Nothing here looks at a time.

use polykern::Device;
use polykern_bench::{Bench, Effort, Outcome};

const BESIDE_A_DRIVER: [&str; 7] =
    ["launch", "graph", "allocate", "saxpy", "transfer", "pinned", "stalls"];

#[test]
fn every_benchmark_gives_right_results() -> anyhow::Result<()> {
    for device in Device::all()? {
        let bench = Bench::new(&device, Effort::Smoke)?;
        for name in Bench::names() {
            let outcomes = bench.run(name)?;
            let lacks_peer = device.id() == "host:0" && BESIDE_A_DRIVER.contains(&name);
            let is_measured = |outcome| matches!(outcome, &Outcome::Measured(_)) != lacks_peer;
            assert!(
                !outcomes.is_empty() && outcomes.iter().all(is_measured),
                "{name}: {outcomes:?}"
            );
        }
    }
    Ok(())
}
