//! Turns a unit into the text and the one string of options that a driver takes.

use std::ffi::{CStr, CString};
use std::path::Path;

use polykern_core::{Capability, DeviceInfo, MathMode, Result, Unit, bail, error};
use polykern_kernels_cl::{DETERMINISTIC_OPTIONS, DETERMINISTIC_PRAGMA, FAST_OPTIONS};

use crate::discovery::{Adapter, Driver};

#[derive(Debug)]
pub(crate) struct BuildInput {
    pub(crate) text: String,
    pub(crate) options: CString,
}

/// The options of every build, from source or from a binary.
pub(crate) fn load_options(adapter: &Adapter) -> &'static CStr {
    match adapter.driver {
        // For the register counts.
        Driver::Nvidia => c"-cl-kernel-arg-info -cl-nv-verbose",
        _ => c"-cl-kernel-arg-info",
    }
}

impl BuildInput {
    pub(crate) fn new(adapter: &Adapter, unit: &Unit) -> Result<Self> {
        if let Some(expression) = unit.instantiations.first() {
            bail!(Unsupported, "cannot instantiate `{expression}`: OpenCL C has no templates");
        }
        let mut text = String::new();
        let mut options = vec![load_options(adapter).to_string_lossy().into_owned()];

        if adapter.driver == Driver::Pocl {
            // PoCL 3 calls a kernel that it has not inlined with a stack aligned to 16 bytes only,
            // which crashes on a struct argument that is aligned to more.
            text += "#define __kernel __kernel __attribute__((always_inline))\n";
            text += "#define kernel __kernel\n";
        }
        if adapter.driver == Driver::Oclgrind {
            // Its compiler claims `half` arithmetic, which its device cannot run.
            text += "#undef cl_khr_fp16\n#define PK_OCLGRIND 1\n";
        }

        match unit.math {
            MathMode::Fast => options.push(FAST_OPTIONS.into()),
            MathMode::Deterministic => {
                check_deterministic(&adapter.info, &unit.options)?;
                options.push(DETERMINISTIC_OPTIONS.into());
                text += DETERMINISTIC_PRAGMA;
            }
            _ => {}
        }
        options
            .extend(unit.include_dirs.iter().filter_map(|dir| include_option(adapter.driver, dir)));
        for option in &unit.options {
            match RawOption::parse(option)? {
                RawOption::Word => options.push(option.clone()),
                RawOption::Define { name, value } => text += &format!("#define {name} {value}\n"),
            }
        }

        let name = unit.name.replace(['"', '\\'], "/").replace(char::is_control, " ");
        // Two question marks could start a trigraph.
        let name = name.replace('?', r"\?");
        text += &format!("#line 1 \"{name}\"\n{}", unit.text);
        let options = CString::new(options.join(" "))
            .map_err(|_| error!(Invalid, "an include folder's name holds a zero byte"))?;
        Ok(Self { text, options })
    }

    pub(crate) fn options_without_arg_info(&self) -> CString {
        let options = self.options.to_string_lossy().replace("-cl-kernel-arg-info", "");
        CString::new(options).unwrap_or_default()
    }
}

fn check_deterministic(device: &DeviceInfo, options: &[String]) -> Result<()> {
    const RELAXING: [&str; 6] = [
        "-cl-denorms-are-zero",
        "-cl-fast-relaxed-math",
        "-cl-finite-math-only",
        "-cl-mad-enable",
        "-cl-no-signed-zeros",
        "-cl-unsafe-math-optimizations",
    ];
    if !device.has(Capability::Deterministic) {
        bail!(
            Unsupported,
            "{} cannot be deterministic: it lacks denormals, or correctly rounded division and \
             square root",
            device.name
        );
    }
    match options.iter().find(|option| RELAXING.contains(&option.as_str())) {
        Some(option) => bail!(Invalid, "the option `{option}` contradicts deterministic mode"),
        None => Ok(()),
    }
}

/// `None` for a folder that the driver cannot be told about. It matters only to includes that are
/// not inlined, and the compiler names those that it then misses.
fn include_option(driver: Driver, dir: &Path) -> Option<String> {
    let dir = dir.to_str().filter(|dir| !dir.is_empty() && !dir.contains('"'))?;
    if !dir.contains(splits_options) {
        return Some(format!("-I {dir}"));
    }
    // PoCL 3 splits even a quoted path, and fails the build.
    (driver != Driver::Pocl).then(|| format!("-I \"{dir}\""))
}

/// Drivers split their options at spaces, and no two treat quotes alike.
fn splits_options(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'')
}

#[derive(Debug, PartialEq, Eq)]
enum RawOption<'a> {
    /// Reaches the compiler as it is.
    Word,
    /// A `-D` that would not, and so goes into the text.
    Define { name: &'a str, value: &'a str },
}

impl<'a> RawOption<'a> {
    fn parse(option: &'a str) -> Result<Self> {
        if option.contains(char::is_control) {
            bail!(Invalid, "the compiler option {option:?} holds a control character");
        }
        if !option.contains(splits_options) {
            return Ok(Self::Word);
        }
        let define = option.strip_prefix("-D").and_then(|define| define.split_once('='));
        match define.map(|(name, value)| (name.trim_start(), value.trim_end())) {
            Some((name, value))
                if !name.contains(splits_options)
                    && !value.ends_with('\\')
                    && !value.contains("/*") =>
            {
                Ok(Self::Define { name, value })
            }
            _ => bail!(
                Invalid,
                "OpenCL would split the compiler option `{option}` at its spaces or quotes: give \
                 each option on its own, and folders as include folders"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_that_cannot_be_deterministic_says_so() {
        let mut device = DeviceInfo::default();
        device.name = "Flusher".into();
        let error = check_deterministic(&device, &[]).unwrap_err();
        assert_eq!(error.kind(), polykern_core::ErrorKind::Unsupported);
        assert!(error.to_string().starts_with("Flusher cannot be deterministic"), "{error}");

        device.capabilities.insert(Capability::Deterministic);
        check_deterministic(&device, &[]).unwrap();
    }

    #[test]
    fn a_raw_option_stays_one_option_or_is_refused() {
        let check =
            |option, expected| assert_eq!(RawOption::parse(option).ok(), expected, "{option}");
        let define = |name, value| Some(RawOption::Define { name, value });
        check("-cl-mad-enable", Some(RawOption::Word));
        check("-DN=3", Some(RawOption::Word));
        check("-DN=1 + 2", define("N", "1 + 2"));
        check("-D N='a'", define("N", "'a'"));
        check("-DA -DB=2", None);
        check("-DN=1 \\", None);
        check("-DN=1\n#error", None);
        check("-I my headers", None);
        check("-w -Werror", None);
    }
}
