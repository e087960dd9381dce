//! Sources in OpenCL C and the dialect, through the front end.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use polykern_core::{
    DeviceInfo, Diagnostic, Error, ErrorKind, Interface, Language, Result, Severity, Unit,
};
use polykern_lang::lex::HeaderName;
use polykern_lang::{
    File, Files, Launches, Options, Outcome, Output, Request, Target, Translation,
};

use crate::Source;
use crate::define::define_line;
use crate::includes::{Found, Identity, SearchPath, clean_name, expect_text};

/// How a source gets to an OpenCL or CUDA compiler, where there is a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    /// The dialect is translated unless it has native code, and OpenCL C unless it is the compiler's.
    #[default]
    Automatic,
    /// Always translated.
    Translated,
    /// The dialect has native parts.
    Native,
}

/// What a compiler is given.
pub(crate) enum Reading {
    Translated(Translation),
    /// The source as it is written, with its kernels if the front end sees what the driver will.
    Native(Option<Interface>),
}

/// The files that the front end has asked for, by their ids.
struct Headers<'a> {
    search: &'a SearchPath,
    /// Where a driver would look too: the folders of `-I`, and the current one.
    further: &'a [PathBuf],
    files: Vec<(Found, File)>,
    ids: HashMap<Identity, usize>,
}

impl Headers<'_> {
    fn add(&mut self, found: Found, text: std::sync::Arc<str>) -> File {
        let file = File { id: self.files.len(), name: found.name.clone(), text };
        self.ids.insert(self.search.identity(&found.name, found.path.as_deref()), file.id);
        self.files.push((found, file.clone()));
        file
    }
}

impl Files for Headers<'_> {
    fn find(&mut self, name: HeaderName<'_>, from: Option<usize>) -> Result<Option<File>> {
        let from = &self.files[from.unwrap_or(0)].0.clone();
        let own = from.path.as_deref().unwrap_or(from.name.as_ref()).parent();
        let folders =
            own.into_iter().chain(self.further.iter().map(PathBuf::as_path)).chain([Path::new("")]);
        let mut paths = folders.map(|folder| folder.join(name.path));
        let elsewhere = || {
            paths
                .find(|path| self.search.disk.is_file(path))
                .map(|path| Found { name: clean_name(&path), path: Some(path) })
        };
        let Some(found) = self.search.find(name, from).or_else(elsewhere) else { return Ok(None) };
        Ok(Some(match self.ids.get(&self.search.identity(&found.name, found.path.as_deref())) {
            Some(&id) => self.files[id].1.clone(),
            None => {
                let text = self.search.read(&found)?;
                expect_text(&found.name, &text)?;
                self.add(found, text)
            }
        }))
    }
}

impl Source {
    #[doc(hidden)]
    pub fn route(mut self, route: Route) -> Self {
        self.route = route;
        self
    }

    /// As [`to_unit`](Self::to_unit), for what one device can do.
    ///
    /// # Errors
    ///
    /// Those of [`to_unit`](Self::to_unit).
    pub fn to_unit_for(&self, device: &DeviceInfo) -> Result<Unit> {
        self.unit(device.language, Target::for_device(device))
    }

    pub(crate) fn unit(&self, language: Language, target: Option<Target>) -> Result<Unit> {
        self.check(language)?;
        let Some(target) = target else { return self.native_unit(language) };
        match self.reading(&target, None, None)? {
            Reading::Translated(translation) => Ok(self.translated_unit(translation)),
            Reading::Native(interface) => {
                let mut unit = self.native_unit(language)?;
                unit.interface = interface;
                Ok(unit)
            }
        }
    }

    pub(crate) fn translated_unit(&self, translation: Translation) -> Unit {
        let Translation { text, options, interface, log, code, .. } = translation;
        let mut unit = Unit::default();
        (unit.name, unit.math) = (self.name().replace(char::is_control, " "), self.math);
        (unit.text, unit.options, unit.interface, unit.translation_log) =
            (text, options, Some(interface), Some(log));
        unit.code = code;
        unit
    }

