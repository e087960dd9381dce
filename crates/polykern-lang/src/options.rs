//! A compiler's options: those that the front end acts on, and those that it passes on.

use std::path::PathBuf;

use polykern_core::{MathMode, Result, bail, error};

use crate::{Output, Request, Rules, Target};

/// Each of OpenCL's options, with what it asks of NVRTC.
const OPENCL: &[(&str, &[&str])] = &[
    ("-cl-single-precision-constant", &[]),
    ("-cl-denorms-are-zero", &["--ftz=true"]),
    ("-cl-fp32-correctly-rounded-divide-sqrt", &[]),
    ("-cl-opt-disable", &[]),
    ("-cl-strict-aliasing", &[]),
    ("-cl-mad-enable", &[]),
    ("-cl-no-signed-zeros", &[]),
    ("-cl-unsafe-math-optimizations", &[]),
    ("-cl-finite-math-only", &[]),
    ("-cl-fast-relaxed-math", &["--use_fast_math"]),
    ("-cl-kernel-arg-info", &[]),
    ("-cl-uniform-work-group-size", &[]),
    ("-cl-no-subgroup-ifp", &[]),
    ("-cl-nv-verbose", &[]),
    ("-g", &["-lineinfo"]),
];

/// A source's options, sorted out.
#[derive(Debug, Default)]
pub struct Options {
    /// The folders of `-I`.
    pub include_dirs: Vec<PathBuf>,
    /// `-D` and `-U`, as directives.
    pub(crate) defines: String,
    /// From `-cl-std`, such as 120.
    pub(crate) version: Option<u32>,
    rest: Vec<String>,
}

impl Options {
    /// Takes one argument of a compiler in each item.
    ///
    /// # Errors
    ///
    /// `Invalid` for a `-D`, `-U`, `-I` or `-cl-std` that lacks its operand or has a bad one.
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let (mut options, mut arguments) = (Self::default(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let flags = [
                "--define-macro",
                "--undefine-macro",
                "--include-path",
                "-D",
                "-U",
                "-I",
                "-cl-std",
            ];
            let Some((flag, operand)) =
                flags.into_iter().find_map(|flag| Some((flag, argument.strip_prefix(flag)?)))
            else {
                options.rest.push(argument.clone());
                continue;
            };
            let operand = Some(operand.trim_start_matches('=').trim())
                .filter(|it| !it.is_empty())
                .or_else(|| arguments.next().map(|it| it.trim()));
            let operand = operand
                .ok_or_else(|| error!(Invalid, "the option `{argument}` needs an operand"))?;
            let (name, value) = operand.split_once('=').unwrap_or((operand, "1"));
            match flag {
                "-I" | "--include-path" => {
                    options.include_dirs.push(operand.trim_matches('"').into())
                }
                "-cl-std" => options.version = Some(version(operand)?),
                _ if name.trim().contains(' ') && !name.contains('(')
                    || value.ends_with('\\')
                    || value.contains("/*") =>
                {
                    bail!(
                        Invalid,
                        "the option `{argument}` is not one macro: give each option on its own"
                    )
                }
                "-U" | "--undefine-macro" => options.defines += &format!("#undef {name}\n"),
                _ => options.defines += &format!("#define {name} {value}\n"),
            }
        }
        Ok(options)
    }

    /// Whether one of them makes a compiler read files that the front end does not.
    pub fn names_other_files(&self) -> bool {
        let starts = ["-include", "--pre-include", "-i", "@", "--use-pch", "-use-pch"];
        self.rest.iter().any(|option| starts.iter().any(|start| option.starts_with(start)))
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        self.rest.iter().any(|known| known == option)
    }

    pub(crate) fn rules(&self, request: &Request<'_>) -> Rules {
        let is_portable = request.is_portable;
        Rules {
            is_safe: request.safe.is_some(),
            is_portable,
            has_generic: self.version.map_or(!is_portable, |version| version >= 200),
            has_globals: self.version >= Some(200),
            has_single_constants: self.has("-cl-single-precision-constant"),
        }
    }

    pub(crate) fn for_compiler(
        &self,
        request: &Request<'_>,
        target: &Target,
        forbids_contraction: bool,
    ) -> Vec<String> {
        let (is_safe, is_opencl) = (request.safe.is_some(), target.output == Output::OpenCl);
        // A compiler that assumes NaNs away could make any index of one.
        let rest = self.rest.iter().filter_map(|option| match option.as_str() {
            "-Werror" | "-cl-single-precision-constant" => None,
            "-cl-finite-math-only" if is_safe => None,
            "-cl-fast-relaxed-math" if is_safe && is_opencl => {
                Some("-cl-unsafe-math-optimizations")
            }
            option => Some(option),
        });
        let rest = rest.chain(is_safe.then_some("-w"));
        if is_opencl {
            let version =
                self.version.filter(|&it| it >= 200).map(|it| format!("-cl-std=CL{}.0", it / 100));
            return rest.map(String::from).chain(version).collect();
        }
        let mut options = Vec::new();
        for option in rest {
            match (
                OPENCL.iter().find(|known| known.0 == option),
                option.strip_prefix("-cl-nv-maxrregcount"),
            ) {
                (Some((_, own)), _) => options.extend(own.iter().map(|&it| it.to_owned())),
                (_, Some(count)) => options.push(format!("--maxrregcount{count}")),
                _ => options.push(option.to_owned()),
            }
        }
        // OpenCL allows a division and a root some ulp, and NVIDIA's driver takes them too.
        let is_loose = request.math == MathMode::Standard
            && !self.has("-cl-fp32-correctly-rounded-divide-sqrt");
        let wanted = [
            ("--prec-div", is_loose && !request.is_portable),
            ("--prec-sqrt", is_loose && !request.is_portable),
            ("--fmad", forbids_contraction),
        ];
        for (flag, _) in wanted.into_iter().filter(|it| it.1) {
            options.extend(
                (!self.rest.iter().any(|it| it.contains(&flag[1..])))
                    .then(|| format!("{flag}=false")),
            );
        }
        options
    }
}

fn version(name: &str) -> Result<u32> {
    let known = [("CL1.0", 100), ("CL1.1", 110), ("CL1.2", 120), ("CL2.0", 200), ("CL3.0", 300)];
    let found = known.into_iter().find(|it| it.0.eq_ignore_ascii_case(name));
    found
        .map(|it| it.1)
        .ok_or_else(|| error!(Invalid, "`{name}` is no version of OpenCL C, such as CL1.2"))
}
