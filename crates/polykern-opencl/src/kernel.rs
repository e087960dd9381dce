//! A kernel instance, which remembers its arguments so that a launch binds only those that change.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::{Arc, Mutex, PoisonError};

use opencl_sys::{
    CL_DEVICE_REGISTERS_PER_BLOCK_NV, CL_INVALID_WORK_GROUP_SIZE, CL_KERNEL_GLOBAL_WORK_SIZE,
    CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
    CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES, cl_command_queue,
    cl_event, cl_kernel, cl_mem,
};
use polykern_core::{
    ArgInfo, ArgKind, ArgValue, Error, ErrorKind, GridOrigin, Kernel, KernelInfo, KernelLimits,
    Launch, Result, bail, downcast, downcast_unchecked, error,
};

use crate::api::{Handle, call};
use crate::buffer::ClBuffer;
use crate::context::Context;
use crate::discovery::Adapter;
use crate::program::Program;
use crate::status::status_of;

#[derive(Debug)]
pub(crate) struct ClKernel {
    handle: Handle,
    symbol: Arc<str>,
    /// Locked from the first binding until the driver has taken the launch.
    slots: Mutex<Box<[Slot]>>,
    limits: KernelLimits,
    /// The largest group that the driver vouches for, which on NVIDIA is below the true limit.
    promised_group_size: usize,
    program: Arc<Program>,
}

impl ClKernel {
    pub(crate) fn new(program: &Arc<Program>, info: &KernelInfo) -> Result<Self> {
        let handle = program.create_kernel(&info.symbol)?;
        let adapter = program.context.adapter;
        let promised_group_size = program.about(&handle, CL_KERNEL_WORK_GROUP_SIZE)?;

        let mut limits = KernelLimits::default();
        limits.takes_offset = true;
        limits.registers = program.log.registers(&info.symbol);
        limits.max_group_size = match adapter.quirks.understates_group_size {
            true => group_limit(adapter, limits.registers),
            false => promised_group_size,
        };
        if let Some(required) = info.required_group_size {
            let required = required.into_iter().fold(1, usize::saturating_mul);
            limits.max_group_size = limits.max_group_size.min(required);
        }
        limits.preferred_multiple =
            program.about::<usize>(&handle, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)?.max(1);
        limits.local_memory = program.about::<u64>(&handle, CL_KERNEL_LOCAL_MEM_SIZE)? as usize;
        limits.private_memory = program.about::<u64>(&handle, CL_KERNEL_PRIVATE_MEM_SIZE)? as usize;
        if program.is_built_in {
            let sides = program.about::<[usize; 3]>(&handle, CL_KERNEL_GLOBAL_WORK_SIZE).ok();
            limits.max_work_items = sides.filter(|sides| !sides.contains(&0));
        }

        let slots = Mutex::new(info.args.iter().map(Slot::new).collect());
        let (symbol, program) = (info.symbol.as_str().into(), program.clone());
        Ok(Self { handle, symbol, slots, limits, promised_group_size, program })
    }

    pub(crate) fn symbol(&self) -> Arc<str> {
        self.symbol.clone()
    }

    /// # Safety
    ///
    /// As for [`Queue::submit`](polykern_core::Queue::submit). `event` is null, or can be written.
    #[inline(always)]
    pub(crate) unsafe fn enqueue(
        &self,
        queue: cl_command_queue,
        launch: &Launch<'_>,
        event: *mut cl_event,
    ) -> Result<()> {
        let kernel = self.handle.raw();
        let local = launch.group_size;
        let global = [0, 1, 2].map(|side| launch.groups[side].saturating_mul(local[side]));
        let GridOrigin { offset, dimensions } = &launch.origin;
        let offset = if *offset == [0; 3] { null() } else { offset.as_ptr() };

        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, (slot, value)) in slots.iter_mut().zip(launch.args).enumerate() {
            // SAFETY: the lock is held, and the caller vouches for the value.
            unsafe { slot.bind(&self.program.context, kernel, index as u32, value) }.map_err(
                |error| {
                    error.context(format_args!("argument {}", index + 1)).with_argument(index, None)
                },
            )?;
        }
        // SAFETY: both sizes have three sides, and the caller vouches for the rest.
        unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                *dimensions,
                offset,
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                event
            ))
        }
        .map_err(|error| self.explain(error, local.iter().product()))
    }

    #[cold]
    fn explain(&self, refusal: Error, group_size: usize) -> Error {
        let promised = self.promised_group_size;
        match status_of(&refusal) {
            Some(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES) if group_size > promised => {
                refusal.with_kind(ErrorKind::Grid).context(format_args!(
                    "a group of {group_size} is too large for this kernel; {promised} will work"
                ))
            }
            Some(CL_INVALID_WORK_GROUP_SIZE) => refusal.with_kind(ErrorKind::Grid),
            _ => refusal,
        }
    }
}

