//! Each `.cl` file that an OpenCL driver accepts must compile for CUDA, and mean the same there.

mod agreement;

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use polykern::{Compiler, Device, ErrorKind, Source};
use walkdir::WalkDir;

/// Holds the front end against an OpenCL driver, on other projects' kernels.
#[derive(Parser)]
struct Options {
    /// Files, or folders of them. `NAME.options` beside `NAME.cl` has one option on each line
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The device whose compiler is the reference
    #[arg(long, value_name = "SELECTOR", default_value = "opencl")]
    device: String,
    /// What to compile them for
    #[arg(long, default_value = "sm_90")]
    target: String,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let (device, compiler) =
        (Device::open(&options.device)?, Compiler::for_target(&options.target)?);
    let (mut agreeing, mut failures, mut left_out) = (0, 0, 0);
    for entry in options.paths.iter().flat_map(|it| WalkDir::new(it).sort_by_file_name()) {
        let path = entry?.into_path();
        if path.is_file() && path.extension().is_some_and(|it| it == "cl") {
            match check(&path, &device, &compiler) {
                Ok(0) => left_out += 1,
                Ok(_) => agreeing += 1,
                Err(error) => {
                    failures += 1;
                    println!("{}: {error:#}", path.display());
                }
            }
        }
    }
    println!("{agreeing} agree, {failures} fail, {left_out} give the driver no kernel");
    ensure!(failures == 0 && agreeing > 0, "the files do not all agree, or there are none");
    Ok(())
}

/// Gives the count of kernels, which is zero if the driver refuses the file.
fn check(path: &Path, device: &Device, compiler: &Compiler) -> Result<usize> {
    let options = match fs::read_to_string(path.with_extension("options")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        other => other?,
    };
    let configure = |source| options.lines().chain(["-cl-std=CL1.2"]).fold(source, Source::option);
    // Where a source asks about its compiler, the front end leaves its reflection to the driver.
    let start = format!("#ifdef __clang__\n#endif\n#include {:?}\n", path::absolute(path)?);
    let on_driver =
        |end: &str| device.compile(&configure(Source::opencl("whole.cl", format!("{start}{end}"))));

    let compare = || -> Result<usize> {
        let binary = compiler.compile(&configure(Source::file(path)?))?;
        let kernels = binary.interface.context("it has no reflection")?.kernels;
        let module =
            on_driver(&agreement::layout_assertions(&kernels)).context("layouts differ")?;
        agreement::expect_same_signatures(&kernels, module.kernels())?;
        Ok(kernels.len())
    };
    compare().or_else(|error| match on_driver("") {
        Err(refusal) if refusal.kind() == ErrorKind::Compile => Ok(0),
        _ => Err(error),
    })
}
