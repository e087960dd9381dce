//! Images and samplers.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use opencl_sys::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT,
    CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_FLOAT, CL_HALF_FLOAT, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_R, CL_RG,
    CL_RGBA, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8, CL_SNORM_INT16,
    CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32,
    cl_image_desc, cl_image_format, cl_mem_flags, cl_sampler,
};
use polykern_core::{Access, Addressing, Filter, ImageInfo, Result, SamplerInfo, Scalar, bail};

use crate::api::{Class, Handle, create, list};
use crate::context::Context;

/// Makes an image, with `flags` beside those of its access.
pub(crate) fn create(context: &Context, image: &ImageInfo, flags: cl_mem_flags) -> Result<Handle> {
    let access = match image.access {
        Access::ReadOnly => CL_MEM_READ_ONLY,
        Access::WriteOnly => CL_MEM_WRITE_ONLY,
        Access::ReadWrite => CL_MEM_READ_WRITE,
    };
    let [width, height, depth] = image.extent;
    let shape = cl_image_desc {
        image_type: if image.dimensions == 2 {
            CL_MEM_OBJECT_IMAGE2D
        } else {
            CL_MEM_OBJECT_IMAGE3D
        },
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let is_broken = context.adapter.quirks.misreads_half_images
        && (image.channel, image.channels) == (Scalar::F16, 1);
    let (context, format) = (context.handle.raw(), format(image)?);

    // Drivers differ in how they refuse a format.
    // SAFETY: the context is alive, and a format is two numbers.
    let supported =
        unsafe { list!(clGetSupportedImageFormats(context, access, shape.image_type)) }?;
    let parts = |it: &cl_image_format| (it.image_channel_order, it.image_channel_data_type);
    if is_broken || !supported.iter().any(|listed| parts(listed) == parts(&format)) {
        bail!(Unsupported, "the driver has no such pixel format: try four channels");
    }
    // SAFETY: the context is alive, and no host memory is lent.
    unsafe {
        let raw = create!(clCreateImage(context, access | flags, &format, &shape, null_mut()))?;
        Ok(Handle::new(Class::Memory, raw))
    }
}

fn format(image: &ImageInfo) -> Result<cl_image_format> {
    let image_channel_order = match image.channels {
        1 => CL_R,
        2 => CL_RG,
        _ => CL_RGBA,
    };
    let image_channel_data_type = match (image.channel, image.is_normalized) {
        (Scalar::U8, true) => CL_UNORM_INT8,
        (Scalar::U16, true) => CL_UNORM_INT16,
        (Scalar::I8, true) => CL_SNORM_INT8,
        (Scalar::I16, true) => CL_SNORM_INT16,
        (Scalar::U8, false) => CL_UNSIGNED_INT8,
        (Scalar::U16, false) => CL_UNSIGNED_INT16,
        (Scalar::U32, false) => CL_UNSIGNED_INT32,
        (Scalar::I8, false) => CL_SIGNED_INT8,
        (Scalar::I16, false) => CL_SIGNED_INT16,
        (Scalar::I32, false) => CL_SIGNED_INT32,
        (Scalar::F16, false) => CL_HALF_FLOAT,
        (Scalar::F32, false) => CL_FLOAT,
        _ => bail!(Unsupported, "OpenCL has no such pixel format"),
    };
    Ok(cl_image_format { image_channel_order, image_channel_data_type })
}

/// A context's samplers. There are few kinds, so each is made once and kept.
#[derive(Debug, Default)]
pub(crate) struct Samplers(Mutex<HashMap<SamplerInfo, Handle>>);

impl Samplers {
    pub(crate) fn get(&self, context: &Context, sampler: SamplerInfo) -> Result<cl_sampler> {
        match self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(sampler) {
            Entry::Occupied(known) => Ok(known.get().raw()),
            Entry::Vacant(place) => Ok(place.insert(create_sampler(context, sampler)?).raw()),
        }
    }
}

fn create_sampler(context: &Context, sampler: SamplerInfo) -> Result<Handle> {
    let addressing = match sampler.addressing {
        Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Border => CL_ADDRESS_CLAMP,
        Addressing::Repeat => CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
        other => bail!(Unsupported, "OpenCL has no {other:?} addressing"),
    };
    let filter = match sampler.filter {
        Filter::Nearest => CL_FILTER_NEAREST,
        Filter::Linear => CL_FILTER_LINEAR,
        other => bail!(Unsupported, "OpenCL has no {other:?} filter"),
    };
    let (context, is_normalized) = (context.handle.raw(), sampler.is_normalized.into());
    // SAFETY: the context is alive.
    unsafe {
        let raw = create!(clCreateSampler(context, is_normalized, addressing, filter))?;
        Ok(Handle::new(Class::Sampler, raw))
    }
}
