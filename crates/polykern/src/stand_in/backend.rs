//! The machine as a backend. As with NVIDIA's drivers, to free anything is to block.
//!
//! The kernel `add` adds a byte to its buffer's first. Any other writes its further arguments there:
//! a value's bytes, a buffer's first byte, or the size of local memory.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use polykern_core::bail;

use super::machine::{Machine, Point, Work};
use crate::backend::{
    ArgValue, Buffer, Command, Device, Event, HostMemory, Kernel, Launch, Module, Queue, Unit,
    downcast,
};
use crate::{
    Binary, Capability, DeviceInfo, DeviceKind, Interface, KernelLimits, Language, Result,
};

pub(super) const MEMORY: usize = 64 << 20;

/// An object on a machine.
#[derive(Clone, Debug)]
pub(super) struct On<T>(Arc<Machine>, T);

pub(super) type StandIn = On<DeviceInfo>;

impl StandIn {
    pub(super) fn new(machine: &Arc<Machine>, kind: DeviceKind) -> Self {
        let mut info = DeviceInfo::default();
        (info.kind, info.memory, info.max_allocation) = (kind, MEMORY as u64, MEMORY as u64);
        (info.max_group_size, info.max_group_extent, info.max_groups) = (1, [1; 3], [1; 3]);
        (info.view_alignment, info.widest_access, info.max_fill_pattern) = (1, 1, 1);
        (info.compute_units, info.local_memory) = (1, 1024);
        info.language = Language::Cuda;
        info.capabilities.insert(Capability::OverlappingViews);
        Self(machine.clone(), info)
    }
}

impl<T> On<T> {
    fn make<U>(&self, object: U) -> Box<On<U>> {
        Box::new(On(self.0.clone(), object))
    }
}

/// A block of the machine's memory, which this frees.
#[derive(Debug)]
struct Owned(Arc<Machine>, usize);

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.block("free").free(self.1);
    }
}

#[derive(Debug)]
struct Memory {
    /// The block, and an offset in it.
    place: (usize, usize),
    _owned: Option<Owned>,
}

#[derive(Clone, Copy, Debug)]
struct HostBytes(NonNull<[u8]>);

// SAFETY: the backend's contract says who may use the bytes when.
unsafe impl Send for HostBytes {}
// SAFETY: as above.
unsafe impl Sync for HostBytes {}

#[derive(Debug)]
struct Pinned(HostBytes, Option<Owned>);

impl Drop for Pinned {
    fn drop(&mut self) {
        drop(self.1.take());
        // SAFETY: they came from this box.
        drop(unsafe { Box::from_raw(self.0.0.as_ptr()) });
    }
}

#[derive(Debug)]
struct Code {
    interface: Interface,
    code: Owned,
}

#[derive(Debug)]
struct Function {
    is_add: bool,
    code: usize,
    limits: KernelLimits,
}

impl StandIn {
    fn own(&self, size: usize) -> Owned {
        Owned(self.0.clone(), self.0.state().allocate(size))
    }
}

impl Device for StandIn {
    fn info(&self) -> &DeviceInfo {
        &self.1
    }

    fn compiler_identity(&self) -> Result<String> {
        bail!(Unsupported, "it has no compiler")
    }

    fn compile(&self, _unit: &Unit) -> Result<Box<dyn Module>> {
        bail!(Unsupported, "it has no compiler")
    }

    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn Module>> {
        Ok(self.make(Code { interface: binary.interface.unwrap(), code: self.own(1) }))
    }

