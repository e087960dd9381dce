//! Calls into the driver, and the objects that it counts references to.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use opencl_sys::CL_SUCCESS;
use polykern_core::Result;

use crate::status::failure;

/// Calls a function that returns its status.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::api::invoke(stringify!($function), || {
            ((), ($crate::loader::functions().$function)($($arg),*))
        })
    };
}

/// Calls a function that returns a pointer, and has its status as the last parameter. One that is
/// not among the loader's usual ones is given as `function as "name"`.
macro_rules! create {
    ($function:ident($($arg:expr),* $(,)?)) => {{
        let function = $crate::loader::functions().$function;
        $crate::api::create!(function as stringify!($function), ($($arg),*))
    }};
    ($function:ident as $name:expr, ($($arg:expr),*)) => {
        $crate::api::invoke($name, || {
            let mut status = 0;
            ($function($($arg,)* &raw mut status), status)
        })
    };
}

/// Calls one of the `clGet*Info` functions, for an [`Answer`].
macro_rules! query {
    ($function:ident($($arg:expr),*)) => {
        $crate::api::Answer::ask(|size, out, needed| $crate::api::call!($function($($arg,)* size, out, needed)))
    };
}

/// Calls a function that gives a count and then that many items.
macro_rules! list {
    ($function:ident($($arg:expr),*)) => {
        $crate::api::counted(|room, out, count| $crate::api::call!($function($($arg,)* room, out, count)))
    };
}

pub(crate) use {call, create, list, query};

static ONE_AT_A_TIME: AtomicBool = AtomicBool::new(false);

/// From now on, lets only one thread of the process into the driver at a time.
pub(crate) fn serialise_calls() {
    ONE_AT_A_TIME.store(true, Ordering::Relaxed);
}

/// Runs the driver's function `name`, which gives a value and a status.
#[inline]
pub(crate) fn invoke<T>(name: &'static str, function: impl FnOnce() -> (T, i32)) -> Result<T> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME
        .load(Ordering::Relaxed)
        .then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner));
    match function() {
        (value, CL_SUCCESS) => Ok(value),
        (_, status) => Err(failure(name, status)),
    }
}

/// What a query gives.
pub(crate) trait Answer: Sized {
    /// # Safety
    ///
    /// `query` writes a value of this type, and no more bytes than it is given room for.
    unsafe fn ask(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Self> {
        let mut value = MaybeUninit::<Self>::zeroed();
        query(size_of::<Self>(), value.as_mut_ptr().cast(), null_mut())?;
        // SAFETY: passed on to the caller.
        Ok(unsafe { value.assume_init() })
    }
}

impl Answer for i32 {}
impl Answer for u32 {}
impl Answer for u64 {}
impl Answer for usize {}
impl Answer for *mut c_void {}
impl<T: Copy, const N: usize> Answer for [T; N] {}

impl<T: Copy + Default> Answer for Vec<T> {
    unsafe fn ask(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Self> {
        let mut size = 0;
        query(0, null_mut(), &raw mut size)?;
        let mut items = vec![T::default(); size.div_ceil(size_of::<T>())];
        if size > 0 {
            query(size, items.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(items)
    }
}

impl Answer for String {
    unsafe fn ask(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Self> {
        // SAFETY: text is bytes.
        let bytes = unsafe { Vec::<u8>::ask(query) }?;
        Ok(String::from_utf8_lossy(&bytes).replace('\0', " ").trim().to_owned())
    }
}

/// # Safety
///
/// `list` writes as many items as it has counted, and all zeros are a valid item.
pub(crate) unsafe fn counted<T>(
    list: impl Fn(u32, *mut T, *mut u32) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    list(0, null_mut(), &raw mut count)?;
    // SAFETY: passed on to the caller.
    let mut items = Vec::from_iter((0..count).map(|_| unsafe { std::mem::zeroed() }));
    if count > 0 {
        list(count, items.as_mut_ptr(), null_mut())?;
    }
    Ok(items)
}

/// The sorts of object that the driver counts references to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Class {
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
}

/// One reference to a driver object, released on drop.
#[derive(Debug)]
pub(crate) struct Handle {
    raw: *mut c_void,
    class: Class,
}

// SAFETY: OpenCL's calls work from any thread.
unsafe impl Send for Handle {}
// SAFETY: all are thread-safe but those that bind a kernel's arguments, which run under a lock.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    ///
    /// `raw` is an object of this class, and the caller gives up one reference to it.
    pub(crate) unsafe fn new(class: Class, raw: *mut c_void) -> Self {
        Self { raw, class }
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the handle owns one reference to an object of its class.
        let released = unsafe {
            match self.class {
                Class::Context => call!(clReleaseContext(self.raw)),
                Class::Queue => call!(clReleaseCommandQueue(self.raw)),
                Class::Memory => call!(clReleaseMemObject(self.raw)),
                Class::Sampler => call!(clReleaseSampler(self.raw)),
                Class::Program => call!(clReleaseProgram(self.raw)),
                Class::Kernel => call!(clReleaseKernel(self.raw)),
                Class::Event => call!(clReleaseEvent(self.raw)),
            }
        };
        log_cleanup(released);
    }
}

/// Logs a failure that `Drop` has no way to return.
pub(crate) fn log_cleanup(result: Result<()>) {
    if let Err(error) = result {
        tracing::debug!(%error, "OpenCL clean-up failed");
    }
}
