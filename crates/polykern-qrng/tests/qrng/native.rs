//! NVIDIA's `quasirandomGenerator_nvrtc` sample as it is there: a `.cu` file, whose table is a
//! `__constant__` global that the host writes by name. Other devices take the example's OpenCL C.

#[path = "../../examples/native_kernels/sample.rs"]
pub(crate) mod sample;

use anyhow::Result;
use polykern::{Grid, Language, Source, args};

use self::sample::{COUNT, DIMENSIONS, Sample, VALUES};
use crate::harness::{Rig, rigs};

pub(crate) fn cuda_source() -> Source {
    Sample::complete(Source::cuda("sample.cu", include_str!("sample.cu")))
}

#[test]
fn the_sample_passes_in_each_devices_own_language() -> Result<()> {
    let sample = Sample::new()?;
    let opencl = include_str!("../../examples/native_kernels/kernels.cl");
    let opencl = Sample::complete(Source::opencl("kernels.cl", opencl));
    for Rig { device, .. } in rigs() {
        let is_cuda = device.info().takes(Language::Cuda);
        let module = device.compile(&if is_cuda { cuda_source() } else { opencl.clone() })?;
        let generate = module.kernel("quasirandomGeneratorKernel")?;
        let invert = module.kernel("inverseCNDKernel")?;

        let queue = device.queue();
        let out = queue.zeros::<f32>(VALUES as usize)?;
        let table = queue.upload(sample.table().as_flattened())?;
        let arguments = if is_cuda {
            module.write_global("c_Table", &sample.table())?;
            args![&out, 0u32, COUNT]
        } else {
            args![&out, 0u32, COUNT, &table]
        };
        // SAFETY: `out` holds `COUNT` values for each row of the group, and so does the table a row.
        unsafe { queue.launch(&generate, Grid::groups(128, [128, DIMENSIONS]), arguments) }?;
        sample.check_points(queue.download(&out)?)?;
        // SAFETY: `out` holds `VALUES` values.
        unsafe { queue.launch(&invert, Grid::groups(128, 128), args![&out, VALUES]) }?;
        Sample::check_normals(queue.download(&out)?)?;
    }
    Ok(())
}
