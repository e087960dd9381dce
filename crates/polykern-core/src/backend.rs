//! The traits that a backend implements.
//!
//! Every object keeps alive the driver objects that it needs, works from any thread, and never
//! panics, in `Drop` either. A failure after which the device is unusable has the kind
//! [`Fault`](crate::ErrorKind::Fault).
//!
//! A method that trusts its caller is `unsafe`, and says for what. Memory, modules, queues and devices
//! are dropped on a thread of polykern's once their work has ended, and may block there.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::ptr::NonNull;
use std::time::Duration;

use crate::{
    Binary, Command, DeviceInfo, ImageInfo, Interface, KernelLimits, Language, Launch, RawBuffer,
    RawContext, RawQueue, Result, Unit, bail, error,
};

/// A driver API, and the root of the objects made through it.
///
/// # Safety
///
/// polykern's safe API relies on this backend, and on every object that it hands out, doing what
/// the traits say: above all, touching only the memory that a command names, and reporting work as
/// finished only once it is.
pub unsafe trait Backend: Debug + Send + Sync {
    /// The name that selectors use, such as `cuda`.
    fn name(&self) -> &str;

    /// Lists the devices, without opening them.
    ///
    /// # Errors
    ///
    /// `Unavailable`, with the reason, if the driver is missing or unfit.
    fn devices(&self) -> Result<Vec<DeviceInfo>>;

    /// Opens the device at `index` in the list.
    ///
    /// # Errors
    ///
    /// `Unavailable` if there is no such device, and `OutOfMemory` or `Driver` if it does not open.
    fn open(&self, index: usize) -> Result<Box<dyn Device>>;

    /// Opens a device on the caller's context, or gives `None` if that is not this backend's.
    ///
    /// # Safety
    ///
    /// The context is valid, and stays so while any object of the device lives.
    unsafe fn import(&self, context: RawContext) -> Option<Result<Box<dyn Device>>> {
        let _ = context;
        None
    }

    /// A compiler for `target`, such as `sm_90`, or `None` if that is not this backend's target.
    fn compiler(&self, target: &str) -> Option<Result<Box<dyn Compiler>>> {
        let _ = target;
        None
    }
}

/// A compiler that needs no device.
pub trait Compiler: Debug + Send + Sync {
    /// The language that it takes.
    fn language(&self) -> Language;

    /// Compiles and reflects a unit.
    ///
    /// # Errors
    ///
    /// `Compile`, with the log and its diagnostics, if the compiler refuses it. `Unavailable`
    /// without a compiler, and `Invalid` or `Unsupported` for options that it cannot follow.
    fn compile(&self, unit: &Unit) -> Result<Binary>;

    /// As [`Device::compiler_identity`]. Without one, its code is not cached.
    fn identity(&self) -> Option<String> {
        None
    }

    /// As [`Device::header_identity`].
    fn header_identity(&self, unit: &Unit) -> String {
        let _ = unit;
        String::new()
    }

    /// The target whose code is prebuilt alongside this one's, for devices that are newer:
    /// `compute_90`, which is PTX, for `sm_90`.
    fn companion_target(&self) -> Option<String> {
        None
    }
}

/// An open device.
pub trait Device: Any + Debug + Send + Sync {
    /// The facts about it.
    fn info(&self) -> &DeviceInfo;

    /// Text that changes whenever [`compile`](Self::compile) could give other code for the same
    /// unit. It is cheap: it does not load the compiler.
    ///
    /// # Errors
    ///
    /// `Unavailable` without a compiler, and `Io` if its files cannot be looked at.
    fn compiler_identity(&self) -> Result<String>;

    /// Text that changes with the compiler's own headers, as far as `unit` can include them.
    fn header_identity(&self, unit: &Unit) -> String {
        let _ = unit;
        String::new()
    }

    /// Compiles, reflects and loads a unit.
    ///
    /// # Errors
    ///
    /// Those of [`Compiler::compile`] and of [`load`](Self::load).
    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>>;

