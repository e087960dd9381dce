//! Runs GPU kernels on CUDA or OpenCL, chosen at run time, from a binary that builds with no SDK.
//!
//! polykern reads each kernel's signature from the compiler, and refuses a wrong launch by name
//! before the driver sees it.
//!
//! ```
//! use polykern::{Device, Grid, Source, args};
//!
//! let source = Source::portable(
//!     "saxpy.pk",
//!     "KERNEL void saxpy(GLOBAL float* y, GLOBAL const float* x, float a, uint n) {
//!          uint i = get_global_id(0);
//!          if (i < n) y[i] += a * x[i];
//!      }",
//! );
//! let device = Device::best()?;
//! let saxpy = device.compile(&source)?.kernel("saxpy")?;
//!
//! let queue = device.queue();
//! let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
//! let y = queue.zeros::<f32>(3)?;
//! // SAFETY: the kernel touches only the first `n` elements of `x` and `y`.
//! unsafe { queue.launch(&saxpy, Grid::cover(3), args![&y, &x, 2.0f32, 3u32]) }?;
//! assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
//! # Ok::<(), polykern::Error>(())
//! ```
//!
//! Handles are cheap to clone, work from any thread, and keep alive what they need. So does work in
//! flight: anything may be dropped at any time.

mod cache;
mod checker;
mod compiler;
mod device;
mod discovery;
mod event;
#[doc(hidden)]
pub mod file;
mod graph;
mod image;
mod interop;
mod kernel;
mod launch;
mod load;
mod local_rank;
mod lookup;
mod memory;
mod module;
mod order;
mod parallel;
pub mod profile;
mod queue;
mod registry;
mod selector;
pub mod tune;

pub use bytemuck::{self, Pod, Zeroable};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use polykern_core::{
    Access, AddressSpace, Addressing, ArgInfo, ArgKind, Binary, Capability, DeviceInfo, DeviceKind,
    DriverStatus, Error, ErrorKind, Filter, GlobalInfo, ImageInfo, Interface, KernelInfo,
    KernelLimits, Language, MathMode, RawBuffer, RawContext, RawQueue, Result, Scalar, Type,
};
pub use polykern_source::{Prebuilt, PrebuiltWriter, Project, Source, project};

pub use self::cache::{Cache, CacheUsage};
pub use self::compiler::Compiler;
pub use self::device::Device;
pub use self::discovery::{Discovery, FoundDevice, MissingBackend, discover, register_backend};
pub use self::event::Event;
pub use self::graph::{Graph, Node, Recorder};
pub use self::image::{Image, Image2d, Image3d, ImageLayout, Pixel, Sampler};
pub use self::kernel::Kernel;
#[doc(hidden)]
pub use self::launch::ArgName;
pub use self::launch::{
    Argument, Bytes, DevicePointer, DeviceQueue, Extent, Grid, Launcher, Local, Named, Null, Reach,
    Reaching, Untyped,
};
pub use self::memory::{Buffer, HostBuffer, PoolStats};
pub use self::module::{Module, Origin};
pub use self::queue::Queue;
pub use self::registry::{Progress, Registry, prebuild};
pub use self::tune::Tuner;

/// What a backend outside polykern implements, for [`register_backend`].
pub mod backend {
    pub use polykern_core::{
        ArgValue, Backend, Buffer, Command, Compiler, Device, Event, Graph, Header, HostMemory,
        Kernel, Launch, Module, Queue, SamplerInfo, Unit, downcast,
    };
}

/// Locks a mutex. No lock here guards state that a panic can leave half changed.
#[inline]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The same property-test cases on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
