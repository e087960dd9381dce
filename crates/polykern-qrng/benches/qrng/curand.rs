//! cuRAND's Sobol32 generator, opened at run time, with the driver calls that it needs around it.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use polykern::Device;
use polykern_qrng::{Order, Sequence};

use crate::{BATCH, Peer, check, median};

type Opaque = *mut c_void;

const CURAND_RNG_QUASI_SOBOL32: c_int = 201;

/// Calls a C function that returns 0 on success.
macro_rules! call {
    ($library:ident.$name:ident($($value:expr => $type:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name))?;
        let status = function($($value),*);
        ensure!(status == 0, "{} failed with {status}", stringify!($name));
    }};
}

/// Times `count` points in 3 dimensions the way that ours are timed: a batch between two events.
pub(crate) fn time(device: &Device, count: usize) -> Result<Peer> {
    let ordinal = device.id().trim_start_matches("cuda:").parse()?;
    let sequence = Sequence::sobol(3)?.with_order(Order::Gray);

    // SAFETY: the signatures are those of cuda.h and curand.h, and `out` holds 3 x `count` floats.
    unsafe {
        let open = |names: [&str; 2]| {
            let library = names.iter().find_map(|&name| Library::new(name).ok());
            library.with_context(|| format!("{} is not on the library path", names[0]))
        };
        let cuda = open(["libcuda.so.1", "nvcuda.dll"])?;
        let curand = open(["libcurand.so.10", "curand64_10.dll"])?;

        let (mut card, mut out) = (0, 0u64);
        let [mut context, mut generator, mut start, mut end]: [Opaque; 4] = [null_mut(); 4];
        call!(cuda.cuDeviceGet(&mut card => *mut c_int, ordinal => c_int));
        call!(cuda.cuDevicePrimaryCtxRetain(&mut context => *mut Opaque, card => c_int));
        call!(cuda.cuCtxPushCurrent_v2(context => Opaque));
        call!(cuda.cuMemAlloc_v2(&mut out => *mut u64, 3 * count * 4 => usize));
        for event in [&mut start, &mut end] {
            call!(cuda.cuEventCreate(event => *mut Opaque, 0 => c_uint));
        }
        call!(curand.curandCreateGenerator(&mut generator => *mut Opaque, CURAND_RNG_QUASI_SOBOL32 => c_int));
        call!(curand.curandSetQuasiRandomGeneratorDimensions(generator => Opaque, 3 => c_uint));

        let time = |is_normal| {
            let generate = || {
                if is_normal {
                    call!(curand.curandGenerateNormal(
                        generator => Opaque, out => u64, 3 * count => usize, 0.0 => f32, 1.0 => f32
                    ));
                } else {
                    call!(curand.curandGenerateUniform(generator => Opaque, out => u64, 3 * count => usize));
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

            let mut last = [0f32; 1000];
            let from = out + (3 * count * 4 - size_of_val(&last)) as u64;
            call!(cuda.cuMemcpyDtoH_v2(last.as_mut_ptr() => *mut f32, from => u64, size_of_val(&last) => usize));
            for (index, value) in ((BATCH + 1) * count as u32 - 1000..).zip(last) {
                check(value.into(), is_normal, sequence.integer(2, index.into()))?;
            }
            Ok(time)
        };
        let peer = Peer { name: "cuRAND", uniform: time(false)?, normal: time(true)? };

        call!(curand.curandDestroyGenerator(generator => Opaque));
        for event in [start, end] {
            call!(cuda.cuEventDestroy_v2(event => Opaque));
        }
        call!(cuda.cuMemFree_v2(out => u64));
        call!(cuda.cuCtxPopCurrent_v2(&mut context => *mut Opaque));
        call!(cuda.cuDevicePrimaryCtxRelease_v2(card => c_int));
        // Its copy of the CUDA runtime has handlers that run when the process exits.
        std::mem::forget(curand);
        Ok(peer)
    }
}