    /// Loads compiled code.
    ///
    /// # Errors
    ///
    /// `Invalid` or `Unsupported` for code of another form, `Compile` if the driver cannot build
    /// it, and `OutOfMemory`, `Driver` or `Fault` if its call fails.
    ///
    /// # Safety
    ///
    /// Drivers do not validate code, and its interface, if given, must be its own.
    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn Module>>;

    /// Loads one of its [built-in kernels](DeviceInfo::built_in_kernels).
    ///
    /// # Errors
    ///
    /// `NotFound` if it has none of this name, and `Unavailable` if the driver cannot build it.
    fn load_built_in(&self, name: &str) -> Result<Box<dyn Module>> {
        Err(error!(NotFound, "{} has no built-in kernel `{name}`", self.info().name)
            .with_kernel(name))
    }

    /// How well code that was compiled for `target` suits it, the higher the better. `None` if it
    /// cannot run that code.
    fn rank_target(&self, target: &str) -> Option<u32> {
        let _ = target;
        None
    }

    /// Makes a queue.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    fn new_queue(&self) -> Result<Box<dyn Queue>>;

    /// Allocates `size` bytes with undefined content. The memory is there when this returns:
    /// a driver that allocates lazily is made to do it now.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    ///
    /// # Safety
    ///
    /// `size` is from 1 to the device's `max_allocation`.
    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>>;

    /// Allocates `size` bytes of host memory that the device transfers fastest.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    ///
    /// # Safety
    ///
    /// `size` is not zero.
    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>>;

    /// As [`allocate`](Self::allocate), for an image.
    ///
    /// # Errors
    ///
    /// `Unsupported` without such images, and those of [`allocate`](Self::allocate).
    ///
    /// # Safety
    ///
    /// The image is within the device's limits. The result goes only where a command or an argument
    /// asks for an image.
    unsafe fn allocate_image(&self, image: &ImageInfo) -> Result<Box<dyn Buffer>> {
        let _ = image;
        bail!(Unsupported, "{} has no images", self.info().name)
    }

    /// Makes the device's one queue that kernels enqueue on, unless it is there already.
    ///
    /// # Errors
    ///
    /// `Unsupported` without such a queue. `Driver` or `Fault` if the driver's call fails.
    fn prepare_device_queue(&self) -> Result<()> {
        bail!(Unsupported, "kernels on {} cannot enqueue kernels", self.info().name)
    }

    /// In the checking mode: calls `launch`, which enqueues one kernel and waits for it, and looks on.
    /// If it `is_safe`, the program asked for a safe launch, whose work items may return ahead of a barrier.
    ///
    /// # Errors
    ///
    /// That of `launch`, and otherwise `OutOfBounds` for what the device saw the kernel do wrong.
    fn watch(&self, is_safe: bool, launch: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let _ = is_safe;
        launch()
    }

    /// Makes an empty graph.
    ///
    /// # Errors
    ///
    /// `Unsupported` without native graphs. `Driver` or `Fault` if the driver's call fails.
    fn new_graph(&self) -> Result<Box<dyn Graph>> {
        bail!(Unsupported, "{} has no native graphs", self.info().name)
    }

    /// The driver's own handle.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the backend has no raw handles.
    fn export(&self) -> Result<RawContext> {
        no_raw_handles()
    }

    /// Wraps the caller's queue.
    ///
    /// # Errors
    ///
    /// `Invalid` for a queue of another backend or context, and `Unsupported` for one that it
    /// cannot work on.
    ///
    /// # Safety
    ///
    /// The queue is valid, and stays so while the result lives.
    unsafe fn import_queue(&self, queue: RawQueue) -> Result<Box<dyn Queue>> {
        let _ = queue;
        no_raw_handles()
    }

    /// Wraps the first `size` bytes, not zero, of the caller's memory.
    ///
    /// # Errors
    ///
    /// `Invalid` for memory of another backend or context, and `Unsupported` for memory that it
    /// cannot work on.
    ///
    /// # Safety
    ///
    /// The memory is valid, and stays so while the result lives.
    unsafe fn import_buffer(&self, buffer: RawBuffer, size: usize) -> Result<Box<dyn Buffer>> {
        let _ = (buffer, size);
        no_raw_handles()
    }
}

