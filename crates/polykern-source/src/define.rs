//! Defines, which reach the compiler as `#define` lines, where no quoting rule can change them.

use polykern_core::{Result, bail};
use polykern_lang::lex::{Kind, Lexer};

use crate::text::is_identifier;

#[derive(Clone, Debug)]
pub(crate) struct Define {
    /// `NAME`, or `NAME(a, b)` for a macro with parameters.
    pub(crate) head: String,
    pub(crate) value: String,
}

impl Define {
    pub(crate) fn name(&self) -> &str {
        self.head.split_once('(').map_or(&self.head, |(name, _)| name)
    }
}

/// The `#define` line, once it is certain to define the macro `head` and do nothing else.
///
/// # Errors
///
/// `Invalid` if the head is no identifier with its parameters, or the value is not one line without
/// a comment.
pub fn define_line(head: &str, value: &str) -> Result<String> {
    if !is_macro_head(head) {
        bail!(Invalid, "cannot define {head:?}: a macro's name must be an identifier");
    }
    let line = format!("#define {head} {value}\n");
    let stays_on_its_line = !value.contains(['\n', '\r', '\0'])
        && !value.trim_end().ends_with("??/")
        && is_all_tokens(&line);
    if !stays_on_its_line {
        bail!(
            Invalid,
            "cannot define `{head}` as {value:?}: a value must be one line, with no comment \
             and no backslash at its end"
        );
    }
    Ok(line)
}

/// Whether a line has no comment, and ends at its line break.
fn is_all_tokens(line: &str) -> bool {
    let (mut end, mut last) = (0, None);
    let has_no_comment = Lexer::new(line).all(|token| {
        let gap = &line[end..token.start];
        (end, last) = (token.span().end, Some(token.kind));
        gap.trim().is_empty()
    });
    has_no_comment && last == Some(Kind::Newline)
}

fn is_macro_head(head: &str) -> bool {
    let Some((name, parameters)) = head.strip_suffix(')').and_then(|open| open.split_once('('))
    else {
        return is_identifier(head);
    };
    let is_parameter = |text: &str| is_identifier(text.trim_matches(' ')) || text == "...";
    is_identifier(name)
        && (parameters.is_empty()
            || parameters.split(',').map(|text| text.trim_matches(' ')).all(is_parameter))
}
