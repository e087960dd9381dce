//! Safe launches of prebuilt CUDA code, on a device that has no compiler.

use super::open;
use crate::{
    Compiler, DeviceKind, ErrorKind, Grid, Language, PrebuiltWriter, Result, Source, args,
};

fn source() -> Source {
    Source::opencl("echo.cl", "__kernel void echo(__global uchar* x, uchar at) { x[at] = 1; }")
}

#[test]
fn it_serves_proved_and_checked_launches() -> Result<()> {
    let ((device, _), writer) = (open(DeviceKind::Gpu), PrebuiltWriter::default());
    Compiler::for_target("sm_90")?.prebuild(&source(), &writer)?;
    // SAFETY: the stand-in reads only the interface.
    let echo = unsafe { device.load_prebuilt(&writer.finish()?, &source()) }?.kernel("echo")?;
    let queue = device.queue();
    // The proved form gets `at` alone. The checked one also gets the length, and a cleared report.
    for (at, given) in [(11, &[11][..]), (12, &[12, 12, 0, 0, 0, 0, 0, 0, 0, 0])] {
        let whole = queue.filled(13, 9u8)?;
        queue.run(&echo, Grid::exact(1), args![whole.view(1..)?, at as u8])?;
        let mut expected = [&[9], given].concat();
        expected.resize(13, 9);
        assert_eq!(queue.download(&whole)?, expected);
    }
    Ok(())
}

#[test]
fn unchecked_code_never_stands_in_for_a_safe_form() -> Result<()> {
    let ((device, _), writer) = (open(DeviceKind::Gpu), PrebuiltWriter::default());
    let binary = Compiler::for_target("sm_90")?.compile(&source())?;
    writer.add(&source(), Language::Cuda, "sm_90", &binary)?;
    // SAFETY: as above.
    let echo = unsafe { device.load_prebuilt(&writer.finish()?, &source()) }?.kernel("echo")?;
    let error = echo.safety().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("its prebuilt code has no safe form"), "{error}");
    Ok(())
}
