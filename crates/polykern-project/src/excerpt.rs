//! One kernel's share of a file that has many, so that a file for each does not hold them all.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use polykern_lang::lex::{self, Kind, Lexer};

/// A file in pieces, each with a `#line` that keeps its place.
#[derive(Debug, Default)]
pub(crate) struct Excerpts {
    /// What every kernel gets, by offset.
    shared: Vec<(usize, String)>,
    /// What one kernel needs, by its function or its `PK_KERNEL_` macro.
    own: HashMap<String, Vec<(usize, String)>>,
}

impl Excerpts {
    /// Cuts out the definitions of `functions`, and what stands under `#ifdef` of one of `macros`.
    pub(crate) fn of(text: &str, functions: &HashSet<&str>, macros: &HashSet<String>) -> Self {
        let (mut excerpts, mut copied, mut line) = (Self::default(), 0, 1);
        let mut piece = |range: Range<usize>| {
            let piece = format!("#line {line}\n{}\n", &text[range.clone()]);
            line += text[range.clone()].matches('\n').count();
            (range.start, piece)
        };
        let parts = parts(text, functions, macros).unwrap_or_default();
        for (key, range) in parts.into_iter().chain([("", text.len()..text.len())]) {
            let gap = copied..range.start;
            let has_code = Lexer::new(&text[gap.clone()]).any(|token| token.kind != Kind::Newline);
            // Comments go with the kernel that follows them.
            excerpts.shared.extend(has_code.then(|| piece(gap.clone())));
            let start = if has_code { range.start } else { gap.start };
            excerpts.own.entry(key.to_owned()).or_default().push(piece(start..range.end));
            copied = range.end;
        }
        excerpts
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.own.len() > 2
    }

    /// Whether the other kernels' texts lack this function.
    pub(crate) fn leaves_out(&self, function: &str) -> bool {
        self.is_cut() && self.own.contains_key(function)
    }

    /// The file as the kernel with these keys needs it.
    pub(crate) fn text(&self, keys: [&str; 2]) -> String {
        let own = keys.into_iter().filter_map(|key| self.own.get(key)).flatten();
        let mut pieces = Vec::from_iter(self.shared.iter().chain(own));
        pieces.sort_by_key(|piece| piece.0);
        pieces.into_iter().map(|piece| piece.1.as_str()).collect()
    }
}

/// The ranges at the top level that one kernel owns. `None` if the file numbers its own lines.
fn parts<'a>(
    text: &'a str,
    functions: &HashSet<&str>,
    macros: &HashSet<String>,
) -> Option<Vec<(&'a str, Range<usize>)>> {
    const OPENINGS: [&str; 6] =
        ["KERNEL", "kernel", "__kernel", "__global__", "extern", "template"];
    let mut parts = Vec::new();
    let (mut conditionals, mut brackets) = (0usize, 0usize);
    // Where the declaration or the conditional began, and whose it is.
    let (mut start, mut owner) = (None, None);
    let mut follows_end = true;
    for line in lex::lines(text) {
        if let Some((keyword, operands)) = line.directive() {
            match (&*keyword, conditionals) {
                ("line", _) => return None,
                ("ifdef", 0) if follows_end => {
                    owner = operands.first().map(|it| it.raw).filter(|&it| macros.contains(it));
                    start = Some(line.tokens[0].start);
                }
                ("endif", 1) => parts.extend(owner.take().zip(start.take().map(|at| at..line.end))),
                ("else" | "elif", 1) | (_, 0) => (start, owner) = (None, None),
                _ => {}
            }
            conditionals += usize::from(keyword.starts_with("if"));
            conditionals = conditionals.saturating_sub(usize::from(keyword == "endif"));
            continue;
        }
        for token in line.tokens {
            if conditionals == 0 && brackets == 0 {
                if follows_end {
                    // Any other word may be a macro that declares something shared.
                    start = OPENINGS.contains(&token.raw).then_some(token.start);
                }
                owner = owner.or(functions.get(token.raw).and(start).map(|_| token.raw));
            }
            match token.raw {
                "(" | "{" => brackets += 1,
                ")" | "}" => brackets = brackets.saturating_sub(1),
                _ => {}
            }
            follows_end = brackets == 0 && matches!(token.raw, "}" | ";");
            if follows_end && conditionals == 0 {
                parts.extend(owner.take().zip(start.take().map(|at| at..token.span().end)));
            }
        }
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_gets_what_is_shared_and_what_is_its_own() {
        let text = "int shared;\n// First.\nKERNEL void a() { if (1) {} }\nKERNEL void b() {}\n\
                    #ifdef PK_KERNEL_c\nint c;\n#endif\n#ifdef PK_KERNEL_a\n#else\nint d;\n#endif";
        let macros = ["PK_KERNEL_a", "PK_KERNEL_c"].map(String::from).into();
        let excerpts = Excerpts::of(text, &["a", "b"].into(), &macros);
        let [first, last] = [
            "#line 1\nint shared;\n// First.\n\n",
            "#line 7\n\n#ifdef PK_KERNEL_a\n#else\nint d;\n#endif\n",
        ];
        assert_eq!(
            excerpts.text(["b", "PK_KERNEL_b"]),
            format!("{first}#line 3\n\nKERNEL void b() {{}}\n{last}")
        );
        assert!(excerpts.text(["x", "PK_KERNEL_c"]).contains("int c;"));
    }
}
