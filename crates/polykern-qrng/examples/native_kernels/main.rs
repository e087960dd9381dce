//! Does what NVIDIA's `quasirandomGenerator_nvrtc` sample does: compiles a `.cu` file with NVRTC,
//! writes a table to a `__constant__` global by name, finds two kernels by name, and checks them.
//!
//! On an OpenCL device it runs the `.cl` twin of that file.

use anyhow::{Result, ensure};
use polykern::{Device, Grid, Language, Source, args};
use polykern_qrng::Sequence;

const DIMENSIONS: usize = 3;
/// The sample's indices and coordinates have one bit fewer than the library's.
const DIGITS: usize = 31;
const COUNT: u32 = 1 << 20;
const VALUES: u32 = DIMENSIONS as u32 * COUNT;
const RUNS: u32 = 20;

fn main() -> Result<()> {
    let device = Device::best()?;
    let source = if device.info().takes(Language::Cuda) {
        Source::cuda("kernels.cu", include_str!("kernels.cu"))
    } else {
        // A device that takes neither says so when this is compiled.
        Source::opencl("kernels.cl", include_str!("kernels.cl"))
    };
    let is_cuda = source.language() == Language::Cuda;
    let source = source.header("formulas.h", include_str!("formulas.h"));
    let module =
        device.compile(&source.define("DIMENSIONS", DIMENSIONS).define("DIGITS", DIGITS))?;
    let generate = module.kernel("quasirandomGeneratorKernel")?;
    let invert = module.kernel("inverseCNDKernel")?;
    println!("{} on {device}", module.name());

    let sequence = Sequence::niederreiter(DIMENSIONS)?;
    let digits = |dimension, index| sequence.integer(dimension, index).expect("one of three") >> 1;
    let table: [[u32; DIGITS]; DIMENSIONS] =
        std::array::from_fn(|dimension| std::array::from_fn(|bit| digits(dimension, 1 << bit)));

    let queue = device.queue();
    let out = queue.zeros::<f32>(VALUES as usize)?;
    let table_buffer;
    let arguments = if is_cuda {
        module.write_global("c_Table", &table)?;
        args![&out, 0u32, COUNT]
    } else {
        table_buffer = queue.upload(table.as_flattened())?;
        args![&out, 0u32, COUNT, &table_buffer]
    };
    let run = |name, launch: &dyn Fn() -> polykern::Result<()>| {
        launch()?;
        let time = queue.time(|| (0..RUNS).try_for_each(|_| launch()))? / RUNS;
        println!("{name}: {VALUES} values in {time:.1?}");
        queue.download(&out)
    };

    let grid = Grid::groups(128, [128, DIMENSIONS]);
    // SAFETY: `out` holds `COUNT` values for each row of the group, and so does the table a row.
    let points = run("points", &|| unsafe { queue.launch(&generate, grid, arguments) })?;
    let exact = (0..VALUES).map(|at| digits((at / COUNT) as usize, (at % COUNT).into()) + 1);
    let is_exact = exact.map(|digits| digits as f32 / (1u32 << DIGITS) as f32).eq(points);
    ensure!(is_exact, "the points differ from the host's");
    println!("  they equal the host's bit for bit");

    let grid = Grid::groups(128, 128);
    // SAFETY: `out` holds `VALUES` values.
    let normals =
        run("inverse normal", &|| unsafe { queue.launch(&invert, grid, args![&out, VALUES]) })?;
    let (mut distance, mut size) = (0.0, 0.0);
    for (position, z) in (1..).zip(normals) {
        let exact = moro(position * (u32::MAX / (VALUES + 1)));
        distance += (f64::from(z) - exact).abs();
        size += exact.abs();
    }
    println!("  relative L1 error {:.2e}", distance / size);
    ensure!(distance / size < 1e-6, "the sample passes below 1e-6");
    println!("Test passed");
    Ok(())
}

/// The kernel's formula in `f64`.
fn moro(integer: u32) -> f64 {
    const TOP: [f64; 4] = [2.50662823884, -18.61500062529, 41.39119773534, -25.44106049637];
    const BOTTOM: [f64; 5] = [1.0, -8.4735109309, 23.08336743743, -21.06224101826, 3.13082909833];
    const TAIL: [f64; 9] = [
        0.337475482272615,
        0.976169019091719,
        0.160797971491821,
        2.76438810333863e-2,
        3.8405729373609e-3,
        3.951896511919e-4,
        3.21767881768e-5,
        2.888167364e-7,
        3.960315187e-7,
    ];
    let horner = |terms: &[f64], t: f64| terms.iter().rev().fold(0.0, |sum, term| sum * t + term);

    let p = (f64::from(integer.min(!integer)) + 0.5) / f64::from(u32::MAX);
    let y = p - 0.5;
    let z = if y > -0.42 {
        y * horner(&TOP, y * y) / horner(&BOTTOM, y * y)
    } else {
        -horner(&TAIL, (-p.ln()).ln())
    };
    if integer > !integer { -z } else { z }
}
