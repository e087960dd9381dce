//! Takes the host's share out of a file that was written for nvcc.
//!
//! NVRTC refuses host code, but says where each host function and variable is. Blanking those out
//! leaves what nvcc's device pass would keep, with every line in its place.

use std::collections::BTreeSet;
use std::ops::Range;

use polykern_core::{Header, Unit};
use polykern_kernels_cuda::{HOST_HEADERS, NVCC_HEADER};

const COMPLAINTS: [&str; 3] =
    ["is considered a host function", "is considered a host variable", "as a __host__ function"];

/// The names of the functions that were taken out.
pub(super) type Removed = BTreeSet<String>;

/// A copy of the unit with what nvcc includes unasked, and with empty host-only headers.
pub(super) fn as_for_nvcc(unit: &Unit) -> Unit {
    let mut unit = unit.clone();
    unit.options.push("--pre-include=pk_nvcc.h".into());
    let host_only = HOST_HEADERS.iter().map(|&name| (name, ""));
    for (name, text) in host_only.chain([("pk_nvcc.h", NVCC_HEADER)]) {
        if unit.headers.iter().all(|header| header.name != name) {
            unit.headers.push(Header { name: name.into(), text: text.into() });
        }
    }
    unit
}

/// Blanks the declarations that `log` calls host code. `None` if there were none.
pub(super) fn remove(unit: &mut Unit, log: &str) -> Option<Removed> {
    // NVRTC takes most nonsense for a host variable, so those alone prove no host code.
    if !log.contains("host function") && !log.contains("__host__ function") {
        return None;
    }
    let lines: Vec<_> = log.lines().collect();
    let places: Vec<_> = lines.windows(3).filter_map(place).collect();
    let headers = unit.headers.iter_mut().map(|header| (&header.name, &mut header.text));
    let (mut changed, mut removed) = (false, Removed::default());
    for (name, text) in headers.chain([(&unit.name, &mut unit.text)]) {
        let code = code_only(text);
        let mut bytes = text.clone().into_bytes();
        for at in offsets(name, text, &places) {
            let Some(range) = extent(&code, at) else { continue };
            removed.extend(function_at(&code, at).map(str::to_owned));
            for index in range.filter(|&index| !code[index].is_ascii_whitespace()) {
                bytes[index] = b' ';
                changed = true;
            }
        }
        *text = String::from_utf8_lossy(&bytes).into_owned();
    }
    changed.then_some(removed)
}

/// The file, line and column of a complaint: its message, the source line, and a caret below that.
fn place<'a>(lines: &[&'a str]) -> Option<(&'a str, usize, usize)> {
    const INDENT: usize = 2;
    let (location, message) = lines[0].split_once("): error")?;
    let (file, line) = location.rsplit_once('(')?;
    let column = lines[2].find('^')?.checked_sub(INDENT)?;
    COMPLAINTS.iter().any(|it| message.contains(it)).then_some((file, line.parse().ok()?, column))
}

/// Where the places are in a text, which may rename and renumber itself with `#line`.
fn offsets(name: &str, text: &str, places: &[(&str, usize, usize)]) -> Vec<usize> {
    let (mut file, mut number, mut start) = (name.to_owned(), 1, 0);
    let mut offsets = Vec::new();
    for line in text.split_inclusive('\n') {
        let here = places.iter().filter(|place| place.1 == number && place.0 == file);
        offsets.extend(here.filter_map(|place| Some(start + line.char_indices().nth(place.2)?.0)));
        start += line.len();
        number += 1;
        if let Some(marker) = line.trim().strip_prefix("#line ") {
            let (next, quoted) = marker.split_once(' ').unwrap_or((marker, ""));
            number = next.parse::<u32>().map_or(number, |next| next as usize);
            if !quoted.is_empty() {
                file = unquote(quoted);
            }
        }
    }
    offsets
}

/// The name in a `#line` directive's string.
fn unquote(literal: &str) -> String {
    let mut rest = literal.trim_matches('"').chars();
    std::iter::from_fn(|| rest.next().and_then(|c| if c == '\\' { rest.next() } else { Some(c) }))
        .collect()
}

/// Stands in `code_only` for the start of a directive. As white space, it is never blanked.
const DIRECTIVE: u8 = b'\x0c';

/// The text, byte for byte, with comments and directives as spaces and literals as underscores.
fn code_only(text: &str) -> Vec<u8> {
    let text = text.as_bytes();
    let mut code = text.to_vec();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let through = |end: &[u8], from| {
            let mut index = from;
            while index < rest.len() && !rest[index..].starts_with(end) {
                index += if rest[index] == b'\\' && end.len() == 1 { 2 } else { 1 };
            }
            rest.len().min(index + end.len())
        };
        let in_number = at > 0 && text[at - 1].is_ascii_hexdigit();
        let (length, filler) = match rest {
            [b'/', b'*', ..] => (through(b"*/", 2), b' '),
            [b'/', b'/', ..] | [b'#', ..] => (through(b"\n", 1), b' '),
            [b'"', ..] => (through(b"\"", 1), b'_'),
            [b'\'', ..] if !in_number => (through(b"'", 1), b'_'),
            [byte, ..] => (1, *byte),
            [] => break,
        };
        code[at..at + length].iter_mut().filter(|it| **it != b'\n').for_each(|it| *it = filler);
        if rest[0] == b'#' {
            code[at] = DIRECTIVE;
        }
        at += length;
    }
    code
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The function's name that starts at `at`, such as `f`, `~Box` or `operator+`.
fn function_at(code: &[u8], at: usize) -> Option<&str> {
    let rest = &code[at..];
    let end = match &rest[..rest.iter().position(|&byte| !is_word(byte) && byte != b'~')?] {
        b"operator" => rest.iter().position(|&byte| byte == b'(')?,
        name => name.len(),
    };
    let name = str::from_utf8(rest[..end].trim_ascii_end()).ok()?;
    rest[end..].trim_ascii_start().starts_with(b"(").then_some(name)
}

/// The declaration whose name is at `at`, unless a kernel may need it.
fn extent(code: &[u8], at: usize) -> Option<Range<usize>> {
    // A single colon ends `public:`, and a double one is part of a name.
    let is_label =
        |i: usize| code[i] == b':' && code.get(i + 1) != Some(&b':') && !code[..i].ends_with(b":");
    let ends_another =
        |&i: &usize| b";{}".contains(&code[i]) || code[i] == DIRECTIVE || is_label(i);
    let start = (0..at).rev().find(ends_another).map_or(0, |index| index + 1);

    let mut depth = 0usize;
    let mut end = None;
    for (index, byte) in code.iter().enumerate().skip(at) {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
        // A brace may close a member's or a variable's initialiser rather than the body.
        let goes_on = || matches!(code[index + 1..].trim_ascii_start(), [b',' | b'{' | b';', ..]);
        if depth == 0 && (*byte == b';' || *byte == b'}' && !goes_on()) {
            end = Some(index + 1);
            break;
        }
    }

    let words =
        |range: Range<usize>| code[range].split(|&byte| !is_word(byte)).filter(|it| !it.is_empty());
    // A macro may make a kernel along with the function that launches it.
    let is_macro = !words(start..end?).next()?.iter().any(u8::is_ascii_lowercase)
        && (words(start..at).next().is_none() || code[start..at].contains(&b'('));
    let is_constant = words(start..at).any(|word| word == b"constexpr");
    let has_device_code = words(start..end?).any(|word| word == b"__global__");
    (!is_macro && !is_constant && !has_device_code).then_some(start..end?)
}
