//! How a manifest's launch bounds and attributes reach a kernel whose source knows nothing of them.
//!
//! Both languages take attributes between `void` and the kernel's name. When a project is read, a
//! macro is put there, and each unit defines it.

/// The macro that holds the attributes of the function `name`.
pub(crate) fn macro_name(name: &str) -> String {
    format!("PK_ATTRIBUTES_{name}")
}

/// A text with the macros in it.
#[cfg(feature = "manifest")]
#[derive(Default)]
pub(crate) struct Marked {
    pub(crate) text: String,
    pub(crate) functions: Vec<String>,
    /// Those of the functions that state a group size themselves.
    pub(crate) sized: Vec<String>,
}

/// Puts the macro into each `void name(` whose name is `wanted`.
#[cfg(feature = "manifest")]
pub(crate) fn mark(text: &str, wanted: impl Fn(&str) -> bool) -> Marked {
    let (mut marked, mut copied) = (Marked::default(), 0);
    for end in text.match_indices("void").map(|(start, void)| start + void.len()) {
        let Some(after) = text[end..].strip_prefix(char::is_whitespace) else { continue };
        let (name, rest) = polykern_source::text::split_word(after.trim_start());
        if wanted(name) && rest.trim_start().starts_with('(') {
            let before = &text[copied..end];
            let head = before.rsplit([';', '}']).next().unwrap_or(before);
            if head.contains("GROUP_SIZE(") || head.contains("reqd_work_group_size") {
                marked.sized.push(name.to_owned());
            }
            marked.text.extend([before, " ", &macro_name(name)]);
            marked.functions.push(name.to_owned());
            copied = end;
        }
    }
    marked.text += &text[copied..];
    marked
}
