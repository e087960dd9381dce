//! Parts a driver's build log into what users need and what only the backend does.

use std::collections::{HashMap, HashSet};

use polykern_lang::lex::unquote;

#[derive(Debug, Default)]
pub(crate) struct BuildLog {
    /// The errors and warnings, as `file:line:column: severity: text`.
    pub(crate) messages: String,
    registers: HashMap<String, usize>,
}

impl BuildLog {
    /// `source` is the text that the driver was given.
    pub(crate) fn parse(raw: &str, source: &str) -> Self {
        let mut registers = HashMap::new();
        let mut messages = Vec::new();
        let mut kernel = "";
        for line in raw.lines().map(str::trim_end) {
            if let Some(name) = between(line, "Compiling entry function '", "'") {
                kernel = name;
            } else if line.starts_with("ptxas") {
                match between(line, "Used ", " registers").and_then(|count| count.parse().ok()) {
                    Some(count) => _ = registers.insert(kernel.into(), count),
                    None if is_noise(line) => {}
                    None => messages.push(line.into()),
                }
            } else if !is_noise(line) {
                messages.push(relocate(line, source).unwrap_or_else(|| tidy(line)));
            }
        }
        // PoCL preprocesses twice, and so tells some warnings twice.
        let mut told = HashSet::new();
        messages.retain(|line: &String| !line.contains(": warning: ") || told.insert(line.clone()));
        Self { messages: messages.join("\n"), registers }
    }

    /// The registers per work item, which NVIDIA's assembler reports.
    pub(crate) fn registers(&self, kernel: &str) -> Option<usize> {
        self.registers.get(kernel).copied()
    }
}

fn between<'a>(line: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(line.split_once(before)?.1.split_once(after)?.0)
}

fn is_noise(line: &str) -> bool {
    const PHRASES: &[&str] = &[
        "ptxas info",
        "bytes stack frame",
        "is a kernel, so overriding noinline attribute",
        "failed to build the program",
    ];
    line.is_empty() || PHRASES.iter().any(|phrase| line.contains(phrase)) || is_progress(line)
}

/// Intel's CPU runtime tells of each step of a build.
fn is_progress(line: &str) -> bool {
    const STEPS: [&str; 4] =
        ["Compilation ", "Linking ", "Device build ", "Reload Program Binary "];
    let outcome = STEPS.iter().find_map(|step| line.strip_prefix(step));
    matches!(outcome, Some("started" | "done" | "failed" | "Object."))
        || line == "Done."
        || line.starts_with("Options used by backend compiler:")
        || line.starts_with("remark: <unknown>:")
        || line.starts_with("Kernel \"") && line.contains(" vectorized")
}

/// Follows the source's `#line` directives, for a driver that counts the lines of the whole text.
fn relocate(message: &str, source: &str) -> Option<String> {
    const DRIVERS_NAMES: [&str; 2] = ["input.cl:", "<kernel>:"];

    let place = DRIVERS_NAMES.iter().find_map(|name| message.strip_prefix(name))?;
    let (line, rest) = place.split_once(':')?;
    let before: Vec<_> = source.lines().take(line.parse::<usize>().ok()?.checked_sub(1)?).collect();
    before.iter().rev().enumerate().find_map(|(distance, line)| {
        let (first, file) = line.strip_prefix("#line ")?.split_once(' ')?;
        let line = first.parse::<usize>().ok()?.checked_add(distance)?;
        Some(format!("{}:{line}:{rest}", unquote(file)))
    })
}

/// PoCL puts the severity first, and adds where a macro was spelled, often in a temporary file.
fn tidy(line: &str) -> String {
    let line = match between(line, " <Spelling=", ">:") {
        Some(place) => line.replacen(&format!(" <Spelling={place}>"), "", 1),
        None => line.into(),
    };
    for severity in ["error", "warning"] {
        if let Some((place, text)) =
            line.strip_prefix(&format!("{severity}: ")).and_then(|rest| rest.split_once(": "))
            && place.ends_with(|last: char| last.is_ascii_digit())
        {
            return format!("{place}: {severity}: {text}");
        }
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_start_with_the_users_file() {
        let check = |raw, expected| assert_eq!(BuildLog::parse(raw, "").messages, expected);
        check("a.cl:2:5: error: no\n  x;\n  ^\n\n", "a.cl:2:5: error: no\n  x;\n  ^");
        check(
            "error: a.cl:2:5: no\nDevice cpu failed to build the program\n",
            "a.cl:2:5: error: no",
        );
        check("warning: a.cl:2:5 <Spelling=/tmp/x.cl:1:9>: hm", "a.cl:2:5: warning: hm");
        check("warning: a.cl:1:2: hm\nwarning: a.cl:1:2: hm", "a.cl:1:2: warning: hm");
        check("error: unknown argument: '-x'", "error: unknown argument: '-x'");
        check("ptxas error   : too much shared data", "ptxas error   : too much shared data");
    }

    #[test]
    fn lines_of_the_whole_text_become_the_users() {
        let source = "prelude\n#line 1 \"a.cl\"\none\n#line 7 \"b c\\?.h\"\nseven\neight";
        let check = |raw, expected| assert_eq!(BuildLog::parse(raw, source).messages, expected);
        check("input.cl:3:1: error: no", "a.cl:1:1: error: no");
        check("<kernel>:6:2: warning: hm", "b c?.h:8:2: warning: hm");
        check("input.cl:1:1: error: no", "input.cl:1:1: error: no");
    }

    #[test]
    fn reports_of_progress_are_no_warnings() {
        let log = "Compilation started\na.cl:1:2: warning: hm\nCompilation done\nLinking started\n\
                   Options used by backend compiler: -cl-kernel-arg-info\nDevice build done\n\
                   remark: <unknown>:0:0: 80 instructions in function\n\
                   Kernel \"k\" was successfully vectorized (16)\nDone.";
        assert_eq!(BuildLog::parse(log, "").messages, "a.cl:1:2: warning: hm");
    }

    #[test]
    fn register_counts_are_taken_out() {
        let log = BuildLog::parse(
            "ptxas info    : 0 bytes gmem\n\
             ptxas info    : Compiling entry function 'big' for 'sm_90'\n\
             ptxas info    : Function properties for big\n\
             ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n\
             ptxas info    : Used 96 registers, used 0 barriers\n\
             ptxas info    : Compiling entry function 'small' for 'sm_90'\n\
             ptxas info    : Used 8 registers\n",
            "",
        );
        assert_eq!(
            ["big", "small", "other"].map(|name| log.registers(name)),
            [Some(96), Some(8), None]
        );
        assert_eq!(log.messages, "");
    }
}
