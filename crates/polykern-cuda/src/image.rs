//! Images: an array, with a surface object and one texture object for each sampler.
//!
//! CUDA fixes a texture's sampler when it is made, where the portable dialect lets a kernel pair any
//! image with any sampler. So the kernel gets all the textures, and a sampler is an index.

use std::ffi::c_void;
use std::ptr::{self, null};
use std::sync::Arc;

use polykern_core::{
    Access, Addressing, ArgValue, Buffer, Filter, ImageInfo, Result, SamplerInfo, Scalar, bail,
    downcast,
};

use crate::context::{Context, Handle};
use crate::driver::{call, fetch};
use crate::sys::{
    self, CUDA_ARRAY3D_DESCRIPTOR, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC, CUaddress_mode, CUarray,
    CUarray_format, CUsurfObject, CUtexObject,
};

/// A sampler's bits, which are the prelude's `CLK_` constants. The addressing lies above them.
const LINEAR: usize = 1;
const NORMALIZED: usize = 2;
const ADDRESSINGS: [(Addressing, CUaddress_mode); 4] = [
    (Addressing::ClampToEdge, sys::CU_TR_ADDRESS_MODE_CLAMP),
    (Addressing::Border, sys::CU_TR_ADDRESS_MODE_BORDER),
    (Addressing::Repeat, sys::CU_TR_ADDRESS_MODE_WRAP),
    (Addressing::MirroredRepeat, sys::CU_TR_ADDRESS_MODE_MIRROR),
];
const SAMPLERS: usize = 4 * ADDRESSINGS.len();

#[derive(Debug)]
pub(crate) struct CudaImage {
    array: Handle<CUarray>,
    parameter: Parameter,
    context: Arc<Context>,
}

/// The library's `pk_readable`. Its `pk_writable` is the part before the textures, and the prelude's
/// two start at the surface. An object that has not been made is zero.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Parameter {
    is_normalized: bool,
    surface: CUsurfObject,
    extent: [u32; 3],
    channels: u16,
    channel_size: u16,
    /// The range of a channel's integers. Both are zero for floats.
    lowest: i32,
    highest: u32,
    textures: [CUtexObject; SAMPLERS],
}

impl CudaImage {
    pub(crate) fn allocate(context: &Arc<Context>, info: &ImageInfo) -> Result<Self> {
        let (format, lowest, highest) = channel_format(info.channel)?;
        let is_writable = info.access.allows(Access::WriteOnly);
        let shape = CUDA_ARRAY3D_DESCRIPTOR {
            Width: info.extent[0],
            Height: info.extent[1],
            Depth: if info.dimensions == 3 { info.extent[2] } else { 0 },
            Format: format,
            NumChannels: info.channels as u32,
            Flags: if is_writable { sys::CUDA_ARRAY3D_SURFACE_LDST } else { 0 },
        };
        let parameter = Parameter {
            is_normalized: info.is_normalized,
            extent: info.extent.map(|side| side as u32),
            channels: info.channels as u16,
            channel_size: info.channel.size() as u16,
            lowest,
            highest,
            ..Parameter::default()
        };
        // SAFETY: the calls only write their results.
        context.enter(|| unsafe {
            let array = fetch!(cuArray3DCreate_v2(&raw const shape))?;
            let mut image = Self { array: Handle(array), parameter, context: context.clone() };
            let mut resource =
                CUDA_RESOURCE_DESC { resType: sys::CU_RESOURCE_TYPE_ARRAY, ..Default::default() };
            resource.res[0] = array;
            if is_writable {
                image.parameter.surface = fetch!(cuSurfObjectCreate(&raw const resource))?;
            }
            if info.access.allows(Access::ReadOnly) {
                for (bits, texture) in image.parameter.textures.iter_mut().enumerate() {
                    let sampling = sampling(info, bits);
                    *texture = fetch!(cuTexObjectCreate(
                        &raw const resource,
                        &raw const sampling,
                        null()
                    ))?;
                }
            }
            Ok(image)
        })
    }

    pub(crate) fn array_of(image: &dyn Buffer) -> Result<CUarray> {
        Ok(downcast::<Self>(image)?.array.0)
    }
}

impl Buffer for CudaImage {
    unsafe fn view(&self, _offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        bail!(Unsupported, "an image has no views")
    }
}

