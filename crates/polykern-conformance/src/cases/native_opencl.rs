//! A `.cl` file, as its author wrote it.

use polykern::{AddressSpace, Capability, ErrorKind, Grid, KernelInfo, Language, Local, args, f16};

use super::reflection::find;
use crate::check::{Check, Stop, equal, equal_items, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

pub(super) const NATIVE: KernelFile = kernel_file!("native.cl").details(qualifiers);

pub(super) const FILES: &[KernelFile] = &[NATIVE];

pub(super) fn cases() -> Vec<Case> {
    let cases = [
        Case::new("opencl/kernels-from-macros", kernels_from_macros),
        Case::new("opencl/address-spaces", address_spaces),
        Case::new("opencl/void-pointer", void_pointer),
        Case::new("opencl/built-in-kernel", built_in_kernel),
        Case::new("opencl/half-buffer", half_buffer),
        Case::new("opencl/half-value", |t| scale_half(t, &NATIVE)).needs(Capability::Fp16),
    ];
    cases.map(|case| case.needs(Language::OpenCl)).into()
}

fn qualifiers(kernels: &[KernelInfo]) -> Check {
    use AddressSpace::{Constant, Global, Local, Private};

    let blend = find(kernels, "blend")?;
    let signature = "blend(out: *mut f32x4, tints: *const f32x4, bias: f32x3, scratch: local f32, \
                     count: *mut u64, pair: Pair)";
    equal(blend.to_string(), signature)?;
    equal(&blend.attributes[0], "reqd_work_group_size(4,1,1)")?;
    let facts = (blend.args.iter())
        .map(|arg| (arg.address_space, arg.element_size, arg.is_restrict, arg.is_volatile));
    let expected = [
        (Global, Some(16), true, false),
        (Constant, Some(16), false, false),
        (Private, Some(16), false, false),
        (Local, Some(4), false, false),
        (Global, Some(8), false, true),
        (Private, Some(8), false, false),
    ];
    equal_items(&Vec::from_iter(facts), expected)
}

fn kernels_from_macros(t: &Fixture) -> Check {
    let (ints, floats) = (t.queue.zeros::<i32>(2)?, t.queue.zeros::<f32>(2)?);
    t.launch(&t.kernel(&NATIVE, "fill_int")?, Grid::exact(2), args![&ints, -3])?;
    t.launch(&t.kernel(&NATIVE, "fill_float")?, Grid::exact(2), args![&floats, 0.5f32])?;
    equal((t.queue.download(&ints)?, t.queue.download(&floats)?), (vec![-3; 2], vec![0.5; 2]))
}

fn address_spaces(t: &Fixture) -> Check {
    let (out, count) = (t.queue.zeros::<[f32; 4]>(4)?, t.queue.zeros::<u64>(1)?);
    let tints = t.queue.upload(&[[4.0f32, 8.0, 12.0, 16.0]])?;
    let bias = [10.0f32, 20.0, 30.0, f32::NAN];
    let args = args![&out, &tints, bias, Local::<f32>::new(4), &count, [3i32, 10]];
    t.launch(&t.kernel(&NATIVE, "blend")?, Grid::exact(4), args)?;
    equal(t.queue.download(&out)?, [7.0, 6.0, 5.0, 4.0].map(|w| [11.0, 22.0, 33.0, w]))?;
    equal(t.queue.download(&count)?, [7])
}

fn void_pointer(t: &Fixture) -> Check {
    let (out, words) = (t.queue.zeros::<u8>(1)?, t.queue.upload(&[0x0909u16])?);
    t.launch(&t.kernel(&NATIVE, "first_byte")?, Grid::exact(1), args![&out, &words])?;
    equal(t.queue.download(&out)?, [9])
}

/// OpenCL defines no built-in kernel, so this is one of PoCL's.
fn built_in_kernel(t: &Fixture) -> Check {
    const ADD: &str = "pocl.add.i8";
    refused(
        t.device.built_in_kernel("absent"),
        ErrorKind::NotFound,
        &["built-in kernel `absent`"],
    )?;
    let add = match t.device.built_in_kernel(ADD) {
        // Debian's PoCL lists the kernel, and lacks the file with its source.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unavailable) => {
            return Err(Stop::skip(ADD));
        }
        found => found?,
    };
    let (a, b, sum) =
        (t.queue.upload(&[1i8, -2])?, t.queue.upload(&[10i8, 20])?, t.queue.zeros::<i8>(2)?);
    refused(t.launch(&add, Grid::exact(2), args![&a, &b]), ErrorKind::Argument, &["3 arguments"])?;
    t.launch(&add, Grid::exact(2), args![&a, &b, &sum])?;
    equal(t.queue.download(&sum)?, [11, 18])
}

fn half_buffer(t: &Fixture) -> Check {
    let (out, halves) =
        (t.queue.zeros::<f32>(2)?, t.queue.upload(&[1.5, -0.25].map(f16::from_f32))?);
    t.launch(&t.kernel(&NATIVE, "widen")?, Grid::exact(2), args![&out, &halves])?;
    equal(t.queue.download(&out)?, [1.5, -0.25])
}

pub(super) fn scale_half(t: &Fixture, file: &KernelFile) -> Check {
    let values = t.queue.upload(&[1.5, -0.25].map(f16::from_f32))?;
    t.launch(
        &t.kernel(file, "scale_half")?,
        Grid::groups(1, 2),
        args![&values, f16::from_f32(3.0)],
    )?;
    equal(t.queue.download(&values)?, [4.5, -0.75].map(f16::from_f32))
}
