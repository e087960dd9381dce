//! Memory that is known by its address or its driver's handle.

use polykern::{Capability, Device, ErrorKind, Grid, Kernel, Language, Launcher, Reach, args};

use super::basics::BASICS;
use crate::case::Need;
use crate::check::{Check, equal, equal_items, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const POINTERS: KernelFile = kernel_file!("pointers.cu").signatures(&["gather(job: Gather)"]);
const ADDRESSES: KernelFile = KernelFile::new(
    "addresses.cl",
    "typedef struct { ulong target, source; } Gather;
     kernel void gather(Gather job) {
         ((global uint*)job.target)[get_local_id(0)] = ((global uint*)job.source)[get_local_id(0)] + 1;
     }",
);
const LEN: usize = 32;

pub(super) const FILES: &[KernelFile] = &[POINTERS];

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("sharing/export-leaves-the-pool", export_leaves_the_pool).needs(Need::Driver),
        Case::new("sharing/export-of-an-empty-view", export_of_an_empty_view).needs(Need::Driver),
        Case::new("sharing/import-makes-no-copy", import_makes_no_copy).needs(Need::Driver),
        Case::new("sharing/view-of-an-imported-view", view_of_an_imported_view).needs(Need::Driver),
        Case::new("sharing/fill-of-an-imported-view", fill_of_an_imported_view).needs(Need::Driver),
        Case::new("sharing/pointers-need-the-capability", pointers_need_the_capability),
        Case::new("sharing/reached-buffers-are-ordered", reached_buffers_are_ordered)
            .needs(Capability::DevicePointers),
        Case::new("sharing/graph-keeps-reached-buffers", graph_keeps_reached_buffers)
            .needs(Capability::DevicePointers),
    ]
}

fn export_leaves_the_pool(t: &Fixture) -> Check {
    let t = t.separate()?;
    let held = || (t.device.pool_stats().used_bytes, t.device.pool_stats().cached_bytes);
    let buffer = t.queue.zeros::<u8>(1 << 16)?;
    equal(buffer.export()?, buffer.export()?)?;
    drop(buffer);
    equal(held(), (0, 0))?;
    drop(t.queue.zeros::<u8>((1 << 16) - t.guard_bytes())?);
    equal(held(), (0, 1 << 16))
}

fn export_of_an_empty_view(t: &Fixture) -> Check {
    let aligned = t.info().view_alignment;
    let buffer = t.queue.zeros::<u8>(2 * aligned)?;
    for start in [0, 1, aligned, 2 * aligned] {
        buffer.view(start..start)?.export()?;
    }
    Ok(())
}

fn import_makes_no_copy(t: &Fixture) -> Check {
    let (own_queue, own) = (t.device.new_queue()?, t.queue.filled(LEN, 1u32)?);
    {
        // SAFETY: the three objects outlive this block, and all work goes on the one queue.
        let (queue, imported) = unsafe {
            let device = Device::import(t.device.export()?)?;
            (device.import_queue(own_queue.export()?)?, device.import_buffer(own.export()?, LEN)?)
        };
        queue.fill(&imported.view(1..)?, 2u32)?;
    }
    equal(own_queue.download(&own)?, [vec![1], vec![2; LEN - 1]].concat())
}

fn fill_of_an_imported_view(t: &Fixture) -> Check {
    let step = t.info().view_alignment.next_multiple_of(4);
    let whole = t.queue.filled(3 * step, 1u8)?;
    let middle = whole.view(step..2 * step)?;
    // SAFETY: `middle` outlives the import, and all work goes on the one queue.
    t.queue.fill(&unsafe { t.device.import_buffer::<u8>(middle.export()?, step) }?, 2)?;
    equal(t.queue.download(&whole)?, [1, 2, 1].map(|value| vec![value; step]).concat())
}

fn view_of_an_imported_view(t: &Fixture) -> Check {
    let step = t.info().view_alignment.div_ceil(4);
    let (whole, saxpy) = (t.queue.filled(4 * step, 1.0f32)?, t.kernel(&BASICS, "saxpy")?);
    let middle = whole.view(step..3 * step)?;
    // SAFETY: `middle` outlives the import, and all work goes on the one queue.
    let imported = unsafe { t.device.import_buffer::<f32>(middle.export()?, 2 * step) }?;
    let (x, y) = (imported.view(..step)?, imported.view(step..)?);
    t.launch(&saxpy, Grid::cover(step), args![&y, &x, 2.0f32, step as u32])?;
    let expected = [1.0, 1.0, 3.0, 1.0].into_iter().flat_map(|value| vec![value; step]);
    equal_items(&t.queue.download(&whole)?, expected)
}

fn pointers_need_the_capability(t: &Fixture) -> Check {
    let pointer = t.queue.zeros::<u32>(1)?.device_pointer();
    if t.info().has(Capability::DevicePointers) {
        return Ok(pointer.map(drop)?);
    }
    refused(pointer, ErrorKind::Unsupported, &["pass each as an argument"])
}

fn gather(t: &Fixture) -> polykern::Result<Kernel> {
    t.kernel(if t.info().takes(Language::Cuda) { &POINTERS } else { &ADDRESSES }, "gather")
}

fn reached_buffers_are_ordered(t: &Fixture) -> Check {
    let gather = gather(t)?;
    let (slow, fast) = (t.device.new_queue()?, t.device.new_queue()?);
    let (whole, target) = (slow.zeros::<u32>(LEN + 1)?, slow.zeros::<u32>(LEN)?);
    let source = whole.view(1..)?;
    slow.finish()?;

    let _stall = t.stall(&slow)?;
    slow.fill(&source, 5)?;
    let job = [target.device_pointer()?, source.device_pointer()?];
    let reached = [Reach::write(&target), Reach::read(&source)];
    // SAFETY: both buffers have an element for each work item, and are declared.
    unsafe { fast.reaching(&reached).launch(&gather, Grid::groups(1, LEN), args![job]) }?;
    equal(t.queue.download(&target)?, [6; LEN])
}

fn graph_keeps_reached_buffers(t: &Fixture) -> Check {
    let t = t.separate()?;
    let gather = gather(&t)?;
    let (source, target) = (t.queue.filled(LEN, 5u32)?, t.queue.zeros::<u32>(LEN)?);
    let job = [target.device_pointer()?, source.device_pointer()?];
    let (mut recorder, reached) =
        (t.device.recorder(), [Reach::write(&target), Reach::read(&source)]);
    // SAFETY: both buffers have an element for each work item, and are declared.
    unsafe { recorder.reaching(&reached).launch(&gather, Grid::groups(1, LEN), args![job]) }?;
    let graph = recorder.finish()?;

    drop(source);
    let _would_take_its_place = t.queue.filled(LEN, 100u32)?;
    t.queue.replay(&graph)?;
    equal(t.queue.download(&target)?, [6; LEN])
}
