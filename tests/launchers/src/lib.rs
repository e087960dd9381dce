//! Tests of the code that `polykern-build` generates.

#![cfg(test)]

use polykern::{Capability, Device, Grid, ImageLayout, Language, Result, Sampler, f16};

mod empty {
    polykern::include_kernels!("empty");
}

mod images {
    polykern::include_kernels!("images");
}

mod names {
    polykern::include_kernels!("names");
}

mod types {
    polykern::include_kernels!("types");
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Pair(i32, i32);

#[test]
fn a_manifest_may_be_empty() -> Result<()> {
    assert_eq!(empty::KernelId::ALL, []);
    assert_eq!(empty::Kernels::new(&Device::best()?)?.registry().names().len(), 0);
    Ok(())
}

#[test]
fn names_may_be_keywords_and_each_kernel_has_its_own_unit() -> Result<()> {
    for device in Device::all()? {
        let kernels = names::Kernels::new(&device)?;
        assert_eq!((kernels.params().type_, kernels.params().self_type), (1, 2));
        let queue = device.queue();
        let (digits, own) = (queue.zeros(1)?, queue.zeros(1)?);
        // SAFETY: each kernel writes one element.
        unsafe {
            kernels.match_(&queue, Grid::exact(1), &digits, 1, 2, 3, 4, 5, 6)?;
            kernels.self_(&queue, Grid::exact(1), Some(&own))?;
        }
        assert_eq!([queue.download(&digits)?, queue.download(&own)?], [[123_456], [2]]);
        assert_eq!(kernels.kernel(names::KernelId::Self_)?.module().kernels().len(), 1);
    }
    Ok(())
}

#[test]
fn every_type_arrives_and_two_files_share_a_unit() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue, one) = (types::Kernels::new(&device)?, device.queue(), Grid::exact(1));
        let (integers, floats) = (queue.zeros(9)?, queue.zeros(3)?);
        let halves = queue.upload(&[f16::ZERO, f16::from_f32(1.5)])?;
        let words = queue.upload(&[u16::from_ne_bytes([0, 9])])?;
        let (lanes, three) = ([2, 0, 0, 3], [5.0, 0.0, 6.0, 0.0]);
        // SAFETY: the buffers are as long as the kernels' fixed indices need.
        unsafe {
            kernels.values(&queue, one, &integers, -1, lanes, 4, three, Pair(7, 8), 1 << 40)?;
            kernels.pointers(&queue, one, &floats, &halves, &words, &0.25f32)?;
        }
        assert_eq!(queue.download(&integers)?, [-1, 2, 3, 4, 5, 6, 7, 8, 1 << 40], "{device}");
        assert_eq!(queue.download(&floats)?, [1.5, 9.0, 0.25], "{device}");
        assert_eq!(kernels.kernel(types::KernelId::Values)?.module().kernels().len(), 2);

        if device.info().takes(Language::Cuda) {
            let out = queue.zeros(1)?;
            // SAFETY: the kernel writes one element.
            unsafe { kernels.flag(&queue, one, &out, true) }?;
            assert_eq!(queue.download(&out)?, [7]);
        }
    }
    Ok(())
}

#[test]
fn images_samplers_and_device_queues_arrive() -> Result<()> {
    for device in Device::all()? {
        let (kernels, queue, one) =
            (images::Kernels::new(&device)?, device.queue(), Grid::exact(1));
        let layout = ImageLayout::new([1, 1, 3]).normalized();
        let column = queue.upload_image(layout, &[[0; 4], [255u8, 0, 255, 255], [0; 4]])?;
        let [whole, half] = [(); 2].map(|()| queue.filled_image([1, 1], [9.0; 4]));
        let (whole, half) = (whole?, half?);
        // SAFETY: each kernel writes the first pixel.
        unsafe {
            kernels.middle(&queue, one, &whole, &column, Sampler::nearest().normalized())?;
            kernels.halve(&queue, one, &half, &whole)?;
        }
        assert_eq!(queue.download_image(&half)?, [[0.5, 0.0, 0.5, 0.5]], "{device}");

        if device.info().has(Capability::DeviceQueues) {
            let out = queue.zeros(1)?;
            // SAFETY: the child kernel writes one element.
            unsafe { kernels.later(&queue, one, &out, &device.device_queue()?) }?;
            assert_eq!(queue.download(&out)?, [5]);
        }
    }
    Ok(())
}
