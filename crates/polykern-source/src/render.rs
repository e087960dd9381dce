//! Writes a source's files out again with their includes resolved: as named headers, or inlined
//! into one text. `#line` directives keep the user's files and lines in compiler messages.

use std::collections::{HashMap, HashSet};

use polykern_core::{Error, Header, Language, Result, error};
use polykern_lang::lex::HeaderName;

use crate::includes::{File, Includes, Link, MAX_INCLUDE_DEPTH};
use crate::scan::{Branch, Directive};
use crate::text::{MAX_SOURCE_BYTES, split_word, string_literal};

/// How many copies of an unguarded file may be open at once. Only the compiler can tell where
/// such a cycle ends, so the next copy is an `#error`, which fires only if it is reached.
const MAX_OPEN_COPIES: usize = 3;

/// The source's text, and the headers that it now includes under names of their own.
pub(crate) fn with_headers(includes: &Includes) -> Result<(String, Vec<Header>)> {
    check_expansion(&includes.files)?;
    let render = |index| {
        let mut writer = Writer {
            files: &includes.files,
            inliner: None,
            spells_out_absence: false,
            out: String::new(),
        };
        writer.file(index).map(|()| writer.out)
    };
    let links = || includes.files.iter().flat_map(|file| file.links.values());
    let source_is_included = links().any(|link| matches!(link, Link::Include(0)));
    let headers = (usize::from(!source_is_included)..includes.files.len())
        .map(|index| Ok(Header { name: header_name(index), text: render(index)? }))
        .collect::<Result<_>>()?;
    Ok((render(0)?, headers))
}

/// The source's text with every header in its place. `predefined` names the macros set before it.
pub(crate) fn inlined<'a>(
    includes: &'a Includes,
    language: Language,
    predefined: impl Iterator<Item = &'a str>,
) -> Result<String> {
    let inliner = Some(Inliner::new(&includes.files, predefined));
    let mut writer = Writer {
        files: &includes.files,
        inliner,
        spells_out_absence: language == Language::OpenCl,
        out: String::new(),
    };
    writer.include(0)?;
    Ok(writer.out)
}

/// Refuses a source that would pass the limit once the compiler has put its headers in place.
fn check_expansion(files: &[File]) -> Result<()> {
    /// The bytes that each `#include` of a file adds: none where a guard lets it in only once.
    fn repeated(files: &[File], guards: &[Guard], sizes: &mut [Option<usize>], at: usize) -> usize {
        if let Some(size) = sizes[at] {
            return if guards[at].once { 0 } else { size };
        }
        // A cycle ends at a condition, or at the compiler's limit.
        sizes[at] = Some(0);
        let mut size = files[at].text.len();
        for header in files[at].included() {
            size = size.saturating_add(repeated(files, guards, sizes, header));
        }
        sizes[at] = Some(size);
        if guards[at].once { 0 } else { size }
    }

    let (mut guards, mut sizes) = (guards(files, std::iter::empty()), vec![None; files.len()]);
    for (guard, file) in guards.iter_mut().zip(files) {
        guard.once |= file.scan.guards_its_includes();
    }
    guards[0].once = true;
    repeated(files, &guards, &mut sizes, 0);
    let read_once = guards.iter().zip(sizes).filter(|(guard, _)| guard.once);
    let total = read_once.filter_map(|(_, size)| size).fold(0, usize::saturating_add);
    if total > MAX_SOURCE_BYTES { Err(too_large(&files[0])) } else { Ok(()) }
}

fn too_large(source: &File) -> Error {
    let (name, limit) = (&source.name, MAX_SOURCE_BYTES >> 20);
    error!(Invalid, "{name} is over the limit of {limit} MiB with its headers in place")
}

/// NVIDIA's OpenCL complains on stderr after a build that has missed a header, and not after an `#error`.
fn include_or_error(name: &str, marker: &str) -> String {
    let message = string_literal(&format!("{name} is not found").replace('"', "'"));
    format!("#if __has_include({name})\n#include {name}\n#else\n{marker}#error {message}\n#endif")
}

fn header_name(index: usize) -> String {
    format!("polykern_header_{index}.h")
}

struct Writer<'a> {
    files: &'a [File],
    inliner: Option<Inliner>,
    /// Whether a header that is left to the compiler is asked for first.
    spells_out_absence: bool,
    out: String,
}

