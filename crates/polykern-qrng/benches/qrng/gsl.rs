//! GSL's generators, opened at run time.

use std::ffi::{c_int, c_uint, c_void};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use libloading::Library;
use polykern_qrng::{Order, Sequence};

use crate::{check, median};

type Opaque = *mut c_void;

/// Times `gsl_qrng_niederreiter_2` in 3 dimensions, as it is meant to be used: on one thread, a
/// point a call, into doubles. Its rate is steady, so an eighth of the points stands for all.
/// Gives the times of uniform and of normal values.
pub(crate) fn time(count: usize) -> Result<[Duration; 2]> {
    let names = [libloading::library_filename("gsl"), "libgsl.so.28".into(), "libgsl.so.27".into()];
    let sequence = Sequence::niederreiter(3)?.with_order(Order::Gray);
    let mut points = vec![[0.0; 3]; count / 8];

    // SAFETY: the signatures are those of gsl_qrng.h and gsl_cdf.h, and a point has room for the
    // generator's three dimensions.
    unsafe {
        let gsl = names
            .iter()
            .find_map(|name| Library::new(name).ok())
            .context("GSL is not installed")?;
        let kind = **gsl.get::<*const Opaque>("gsl_qrng_niederreiter_2")?;
        let alloc = gsl.get::<unsafe extern "C" fn(Opaque, c_uint) -> Opaque>("gsl_qrng_alloc")?;
        let get = gsl.get::<unsafe extern "C" fn(Opaque, *mut f64) -> c_int>("gsl_qrng_get")?;
        let free = gsl.get::<unsafe extern "C" fn(Opaque)>("gsl_qrng_free")?;
        let quantile = gsl.get::<unsafe extern "C" fn(f64) -> f64>("gsl_cdf_ugaussian_Pinv")?;

        let mut time = |is_normal| {
            let time = median(|| {
                let generator = alloc(kind, 3);
                ensure!(!generator.is_null(), "gsl_qrng_alloc failed");
                let start = Instant::now();
                for point in &mut points {
                    get(generator, point.as_mut_ptr());
                    if is_normal {
                        *point = point.map(|p| quantile(p));
                    }
                }
                let time = start.elapsed();
                free(generator);
                Ok(time)
            })?;
            for (index, point) in points.iter().enumerate().step_by(1009) {
                check::value(point[2], is_normal, sequence.integer(2, index as u64))?;
            }
            anyhow::Ok(time * 8)
        };
        Ok([time(false)?, time(true)?])
    }
}
