//! Safe forms, in the words of the command line.

use std::collections::BTreeMap;

use polykern::{Error, Problem, Severity};
use polykern_core::safety::Check;

/// Why a kernel has no safe form, on one line.
pub(crate) fn reason(refusal: &Error) -> String {
    let cause = refusal.diagnostics().iter().find(|it| it.severity == Severity::Error);
    match cause.map(|it| (it.file.as_ref().zip(it.line), &it.message)) {
        Some((Some((file, line)), message)) => format!("{file}:{line}: {message}"),
        Some((None, message)) => message.clone(),
        None => {
            // The library's way out names its Rust API.
            let message = refusal.to_string();
            let message = message.split_once(" cannot run safely: ").map_or(&*message, |it| it.1);
            let reason = message.lines().next().unwrap_or_default();
            reason
                .trim_end_matches(", or use `launch`")
                .trim_end_matches(": use `launch`")
                .to_owned()
        }
    }
}

/// What a check looks for: a name that never changes, as the JSON has it too.
pub(crate) fn problem_name(problem: Problem) -> &'static str {
    match problem {
        Problem::Read => "read",
        Problem::Write => "write",
        Problem::WriteToConst => "write_to_const",
        Problem::Misalignment => "misalignment",
        Problem::NullPointer => "null_pointer",
        Problem::DivisionByZero => "division_by_zero",
        Problem::Assertion => "assertion",
        Problem::Divergence => "divergence",
        _ => "other",
    }
}

/// Each line that keeps any check, with what those are for.
pub(crate) fn checked_lines(checks: &[Check]) -> impl Iterator<Item = String> {
    let mut lines = BTreeMap::<_, Vec<String>>::new();
    for Check { problem, place: (file, line, _), memory, .. } in checks {
        let problem = problem_name(*problem).replace('_', " ");
        let subject = memory.as_ref().map_or(problem.clone(), |name| format!("{problem} `{name}`"));
        let subjects = lines.entry((file, line)).or_default();
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    lines
        .into_iter()
        .map(|((file, line), subjects)| format!("{file}:{line}: {}", subjects.join(", ")))
}