/// A queue that runs commands in order.
pub trait Queue: Any + Debug + Send + Sync {
    /// Enqueues a command, without waiting for it, making an event or allocating.
    ///
    /// # Errors
    ///
    /// `Argument`, `Grid`, `Unsupported` or `OutOfMemory` if the driver refuses the command for
    /// such a reason, and otherwise `Driver` or `Fault`.
    ///
    /// # Safety
    ///
    /// The command's objects belong to this device, its ranges are in bounds, and a launch fits its
    /// kernel. The caller answers for what the kernel does. Allocations and modules outlive the
    /// command's run; views, kernels and graphs may be dropped as soon as this returns.
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()>;

    /// Enqueues a command and starts it. The event tells how the command itself ended.
    ///
    /// # Errors
    ///
    /// Those of [`submit`](Self::submit).
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>>;

    /// Enqueues a [write](Command::Write), and returns once the driver needs its host memory no
    /// more, after a failure too.
    ///
    /// # Errors
    ///
    /// Those of [`submit`](Self::submit) and [`finish`](Self::finish).
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    unsafe fn submit_blocking(&self, write: &Command<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { self.submit(write) }.and(self.finish())
    }

    /// Starts the work so far, and gives an event that completes after it.
    ///
    /// # Errors
    ///
    /// `Driver` or `Fault` if the driver's call fails.
    fn record(&self) -> Result<Box<dyn Event>>;

    /// As [`record`](Self::record), for an event that the host may wait for at length. That wait
    /// should leave the processor to others.
    ///
    /// # Errors
    ///
    /// Those of [`record`](Self::record).
    fn record_for_host(&self) -> Result<Box<dyn Event>> {
        self.record()
    }

    /// Holds later commands back until an event completes.
    ///
    /// # Errors
    ///
    /// `Driver` or `Fault` if the driver's call fails.
    ///
    /// # Safety
    ///
    /// The event is of this device.
    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()>;

    /// Starts the work so far, without waiting for it.
    ///
    /// # Errors
    ///
    /// `Driver` or `Fault` if the driver's call fails.
    fn flush(&self) -> Result<()>;

    /// Waits for the work so far.
    ///
    /// # Errors
    ///
    /// `Fault` if work has failed, and `Driver` if the call does.
    fn finish(&self) -> Result<()>;

    /// A stand-in for this queue whose events carry timestamps. Commands on the two may overlap,
    /// unless the caller orders them.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    fn timed(&self) -> Result<Box<dyn Queue>>;

    /// The driver's own handle.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the backend has no raw handles.
    fn export(&self) -> Result<RawQueue> {
        no_raw_handles()
    }
}

/// A command, or a point between commands, on a queue.
pub trait Event: Any + Debug + Send + Sync {
    /// Whether it has completed.
    ///
    /// # Errors
    ///
    /// Those of [`wait`](Self::wait).
    fn is_complete(&self) -> Result<bool>;

    /// Waits until it has completed.
    ///
    /// # Errors
    ///
    /// `Fault` if work has failed, and `Driver` if the call does.
    fn wait(&self) -> Result<()>;

    /// When the command started and ended, counted from the end of `origin`, and never below zero.
    ///
    /// # Errors
    ///
    /// `Driver` or `Fault` if the driver's call fails.
    ///
    /// # Safety
    ///
    /// Both events are complete, and come from [timed](Queue::timed) queues of one device.
    unsafe fn span_since(&self, origin: &dyn Event) -> Result<Range<Duration>>;
}

/// Device memory, freed on drop: a run of bytes, or an [image](Device::allocate_image).
pub trait Buffer: Any + Debug + Send + Sync {
    /// A buffer over part of this one, to pass to kernels.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    ///
    /// # Safety
    ///
    /// This one is neither a view nor an image, and outlives the result. The range lies in it, is not
    /// empty, and starts at a multiple of the device's `view_alignment`.
    unsafe fn view(&self, offset: usize, size: usize) -> Result<Box<dyn Buffer>>;

    /// Its address, on a device with [`DevicePointers`](crate::Capability::DevicePointers).
    fn address(&self) -> Option<u64> {
        None
    }

