//! A `.cu` file, as its author wrote it.

use polykern::{AddressSpace, Capability, ErrorKind, Grid, Language, args};

use super::native_opencl::scale_half;
use crate::check::{Check, Stop, ensure, equal, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

pub(super) const NATIVE: KernelFile = kernel_file!("native.cu")
    .configure(|source| source.instantiate("ns::scale<float>").instantiate("ns::scale<int32_t>"))
    .signatures(&[
        "ns::scale<float>(values: *mut f32, factor: f32)",
        "ns::scale<int>(values: *mut i32, factor: i32)",
        "store(out: *mut i32, value: i32)",
        "store(out: *mut f32, value: f32)",
        "weigh(out: *mut f32, bias: f32x3, negate: bool)",
        "reverse(values: *mut u32)",
        "positive(value: i32)",
    ]);

const HALF: KernelFile =
    kernel_file!("half.cu").signatures(&["scale_half(values: *mut f16, factor: f16)"]);

pub(super) const FILES: &[KernelFile] = &[NATIVE, HALF];

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        Case::new("cuda/templates", templates),
        Case::new("cuda/overloads", overloads),
        Case::new("cuda/launch-bounds", launch_bounds),
        Case::new("cuda/occupancy", occupancy),
        Case::new("cuda/extern-shared", extern_shared).needs(Capability::UnnamedLocalMemory),
        Case::new("cuda/globals", globals).needs(Capability::Globals),
        Case::new("cuda/global-refusals", global_refusals).needs(Capability::Globals),
        Case::new("cuda/half", |t| scale_half(t, &HALF)).needs(Capability::Fp16),
    ];
    cases.map(|case| case.needs(Language::Cuda)).into()
}

fn templates(t: &Fixture) -> Check {
    let (module, grid) = (t.module(&NATIVE)?, Grid::groups(1, 2));
    let (ints, floats) = (t.queue.upload(&[1i32, 2])?, t.queue.upload(&[1.0f32, 2.0])?);
    for name in ["ns::scale<int32_t>", "ns::scale<int>", "scale<int>"] {
        t.launch(&module.kernel(name)?, grid, args![&ints, -2])?;
    }
    t.launch(&module.kernel("ns::scale<float>")?, grid, args![&floats, 0.5f32])?;
    equal((t.queue.download(&ints)?, t.queue.download(&floats)?), (vec![-8, -16], vec![0.5, 1.0]))?;
    refused(module.kernel("scale"), ErrorKind::Ambiguous, &["ns::scale<float>", "ns::scale<int>"])
}

fn overloads(t: &Fixture) -> Check {
    let (module, out) = (t.module(&NATIVE)?, t.queue.zeros::<f32>(1)?);
    refused(
        module.kernel("store"),
        ErrorKind::Ambiguous,
        &["value: i32", "value: f32", "_Z5storePff"],
    )?;
    t.launch(&module.kernel("_Z5storePff")?, Grid::exact(1), args![&out, -2.5f32])?;
    equal(t.queue.download(&out)?, [2.5])
}

fn launch_bounds(t: &Fixture) -> Check {
    let (weigh, out) = (t.kernel(&NATIVE, "weigh")?, t.queue.zeros::<f32>(4)?);
    equal(&weigh.info().attributes, &["launch_bounds(128)"])?;
    let launched = t.launch(&weigh, Grid::groups(1, 129), args![&out, [0f32; 3], 0u8]);
    refused(launched, ErrorKind::Grid, &["at most 128"])
}

fn occupancy(t: &Fixture) -> Check {
    let reverse = t.kernel(&NATIVE, "reverse")?;
    let registers = reverse.limits().registers.ok_or_else(|| Stop::fail("no register count"))?;
    ensure((1..=32).contains(&registers), format_args!("{registers} registers"))?;
    equal(reverse.occupancy(256, 0)?, 1.0)?;
    let crowded = reverse.occupancy(256, t.info().local_memory)?;
    ensure(crowded > 0.0 && crowded <= 0.25, format_args!("one group fills {crowded} of a unit"))
}

fn extern_shared(t: &Fixture) -> Check {
    let (reverse, values) = (t.kernel(&NATIVE, "reverse")?, t.queue.upload(&[1u32, 2, 3])?);
    t.launch(&reverse, Grid::groups(1, 3).local_memory(12), args![&values])?;
    equal(t.queue.download(&values)?, [3, 2, 1])?;
    t.launch(&reverse, Grid::groups(1, 2).local_memory(t.info().local_memory), args![&values])?;
    equal(t.queue.download(&values)?, [2, 3, 1])
}

fn globals(t: &Fixture) -> Check {
    // A module of its own, whose globals no other case sees.
    let module = t.device.compile(&NATIVE.source())?;
    let listed = module.globals()?.iter().map(|it| (&*it.name, it.size, it.address_space));
    let mut listed = Vec::from_iter(listed);
    listed.sort_by_key(|global| global.0);
    let expected =
        [("launches", 4, AddressSpace::Global), ("tables::weights", 16, AddressSpace::Constant)];
    equal(listed, expected)?;
    equal(module.read_global::<f32>("tables::weights")?, [1.0, 2.0, 3.0, 4.0])?;

    let (weigh, out) = (module.kernel("weigh")?, t.queue.zeros::<f32>(4)?);
    module.write_global("weights", &[5.0f32, 6.0, 7.0, 8.0])?;
    t.launch(&weigh, Grid::groups(1, 4), args![&out, [0.0f32, 0.0, 0.5], 1u8])?;
    equal(module.read_global::<u32>("launches")?, [8])?;
    equal(t.queue.download(&out)?, [-5.5, -6.5, -7.5, -8.5])
}

fn global_refusals(t: &Fixture) -> Check {
    let twins = "namespace a { __device__ int x; } namespace b { __device__ int x; }
                 __global__ void add() { a::x += b::x++; }";
    let twins = t.device.compile(&polykern::Source::cuda("twins.cu", twins))?;
    refused(twins.read_global::<i32>("x"), ErrorKind::Ambiguous, &["a::x", "b::x"])?;

    let module = t.module(&NATIVE)?;
    refused(module.write_global("weights", &[0f32; 5]), ErrorKind::Invalid, &["16 bytes", "20"])?;
    refused(module.read_global::<u64>("launches"), ErrorKind::Invalid, &["`launches`", "4 bytes"])?;
    refused(
        module.read_global::<u32>("lanches"),
        ErrorKind::NotFound,
        &["did you mean `launches`?"],
    )
}
