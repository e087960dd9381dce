//! A GPU's way to share out the work, held against a CPU's on every device, and compiled for CUDA.

use polykern::{Compiler, Device, DeviceKind, Result};

use crate::fill::Fill;
use crate::inverse_normal::Map;
use crate::kernels::{Value, Variant};
use crate::paths::Walk;
use crate::tiling::Tiling;
use crate::{Bridge, Formula, Generator, Layout, Sequence};

const LAYOUTS: [Layout; 2] = [Layout::DimensionMajor, Layout::PointMajor];

/// A GPU's and a CPU's, for a grid so small that the kernels must loop, and is soon busy.
fn tilings(device: &Device) -> [Tiling; 2] {
    [DeviceKind::Gpu, DeviceKind::Cpu].map(|kind| {
        let mut info = device.info().clone();
        (info.kind, info.max_groups) = (kind, [3, 2, 1]);
        let mut tiling = Tiling::new(&info);
        tiling.busy_items = 256;
        tiling
    })
}

fn generators(device: &Device, sequence: &Sequence) -> [Generator; 2] {
    tilings(device).map(|tiling| Generator::with_tiling(device, sequence, tiling))
}

#[test]
fn either_tiling_covers_more_than_the_largest_grid() -> Result<()> {
    let sequence = Sequence::niederreiter(7)?.scrambled(1).owen_scrambled(2);
    let (first, count) = (Sequence::PERIOD - 70_001, 70_001);
    for device in Device::all()? {
        for (generator, layout) in
            generators(&device, &sequence).iter().flat_map(|it| LAYOUTS.map(|layout| (it, layout)))
        {
            let (queue, points) = (device.queue(), first..Sequence::PERIOD);
            let out = queue.zeros(7 * count)?;
            generator.with_layout(layout).integers(&queue, points, &out)?;
            for (at, integer) in queue.download(&out)?.into_iter().enumerate() {
                let (dimension, point) = match layout {
                    Layout::DimensionMajor => (at / count, at % count),
                    Layout::PointMajor => (at % 7, at / 7),
                };
                let expected = sequence.integer(dimension, first + point as u64);
                assert_eq!(Some(integer), expected, "{generator:?}, {layout:?}, {at}");
            }
        }
    }
    Ok(())
}

#[test]
fn gathering_the_tails_changes_no_bit() -> Result<()> {
    let sequence = Sequence::sobol(3)?;
    // The first dimension reverses the index's bits, so these hold both sides of each tail's edge.
    let edges = [322_122_547u32, 322_122_548].into_iter().flat_map(|it| [it, it.wrapping_neg()]);
    let starts = edges.map(|integer| u64::from(integer.reverse_bits()) - 999).chain([0]);
    for device in Device::all()? {
        let (queue, generators) = (device.queue(), generators(&device, &sequence));
        for (first, layout) in starts.clone().flat_map(|it| LAYOUTS.map(|layout| (it, layout))) {
            let [gathered, plain] = generators.each_ref().map(|generator| {
                let out = queue.zeros::<f64>(3 * 30_001)?;
                generator.with_layout(layout).normal(&queue, first..first + 30_001, &out)?;
                queue.download(&out)
            });
            assert!(gathered? == plain?, "{device}, {layout:?}, {first}");
        }
    }
    Ok(())
}

#[test]
fn either_tiling_makes_the_same_paths() -> Result<()> {
    let one = Bridge::even(35, 1.0)?;
    let two = one.with_correlation(&[1.0, 0.5, 0.5, 1.0])?;
    let ranges = [(77, 3001), (Sequence::PERIOD - 2100, 2100)];
    for device in Device::all()? {
        let queue = device.queue();
        for (bridge, layout) in [(&one, Layout::DimensionMajor), (&two, Layout::PointMajor)] {
            let generators =
                generators(&device, &Sequence::sobol(bridge.dimensions())?.scrambled(1));
            for (first, count) in ranges {
                let [gpu, cpu] = generators.each_ref().map(|generator| {
                    let out = queue.filled(bridge.dimensions() * count as usize, f32::NAN)?;
                    generator.with_layout(layout).paths(
                        &queue,
                        bridge,
                        first..first + count,
                        &out,
                    )?;
                    queue.download(&out)
                });
                let are_near = gpu?.iter().zip(cpu?).all(|(gpu, cpu)| (gpu - cpu).abs() < 1e-6);
                assert!(are_near, "{device}, {bridge:?}, {first}");
            }
        }
    }
    Ok(())
}

/// It needs NVRTC, and no GPU.
#[test]
fn every_kernel_compiles_for_cuda() -> Result<()> {
    let device = Device::best()?;
    let [gpu, _] = tilings(&device);
    let generator = Generator::new(&device, &Sequence::sobol(1)?.owen_scrambled(1));
    let (staged, bridge) = (generator.with_layout(Layout::PointMajor), Bridge::even(64, 1.0)?);
    let compiler = Compiler::for_target("sm_75")?;
    for (source, kernels) in [
        (Fill::new(&gpu, Value::normal::<f32>(Formula::Minimax), true).source(), 2),
        (Fill::new(&gpu, Value::normal::<f64>(Formula::Minimax), false).source(), 2),
        (Map(Value::normal::<f64>(Formula::Moro)).source(), 2),
        (Walk::new::<f32>(&gpu, &generator, &bridge, 1 << 30).source(), 1),
        (Walk::new::<f64>(&gpu, &staged, &bridge, 1).source(), 1),
    ] {
        let binary = compiler.compile(&source)?;
        assert_eq!(binary.log, "", "{}", source.name());
        assert_eq!(binary.interface.unwrap().kernels.len(), kernels, "{}", source.name());
    }
    Ok(())
}