    /// The driver's own handle.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the backend has no raw handles.
    fn export(&self) -> Result<RawBuffer> {
        no_raw_handles()
    }
}

/// Page-locked host memory, freed on drop.
pub trait HostMemory: Any + Debug + Send + Sync {
    /// The first byte, aligned to at least 64.
    fn as_ptr(&self) -> NonNull<u8>;
}

/// Loaded code.
pub trait Module: Any + Debug + Send + Sync {
    /// Its kernels and globals.
    fn interface(&self) -> &Interface;

    /// The compiler's warnings.
    fn log(&self) -> &str;

    /// A new instance of the kernel at `index` in the interface. Where the driver binds arguments
    /// to a kernel, each instance keeps its own and binds again only those that change.
    ///
    /// # Errors
    ///
    /// `NotFound` for an index past the last. `Driver` or `Fault` if the driver's call fails.
    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>>;

    /// The memory of the global at `index` in the interface.
    ///
    /// # Errors
    ///
    /// `Unsupported` without module globals, and `NotFound` for an index past the last. `Driver` or
    /// `Fault` if the driver's call fails.
    ///
    /// # Safety
    ///
    /// The module outlives every use of the result.
    unsafe fn global(&self, index: usize) -> Result<Box<dyn Buffer>> {
        let _ = index;
        bail!(Unsupported, "this backend has no module globals")
    }

    /// The code and its reflection, for [`Device::load`].
    ///
    /// # Errors
    ///
    /// `Unsupported` if the driver hands out none. `Driver` or `Fault` if the driver's call fails.
    fn binary(&self) -> Result<Binary>;
}

/// A kernel that is ready to launch, from several threads at once.
pub trait Kernel: Any + Debug + Send + Sync {
    /// What it needs and allows on its device.
    fn limits(&self) -> &KernelLimits;

    /// Whether a launch with no [`args`](Launch::args) repeats those of this instance's last one.
    fn keeps_arguments(&self) -> bool {
        false
    }

    /// The share of a multiprocessor's work items, from 0 to 1, that are busy with groups of this
    /// size that take `local_memory` bytes at launch.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the driver does not report it. `Driver` or `Fault` if the driver's call
    /// fails.
    fn occupancy(&self, group_size: usize, local_memory: usize) -> Result<f64> {
        let _ = (group_size, local_memory);
        bail!(Unsupported, "this driver does not report occupancy")
    }
}

/// Commands that the driver replays in one call, one after the other.
pub trait Graph: Any + Debug + Send + Sync {
    /// Adds a launch, a copy or a fill.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::submit`].
    ///
    /// # Safety
    ///
    /// As for [`Queue::submit`], on every replay.
    unsafe fn push(&mut self, command: &Command<'_>) -> Result<()>;

    /// Readies it for replay.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if there is no room, and `Driver` or `Fault` for another failure.
    ///
    /// # Safety
    ///
    /// It is called once, after the last [`push`](Self::push).
    unsafe fn instantiate(&mut self) -> Result<()>;

    /// Changes the grid and arguments of the launch at `index`, for later replays only.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::submit`]. polykern then makes the graph anew.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push). The command at `index` is a launch of the same kernel.
    unsafe fn update(&mut self, index: usize, launch: &Launch<'_>) -> Result<()>;
}

fn no_raw_handles<T>() -> Result<T> {
    bail!(Unsupported, "this backend neither takes nor gives raw handles")
}

/// Gets a backend's own type back from a trait object that it handed out.
///
/// # Errors
///
/// `Invalid` if the object is of another type.
#[inline]
pub fn downcast<T: Any>(object: &dyn Any) -> Result<&T> {
    object.downcast_ref().ok_or_else(|| {
        error!(Invalid, "expected a `{}`, got another backend's object", std::any::type_name::<T>())
    })
}

/// As [`downcast`], without the call that asks for the type: for what a [`Launch`] holds.
///
/// # Safety
///
/// The object is a `T`.
#[inline(always)]
pub unsafe fn downcast_unchecked<T: Any>(object: &dyn Any) -> &T {
    debug_assert!(object.is::<T>());
    // SAFETY: passed on to the caller.
    unsafe { &*std::ptr::from_ref(object).cast() }
}
