//! Tests of the run time against the least helpful device that the backend traits allow.

mod backend;
mod machine;
#[cfg(polykern_shuttle)]
mod models;
#[cfg(not(polykern_shuttle))]
mod packing;
#[cfg(all(feature = "cuda", not(polykern_shuttle)))]
mod prebuilt;
#[cfg(not(polykern_shuttle))]
mod stalls;
#[cfg(not(polykern_shuttle))]
mod violations;

use std::sync::Arc;

use self::backend::StandIn;
use self::machine::Machine;
use crate::backend::{ArgValue, Command};
use crate::devices::Ownership;
use crate::ordering::Submission;
use crate::{ArgInfo, ArgKind, Binary, Buffer, Device, DeviceKind, Grid, Interface, Kernel};
use crate::{KernelInfo, Queue, args};

fn open(kind: DeviceKind) -> (Device, Arc<Machine>) {
    let machine = Arc::new(Machine::default());
    let raw = Box::new(StandIn::new(&machine, kind));
    (Device::in_mode("stand-in".into(), raw, Ownership::Own, false).unwrap(), machine)
}

/// A kernel with these parameters, each a kind and a size, named `p0` and so on.
fn load(device: &Device, name: &str, parameters: &[(ArgKind, usize)]) -> Kernel {
    let (mut kernel, mut interface) = (KernelInfo::default(), Interface::default());
    (kernel.name, kernel.symbol) = (name.to_owned(), name.to_owned());
    for (index, &(kind, size)) in parameters.iter().enumerate() {
        let mut arg = ArgInfo::default();
        (arg.name, arg.kind, arg.size) = (Some(format!("p{index}")), kind, Some(size));
        kernel.args.push(arg);
    }
    interface.kernels.push(kernel);
    let mut binary = Binary::new(vec![0]);
    binary.interface = Some(interface);
    // SAFETY: the stand-in reads only the interface.
    unsafe { device.load(name, binary) }.unwrap().kernel(name).unwrap()
}

fn load_add(device: &Device) -> Kernel {
    load(device, "add", &[(ArgKind::Pointer, 8), (ArgKind::Value, 1)])
}

fn add(queue: &Queue, kernel: &Kernel, values: &Buffer<u8>, amount: u8) {
    // SAFETY: it keeps to its buffer's first element.
    unsafe { queue.launch(kernel, Grid::exact(1), args![values, amount]) }.unwrap();
}

/// One command that stands for a checked launch which writes to `values`.
fn checked_launch(queue: &Queue, values: &Buffer<u8>, is_faulty: bool) {
    let (mailbox, region) = (queue.mailbox().unwrap(), values.region());
    let ArgValue::Buffer(report) = mailbox.argument() else { unreachable!() };
    let buffer = if is_faulty { report } else { region.raw_block() };
    let fill = Command::Fill { buffer, offset: 0, size: 1, pattern: &[1] };
    // SAFETY: both have a first byte.
    let push = |it: &mut Submission<'_>| unsafe { it.push(&fill) };
    queue.submit_checked((mailbox, &[]), [region.usage().writing()], push).unwrap();
}
