//! Files for other compilers: one for each kernel, with all that it needs inside.

use polykern_core::{Language, MathMode, Result};
use polykern_kernels_cl::{DETERMINISTIC_OPTIONS, FAST_OPTIONS};

use super::plan::Member;
use super::{KernelSpec, Project, Target};
use crate::source::Dialect;

impl Project {
    /// For each kernel that has a source for `target`, a file that compiles by itself. Its first
    /// line gives the compiler's options, after `// Options:`.
    pub fn standalone(&self, target: &Target) -> Result<Vec<(&KernelSpec, String)>> {
        let values = self.values_for(target);
        let file = |member: &Member<'_>| {
            let options: String =
                options(member, target).flat_map(|option| [" ", option]).collect();
            let runtime = if target.hip { "#include <hip/hip_runtime.h>\n" } else { "" };
            let body = self.source(&[member]).to_standalone(target.language)?;
            Ok(format!("// Options:{options}\n{runtime}{body}"))
        };
        (self.kernels.iter().zip(&self.members(target, &values)?))
            .filter_map(|(spec, member)| Some(file(member.as_ref()?).map(|text| (spec, text))))
            .collect()
    }
}

/// What nvcc, hipcc or an OpenCL compiler needs beyond its defaults.
fn options<'a>(member: &Member<'a>, target: &Target) -> impl Iterator<Item = &'a str> {
    let [fast, deterministic] = match target.language {
        _ if target.hip => ["-ffast-math -fno-finite-math-only", "-ffp-contract=off"],
        Language::Cuda => ["--use_fast_math", "--fmad=false"],
        _ => [FAST_OPTIONS, DETERMINISTIC_OPTIONS],
    };
    let math = match member.options.math {
        MathMode::Fast => Some(fast),
        MathMode::Deterministic => Some(deterministic),
        _ => None,
    };
    let has_cpp_prelude =
        member.options.dialect == Dialect::Portable && target.language == Language::Cuda;
    let own = member.options.arguments.iter().filter(|_| !target.hip).map(String::as_str);
    has_cpp_prelude.then_some("-std=c++17").into_iter().chain(math).chain(own)
}
