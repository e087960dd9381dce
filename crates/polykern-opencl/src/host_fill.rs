//! Fills a CPU device's buffer with our own code, as a native kernel. That compiles nothing.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null;
use std::sync::{LazyLock, Mutex, PoisonError};

use opencl_sys::{cl_command_queue, cl_event, cl_mem};
use polykern_core::Result;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::api::call;

/// What the driver copies, with the buffer's address in place of its handle.
#[derive(Clone, Copy)]
struct Job {
    buffer: *mut c_void,
    offset: usize,
    size: usize,
    pattern: [u8; 128],
    period: usize,
}

/// # Safety
///
/// As for [`fill`](crate::fill::fill), on a device that runs native kernels.
pub(crate) unsafe fn enqueue(
    queue: cl_command_queue,
    buffer: cl_mem,
    range: Range<usize>,
    pattern: &[u8],
    event: *mut cl_event,
) -> Result<()> {
    let (offset, size, period) = (range.start, range.len(), pattern.len());
    let mut job = Job { buffer, offset, size, pattern: [0; 128], period };
    job.pattern[..period].copy_from_slice(pattern);
    let (job, size) = (&raw mut job, size_of::<Job>());
    // SAFETY: the one handle lies in the job, which the driver copies at once.
    unsafe {
        let place = (&raw const (*job).buffer).cast();
        call!(clEnqueueNativeKernel(
            queue,
            run,
            job.cast(),
            size,
            1,
            &buffer,
            &place,
            0,
            null(),
            event
        ))
    }
}

/// # Safety
///
/// `job` is the driver's copy of a [`Job`].
unsafe extern "system" fn run(job: *mut c_void) {
    // SAFETY: the range lies in the buffer, which no other command is using.
    unsafe {
        let Job { buffer, offset, size, pattern, period } = job.cast::<Job>().read_unaligned();
        fill(
            std::slice::from_raw_parts_mut(buffer.byte_add(offset).cast(), size),
            &pattern[..period],
        );
    }
}

fn fill(target: &mut [MaybeUninit<u8>], pattern: &[u8]) {
    /// One more thread pays for this much.
    const BYTES_PER_THREAD: usize = 2 << 20;
    /// A longer `memcpy` takes another way, which is a third slower on AMD's processors.
    const STAMP_SIZE: usize = 384;
    /// New threads take milliseconds to spread over the cores.
    static HELPERS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new().thread_name(|index| format!("polykern-fill-{index}")).build().ok()
    });

    let stamp = pattern.repeat(target.len().min(STAMP_SIZE).div_ceil(pattern.len()));
    let threads = target.len() / BYTES_PER_THREAD;
    let parts = Mutex::new(target.chunks_mut(BYTES_PER_THREAD / stamp.len() * stamp.len()));
    let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        for chunk in std::iter::from_fn(next).flat_map(|part| part.chunks_mut(stamp.len())) {
            // SAFETY: the chunk is no longer than the stamp.
            unsafe {
                chunk.as_mut_ptr().copy_from_nonoverlapping(stamp.as_ptr().cast(), chunk.len())
            };
        }
    };
    let Some(helpers) = (threads > 1).then(|| HELPERS.as_ref()).flatten() else { return work() };
    helpers.in_place_scope(|scope| {
        (1..threads.min(helpers.current_num_threads())).for_each(|_| scope.spawn(|_| work()));
        work();
    });
}