    fn rank_target(&self, target: &str) -> Option<u32> {
        (target == "sm_90").then_some(0)
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(self.make(self.0.state().new_queue()))
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>> {
        let owned = self.own(size);
        Ok(self.make(Memory { place: (owned.1, 0), _owned: Some(owned) }))
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>> {
        let bytes = NonNull::from(Box::leak(vec![0; size + 64].into_boxed_slice()));
        Ok(Box::new(Pinned(HostBytes(bytes), Some(self.own(1)))))
    }
}

impl HostMemory for Pinned {
    fn as_ptr(&self) -> NonNull<u8> {
        let start = self.0.0.cast::<u8>();
        // SAFETY: there is room for that.
        unsafe { start.add(start.addr().get().wrapping_neg() % 64) }
    }
}

fn place(buffer: &dyn Buffer, offset: usize) -> (usize, usize) {
    let (block, start) = downcast::<On<Memory>>(buffer).unwrap().1.place;
    (block, start + offset)
}

impl Buffer for On<Memory> {
    unsafe fn view(&self, offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(self.make(Memory { place: place(self, offset), _owned: None }))
    }
}

impl Module for On<Code> {
    fn interface(&self) -> &Interface {
        &self.1.interface
    }

    fn log(&self) -> &str {
        ""
    }

    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>> {
        let mut limits = KernelLimits::default();
        (limits.max_group_size, limits.preferred_multiple) = (1, 1);
        let is_add = self.1.interface.kernels[index].name == "add";
        Ok(Box::new(Function { is_add, code: self.1.code.1, limits }))
    }

    fn binary(&self) -> Result<Binary> {
        bail!(Unsupported, "it has no code")
    }
}

impl Kernel for Function {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }
}

fn launch_work(launch: &Launch<'_>) -> Work {
    let &Function { is_add, code, .. } = downcast(launch.kernel).unwrap();
    let [ArgValue::Buffer(target), rest @ ..] = launch.args else { panic!("{launch:?}") };
    let target = place(*target, 0);
    let rest = Vec::from_iter(rest.iter().map(|arg| match *arg {
        ArgValue::Bytes(bytes) => Ok(bytes.to_vec()),
        ArgValue::Local(size) => Ok(vec![size as u8]),
        ArgValue::Buffer(buffer) => Err(place(buffer, 0)),
        _ => Ok(vec![0]),
    }));
    Box::new(move |state| {
        let mut given = Vec::new();
        state.touch((code, 0), |_| {});
        for arg in rest {
            match arg {
                Ok(bytes) => given.extend(bytes),
                Err(place) => state.touch(place, |bytes| given.push(bytes[0])),
            }
        }
        state.touch(target, |bytes| match is_add {
            true => bytes[0] += given[0],
            false => bytes[..given.len()].copy_from_slice(&given),
        });
    })
}

fn work(command: &Command<'_>) -> Work {
    match *command {
        Command::Launch(launch) => launch_work(&launch),
        Command::Write { buffer, offset, host } | Command::Read { buffer, offset, host } => {
            let (place, host) = (place(buffer, offset), HostBytes(host));
            let is_write = matches!(command, Command::Write { .. });
            Box::new(move |state| {
                let (host, size) = ({ host }.0.cast::<u8>().as_ptr(), host.0.len());
                // SAFETY: the host's bytes are valid until the command has run.
                state.touch(place, |bytes| unsafe {
                    match is_write {
                        true => host.copy_to(bytes[..size].as_mut_ptr(), size),
                        false => host.copy_from(bytes[..size].as_ptr(), size),
                    }
                });
            })
        }
        Command::Copy { source, source_offset, target, target_offset, size } => {
            let (source, target) = (place(source, source_offset), place(target, target_offset));
            Box::new(move |state| {
                let mut copy = vec![0; size];
                state.touch(source, |bytes| copy.copy_from_slice(&bytes[..size]));
                state.touch(target, |bytes| bytes[..size].copy_from_slice(&copy));
            })
        }
        Command::Fill { buffer, offset, size, pattern } => {
            let (place, byte) = (place(buffer, offset), pattern[0]);
            Box::new(move |state| state.touch(place, |bytes| bytes[..size].fill(byte)))
        }
        _ => panic!("{command:?}"),
    }
}

impl Queue for On<usize> {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        self.0.state().push(self.1, work(command));
        Ok(())
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        self.0.state().push(self.1, work(command));
        self.record()
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(self.make(self.0.state().end_of(self.1)))
    }

    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let point = downcast::<On<Point>>(event)?.1;
        self.0.state().push(self.1, Box::new(move |state| state.run_to(point)));
        Ok(())
    }

    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.0.state().finishing += 1;
        self.record()?.wait().map(|()| self.0.state().finishing -= 1)
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        bail!(Unsupported, "it has no clock")
    }
}

impl Event for On<Point> {
    fn is_complete(&self) -> Result<bool> {
        Ok(self.0.state().has_reached(self.1))
    }

    fn wait(&self) -> Result<()> {
        if !self.is_complete()? {
            self.0.block("wait").run_to(self.1);
        }
        Ok(())
    }

    unsafe fn span_since(&self, _origin: &dyn Event) -> Result<Range<Duration>> {
        bail!(Unsupported, "it has no clock")
    }
}
