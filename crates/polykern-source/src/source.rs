//! A kernel file with everything that its compilation depends on.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polykern_core::{Header, Language, MathMode, Result, Unit, bail};
use polykern_lang::{Output, Target};

use crate::define::{Define, define_line};
use crate::includes::{Includes, SearchPath, clean_name};
use crate::language::{language_of, language_of_header, languages_for};
use crate::render;
use crate::text::{self, MAX_SOURCE_BYTES};
use crate::translate::{Reading, Route};

/// Compiler options that make it read files, by how they start.
const FILE_OPTIONS: [&str; 11] = [
    "-I",
    "--include",
    "-include",
    "--pre-include",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-imacros",
    "--use-pch",
    "-use-pch",
    "@",
];

/// Kernel text, with its defines, headers and options.
///
/// ```
/// # use polykern_source::Source;
/// let source = Source::portable("scale.pk", r#"
///         #include "real.h"
///         KERNEL void scale(GLOBAL real* x) { x[get_global_id(0)] *= FACTOR; }"#)
///     .header("real.h", "typedef float real;")
///     .define("FACTOR", 3)
///     .deterministic();
/// ```
///
/// The builder methods cannot fail: a bad define or option is reported when the source is compiled.
/// With its headers a source may hold 64 MiB, and includes may nest 200 deep.
#[derive(Clone, Debug)]
#[must_use]
pub struct Source {
    name: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: Arc<str>,
    language: Language,
    /// By the macro's name.
    pub(crate) defines: BTreeMap<String, Define>,
    pub(crate) search: SearchPath,
    pub(crate) options: Vec<String>,
    pub(crate) instantiations: Vec<String>,
    pub(crate) math: MathMode,
    pub(crate) route: Route,
}

