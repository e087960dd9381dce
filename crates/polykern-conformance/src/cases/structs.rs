//! A struct that derives `Struct` is held against the kernel's, field by field.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use polykern::{
    Argument, Capability, DevicePointer, ErrorKind, FieldInfo, Grid, KernelInfo, Language,
    Launcher, Reach, Result, Source, Tuner, Untyped, args,
};

use crate::check::{Check, Stop, equal, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const STRUCTS: KernelFile = kernel_file!("structs.pk").details(body_is_reflected);
const CLASSES: KernelFile = kernel_file!("structs.cu").details(star_is_reflected);

pub(super) const FILES: &[KernelFile] = &[STRUCTS, CLASSES];

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("structs/fitting", fitting),
        Case::new("structs/other-forms", other_forms),
        Case::new("structs/differing", differing),
        Case::new("structs/message", message),
        Case::new("structs/three-lanes", three_lanes),
        Case::new("structs/every-route", every_route),
        Case::new("structs/plain-pod", plain_pod),
        Case::new("structs/opencl-c", opencl_c).needs(Language::OpenCl),
        Case::new("structs/cuda", cuda).needs(Language::Cuda).needs(Capability::DevicePointers),
    ]
}

macro_rules! derived {
    ($($item:item)*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, polykern::Struct)]
        $item
    )*};
}

derived! {
    struct Line { slope: f32, count: u32 }
    struct Swapped { count: u32, slope: f32 }
    struct Body {
        position: [f32; 4],
        lines: [Line; 2],
        tag: u8,
        _pad: [u8; 3],
        cell: [i16; 2],
        value: f32,
        _tail: u32,
    }
    struct Star { position: [f32; 3], mass: f32, out: u64 }

    #[repr(packed)]
    #[polykern(instances(Generic<f32>, Generic<i32>))]
    struct Generic<T: Pod> { slope: T, count: u32 }
}

/// As another crate's vector is.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Plain(u32, f32);

const LINE: Line = Line { slope: 2.0, count: 3 };
const MISPLACED: &str = "`count` is at byte 0, but the kernel has `count` at byte 4";

/// Holds the first fields of a kernel's last parameter against a Rust struct's.
macro_rules! has_fields {
    ($kernels:expr, $kernel:literal, $rust:ty, $($field:ident: $ty:literal),*) => {{
        let kernel = $kernels.iter().find(|it| it.name == $kernel);
        let last = kernel.and_then(|it| it.args.last()).ok_or_else(|| Stop::fail("no kernel"))?;
        let facts = |it: &FieldInfo| (it.name.clone(), it.type_name(), it.offset);
        let expected = [$((stringify!($field).into(), $ty.into(), offset_of!($rust, $field))),*];
        equal(Vec::from_iter(last.fields.iter().take(expected.len()).map(facts)), expected)?;
        equal(last.element_size, Some(size_of::<$rust>()))
    }};
}

fn body_is_reflected(kernels: &[KernelInfo]) -> Check {
    has_fields!(kernels, "raise", Line, slope: "f32", count: "u32")?;
    has_fields!(kernels, "unpack", Body, position: "f32x3", lines: "[Line; 2]", tag: "u8", cell: "i16x2")
}

fn star_is_reflected(kernels: &[KernelInfo]) -> Check {
    has_fields!(kernels, "weigh_star", Star, position: "f32x3", mass: "f32", out: "u64")
}

/// Launches `raise` with `value` both in its buffer and by value. It knows only that `T` is `Pod`.
fn raise<T: Pod>(t: &Fixture, value: T) -> Result<T> {
    let lines = t.queue.upload(&[value])?;
    t.launch(&t.kernel(&STRUCTS, "raise")?, Grid::exact(1), &[&lines, &value])?;
    Ok(t.queue.download(&lines)?[0])
}

fn unpack<T: Pod>(t: &Fixture, body: T) -> Result<Vec<f32>> {
    let out = t.queue.zeros(5)?;
    t.launch(
        &t.kernel(&STRUCTS, "unpack")?,
        Grid::exact(1),
        args![&out, &t.queue.upload(&[body])?],
    )?;
    t.queue.download(&out)
}

