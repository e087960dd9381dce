//! Images and samplers. Expected values follow the formulas of the OpenCL specification.

mod formats;
mod refusals;
mod sampling;
mod usage;

use polykern::{Capability, ErrorKind, KernelInfo};

use super::reflection::find;
use crate::check::{Check, Stop, equal};
use crate::kernel_file::kernel_file;
use crate::{Case, KernelFile};

const PORTABLE: KernelFile = kernel_file!("images.pk").details(portable_signatures);
const OPENCL: KernelFile = kernel_file!("images.cl");
const CUDA: KernelFile = kernel_file!("textures.cu").signatures(&[
    "sample2d(colors: *mut f32x4, at: *const f32x4, image: texture)",
    "sample3d(colors: *mut f32x4, at: *const f32x4, image: texture)",
    "accumulate(total: surface, addend: texture)",
    "accumulate_untyped(total: u64, addend: u64)",
]);

pub(super) const FILES: &[KernelFile] = &[PORTABLE, OPENCL, CUDA];

pub(super) fn cases() -> Vec<Case> {
    let cases = [formats::cases(), sampling::cases(), usage::cases(), refusals::cases()];
    cases.into_iter().flatten().map(|case| case.needs(Capability::Images)).collect()
}

/// An image whose format a device need not have.
fn optional<T>(image: polykern::Result<T>) -> Check<T> {
    match image {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            Err(Stop::skip("this pixel format"))
        }
        image => Ok(image?),
    }
}

fn portable_signatures(kernels: &[KernelInfo]) -> Check {
    for signature in [
        "sample2d(colors: *mut f32x4, at: *const f32x4, image: read_only image2d, sampler: sampler)",
        "fetch3d(colors: *mut u32x4, image: read_only image3d, kind: u32)",
        "measure(sides: *mut i32x4, plane: write_only image2d, space: read_only image3d)",
    ] {
        let name = signature.split('(').next().unwrap_or_default();
        equal(find(kernels, name)?.to_string(), signature)?;
    }
    Ok(())
}
