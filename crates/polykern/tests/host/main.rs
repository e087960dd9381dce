//! What only the host device has. The conformance suite covers the rest of it.

#![cfg(feature = "host")]

mod lockstep;
mod math;
mod races;
mod waiting;

use polykern::{Device, HostBackend, Kernel, Result, Source};

fn open(backend: HostBackend) -> Device {
    Device::from_backend(&backend, 0).unwrap()
}

/// The kernel `k` of a text in the dialect.
fn kernel(device: &Device, text: &str) -> Result<Kernel> {
    device.compile(&Source::portable("k.pk", text))?.kernel("k")
}
