//! Does what NVIDIA's `quasirandomGenerator_nvrtc` sample does, with plain OpenCL C on any device:
//! compiles a file at run time, finds two kernels by name, and times and checks them.

#![forbid(unsafe_code)]

mod sample;

use anyhow::Result;
use polykern::{Argument, Device, Grid, Source, args};

use crate::sample::{COUNT, DIMENSIONS, Sample, VALUES};

const RUNS: u32 = 20;

fn main() -> Result<()> {
    let (device, sample) = (Device::best()?, Sample::new()?);
    let source = Source::opencl("kernels.cl", include_str!("kernels.cl"));
    let module = device.compile(&Sample::complete(source))?;
    println!("{} on {device}", module.name());

    let queue = device.queue();
    let out = queue.zeros::<f32>(VALUES as usize)?;
    let run = |name, grid, args: &[&dyn Argument]| {
        let kernel = module.kernel(name)?;
        queue.run(&kernel, grid, args)?;
        let time = queue.time(|| (0..RUNS).try_for_each(|_| queue.run(&kernel, grid, args)))?;
        println!("{name}: {VALUES} values in {:.1?}", time / RUNS);
        queue.download(&out)
    };

    let table = queue.upload(sample.table().as_flattened())?;
    let grid = Grid::groups(128, [128, DIMENSIONS]);
    sample.check_points(run(
        "quasirandomGeneratorKernel",
        grid,
        args![&out, 0u32, COUNT, &table],
    )?)?;
    println!("  they equal the host's bit for bit");

    let normals = run("inverseCNDKernel", Grid::groups(128, 128), args![&out, VALUES])?;
    println!("  relative L1 error {:.2e}", Sample::check_normals(normals)?);
    println!("Test passed");
    Ok(())
}
