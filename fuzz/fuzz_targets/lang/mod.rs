//! What the targets for the front end share.

use fastrand::Rng;
use polykern_core::{ErrorKind, MathMode, Result};
use polykern_lang::lex::{HeaderName, Lexer};
use polykern_lang::{File, Files, Options, Request, Target};

/// Texts whose names are their indices. The first is the source.
struct Numbered<'a>(&'a [&'a str]);

impl Numbered<'_> {
    fn file(&self, id: usize) -> Option<File> {
        Some(File { id, name: id.to_string(), text: (*self.0.get(id)?).into() })
    }
}

impl Files for Numbered<'_> {
    fn find(&mut self, name: HeaderName<'_>, _from: Option<usize>) -> Result<Option<File>> {
        Ok(name.path.parse().ok().and_then(|id| self.file(id)))
    }
}

/// Gives whether the source is accepted. A refusal must say why.
pub fn compile(texts: &[&str], is_portable: bool, target: &Target) -> bool {
    let mut files = Numbered(texts);
    let request = Request {
        file: files.file(0).unwrap(),
        is_portable,
        defines: "",
        options: &Options::default(),
        math: MathMode::Standard,
        only: None,
        safe: None,
    };
    let translation = polykern_lang::compile(&request, &mut files, target).translation;
    if let Err(error) = &translation {
        assert!(error.kind() == ErrorKind::Compile && !error.diagnostics().is_empty(), "{error}");
    }
    translation.is_ok()
}

/// Mostly puts some tokens in the place of others, as few changes to bytes get past the grammar.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).unwrap_or_default();
    let starts = Vec::from_iter(Lexer::new(text).map(|token| token.start).chain([text.len()]));
    if text.is_empty() || rng.u8(..3) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let [old, new] = [(); 2].map(|()| {
        let (first, count) = (rng.usize(..starts.len()), [0, 1, 1, 1, 2, 3, 5, 9][rng.usize(..8)]);
        starts[first]..starts[(first + count).min(starts.len() - 1)]
    });
    let changed = [&text[..old.start], &text[new], " ", &text[old.end..]].concat();
    let size = changed.len().min(most);
    data[..size].copy_from_slice(&changed.as_bytes()[..size]);
    size
}
