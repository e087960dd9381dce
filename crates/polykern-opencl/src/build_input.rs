//! Turns a unit into the text and the one string of options that a driver takes.

use std::ffi::CString;
use std::path::Path;
use std::time::SystemTime;

use polykern_core::{Capability, DeviceInfo, Interface, MathMode, Result, Unit, bail, error};
use polykern_kernels_cl::{DETERMINISTIC_OPTIONS, DETERMINISTIC_PRAGMA, FAST_OPTIONS};

use crate::discovery::Adapter;
use crate::include_folders::{IncludeFolders, splits_options};

#[derive(Debug)]
pub(crate) struct BuildInput {
    pub(crate) text: String,
    pub(crate) options: CString,
    pub(crate) folders: IncludeFolders,
}

/// The options of every build.
pub(crate) fn usual_options(adapter: &Adapter) -> String {
    format!("-cl-kernel-arg-info {}", adapter.quirks.build_options)
}

pub(crate) fn c_options(options: String) -> Result<CString> {
    CString::new(options).map_err(|_| error!(Invalid, "a compiler option holds a zero byte"))
}

impl BuildInput {
    pub(crate) fn new(adapter: &Adapter, unit: &Unit) -> Result<Self> {
        if let Some(expression) = unit.instantiations.first() {
            bail!(Unsupported, "cannot instantiate `{expression}`: OpenCL C has no templates");
        }
        let mut text = adapter.quirks.preamble.to_owned();
        let mut options = vec![usual_options(adapter)];
        if unit.reads_files && adapter.quirks.caches_without_headers {
            text += &format!("// {:?}\n", SystemTime::now());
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
        let mut folders = IncludeFolders::default();
        for folder in &unit.include_dirs {
            options.push(folders.option(folder)?);
        }
        let mut given = unit.options.iter();
        while let Some(option) = given.next() {
            // OpenCL defines `-D name` and `-I folder`, which may come as one option or as two.
            let operand = matches!(option.as_str(), "-D" | "-I").then(|| given.next()).flatten();
            let option = operand.map_or_else(|| option.clone(), |it| format!("{option} {it}"));
            match RawOption::parse(&option)? {
                RawOption::Word => options.push(option),
                RawOption::Define { name, value } => text += &format!("#define {name} {value}\n"),
                RawOption::Include(folder) => options.push(folders.option(folder.as_ref())?),
            }
        }

        let name = unit.name.replace(['"', '\\'], "/").replace(char::is_control, " ");
        // Two question marks could start a trigraph.
        let name = name.replace('?', r"\?");
        text += &format!("#line 1 \"{name}\"\n{}", unit.text);
        Ok(Self { text, options: c_options(options.join(" "))?, folders })
    }

    /// For kernels that are known. The driver's own information serves only a binary that is loaded
    /// bare, and NVIDIA's cannot give it for a kernel with no parameters.
    pub(crate) fn options_for(&self, interface: &Interface) -> CString {
        match interface.kernels.iter().any(|kernel| kernel.args.is_empty()) {
            true => self.options_without_arg_info(),
            false => self.options.clone(),
        }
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

#[derive(Debug, PartialEq, Eq)]
enum RawOption<'a> {
    /// Reaches the compiler as it is.
    Word,
    /// A `-D` that would not, and so goes into the text.
    Define { name: &'a str, value: &'a str },
    /// An `-I` with this folder.
    Include(&'a str),
}

impl<'a> RawOption<'a> {
    fn parse(option: &'a str) -> Result<Self> {
        if option.contains(char::is_control) {
            bail!(Invalid, "the compiler option {option:?} holds a control character");
        }
        if !option.contains(splits_options) {
            return Ok(Self::Word);
        }
        let folder = option.strip_prefix("-I").map(|folder| folder.trim().trim_matches('"'));
        if let Some(folder) = folder.filter(|it| !it.contains(" -") || Path::new(it).is_dir()) {
            return Ok(Self::Include(folder));
        }
        let define = option.strip_prefix("-D").map(|it| it.split_once('=').unwrap_or((it, "1")));
        match define.map(|(name, value)| (name.trim(), value.trim_end())) {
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
                 each option on its own"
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
        check("-D FOO", define("FOO", "1"));
        check("-I my headers", Some(RawOption::Include("my headers")));
        check("-I here -DA", None);
        check("-w -Werror", None);
    }
}
