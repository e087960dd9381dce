//! Tests of the code that `polykern-build` generates.

#![cfg(test)]

use polykern::{Capability, Device, Grid, ImageLayout, Language, Local, Result, Sampler, f16};

mod empty {
    polykern::include_kernels!("empty");
}

mod images {
    polykern::include_kernels!("images");
}

mod names {
    polykern::include_kernels!("names");
}

mod structs {
    polykern::include_kernels!("structs");
}

mod types {
    polykern::include_kernels!("types");
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Pair(i32, i32);

/// It is a field of a generated struct, and has neither `Debug` nor `PartialEq`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Own(i32);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
#[repr(C)]
struct Stale {
    columns: i32,
    rows: i32,
}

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
fn generated_structs_arrive() -> Result<()> {
    use structs::{AdvanceParams, Body, Cell, Either, Wrapper, packed_t};

    for device in Device::all()? {
        let (kernels, queue, one) =
            (structs::Kernels::new(&device)?, device.queue(), Grid::exact(1));
        let cells = [Cell { x: 1, y: 2 }, Cell::default()];
        let mut body = Body { type_: 3, cells, mode: 1, ..Body::default() };
        let (bodies, out) = (queue.upload(&[body])?, queue.zeros(3)?);
        let packed = queue.upload(&[packed_t::default(), packed_t { tag: 9, value: 4 }])?;
        let either = Either { bytes: 5i32.to_ne_bytes() };
        // SAFETY: the buffers are as long as the kernels' fixed indices need.
        unsafe {
            kernels.advance(&queue, one, &bodies, AdvanceParams { dt: 0.5 }, Local::new(1))?;
            kernels.unpack(&queue, one, &out, &packed, either, Wrapper { own: Own(6) })?;
        }
        (body.cells[1], body.position[2], body.history[39]) = (cells[0], 1.5, 7);
        assert_eq!(queue.download(&bodies)?, [body], "{device}");
        assert_eq!(queue.download(&out)?, [4, 5, 6], "{device}");
    }
    Ok(())
}

#[test]
fn generated_structs_compare_and_print_without_their_padding() {
    let body = structs::Body::default();
    assert_eq!(structs::Body { _pad0: [1; 15], ..body }, body);
    assert_ne!(structs::Body { mode: 1, ..body }, body);
    assert!(format!("{body:?}").starts_with("Body { type_: 0, position: [0.0, "));
}

#[test]
fn a_listed_struct_is_checked_by_its_fields() -> Result<()> {
    for device in Device::all()? {
        let (kernels, stale) = (structs::Kernels::new(&device)?, Stale { columns: 1, rows: 2 });
        // SAFETY: the kernel touches no memory.
        let error = unsafe { kernels.stale(&device.queue(), Grid::exact(1), stale) }.unwrap_err();
        assert!(error.to_string().contains("the kernel has `columns` at byte 4"), "{error}");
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

#[forbid(unsafe_code)]
mod safely {
    use polykern::{Device, ErrorKind, Grid, Result};

    polykern::include_kernels!(safe "names");

    #[test]
    fn a_crate_that_forbids_unsafe_code_launches_and_records() -> Result<()> {
        for device in Device::all()? {
            let (kernels, queue) = (Kernels::new(&device)?, device.queue());
            let (digits, mut recorder) = (queue.zeros(1)?, device.recorder());
            kernels.safe.match_(&mut recorder, Grid::exact(1), &digits, 1, 2, 3, 4, 5, 6)?;
            queue.replay(&recorder.finish()?)?;
            assert_ne!(queue.download(&digits)?, [0]);

            let askew = queue.zeros::<u8>(8)?.view(1..5)?.cast()?;
            let refused = kernels.safe.match_(&queue, Grid::exact(1), &askew, 1, 2, 3, 4, 5, 6);
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::Argument);
        }
        Ok(())
    }
}