impl Writer<'_> {
    fn file(&mut self, index: usize) -> Result<()> {
        let file = &self.files[index];
        let directives = &file.scan.directives;
        // `#pragma once` goes by the file, which the compiler no longer sees.
        let once = directives.iter().any(Directive::is_pragma_once);
        if once {
            self.out += &format!("#ifndef PK_ONCE_{index}\n");
        }
        let mut position = Position { name: string_literal(&file.name), shift: 0 };
        self.out += &position.marker(1);

        let mut copied = 0;
        let mut has_grown = false;
        for (number, directive) in directives.iter().enumerate() {
            self.out += &file.text[copied..directive.span.start];
            copied = directive.span.end;
            let link = file.links.get(&number);
            let is_foreign = self.spells_out_absence
                && directive.keyword() == "include"
                && HeaderName::parse(directive.operand()).is_some();
            match link {
                Some(Link::Include(header)) => self.include(*header)?,
                Some(Link::Condition(body)) => self.out.extend(["#", body]),
                None if directive.is_pragma_once() => {
                    self.out += &format!("#define PK_ONCE_{index}");
                }
                None if is_foreign => {
                    self.out += &include_or_error(
                        directive.operand(),
                        &position.marker(directive.next_line - 1),
                    )
                }
                None => self.out += &file.text[directive.span.clone()],
            }
            position.follow(directive);
            if let (Some(inliner), Some(branch)) = (&mut self.inliner, directive.branch()) {
                inliner.pass(branch, index, number == 0 || number == directives.len() - 1);
            }

            let rewritten = link.is_some() || is_foreign || directive.is_pragma_once();
            has_grown |= rewritten;
            // The compiler skips the markers in a branch that it does not take, but counts the lines.
            if rewritten || (has_grown && directive.branch().is_some()) {
                self.out.extend(["\n", position.marker(directive.next_line).trim_end()]);
            }
        }
        // The blank line absorbs a backslash at the end of the file.
        self.out.extend([&file.text[copied..], "\n\n", if once { "#endif\n" } else { "" }]);
        Ok(())
    }

    fn include(&mut self, index: usize) -> Result<()> {
        let Some(inliner) = &mut self.inliner else {
            self.out += &format!("#include \"{}\"", header_name(index));
            return Ok(());
        };
        if inliner.seen[index] {
            return Ok(());
        }
        let copies = inliner.open.iter().filter(|&&open| open == index).count();
        if copies == MAX_OPEN_COPIES || inliner.open.len() > MAX_INCLUDE_DEPTH {
            let name = &self.files[index].name;
            let message = format!("{name} is included too deeply: does it lack an include guard?");
            self.out.extend(["#error ", &string_literal(&message)]);
            return Ok(());
        }
        if self.out.len() > MAX_SOURCE_BYTES {
            return Err(too_large(&self.files[0]));
        }
        inliner.enter(index);
        self.file(index)?;
        if let Some(inliner) = &mut self.inliner {
            inliner.open.pop();
        }
        Ok(())
    }
}

/// The file and line that the user expects in messages, given `#line` directives of their own.
struct Position {
    name: String,
    shift: isize,
}

impl Position {
    fn marker(&self, line: usize) -> String {
        format!("#line {} {}\n", line.saturating_add_signed(self.shift), self.name)
    }

    fn follow(&mut self, directive: &Directive) {
        let (number, name) = split_word(directive.operand());
        if let ("line", Ok(number)) = (directive.keyword(), number.parse::<i32>()) {
            self.shift = number as isize - directive.next_line as isize;
            if !name.is_empty() {
                name.trim_start().clone_into(&mut self.name);
            }
        }
    }
}

/// Tracks which guarded headers are certain to have been read, whichever branches are taken.
/// Leaving those out keeps a lattice of includes from growing exponentially.
struct Inliner {
    guards: Vec<Guard>,
    /// The files being written, outermost first.
    open: Vec<usize>,
    seen: Vec<bool>,
    /// For each open conditional branch, the files that became `seen` in it.
    branches: Vec<Vec<usize>>,
}

#[derive(Clone, Copy)]
struct Guard {
    /// Including the file again does nothing.
    once: bool,
    /// Only the file itself sets its guard macro, so the guard is no real condition.
    exclusive: bool,
}

fn guards<'a>(files: &'a [File], predefined: impl Iterator<Item = &'a str>) -> Vec<Guard> {
    let macros = |keyword| {
        let directives = files.iter().flat_map(|file| &file.scan.directives);
        directives.filter_map(move |directive| directive.macro_of(keyword))
    };
    let undefined: HashSet<_> = macros("undef").collect();
    let mut definitions = HashMap::<_, usize>::new();
    for name in macros("define").chain(predefined) {
        *definitions.entry(name).or_default() += 1;
    }
    let guard = |file: &File| {
        let name = file.scan.guard().filter(|name| !undefined.contains(name));
        Guard {
            once: name.is_some() || file.scan.starts_with_pragma_once(),
            exclusive: name.is_some_and(|name| definitions[name] == 1),
        }
    };
    files.iter().map(guard).collect()
}

impl Inliner {
    fn new<'a>(files: &'a [File], predefined: impl Iterator<Item = &'a str>) -> Self {
        Self {
            guards: guards(files, predefined),
            open: Vec::new(),
            seen: vec![false; files.len()],
            branches: Vec::new(),
        }
    }

    fn enter(&mut self, file: usize) {
        self.open.push(file);
        if self.guards[file].once {
            self.seen[file] = true;
            if let Some(branch) = self.branches.last_mut() {
                branch.push(file);
            }
        }
    }

    /// Passes a conditional directive of `file`, which may be its first or last directive.
    fn pass(&mut self, branch: Branch, file: usize, outermost: bool) {
        if outermost && self.guards[file].exclusive {
            return;
        }
        if branch != Branch::First {
            for file in self.branches.pop().unwrap_or_default() {
                self.seen[file] = false;
            }
        }
        if branch != Branch::End {
            self.branches.push(Vec::new());
        }
    }
}
