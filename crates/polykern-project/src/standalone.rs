//! Files for other compilers: one for each kernel, with all that it needs inside.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use polykern_core::{Language, MathMode, Result};
use polykern_kernels_cl::{DETERMINISTIC_OPTIONS, FAST_OPTIONS};
use polykern_lang::lex::Lexer;
use polykern_source::language_of;

use crate::excerpt::Excerpts;
use crate::plan::Member;
use crate::target::Toolchain;
use crate::{KernelSpec, Project, Target};

impl Project {
    /// For each kernel that has a source for `target`, a file that compiles by itself. Its first
    /// line gives the compiler's options, after `// Options:`.
    ///
    /// # Errors
    ///
    /// `Invalid` if a launch bound is out of range on this target or a file is over the limits, and
    /// `Unsupported` for a template in a language that has none.
    pub fn standalone(&self, target: &Target) -> Result<Vec<(&KernelSpec, String)>> {
        let Some(toolchain) = target.toolchain else { return Ok(Vec::new()) };
        let values = self.values_for(target);
        let members = self.members(target, &values)?;
        let functions = self.uncalled(members.iter().flatten());
        let macros = self.kernels.iter().map(KernelSpec::own_macro).collect();
        let mut excerpts = HashMap::new();
        let mut files = Vec::new();
        for (spec, member) in self.kernels.iter().zip(&members) {
            let Some(member) = member else { continue };
            let (function, mut texts) = (member.backend.function(), self.files.clone());
            for &name in &member.files {
                let cut = || Excerpts::of(&self.files[name], &functions, &macros);
                let excerpts = excerpts.entry(name).or_insert_with(cut);
                if excerpts.is_cut() {
                    let text = excerpts.text([function, &spec.own_macro()]);
                    Arc::make_mut(&mut texts).insert(name.to_owned(), text.into());
                }
            }
            let cut = Vec::from_iter(member.files.iter().map(|name| &excerpts[name]));
            let has = |other: &str| other == function || !cut.iter().any(|it| it.leaves_out(other));
            let source = self.source_with(&[member], texts, has);
            let (body, translated) = source.to_standalone(toolchain.output(), function)?;
            let options: String = options(member, toolchain, translated.as_deref())
                .flat_map(|option| [" ", option])
                .collect();
            let runtime =
                if toolchain == Toolchain::Hip { "#include <hip/hip_runtime.h>\n" } else { "" };
            files.push((spec, format!("// Options:{options}\n{runtime}{body}")));
        }
        Ok(files)
    }

    /// The kernels' functions that no text names but to define them.
    fn uncalled<'a>(&self, members: impl Iterator<Item = &'a Member<'a>>) -> HashSet<&'a str> {
        let mut functions: HashSet<_> = members.map(|member| member.backend.function()).collect();
        let mut seen = HashSet::new();
        for (name, text) in self.files.iter() {
            let language = language_of(name);
            for token in Lexer::new(text) {
                if token.raw == "##" {
                    return HashSet::new();
                }
                // A header may be part of any file.
                if functions.contains(token.raw)
                    && (language.is_none() || !seen.insert((language, token.raw)))
                {
                    functions.remove(token.raw);
                }
            }
        }
        functions
    }
}

/// What nvcc, hipcc or an OpenCL compiler needs beyond its defaults.
fn options<'a>(
    member: &Member<'a>,
    toolchain: Toolchain,
    translated: Option<&'a [String]>,
) -> impl Iterator<Item = &'a str> {
    let [fast, deterministic] = match toolchain {
        Toolchain::Hip => ["-ffast-math -fno-finite-math-only", "-ffp-contract=off"],
        Toolchain::Cuda => ["--use_fast_math", "--fmad=false"],
        Toolchain::OpenCl => [FAST_OPTIONS, DETERMINISTIC_OPTIONS],
    };
    let math = match member.options.math {
        MathMode::Fast => Some(fast),
        MathMode::Deterministic => Some(deterministic),
        _ => None,
    };
    let own = translated.unwrap_or(member.options.arguments).iter().map(String::as_str);
    let needs_standard = member.options.language != Language::Cuda
        && toolchain.language() == Language::Cuda
        && !own.clone().any(|option| option.contains("-std="));
    let own = own.filter(move |_| toolchain != Toolchain::Hip);
    needs_standard.then_some("-std=c++17").into_iter().chain(math).chain(own)
}
