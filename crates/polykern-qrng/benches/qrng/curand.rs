//! cuRAND's Sobol32 generators, opened at run time, with the driver calls that they need.

use std::ffi::{c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use polykern::{Device, bytemuck};
use polykern_qrng::{Order, Real, Sequence};

use crate::case::{Case, Kind};
use crate::{BATCH, check, median};

type Opaque = *mut c_void;

const CURAND_RNG_QUASI_SOBOL32: c_int = 201;
const CURAND_RNG_QUASI_SCRAMBLED_SOBOL32: c_int = 202;

/// Calls a C function that returns 0 on success.
macro_rules! call {
    ($library:ident.$name:ident($($value:expr => $type:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name))?;
        let status = function($($value),*);
        ensure!(status == 0, "{} failed with {status}", stringify!($name));
    }};
}

pub(crate) struct Curand {
    cuda: Library,
    /// Its copy of the CUDA runtime has handlers that run when the process exits.
    curand: ManuallyDrop<Library>,
    ordinal: c_int,
}

impl Curand {
    pub(crate) fn open(device: &Device) -> Result<Self> {
        let open = |names: [&str; 2]| {
            // SAFETY: these are NVIDIA's libraries.
            let library = names.iter().find_map(|&name| unsafe { Library::new(name) }.ok());
            library.with_context(|| format!("{} is not on the library path", names[0]))
        };
        Ok(Self {
            cuda: open(["libcuda.so.1", "nvcuda.dll"])?,
            curand: ManuallyDrop::new(open(["libcurand.so.10", "curand64_10.dll"])?),
            ordinal: device.id().trim_start_matches("cuda:").parse()?,
        })
    }

    /// Times `count` points the way that ours are timed: a batch between two events.
    pub(crate) fn time<T: Real + Into<f64>>(&self, case: &Case, count: usize) -> Result<Duration> {
        let Self { cuda, curand, ordinal } = self;
        let (values, is_normal) = (case.dimensions * count, case.kind != Kind::Uniform);
        let kind = match case.is_owen {
            true => CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
            false => CURAND_RNG_QUASI_SOBOL32,
        };
        let mut last = [T::zeroed(); 1024];

        // SAFETY: the signatures are those of cuda.h and curand.h, and `out` holds `values` of `T`.
        let time = unsafe {
            let (mut card, mut out, bytes) = (0, 0u64, values * size_of::<T>());
            let [mut context, mut generator, mut start, mut end]: [Opaque; 4] = [null_mut(); 4];
            call!(cuda.cuDeviceGet(&mut card => *mut c_int, *ordinal => c_int));
            call!(cuda.cuDevicePrimaryCtxRetain(&mut context => *mut Opaque, card => c_int));
            call!(cuda.cuCtxPushCurrent_v2(context => Opaque));
            call!(cuda.cuMemAlloc_v2(&mut out => *mut u64, bytes => usize));
            for event in [&mut start, &mut end] {
                call!(cuda.cuEventCreate(event => *mut Opaque, 0 => c_uint));
            }
            call!(curand.curandCreateGenerator(&mut generator => *mut Opaque, kind => c_int));
            call!(curand.curandSetQuasiRandomGeneratorDimensions(generator => Opaque, case.dimensions as u32 => c_uint));

            let generate = || {
                match (is_normal, size_of::<T>()) {
                    (false, 4) => {
                        call!(curand.curandGenerateUniform(generator => Opaque, out => u64, values => usize))
                    }
                    (false, _) => {
                        call!(curand.curandGenerateUniformDouble(generator => Opaque, out => u64, values => usize))
                    }
                    (true, 4) => call!(curand.curandGenerateNormal(
                        generator => Opaque, out => u64, values => usize, 0.0 => f32, 1.0 => f32
                    )),
                    (true, _) => call!(curand.curandGenerateNormalDouble(
                        generator => Opaque, out => u64, values => usize, 0.0 => f64, 1.0 => f64
                    )),
                }
                Ok(())
            };
            let time = median(|| {
                // The first call after a rewind sets the generator up, and is not timed.
                call!(curand.curandSetGeneratorOffset(generator => Opaque, 0 => u64));
                generate()?;
                call!(cuda.cuEventRecord(start => Opaque, null_mut() => Opaque));
                (0..BATCH).try_for_each(|_| generate())?;
                call!(cuda.cuEventRecord(end => Opaque, null_mut() => Opaque));
                call!(cuda.cuEventSynchronize(end => Opaque));
                let mut milliseconds = 0.0;
                call!(cuda.cuEventElapsedTime(&mut milliseconds => *mut f32, start => Opaque, end => Opaque));
                Ok(Duration::from_secs_f32(milliseconds / 1e3) / BATCH)
            })?;

            let to: &mut [u8] = bytemuck::cast_slice_mut(&mut last);
            let from = out + (bytes - to.len()) as u64;
            call!(cuda.cuMemcpyDtoH_v2(to.as_mut_ptr() => *mut u8, from => u64, to.len() => usize));

            call!(curand.curandDestroyGenerator(generator => Opaque));
            for event in [start, end] {
                call!(cuda.cuEventDestroy_v2(event => Opaque));
            }
            call!(cuda.cuMemFree_v2(out => u64));
            call!(cuda.cuCtxPopCurrent_v2(&mut context => *mut Opaque));
            call!(cuda.cuDevicePrimaryCtxRelease_v2(card => c_int));
            time
        };

        if case.is_owen {
            // Its scramble is its own, but leaves one value of this block in each interval.
            check::strata(&last.map(Into::into), is_normal)?;
        } else {
            let sequence = Sequence::sobol(case.dimensions)?.with_order(Order::Gray);
            let first = (u64::from(BATCH) + 1) * count as u64 - last.len() as u64;
            for (index, value) in (first..).zip(last) {
                check::value(
                    value.into(),
                    is_normal,
                    sequence.integer(case.dimensions - 1, index),
                )?;
            }
        }
        Ok(time)
    }
}
