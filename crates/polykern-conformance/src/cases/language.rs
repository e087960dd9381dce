//! OpenCL C means the same through the front end as through a driver's own compiler.

use polykern::{Capability, ErrorKind, Grid, Language, Local, Source, args};
use polykern_source::Route;

use crate::case::Need;
use crate::check::{Check, Stop, ensure, equal, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const AS_WRITTEN: KernelFile = kernel_file!("language.cl");
const TRANSLATED: KernelFile = KernelFile::new("translated.cl", AS_WRITTEN.text())
    .configure(|source| source.define("C11_ATOMICS", 1).route(Route::Translated));
/// Few OpenCL drivers have what this needs.
const GENERIC: KernelFile = KernelFile::new("generic.cl", AS_WRITTEN.text())
    .configure(|source| source.define("GENERIC", 1));

const PLACES: KernelFile = KernelFile::new(
    "places.cl",
    "size_t along(uint side) { return get_global_id(side); }
     kernel void places(global uint4* out) {
         out[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = (uint4)(along(0), along(1), get_global_offset(1), get_work_dim());
     }",
);

const NATIVE_PARTS: KernelFile = KernelFile::new(
    "native.pk",
    "#ifdef PK_CUDA
     template <int N> DEVICE int twice() { return 2 * N; }
     #define TWICE(n) twice<n>()
     #else
     #define TWICE(n) __builtin_popcount((1 << 2 * n) - 1)
     #endif
     KERNEL void six(GLOBAL int* x, LOCAL_ARG(int) scratch) { scratch[0] = TWICE(3); x[get_global_id(0)] = scratch[0]; }",
);

const ROUNDING: KernelFile = KernelFile::new(
    "rounding.pk",
    "KERNEL void rounded(GLOBAL float4* x) { *x = make_float4(rint(-1e12f), convert_long_rte(4e9f), rint(2.5f), rint(-1.5f)); }",
);

pub(super) const FILES: &[KernelFile] =
    &[AS_WRITTEN, TRANSLATED, GENERIC, PLACES, NATIVE_PARTS, ROUNDING];

pub(super) fn cases() -> Vec<Case> {
    let part = |name: &'static str| {
        Case::new(format!("language/{name}"), move |t| {
            [AS_WRITTEN, TRANSLATED].iter().try_for_each(|file| run(t, file, name))
        })
    };
    let others = [
        Case::new("language/c11-atomics", |t| run(t, &TRANSLATED, "c11_atomics")),
        Case::new("language/generic-pointers", |t| {
            // A driver of OpenCL 1.2 has none.
            if t.info().language == Language::OpenCl && !t.info().has(Capability::MachineCode) {
                return Err(Stop::skip("the generic address space"));
            }
            run(t, &GENERIC, "generic_pointers")
        }),
        Case::new("language/native-parts", native_parts).needs(Need::Driver),
        Case::new("language/rounded-constants", rounded_constants),
        Case::new("language/same-error", same_error),
        Case::new("language/writes", writes),
        Case::new("grids/offset", offset),
        Case::new("grids/offset-of-native-cuda", offset_of_native_cuda).needs(Language::Cuda),
    ];
    ["initialisers", "layouts", "control", "vectors", "memory"]
        .map(part)
        .into_iter()
        .chain(others)
        .collect()
}

fn run(t: &Fixture, file: &KernelFile, kernel: &str) -> Check {
    let failed = t.queue.upload(&[0, 11, 12])?;
    t.launch(&t.kernel(file, kernel)?, Grid::exact(1), args![&failed, 1, Local::<i32>::new(2)])?;
    let line = t.queue.download(&failed)?[0];
    ensure(line == 0, format_args!("the check at {}:{line} fails", file.name()))
}

fn native_parts(t: &Fixture) -> Check {
    let x = t.queue.zeros::<i32>(1)?;
    t.launch(&t.kernel(&NATIVE_PARTS, "six")?, Grid::exact(1), args![&x, Local::<i32>::new(1)])?;
    equal(t.queue.download(&x)?, [6])
}

fn rounded_constants(t: &Fixture) -> Check {
    let x = t.queue.zeros::<[f32; 4]>(1)?;
    t.launch(&t.kernel(&ROUNDING, "rounded")?, Grid::exact(1), args![&x])?;
    equal(t.queue.download(&x)?, [[-1e12, 4e9, 2.0, -2.0]])
}

fn same_error(t: &Fixture) -> Check {
    let source =
        Source::opencl("slip.cl", "kernel void k(global int* count) {\n    *cuont = 1;\n}");
    let words = ["unknown name `cuont`", "slip.cl:2:6", "^^^^^", "did you mean `count`?"];
    refused(t.device.compile(&source), ErrorKind::Compile, &words)
}

fn writes(t: &Fixture) -> Check {
    let text = "void set(global int* p) { *p = 1; }
                kernel void k(global int* read, global const int* cast) { set((global int*)cast + *read); }";
    let module = t.device.compile(&Source::opencl("writes.cl", text))?;
    equal(Vec::from_iter(module.kernels()[0].args.iter().map(|arg| arg.writes())), [false, true])
}

fn offset(t: &Fixture) -> Check {
    let (places, out) = (t.kernel(&PLACES, "places")?, t.queue.zeros::<[u32; 4]>(4)?);
    t.launch(&places, Grid::groups([2, 2], [1, 1]).offset([10, 20]), args![&out])?;
    equal(
        t.queue.download(&out)?,
        [[10, 20], [11, 20], [10, 21], [11, 21]].map(|[x, y]| [x, y, 20, 2]),
    )?;

    let mut recorder = t.device.recorder();
    // SAFETY: the one group has an element.
    unsafe { recorder.launch(&places, Grid::groups(1, 1).offset(7), args![&out]) }?;
    t.queue.replay(&recorder.finish()?)?;
    equal(t.queue.download(&out)?[0], [7, 0, 0, 1])?;
    refused(
        t.launch(&places, Grid::groups(2, 1).offset(usize::MAX), args![&out]),
        ErrorKind::Grid,
        &["offset"],
    )
}

fn offset_of_native_cuda(t: &Fixture) -> Check {
    let kernel =
        t.device.compile(&Source::cuda("idle.cu", "__global__ void idle() {}"))?.kernel("idle")?;
    refused(
        t.launch(&kernel, Grid::exact(1).offset(1), args![]),
        ErrorKind::Unsupported,
        &["no global offset"],
    )
}