    pub(crate) fn reading(
        &self,
        target: &Target,
        only: Option<&str>,
        safe: Option<Launches<'_>>,
    ) -> Result<Reading> {
        let has_choice = match (self.language(), self.route) {
            (Language::Cuda, _) => return Ok(Reading::Native(None)),
            _ if !target.has_compiler() => false,
            // Safe code can be made of it if the front end knows those parts too.
            (Language::Portable, Route::Native) if safe.is_none() => {
                return Ok(Reading::Native(None));
            }
            (_, Route::Translated) => false,
            (Language::OpenCl, _) if target.output() == Output::OpenCl => {
                return Ok(match self.read(target, only, safe) {
                    // No driver knows `assert`.
                    Ok(Outcome { translation: Ok(translation), uses_assert: true, .. }) => {
                        Reading::Translated(translation)
                    }
                    Ok(Outcome { translation, asks_for_compiler: false, .. }) => {
                        Reading::Native(translation.ok().map(|it| it.interface))
                    }
                    _ => Reading::Native(None),
                });
            }
            (language, _) => language == Language::Portable,
        };
        if has_choice
            && (!self.instantiations.is_empty()
                || Options::parse(&self.options)?.names_other_files())
        {
            return Ok(Reading::Native(None));
        }
        let Outcome { translation, asks_for_backend, asks_for_compiler, .. } =
            self.read(target, only, safe)?;
        if has_choice && asks_for_backend && (asks_for_compiler || translation.is_err()) {
            return Ok(Reading::Native(None));
        }
        let is_native = asks_for_backend || self.route == Route::Native;
        translation.map(Reading::Translated).map_err(|error| {
            match is_native && !target.has_compiler() {
                true => error.context("the host device takes no native code"),
                false => error,
            }
        })
    }

    pub(crate) fn read(
        &self,
        target: &Target,
        only: Option<&str>,
        safe: Option<Launches<'_>>,
    ) -> Result<Outcome> {
        let in_context = |error: Error| error.context(self.name());
        let options = Options::parse(&self.options).map_err(in_context)?;
        let defines = self
            .defines
            .values()
            .map(|it| define_line(&it.head, &it.value))
            .collect::<Result<String>>()
            .map_err(in_context)?;
        expect_text(self.name(), &self.text)?;

        let mut headers = Headers {
            search: &self.search,
            further: &options.include_dirs,
            files: Vec::new(),
            ids: HashMap::new(),
        };
        let file = headers.add(
            Found { name: self.name().to_owned(), path: self.path.clone() },
            self.text.clone(),
        );
        let is_portable = self.language() == Language::Portable;
        let request = Request {
            file,
            is_portable,
            defines: &defines,
            options: &options,
            math: self.math,
            only,
            safe,
        };
        Ok(polykern_lang::compile(&request, &mut headers, target))
    }

    /// What the front end makes of it for the most capable device, and whether a driver may take
    /// what the front end does not. `None` for CUDA C++.
    #[doc(hidden)]
    pub fn examine(&self) -> Option<(Result<Translation>, bool)> {
        let target = Target::standalone(Output::Cuda);
        let outcome =
            (self.language() != Language::Cuda).then(|| self.read(&target, None, None))?;
        Some(outcome.map_or_else(
            |error| (Err(error), false),
            |it| {
                let is_native = match self.language() {
                    Language::Portable => it.asks_for_backend || self.route == Route::Native,
                    _ => it.asks_for_compiler || it.asks_for_extensions,
                };
                (it.translation, is_native)
            },
        ))
    }

    /// The front end's words for a driver's `refusal` of this source, if they blame the same line.
    #[doc(hidden)]
    pub fn explain(&self, refusal: Error, device: &DeviceInfo) -> Error {
        let first = |error: &Error| {
            let errors = error.diagnostics().iter().filter(|it| it.severity == Severity::Error);
            errors.map(|Diagnostic { file, line, .. }| (file.clone(), *line)).next()
        };
        let is_read = refusal.kind() == ErrorKind::Compile && self.language() != Language::Cuda;
        let outcome = Target::for_device(device)
            .filter(|_| is_read)
            .and_then(|target| self.read(&target, None, None).ok());
        let own = outcome.filter(|it| !it.asks_for_backend).and_then(|it| it.translation.err());
        own.filter(|own| first(own) == first(&refusal)).unwrap_or(refusal)
    }
}
