//! A process may end with work in flight.

use std::env;
use std::process::Command;

use polykern::{Device, Grid, Result, Source, args};

const CHURN: &str = "KERNEL void churn(GLOBAL uint* x, uint rounds) {
    uint state = *x;
    while (rounds--) state = (state ^ state >> 15) * 2654435761u + 1;
    *x = state;
}";

/// The child's exit status, which a crash or a driver's own exit would replace.
const STATUS: i32 = 42;

fn start_work_and_exit(drops: bool) -> Result<()> {
    let device = Device::best()?;
    let churn = device.compile(&Source::portable("churn.pk", CHURN))?.kernel("churn")?;
    let queue = device.new_queue()?;
    let x = queue.upload(&[1u32])?;
    // SAFETY: one work item touches one element.
    unsafe { queue.launch(&churn, Grid::exact(1), args![&x, 30_000_000u32]) }?;
    let download = queue.download_async(&x);
    if drops {
        drop((download, x, queue, churn, device));
    }
    std::process::exit(STATUS)
}

#[test]
fn work_in_flight_at_exit_does_no_harm() -> Result<()> {
    if let Ok(drops) = env::var("POLYKERN_TEST_DROPS") {
        return start_work_and_exit(drops == "true");
    }
    for (device, drops) in Device::all()?.iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut child = Command::new(env::current_exe().unwrap());
        child.env("POLYKERN_DEVICE", device.id()).env("POLYKERN_TEST_DROPS", drops.to_string());
        // PoCL then generates code while the process ends.
        let output = child.env("POCL_KERNEL_CACHE", "0").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &*said), (Some(STATUS), ""), "{device}, drops: {drops}");
    }
    Ok(())
}
