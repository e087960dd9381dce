//! NVRTC's command line.

use std::path::PathBuf;

use polykern_core::{MathMode, Result, Unit, bail, error};

use polykern_kernels_cuda::has_prelude;

use crate::Target;

/// With this, a function needs no `__device__`, as in OpenCL.
const DEFAULT_DEVICE: &str = "-default-device";

const DETERMINISTIC: [&str; 4] =
    ["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"];

/// The target that the unit's own options name, such as `-arch=sm_90a`.
pub(crate) fn requested_target(unit: &Unit) -> Result<Option<Target>> {
    let name = unit.options.iter().rev().find_map(|option| architecture(option));
    name.map(|name| {
        Target::parse(name).ok_or_else(|| error!(Invalid, "`{name}` is no target, such as sm_90"))
    })
    .transpose()
}

fn architecture(option: &str) -> Option<&str> {
    let (key, value) = split(option);
    matches!(key, "arch" | "gpu-architecture").then_some(value)
}

/// The options that the real build and the reflection build share.
fn common(unit: &Unit, toolkit: &[PathBuf], target: Target) -> Vec<String> {
    let mut options = vec![format!("-arch={target}"), DEFAULT_DEVICE.into()];
    let folders = unit.include_dirs.iter().chain(toolkit);
    options.extend(folders.map(|folder| format!("--include-path={}", folder.display())));
    options
}

/// The unit's options, without those that [`common`] has settled.
fn own(unit: &Unit) -> impl Iterator<Item = &String> {
    const SETTLED: [&str; 4] =
        ["arch", "gpu-architecture", "default-device", "device-as-default-execution-space"];
    unit.options.iter().filter(|option| !SETTLED.contains(&split(option).0))
}

pub(crate) fn for_code(unit: &Unit, toolkit: &[PathBuf], target: Target) -> Result<Vec<String>> {
    let mut options = common(unit, toolkit, target);
    let is_fast = |option: &str| split(option).0 == "use_fast_math";
    match unit.math {
        MathMode::Fast => {
            options.push("--use_fast_math".into());
            options.extend(own(unit).filter(|option| !is_fast(option)).cloned());
        }
        MathMode::Deterministic => {
            options.extend(DETERMINISTIC.map(String::from));
            for option in own(unit) {
                let (key, value) = split(option);
                match DETERMINISTIC.into_iter().map(split).find(|ours| ours.0 == key) {
                    Some((_, ours)) if ours == value => {}
                    None if !is_fast(option) => options.push(option.clone()),
                    _ => bail!(Invalid, "the option `{option}` contradicts deterministic mode"),
                }
            }
        }
        _ => options.extend(own(unit).cloned()),
    }
    Ok(options)
}

/// The front end's text uses none of the run time's declarations, which take a tenth of a small build.
pub(crate) fn for_translated(
    unit: &Unit,
    target: Target,
    version: (u32, u32),
) -> Result<Vec<String>> {
    let mut options = for_code(unit, &[], target)?;
    options.extend((version >= (12, 4)).then(|| "--minimal".into()));
    Ok(options)
}

/// A debug build of the same text, that stops at PTX. That saves the assembler's time, and the
/// assembler is what would reject the dead code that `-G` keeps.
pub(crate) fn for_reflection(
    unit: &Unit,
    toolkit: &[PathBuf],
    target: Target,
) -> Result<Vec<String>> {
    /// Each of these would thin the output of `-G`.
    const DROPPED: [&str; 3] = ["dopt", "lineinfo", "generate-line-info"];
    let mut options = for_code(unit, toolkit, target.as_ptx())?;
    options.retain(|option| !DROPPED.contains(&split(option).0));
    if !options.iter().any(|option| matches!(split(option).0, "G" | "device-debug")) {
        options.push("-G".into());
        let defines_it = defines(unit).contains("#define __CUDACC_DEBUG__ ");
        options.extend((!defines_it).then(|| "-U__CUDACC_DEBUG__".into()));
    }
    options.extend(has_prelude(&unit.text).then(|| "-DPK_REFLECTING".into()));
    Ok(options)
}

/// A build that only looks for errors, as cheaply as this version of NVRTC can.
pub(crate) fn for_syntax(
    unit: &Unit,
    toolkit: &[PathBuf],
    target: Target,
    version: (u32, u32),
) -> Result<Vec<String>> {
    let mut options = for_code(unit, toolkit, target.as_ptx())?;
    options.extend((version >= (12, 9)).then(|| "--fdevice-syntax-only".into()));
    Ok(options)
}

/// The macros of the unit's options, as directives.
pub(crate) fn defines(unit: &Unit) -> String {
    let definitions = unit.options.iter().filter_map(|option| match split(option) {
        ("define-macro", definition) => Some(definition),
        _ => option.trim().strip_prefix("-D"),
    });
    definitions.map(|it| format!("#define {} \n", it.trim().replacen('=', " ", 1))).collect()
}

/// An option's name without its dashes, and its value.
fn split(option: &str) -> (&str, &str) {
    let option = option.trim().trim_start_matches('-');
    option.split_once(['=', ' ']).unwrap_or((option, ""))
}