impl Drop for CudaImage {
    fn drop(&mut self) {
        let (context, Parameter { surface, textures, .. }) = (&self.context, self.parameter);
        // SAFETY: the objects are this image's, and outlive the commands on them.
        unsafe {
            for texture in textures.into_iter().filter(|&texture| texture != 0) {
                context.clean_up(|| call!(cuTexObjectDestroy(texture)));
            }
            if surface != 0 {
                context.clean_up(|| call!(cuSurfObjectDestroy(surface)));
            }
            context.clean_up(|| call!(cuArrayDestroy(self.array.0)));
        }
    }
}

/// Where the driver finds an image or a sampler, for a parameter of `size` bytes. `None` if the
/// value is neither, or does not have that size.
#[inline(never)]
pub(crate) fn argument(value: &ArgValue<'_>, size: Option<usize>) -> Option<*const c_void> {
    const WRITABLE_SIZE: usize = std::mem::offset_of!(Parameter, textures);
    static BITS: [u32; SAMPLERS] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

    fn parameter(image: &dyn Buffer) -> Option<&Parameter> {
        Some(&downcast::<CudaImage>(image).ok()?.parameter)
    }
    fn sized<T>(value: &T, size: usize) -> Option<*const c_void> {
        (size == size_of::<T>()).then_some(ptr::from_ref(value).cast())
    }
    match (*value, size?) {
        (ArgValue::Image(image), size) => {
            let fits =
                |start: &usize| [WRITABLE_SIZE, size_of::<Parameter>()].contains(&(start + size));
            let start = [0, std::mem::offset_of!(Parameter, surface)].into_iter().find(fits)?;
            Some(ptr::from_ref(parameter(image)?).wrapping_byte_add(start).cast())
        }
        (ArgValue::Texture(image, sampler), size) => {
            sized(&parameter(image)?.textures[bits(sampler)?], size)
        }
        (ArgValue::Surface(image), size) => sized(&parameter(image)?.surface, size),
        (ArgValue::Sampler(sampler), size) => sized(&BITS[bits(sampler)?], size),
        _ => None,
    }
}

fn bits(sampler: SamplerInfo) -> Option<usize> {
    let addressing = ADDRESSINGS.iter().position(|(known, _)| *known == sampler.addressing)?;
    let filter = match sampler.filter {
        Filter::Nearest => 0,
        Filter::Linear => LINEAR,
        _ => return None,
    };
    Some((addressing * 4) | filter | if sampler.is_normalized { NORMALIZED } else { 0 })
}

/// The texture for a sampler's bits. The driver refuses to filter integers, so they are not.
fn sampling(image: &ImageInfo, bits: usize) -> CUDA_TEXTURE_DESC {
    let nearest = sys::CU_TR_FILTER_MODE_POINT;
    let is_linear = bits & LINEAR != 0 && image.reads_as_float();
    let coordinates = if bits & NORMALIZED != 0 { sys::CU_TRSF_NORMALIZED_COORDINATES } else { 0 };
    CUDA_TEXTURE_DESC {
        addressMode: [ADDRESSINGS[bits / 4].1; 3],
        filterMode: if is_linear { sys::CU_TR_FILTER_MODE_LINEAR } else { nearest },
        flags: coordinates | if image.reads_as_float() { 0 } else { sys::CU_TRSF_READ_AS_INTEGER },
        ..CUDA_TEXTURE_DESC::default()
    }
}

/// The driver's name for a channel, and the range of its integers.
fn channel_format(channel: Scalar) -> Result<(CUarray_format, i32, u32)> {
    Ok(match channel {
        Scalar::U8 => (sys::CU_AD_FORMAT_UNSIGNED_INT8, 0, 0xff),
        Scalar::U16 => (sys::CU_AD_FORMAT_UNSIGNED_INT16, 0, 0xffff),
        Scalar::U32 => (sys::CU_AD_FORMAT_UNSIGNED_INT32, 0, u32::MAX),
        Scalar::I8 => (sys::CU_AD_FORMAT_SIGNED_INT8, -0x80, 0x7f),
        Scalar::I16 => (sys::CU_AD_FORMAT_SIGNED_INT16, -0x8000, 0x7fff),
        Scalar::I32 => (sys::CU_AD_FORMAT_SIGNED_INT32, i32::MIN, 0x7fff_ffff),
        Scalar::F16 => (sys::CU_AD_FORMAT_HALF, 0, 0),
        Scalar::F32 => (sys::CU_AD_FORMAT_FLOAT, 0, 0),
        other => bail!(Unsupported, "CUDA has no image of {other}"),
    })
}