impl Source {
    /// Reads a `.pk` (portable), `.cu` or `.cuh` (CUDA), or `.cl` or `.clh` (OpenCL) file. Its
    /// headers are read each time that it is compiled.
    ///
    /// # Errors
    ///
    /// `Io` if it cannot be read. `Invalid` if it has another extension, or over 64 MiB.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let Some(language) = language_of(path).or_else(|| language_of_header(path)) else {
            let path = path.display();
            bail!(
                Invalid,
                "cannot tell the language of {path}: a kernel file ends in .pk, .cu or .cl"
            );
        };
        let text = text::read(path, MAX_SOURCE_BYTES)?;
        let source = Self::new(language, path.display().to_string(), &text);
        Ok(Self { path: Some(absolute(path)), ..source })
    }

    /// Text in the portable dialect, which runs on every backend. `name` shows in compiler messages.
    pub fn portable(name: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Language::Portable, name, text)
    }

    /// Text in CUDA C++. `name` shows in compiler messages.
    pub fn cuda(name: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Language::Cuda, name, text)
    }

    /// Text in OpenCL C. `name` shows in compiler messages.
    pub fn opencl(name: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Language::OpenCl, name, text)
    }

    /// Text in any language. `name` shows in compiler messages.
    pub fn new(language: Language, name: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self {
            name: name.into(),
            path: None,
            text: text::decode(text.as_ref().as_bytes()).into(),
            language,
            defines: BTreeMap::new(),
            search: SearchPath::default(),
            options: Vec::new(),
            instantiations: Vec::new(),
            math: MathMode::default(),
            route: Route::Automatic,
        }
    }

    pub(crate) fn with_search_path(self, search: SearchPath) -> Self {
        Self { search, ..self }
    }

    /// Defines a macro, such as `TILE` or `SQUARE(x)`, in place of an earlier one of that name.
    /// The value is one line of source text.
    pub fn define(mut self, name: impl Into<String>, value: impl Display) -> Self {
        let define = Define { head: name.into(), value: value.to_string() };
        self.defines.insert(define.name().to_owned(), define);
        self
    }

    /// Adds a folder to look for headers in, after the including file's own.
    pub fn include_dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.search.dirs.push(dir.as_ref().to_owned());
        self
    }

    /// Adds a header that `#include` finds by `name`, ahead of any file on disk.
    pub fn header(mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Self {
        let text = text::decode(text.as_ref().as_bytes());
        Arc::make_mut(&mut self.search.headers).insert(clean_name(name.as_ref()), text.into());
        self
    }

    /// Passes one argument to the backend's compiler, as it is.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Instantiates a CUDA template kernel, such as `scale<float>`, which is then found by that name.
    pub fn instantiate(mut self, expression: impl Into<String>) -> Self {
        let expression = expression.into();
        if !self.instantiations.contains(&expression) {
            self.instantiations.push(expression);
        }
        self
    }

    /// Sets how floating-point arithmetic is compiled.
    pub fn math(mut self, math: MathMode) -> Self {
        self.math = math;
        self
    }

    /// Asks for the same bits on every device, and defines `PK_DETERMINISTIC`.
    /// See [`MathMode::Deterministic`].
    pub fn deterministic(self) -> Self {
        self.math(MathMode::Deterministic)
    }

    /// The name in compiler messages: a file's path, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is written in.
    pub fn language(&self) -> Language {
        self.language
    }

    /// Whether a device that compiles `language` can run this source.
    pub fn runs_on(&self, language: Language) -> bool {
        self.check_language(language).is_ok()
    }

    /// Checks the source, and gives the text for a compiler of `language`: that of the front end, or
    /// the source's own with all its headers.
    ///
    /// # Errors
    ///
    /// `Unsupported` if that compiler does not take this source, `Io` if a header cannot be read,
    /// and `Compile` for what the front end refuses. `Invalid` for a bad define or option, or files
    /// that are over the limits.
    pub fn to_unit(&self, language: Language) -> Result<Unit> {
        self.unit(language, Target::for_language(language))
    }

    pub(crate) fn native_unit(&self, language: Language) -> Result<Unit> {
        let includes = self.checked_includes(language)?;
        let reads_files = self.reads_files(&includes, language);
        let preamble = self.preamble(language, (!reads_files).then_some(&includes))?;
        let (body, headers) = match language {
            Language::Cuda => render::with_headers(&includes)?,
            Language::OpenCl => (render::inlined(&includes, language, self.macros())?, Vec::new()),
            _ => bail!(Unsupported, "no unit is written in {language}"),
        };

        let mut unit = Unit::default();
        unit.name = self.name.replace(char::is_control, " ");
        unit.text = preamble + &body;
        unit.headers = headers;
        unit.options.clone_from(&self.options);
        unit.instantiations.clone_from(&self.instantiations);
        unit.math = self.math;
        let mut given = self.defines.values().map(|define| &define.value).chain(&self.options);
        let asks_for_files =
            includes.hides_queries() || given.any(|text| text.contains("__has_include"));
        unit.reads_files = reads_files || asks_for_files;
        if includes.incomplete || asks_for_files {
            self.leave_includes_to_compiler(&includes, &mut unit)?;
        }
        Ok(unit)
    }

    /// One text that `nvcc`, `hipcc` or an OpenCL compiler builds with no other file of the user's.
    /// If it is translated, it has only this kernel and comes with its compiler's options.
    #[doc(hidden)]
    pub fn to_standalone(
        &self,
        output: Output,
        kernel: &str,
    ) -> Result<(String, Option<Vec<String>>)> {
        let language = if output == Output::OpenCl { Language::OpenCl } else { Language::Cuda };
        self.check(language)?;
        let (mut text, options) =
            match self.reading(&Target::standalone(output), Some(kernel), None)? {
                Reading::Translated(translation) => (translation.text, Some(translation.options)),
                Reading::Native(_) => (self.native_standalone(language)?, None),
            };
        if self.math == MathMode::Deterministic && language == Language::OpenCl {
            text.insert_str(0, polykern_kernels_cl::DETERMINISTIC_PRAGMA);
        }
        Ok((text, options))
    }

    fn native_standalone(&self, language: Language) -> Result<String> {
        let includes = self.checked_includes(language)?;
        let mut text = self.preamble(language, Some(&includes))?;
        text += &render::inlined(&includes, language, self.macros())?;
        for (index, template) in self.instantiations.iter().enumerate() {
            text += &format!("auto* pk_instance_{index} = &{template};\n");
        }
        Ok(text)
    }

    fn macros(&self) -> impl Iterator<Item = &str> {
        self.defines.keys().map(String::as_str)
    }

    pub(crate) fn checked_includes(&self, language: Language) -> Result<Includes> {
        self.check(language)?;
        Includes::load(&self.name, self.path.as_deref(), self.text.clone(), &self.search)
    }

    /// Whether the compiler may read files that are not among `includes`.
    pub(crate) fn reads_files(&self, includes: &Includes, language: Language) -> bool {
        includes.incomplete
            || includes.leaves_files_to(language)
            || self.options.iter().any(|option| names_files(option))
    }

    pub(crate) fn check(&self, language: Language) -> Result<()> {
        self.check_language(language).and_then(|()| self.check_arguments())
    }

    fn check_language(&self, language: Language) -> Result<()> {
        let name = &self.name;
        let (own, taken) = (self.language, languages_for(language));
        if taken.is_empty() {
            bail!(Unsupported, "{name}: no source can be handed to a compiler of {language}");
        }
        if !taken.contains(&own) {
            bail!(
                Unsupported,
                "{name} is {own}, and this device compiles {language}: choose another device, \
                 or write the kernel in the portable dialect (.pk)"
            );
        }
        match self.instantiations.first() {
            Some(template) if [language, own].contains(&Language::OpenCl) => bail!(
                Unsupported,
                "{name}: cannot instantiate `{template}`, as OpenCL C has no templates: pass \
                 the type as a define"
            ),
            _ => Ok(()),
        }
    }

    fn check_arguments(&self) -> Result<()> {
        for (what, texts) in [("option", &self.options), ("instantiation", &self.instantiations)] {
            let is_bad = |text: &&String| text.trim().is_empty() || text.contains(char::is_control);
            if let Some(text) = texts.iter().find(is_bad) {
                bail!(Invalid, "{}: the {what} {text:?} must be one line of text", self.name);
            }
        }
        Ok(())
    }

    /// What comes before the user's text. `includes` has all of that text, where it is known.
    fn preamble(&self, language: Language, includes: Option<&Includes>) -> Result<String> {
        let mut text = String::new();
        if self.math == MathMode::Deterministic {
            text += "#define PK_DETERMINISTIC 1\n";
        }
        // The prelude sees only the defines meant for it, so that `T` or `x` cannot break it.
        let lines = |for_prelude: bool| {
            (self.defines.values())
                .filter(|define| define.name().starts_with("PK_") == for_prelude)
                .map(|define| define_line(&define.head, &define.value))
                .collect::<Result<String>>()
                .map_err(|error| error.context(&self.name))
        };
        let (early, late) = (lines(true)?, lines(false)?);
        text += &early;
        if self.language == Language::Portable {
            let texts = includes.map(|includes| {
                let files = includes.files.iter().map(|file| &*file.text);
                files.chain([&early, &late].into_iter().chain(&self.options).map(String::as_str))
            });
            text.extend(["#line 1 \"<prelude>\"\n", &prelude(language, texts)?, "\n"]);
        }
        text.extend(["#line 1 \"<defines>\"\n", &late]);
        Ok(text)
    }

    /// Gives the compiler what it needs to follow `#include MACRO` by itself.
    fn leave_includes_to_compiler(&self, includes: &Includes, unit: &mut Unit) -> Result<()> {
        let own_dirs = includes.files.iter().filter_map(|file| file.path.as_ref()?.parent());
        for dir in own_dirs.chain(self.search.dirs.iter().map(PathBuf::as_path)).map(absolute) {
            if !unit.include_dirs.contains(&dir) {
                unit.include_dirs.push(dir);
            }
        }
        // Only NVRTC takes headers from memory, and a portable source must not depend on that.
        if self.language == Language::Cuda {
            let headers = self.search.headers.iter();
            unit.headers.extend(
                headers.map(|(name, text)| Header { name: name.clone(), text: text.to_string() }),
            );
        } else if let Some(header) = includes.unreached(&self.search) {
            bail!(
                Unsupported,
                "{}: a macro cannot reach `{header}`, which is in memory: choose among \
                 named headers with `#if`",
                self.name
            );
        }
        Ok(())
    }
}

fn prelude<'a>(
    language: Language,
    texts: Option<impl Iterator<Item = &'a str>>,
) -> Result<Cow<'static, str>> {
    match (language, texts) {
        (Language::Cuda, Some(texts)) => Ok(polykern_kernels_cuda::prelude_for(texts).into()),
        (Language::Cuda, None) => Ok(polykern_kernels_cuda::PRELUDE.into()),
        (Language::OpenCl, _) => Ok(polykern_kernels_cl::PRELUDE.into()),
        _ => bail!(Unsupported, "the portable dialect has no prelude for {language}"),
    }
}

fn names_files(option: &str) -> bool {
    option.split_whitespace().any(|word| FILE_OPTIONS.iter().any(|start| word.starts_with(start)))
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
