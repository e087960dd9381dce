use polykern::{Compiler, KernelInfo, Language, Source};
use polykern_source::language_of;

use crate::Outcome;
use crate::check::{Check, Stop, equal_items};

/// Kernels that cases launch, with what reflection must say about them.
#[derive(Clone, Copy, Debug)]
pub struct KernelFile {
    name: &'static str,
    text: &'static str,
    configure: fn(Source) -> Source,
    signatures: Option<&'static [&'static str]>,
    details: fn(&[KernelInfo]) -> Check,
}

/// Embeds a file of this crate's `kernels` folder.
macro_rules! kernel_file {
    ($name:literal) => {
        $crate::KernelFile::new(
            $name,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $name)),
        )
    };
}

pub(crate) use kernel_file;

impl KernelFile {
    /// The name is unique in the suite, and its extension gives the language.
    pub(crate) const fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text, configure: |source| source, signatures: None, details: |_| Ok(()) }
    }

    /// Adds defines, headers or instantiations.
    pub(crate) const fn configure(self, configure: fn(Source) -> Source) -> Self {
        Self { configure, ..self }
    }

    /// The signatures of all its kernels, in any order.
    pub(crate) const fn signatures(self, signatures: &'static [&'static str]) -> Self {
        Self { signatures: Some(signatures), ..self }
    }

    /// A check of what signatures do not show.
    pub(crate) const fn details(self, details: fn(&[KernelInfo]) -> Check) -> Self {
        Self { details, ..self }
    }

    /// The file's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) const fn text(&self) -> &'static str {
        self.text
    }

    /// Compiles it with no device, and holds its reflection to what a device's must be.
    pub fn check_with(&self, compiler: &Compiler) -> Outcome {
        self.compile_and_check(compiler).into()
    }

    fn compile_and_check(&self, compiler: &Compiler) -> Check {
        let source = self.source();
        if !source.runs_on(compiler.language()) {
            return Err(Stop::skip(source.language()));
        }
        let interface = compiler.compile(&source)?.interface;
        self.check_reflection(&interface.ok_or_else(|| Stop::fail("no reflection"))?.kernels)
    }

    pub(crate) fn language(&self) -> Language {
        language_of(self.name).expect("the suite's files end in .pk, .cu or .cl")
    }

    pub(crate) fn source(&self) -> Source {
        (self.configure)(Source::new(self.language(), self.name, self.text))
    }

    pub(crate) fn check_reflection(&self, kernels: &[KernelInfo]) -> Check {
        if let Some(expected) = self.signatures {
            let mut expected: Vec<_> = expected.iter().map(ToString::to_string).collect();
            let mut found: Vec<_> = kernels.iter().map(ToString::to_string).collect();
            expected.sort();
            found.sort();
            equal_items(&found, expected)?;
        }
        (self.details)(kernels)
    }
}
