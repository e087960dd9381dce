//! Work that fails on the device, and a device that is full. Each case has a process of its own.

use polykern::{DeviceKind, ErrorKind, Grid, Language, Result, args, discover};

use super::basics::{self, BASICS};
use super::native_cuda::NATIVE;
use crate::check::{Check, Stop, equal, refused};
use crate::{Case, Fixture};

const SMALL_HOST: &[(&str, &str)] = &[("POLYKERN_HOST_MEMORY_MIB", "256")];

pub(super) fn cases() -> Vec<Case> {
    vec![
        // A CPU device shares the process's memory, which such a write brings down.
        Case::new("faults/wild-write", wild_write).faulting().needs(DeviceKind::Gpu),
        Case::new("faults/assertion", assertion).faulting().needs(Language::Cuda),
        Case::new("faults/device-full", device_full).filling().in_environment(SMALL_HOST),
    ]
}

fn wild_write(t: &Fixture) -> Check {
    let (poke, bytes) = (t.kernel(&BASICS, "poke")?, t.queue.zeros::<u8>(1)?);
    // A first launch is watched more closely than the others.
    t.launch(&poke, Grid::exact(1), args![&bytes, 0u64, 1u8])?;
    aftermath(t, || t.launch(&poke, Grid::exact(1), args![&bytes, 1u64 << 46, 1u8]))
}

fn assertion(t: &Fixture) -> Check {
    let positive = t.kernel(&NATIVE, "positive")?;
    aftermath(t, || t.launch(&positive, Grid::exact(1), args![-1]))
}

/// The next wait reports what `fault` enqueues, every later call repeats that, and other hardware
/// goes on working.
fn aftermath(t: &Fixture, fault: impl FnOnce() -> Result<()>) -> Check {
    let (other_queue, values) = (t.device.new_queue()?, t.queue.zeros::<u32>(1)?);
    let mut host = t.device.host_buffer::<u32>(1)?;
    let mut recorder = t.device.recorder();
    recorder.fill(&values, 1)?;
    let graph = recorder.finish()?;

    let first = fault().and_then(|()| t.queue.download(&values));
    let cause = first.as_ref().err().map(ToString::to_string).unwrap_or_default();
    refused(first, ErrorKind::Fault, &[])?;
    for later in [
        t.queue.finish(),
        other_queue.finish(),
        t.device.synchronize(),
        t.add(&other_queue, &values, 1),
        t.queue.replay(&graph),
        t.queue.write(&values, &[1]),
        t.queue.read_async(&values, &mut host).map(drop),
        t.queue.zeros::<u8>(1).map(drop),
        t.queue.record().map(drop),
        t.device.new_queue().map(drop),
    ] {
        refused(later, ErrorKind::Fault, &[&cause])?;
    }

    let is_other_hardware = |found: &&polykern::FoundDevice| {
        found.id() != t.device.id()
            && (found.info().uuid.is_none() || found.info().uuid != t.info().uuid)
    };
    let discovery = discover();
    let mut others = discovery.devices().iter().filter(is_other_hardware);
    others.try_for_each(|other| basics::saxpy(&Fixture::open(other)?))
}

fn device_full(t: &Fixture) -> Check {
    const SHARES: u64 = 8;
    // A CPU's driver would fill the machine.
    if t.info().kind != DeviceKind::Gpu && t.info().memory > 256 << 20 {
        return Err(Stop::skip("memory of its own"));
    }
    let size = usize::try_from((t.info().memory / SHARES).min(t.info().max_allocation))?;
    let mut held = Vec::new();
    let error = loop {
        match t.queue.zeros::<u8>(size) {
            Ok(_) if (held.len() * size) as u64 > t.info().memory => {
                return Err(Stop::skip("memory that is not paged out"));
            }
            Ok(buffer) => held.push(buffer),
            Err(error) => break error,
        }
    };
    let sizes = [size.to_string(), t.info().memory.to_string()];
    refused(Err::<(), _>(error), ErrorKind::OutOfMemory, &[&sizes[0], &sizes[1]])?;

    // The pool now holds the only room, in blocks of the wrong size.
    t.device.set_pool_limit(usize::MAX);
    held.clear();
    let larger = usize::try_from(t.info().max_allocation)?.min(size / 2 * 3);
    let buffer = t.queue.filled(larger, 7u8)?;
    equal(t.queue.download(&buffer.view(larger - 1..)?)?, [7])?;
    basics::saxpy(t)
}