#[track_caller]
fn differs<T>(result: Result<T>, problem: &str) -> Check {
    refused(result, ErrorKind::Argument, &[problem, "this would fit:"])
}

fn fitting(t: &Fixture) -> Check {
    equal(raise(t, LINE)?, Line { slope: 4.0, count: 6 })?;
    let (position, lines) = ([0.0, 0.0, 1.0, 0.0], [Line::zeroed(), LINE]);
    let body = Body { position, lines, tag: 3, cell: [0, 4], value: 5.0, ..Body::zeroed() };
    equal(unpack(t, body)?, [1.0, 2.0, 3.0, 4.0, 5.0])
}

fn other_forms(t: &Fixture) -> Check {
    type Slope = [[f32; 1]; 1];
    derived! {
        struct Tuple(f32, u32);
        struct Renamed { r#type: Slope, n: u32 }
        struct Nested { line: Generic<f32> }
        struct Foreign { inner: Plain }
    }
    equal(raise(t, Tuple(2.0, 3))?, Tuple(4.0, 6))?;
    equal(raise(t, Renamed { r#type: [[2.0]], n: 3 })?.n, 6)?;
    equal(raise(t, Generic { slope: 2.0f32, count: 3 })?, Generic { slope: 4.0, count: 6 })?;
    raise(t, Nested::zeroed())?;
    raise(t, Foreign::zeroed())?;
    Ok(())
}

fn differing(t: &Fixture) -> Check {
    derived! {
        struct Integers { slope: u32, count: u32 }
        struct Tuple(u32, f32);
        struct Short { slope: f32 }
        struct Long { slope: f32, count: u32, more: u32 }
        struct Inside { position: [f32; 4], lines: [Swapped; 2], rest: [Plain; 2] }
        struct Unpadded { position: [f32; 4], lines: [Line; 2], tag: [u8; 2], cell: [i16; 3] }
    }
    // Each is judged by itself, whatever the parameter has taken before.
    raise(t, LINE)?;
    for _ in 0..2 {
        differs(raise(t, Swapped::zeroed()), MISPLACED)?;
    }
    let wants_float = "the kernel's `slope` has f32 at byte 0, but";
    differs(raise(t, Integers::zeroed()), &format!("{wants_float} `slope` is u32"))?;
    differs(raise(t, Tuple::zeroed()), &format!("{wants_float} `0` is u32"))?;
    differs(raise(t, Generic::<i32>::zeroed()), &format!("{wants_float} `slope` is i32"))?;
    differs(raise(t, Short::zeroed()), "`count` has u32 at byte 4, but there is no field")?;
    differs(raise(t, Long::zeroed()), "it has 12 bytes, but the kernel's Line has 8")?;
    differs(unpack(t, Inside::zeroed()), "`lines.count` is at byte 16")?;
    differs(
        unpack(t, Unpadded::zeroed()),
        "`cell` is at byte 34, but the kernel has `cell` at byte 36",
    )
}

fn message(t: &Fixture) -> Check {
    let name = std::any::type_name::<Swapped>();
    let expected = format!(
        "kernel `raise`, argument 1 `lines`: {name} does not fit: {MISPLACED}
    byte  the kernel's Line (8 bytes)  {name} (8 bytes)
  >    0  slope: f32                   count: u32
       4  count: u32                   slope: f32
  this would fit:
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]
    struct Line {{
        slope: f32,
        count: u32,
    }}
  raise(lines: *mut Line, by: Line)"
    );
    equal(raise(t, Swapped::zeroed()).map_err(|error| error.to_string()), Err(expected))
}

fn three_lanes(t: &Fixture) -> Check {
    derived! {
        struct Padded { x: f32, y: f32, z: f32, _pad: u32 }
        struct Weighted { position: [f32; 3], mass: f32 }
        struct Heavy { position: [f32; 3], mass: f32, rest: [Plain; 4] }
    }
    let (lift, points) = (t.kernel(&STRUCTS, "lift")?, t.queue.zeros::<Padded>(1)?);
    t.launch(&lift, Grid::exact(1), args![&points])?;
    equal(t.queue.download(&points)?[0].z, 1.0)?;
    let overwritten = "`mass` lies at byte 12, in the padding of the kernel's";
    differs(t.launch(&lift, Grid::exact(1), args![&points.cast::<Weighted>()?]), overwritten)?;
    differs(unpack(t, Heavy::zeroed()), &format!("{overwritten} `position`"))
}

fn every_route(t: &Fixture) -> Check {
    let (raise, wrong) = (t.kernel(&STRUCTS, "raise")?, Swapped::zeroed());
    let lines = t.queue.zeros::<Line>(2)?;
    let swapped = lines.cast::<Swapped>()?;
    let boxed: Box<dyn Argument> = Box::new(wrong);
    let mut recorder = t.device.recorder();
    // SAFETY: one work item touches one element.
    let node = unsafe { recorder.launch(&raise, Grid::exact(1), args![&lines, LINE]) }?;
    let graph = recorder.finish()?;

    for args in [
        args![&lines, wrong],
        args![&swapped, LINE],
        args![&swapped.view(..1)?, LINE],
        args![by = wrong, lines = &lines],
        args![&lines, boxed],
    ] {
        differs(t.launch(&raise, Grid::exact(1), args), MISPLACED)?;
        let tuner = Tuner::new(&t.device, &STRUCTS.source(), "raise").no_store();
        // SAFETY: as above.
        unsafe {
            differs(t.device.recorder().launch(&raise, Grid::exact(1), args), MISPLACED)?;
            differs(graph.set_args(node, args), MISPLACED)?;
            differs(tuner.tune(|candidate, _| candidate.launch(Grid::exact(1), args)), MISPLACED)?;
        }
    }
    t.queue.replay(&graph)?;
    equal(t.queue.download(&lines)?, [LINE, Line::zeroed()])
}

fn plain_pod(t: &Fixture) -> Check {
    equal(raise(t, Plain(0, f32::from_bits(3)))?.1.to_bits(), 6)?;
    refused(raise(t, [Plain::zeroed(); 2]), ErrorKind::Argument, &["Line (8 bytes)", "16 bytes"])?;
    let lines = t.queue.zeros::<Swapped>(1)?;
    let args = args![Untyped(&lines), Untyped(Swapped::zeroed())];
    Ok(t.launch(&t.kernel(&STRUCTS, "raise")?, Grid::exact(1), args)?)
}

fn opencl_c(t: &Fixture) -> Check {
    let text = "struct Line { float slope; uint count; };
        __kernel void slope(__global float* out, __constant struct Line* line) { *out = line->slope; }";
    let slope = t.device.compile(&Source::opencl("slope.cl", text))?.kernel("slope")?;
    let (out, line) = (t.queue.zeros::<f32>(1)?, t.queue.upload(&[LINE])?);
    t.launch(&slope, Grid::exact(1), args![&out, &line])?;
    differs(t.launch(&slope, Grid::exact(1), args![&out, &line.cast::<Swapped>()?]), MISPLACED)?;
    equal(t.queue.download(&out)?, [2.0])
}

fn cuda(t: &Fixture) -> Check {
    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, polykern::Struct)]
    struct Pointing {
        position: [f32; 3],
        mass: f32,
        out: DevicePointer<f32>,
    }
    derived! {
        struct Reordered { mass: f32, position: [f32; 3], out: u64 }
    }
    let (weigh, out) = (t.kernel(&CLASSES, "weigh_star")?, t.queue.zeros::<f32>(1)?);
    let star = Pointing { position: [0.0, 0.0, 2.0], mass: 3.0, out: out.device_pointer()? };
    // SAFETY: the kernel writes one element of `out`.
    unsafe { t.queue.reaching(&[Reach::write(&out)]).launch(&weigh, Grid::exact(1), args![star]) }?;
    equal(t.queue.download(&out)?, [6.0])?;
    let reordered = Reordered { out: bytemuck::cast(star.out), ..Reordered::zeroed() };
    differs(
        t.launch(&weigh, Grid::exact(1), args![reordered]),
        "but the kernel has `mass` at byte 12",
    )
}
