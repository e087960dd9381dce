//! The same work as hand-written driver code, on a queue of its own in polykern's context.

mod cuda;
mod opencl;

use anyhow::{Result, bail};
use polykern::{Buffer, Device, RawBuffer, RawContext};

/// Does a piece of work, and waits for it.
pub(crate) type Work<'a> = Box<dyn FnMut() -> Result<()> + 'a>;

/// Launches of saxpy that take turns between two targets and two factors, so that no driver or
/// wrapper can keep one set of arguments bound.
#[derive(Clone, Copy)]
pub(crate) struct Saxpys<B> {
    pub(crate) targets: [B; 2],
    pub(crate) x: B,
    pub(crate) count: usize,
}

impl<B> Saxpys<B> {
    /// The elements in each buffer, which make one group.
    pub(crate) const LEN: usize = 64;
    pub(crate) const FACTORS: [f32; 2] = [1.0, 2.0];
}

/// Driver memory that is kept alive by its polykern buffer.
#[derive(Clone, Copy)]
pub(crate) struct Exported<'a> {
    raw: RawBuffer,
    size: usize,
    _owner: std::marker::PhantomData<&'a ()>,
}

impl<'a> Exported<'a> {
    pub(crate) fn new<T: polykern::Pod>(buffer: &'a Buffer<T>) -> Result<Self> {
        Ok(Self { raw: buffer.export()?, size: buffer.size_in_bytes(), _owner: Default::default() })
    }
}

pub(crate) trait Peer {
    /// The driver's launch call, and no other but to bind the arguments that change.
    fn raw_launches<'a>(&'a self, job: Saxpys<Exported<'a>>) -> Result<Work<'a>>;

    /// The name of the binding crate's safe launch, and that launch.
    fn wrapped_launches<'a>(
        &'a self,
        job: Saxpys<Exported<'a>>,
    ) -> Result<(&'static str, Work<'a>)>;

    /// The launches as the driver's own graph, where it has those.
    fn graph<'a>(&'a self, job: Saxpys<Exported<'a>>) -> Result<Option<Work<'a>>>;

    /// Each way to get `size` bytes that are ready for use and give them back, the fastest first.
    fn allocators(&self, size: usize) -> Vec<(&'static str, Work<'_>)>;

    fn write(&self, target: Exported<'_>, bytes: &[u8]) -> Result<()>;

    fn read(&self, source: Exported<'_>, bytes: &mut [u8]) -> Result<()>;

    /// Copies `count` times in a row.
    fn copy(&self, source: Exported<'_>, target: Exported<'_>, count: usize) -> Result<()>;

    /// Lends `size` bytes that the driver has pinned.
    fn with_pinned(&self, size: usize, work: &mut dyn FnMut(&mut [u8]) -> Result<()>)
    -> Result<()>;
}

pub(crate) fn for_device(device: &Device) -> Result<Box<dyn Peer>> {
    Ok(match device.export()? {
        RawContext::Cuda(_) => Box::new(cuda::Cuda::new(device)?),
        RawContext::OpenCl { context, device } => {
            // SAFETY: the handles are those of a device that is alive.
            Box::new(unsafe { opencl::OpenCl::new(context, device) }?)
        }
        other => bail!("there is no driver code to compare with on {other:?}"),
    })
}
