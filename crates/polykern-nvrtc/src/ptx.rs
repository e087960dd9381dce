//! Reads the declarations in PTX.

use polykern_core::{AddressSpace, GlobalInfo, Interface};

use crate::names;

/// A PTX module, without its instructions.
#[derive(Debug, Default)]
pub(crate) struct Ptx<'a> {
    pub(crate) entries: Vec<Entry<'a>>,
    globals: Vec<GlobalInfo>,
    /// Names and bodies.
    sections: Vec<(&'a str, &'a str)>,
}

/// A kernel's declaration.
#[derive(Debug)]
pub(crate) struct Entry<'a> {
    pub(crate) symbol: &'a str,
    sizes: Vec<usize>,
    /// The words between the parameters and the body, such as `.maxntid 64 1 1`.
    directives: Vec<&'a str>,
}

impl Entry<'_> {
    /// The numbers after a directive.
    pub(crate) fn directive(&self, name: &str) -> Vec<usize> {
        let rest = self.directives.iter().skip_while(|&&word| word != name).skip(1);
        rest.filter(|&&word| word != ",").map_while(|word| word.parse().ok()).collect()
    }
}

impl<'a> Ptx<'a> {
    pub(crate) fn is_ptx(text: &str) -> bool {
        Tokens(text).next() == Some(".version")
    }

    /// `None` if the text is not PTX, or declares a parameter in a way that is not understood.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let mut tokens = Self::is_ptx(text).then_some(Tokens(text))?;
        let mut ptx = Self::default();
        let mut previous = "";
        while let Some(token) = tokens.next() {
            match token {
                ".entry" => ptx.entries.extend(entry(&mut tokens)?),
                ".global" | ".const" if previous != ".extern" => {
                    let space = if token == ".const" {
                        AddressSpace::Constant
                    } else {
                        AddressSpace::Global
                    };
                    let words = tokens.by_ref().take_while(|&word| !matches!(word, ";" | "="));
                    let variable = variable(&words.collect::<Vec<_>>());
                    ptx.globals
                        .extend(variable.and_then(|(s, size)| names::global(s, size, space)));
                }
                ".section" => {
                    let name = tokens.next()?;
                    let (body, rest) = tokens.0.split_once('{')?.1.split_once('}')?;
                    ptx.sections.push((name, body));
                    tokens.0 = rest;
                }
                "{" => tokens.skip_past("{", "}"),
                "(" => tokens.skip_past("(", ")"),
                _ => {}
            }
            previous = token;
        }
        Some(ptx)
    }

    pub(crate) fn interface(&self) -> Interface {
        let mut interface = Interface::default();
        for entry in &self.entries {
            let mut kernel = names::kernel_from_sizes(entry.symbol, &entry.sizes);
            let most = entry.directive(".maxntid");
            if let Some(most) = most.into_iter().reduce(usize::saturating_mul) {
                kernel.attributes.push(match entry.directive(".minnctapersm").first() {
                    Some(groups) => format!("launch_bounds({most},{groups})"),
                    None => format!("launch_bounds({most})"),
                });
            }
            let required = entry.directive(".reqntid");
            kernel.required_group_size = (!required.is_empty())
                .then(|| std::array::from_fn(|side| required.get(side).copied().unwrap_or(1)));
            interface.kernels.push(kernel);
        }
        interface.globals.clone_from(&self.globals);
        interface
    }

    /// Assembles a data section. Labels become zero: nothing that is read here follows one.
    pub(crate) fn section(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let bodies = self.sections.iter().filter(|section| section.0 == name);
        for line in bodies.flat_map(|section| section.1.lines()) {
            let line = line.split("//").next()?.trim();
            let Some(data) = line.strip_prefix(".b") else { continue };
            let (bits, values) = data.split_once(char::is_whitespace)?;
            let size = bits.parse::<usize>().ok()? / 8;
            for value in values.split(',') {
                let value = value.trim().parse::<i128>().unwrap_or(0);
                bytes.extend(value.to_le_bytes().get(..size)?);
            }
        }
        Some(bytes)
    }
}

/// Reads from after `.entry` to the end of the body. The inner `None` is a mere declaration.
fn entry<'a>(tokens: &mut Tokens<'a>) -> Option<Option<Entry<'a>>> {
    let symbol = tokens.next()?;
    let mut words = Vec::new();
    loop {
        match tokens.next()? {
            "{" => break,
            ";" if !words.contains(&".pragma") => return Some(None),
            word => words.push(word),
        }
    }
    tokens.skip_past("{", "}");
    let end = words.iter().position(|&word| word == ")").unwrap_or(0);
    let parameters = words[..end].split(|&word| word == ".param").skip(1);
    let sizes = parameters.map(|words| Some(variable(words)?.1)).collect::<Option<_>>()?;
    Some(Some(Entry { symbol, sizes, directives: words.split_off(end) }))
}

/// The name and size in a declaration such as `.align 8 .b8 name [ 16 ]`.
fn variable<'a>(words: &[&'a str]) -> Option<(&'a str, usize)> {
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || "_$%".contains(c));
    let (before, after) = words.split_at(words.iter().position(|word| is_name(word))?);
    let number = |text: &str| text.parse::<usize>().ok();
    let mut modifiers = before.iter().flat_map(|word| word.split('.'));
    let lanes = modifiers.clone().find_map(|word| number(word.strip_prefix('v')?)).unwrap_or(1);
    let bits = modifiers.find_map(|word| number(word.strip_prefix(['b', 'u', 's', 'f'])?))?;
    let mut lengths = after.windows(2).filter(|pair| pair[0] == "[");
    let size = lengths
        .try_fold(lanes.checked_mul(bits / 8)?, |size, pair| size.checked_mul(number(pair[1])?))?;
    Some((after[0], size))
}

/// Words, strings and punctuation, without comments.
struct Tokens<'a>(&'a str);

impl Tokens<'_> {
    /// Skips to the end of the bracket that was just opened.
    fn skip_past(&mut self, open: &str, close: &str) {
        let mut depth = 1usize;
        while depth > 0
            && let Some(token) = self.next()
        {
            depth = depth + usize::from(token == open) - usize::from(token == close);
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            self.0 = self.0.trim_ascii_start();
            let end = match self.0.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => break,
            };
            self.0 = self.0[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
        let is_boundary = |byte: u8| byte.is_ascii_whitespace() || b"(){}[],;=\"/".contains(&byte);
        let length = match self.0.bytes().next()? {
            b'"' => string_length(self.0),
            first if is_boundary(first) => 1,
            _ => self.0.bytes().position(is_boundary).unwrap_or(self.0.len()),
        };
        let token;
        (token, self.0) = self.0.split_at(length);
        Some(token)
    }
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return index + 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    text.len()
}