impl Kernel for ClKernel {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }

    fn keeps_arguments(&self) -> bool {
        true
    }
}

/// The group that the registers allow. NVIDIA names them in the build log, except when the build came
/// from its own cache.
fn group_limit(adapter: &Adapter, registers: Option<usize>) -> usize {
    let limit = adapter.info.max_group_size;
    match (registers, adapter.count(CL_DEVICE_REGISTERS_PER_BLOCK_NV)) {
        (Some(used), Ok(available)) => limit.min(items_in_registers(used, available)),
        _ => limit,
    }
}

/// Registers are dealt out by 8 to a work item, and to 4 warps of 32 at a time.
fn items_in_registers(per_item: usize, available: usize) -> usize {
    available / per_item.max(1).next_multiple_of(8) / 128 * 128
}

/// One parameter, and what the driver holds for it.
#[derive(Debug)]
struct Slot {
    kind: ArgKind,
    bound: Bound,
    /// The value, while `bound` is `Bytes`.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bound {
    Nothing,
    Bytes,
    Buffer {
        id: u64,
    },
    Null,
    Local {
        size: usize,
    },
    /// A sampler or a queue, which lives as long as the context.
    Object {
        address: usize,
    },
}

impl Slot {
    fn new(info: &ArgInfo) -> Self {
        let room = if info.kind == ArgKind::Value { info.size.unwrap_or(0) } else { 0 };
        Self { kind: info.kind, bound: Bound::Nothing, bytes: Vec::with_capacity(room) }
    }

    /// # Safety
    ///
    /// This is parameter `index` of `kernel`, which no other thread is binding or launching.
    #[inline]
    unsafe fn bind(
        &mut self,
        context: &Context,
        kernel: cl_kernel,
        index: u32,
        value: &ArgValue<'_>,
    ) -> Result<()> {
        let handle: *mut c_void;
        let (wanted, size, pointer): (_, _, *const c_void) = match *value {
            ArgValue::Bytes(bytes) => {
                if self.bound == Bound::Bytes && self.bytes == bytes {
                    return Ok(());
                }
                self.bound = Bound::Nothing;
                bytes.clone_into(&mut self.bytes);
                (Bound::Bytes, bytes.len(), self.bytes.as_ptr().cast())
            }
            ArgValue::Buffer(buffer) => {
                // SAFETY: a launch's buffers are of its device.
                let buffer = unsafe { downcast_unchecked::<ClBuffer>(buffer) };
                handle = buffer.raw();
                (Bound::Buffer { id: buffer.id }, size_of::<cl_mem>(), (&raw const handle).cast())
            }
            ArgValue::Null => (Bound::Null, size_of::<cl_mem>(), null()),
            ArgValue::Local(size) => (Bound::Local { size }, size, null()),
            _ => {
                let wanted;
                (wanted, handle) = Self::object(context, value)?;
                (wanted, size_of_val(&handle), (&raw const handle).cast())
            }
        };
        if wanted == self.bound {
            return Ok(());
        }
        self.bound = Bound::Nothing;
        // Drivers take such bytes for a handle, and crash.
        if wanted == Bound::Bytes && !matches!(self.kind, ArgKind::Value | ArgKind::Unknown) {
            return Err(error!(
                Argument,
                "OpenCL has no addresses to pass by value: pass a buffer"
            ));
        }
        // SAFETY: the pointer is null or has `size` bytes, which the driver copies.
        unsafe { call!(clSetKernelArg(kernel, index, size, pointer)) }.map_err(argument_error)?;
        self.bound = wanted;
        Ok(())
    }

    /// The driver's object behind one of the rarer arguments.
    #[inline(never)]
    fn object(context: &Context, value: &ArgValue<'_>) -> Result<(Bound, *mut c_void)> {
        let lasting = |raw: *mut c_void| (Bound::Object { address: raw.addr() }, raw);
        match *value {
            ArgValue::Image(image) => downcast::<ClBuffer>(image)
                .map(|image| (Bound::Buffer { id: image.id }, image.raw())),
            ArgValue::Sampler(sampler) => context.samplers.get(context, sampler).map(lasting),
            ArgValue::DeviceQueue => context.device_queue().map(lasting),
            _ => bail!(Argument, "the OpenCL backend has no such argument"),
        }
    }
}

#[cold]
fn argument_error(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Driver => error.with_kind(ErrorKind::Argument),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_limit_a_group() {
        for (registers, items) in
            [(64, 1024), (65, 896), (80, 768), (128, 512), (168, 384), (255, 256)]
        {
            assert_eq!(items_in_registers(registers, 65_536), items, "{registers} registers");
        }
    }
}
