//! Checks a project's OpenCL C and portable kernels while the program builds, with no driver.

use std::collections::BTreeSet;
use std::path::Path;

use polykern_core::{Diagnostic, Language, Result, Severity};
use polykern_project::{Project, Target};

use crate::signatures::{self, Signature};

/// Gives the signatures that were read or else the first fault, and has `tell` pass each message on
/// to cargo, once.
pub(crate) fn check(
    project: &Project,
    folder: &Path,
    mut tell: impl FnMut(String),
) -> Result<Vec<Signature>> {
    let (mut told, mut outcome, mut signatures) = (BTreeSet::new(), Ok(()), Vec::new());
    let mut report = |diagnostics: &[Diagnostic], is_fatal: bool| {
        for Diagnostic { severity, file, line, message, .. } in diagnostics {
            let level = if is_fatal && *severity == Severity::Error { "error" } else { "warning" };
            let place = folder.join(file.as_deref().unwrap_or_default());
            let text = format!(
                "cargo::{level}={}:{}: {}",
                place.display(),
                line.unwrap_or(1),
                message.replace('\n', " ")
            );
            told.insert(text.clone()).then(|| tell(text));
        }
    };
    // A kernel's sources, and its parameters, may differ between the two.
    for language in [Language::Cuda, Language::OpenCl] {
        let target = Target::gpu(language, None);
        let plan = project.plan(&target, &project.values_for(&target))?;
        for unit in &plan.units {
            let checked = match unit.source.examine() {
                None | Some((Err(_), true)) => Ok(()),
                Some((Err(error), false)) => {
                    report(error.diagnostics(), true);
                    Err(error)
                }
                Some((Ok(translation), is_native)) => {
                    let found = signatures::in_unit(project, &plan, unit, &translation.interface);
                    signatures.extend_from_slice(&found);
                    if is_native {
                        continue;
                    }
                    report(&Diagnostic::from_log(&translation.log), false);
                    found.iter().try_for_each(|it| project.kernels()[it.kernel].check(&it.info))
                }
            };
            outcome = outcome.and(checked);
        }
    }
    outcome.map(|()| signatures)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// What cargo is told of a kernel `k(x: i32)` in this file, and the error if there is one.
    fn messages(name: &str, text: &str) -> (Vec<String>, Option<String>) {
        let (root, mut told) = (tempfile::tempdir().unwrap(), Vec::new());
        let manifest =
            format!("version = 1\n[[kernel]]\nname = 'k'\nsources = ['{name}']\nargs = ['x: i32']");
        fs::write(root.path().join("k.toml"), manifest).unwrap();
        fs::write(root.path().join(name), text).unwrap();
        let project = Project::load(root.path().join("k.toml")).unwrap();
        let outcome = check(&project, Path::new("gpu"), |line| told.push(line.replace('\\', "/")));
        (told, outcome.err().map(|error| error.to_string()))
    }

    #[test]
    fn faults_reach_cargo_once_with_their_lines() {
        for name in ["k.pk", "k.cl"] {
            let (told, error) = messages(name, "kernel void k(int x) {\n  x = y;\n}");
            assert_eq!(told, [format!("cargo::error=gpu/{name}:2: unknown name `y`")]);
            assert!(error.unwrap().contains("x = y;"));
        }
        let (told, error) = messages("k.pk", "#warning mind\nKERNEL void k(int x) {}");
        assert_eq!((told, error), (vec!["cargo::warning=gpu/k.pk:1: #warning mind".into()], None));
        assert!(
            messages("k.pk", "KERNEL void k(float x) {}")
                .1
                .unwrap()
                .contains("but it has `x: f32`")
        );
    }

    #[test]
    fn what_only_a_driver_can_read_is_left_to_it() {
        for (name, text) in [
            (
                "k.cl",
                "#pragma OPENCL EXTENSION cl_amd_media_ops : enable\nkernel void k(int x) { amd_pack(0); }",
            ),
            ("k.pk", "#ifdef PK_CUDA\ntemplate <int> struct S;\n#endif\nKERNEL void k(int x) {}"),
            ("k.cu", "template <int> struct S;"),
        ] {
            assert_eq!(messages(name, text), (Vec::new(), None));
        }
    }
}
