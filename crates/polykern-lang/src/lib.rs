//! polykern's front end for OpenCL C and the portable dialect. It needs no driver and does no I/O.
//!
//! Text goes one way: `preprocess`, `parse`, `check` into the `ir`, `analyse`, and `emit`. A safe
//! form is made before the last: `flat`, `prove` and `secure`. For the host device, `machine` takes
//! the place of `emit`.

mod analyse;
mod check;
mod emit;
mod flat;
mod ir;
pub mod lex;
mod library;
mod limits;
mod literals;
mod machine;
mod messages;
mod options;
mod parse;
mod preprocess;
mod prove;
mod secure;
mod span;
mod symbol;
mod target;

use std::sync::Arc;
use std::thread;

use polykern_core::machine::Code;
use polykern_core::safety::SafeForm;
use polykern_core::{Error, Interface, MathMode, Result, error};

use self::analyse::Reach;
use self::emit::Emitted;
use self::lex::HeaderName;
use self::library::Library;
use self::messages::{Checked, Message, Messages, Reported};
pub use self::options::Options;
use self::parse::Items;
use self::preprocess::{Findings, Preprocessor};
pub use self::prove::Launches;
use self::span::SourceMap;
use self::symbol::{Interner, Symbol};
pub use self::target::{Output, Target};

/// The name of a global in CUDA code whose kernels [take the grid](polykern_core::KernelInfo::takes_grid).
pub const GRID_MARK: &str = "pk_kernels_take_the_grid";

/// A source or a header.
#[derive(Clone, Debug)]
pub struct File {
    /// The same for the same file.
    pub id: usize,
    /// The name in messages.
    pub name: String,
    /// Its content, with `\n` at the ends of its lines.
    pub text: Arc<str>,
}

/// Where headers come from.
pub trait Files: Send {
    /// The header that the file with the id `from` means by this name, if there is one.
    ///
    /// # Errors
    ///
    /// It exists and cannot be read. The compile then ends with this error.
    fn find(&mut self, name: HeaderName<'_>, from: Option<usize>) -> Result<Option<File>>;
}

/// No headers at all.
#[derive(Debug)]
pub struct NoFiles;

impl Files for NoFiles {
    fn find(&mut self, _name: HeaderName<'_>, _from: Option<usize>) -> Result<Option<File>> {
        Ok(None)
    }
}

/// What to compile.
#[derive(Debug)]
pub struct Request<'a> {
    /// The source.
    pub file: File,
    /// Whether it is in the portable dialect, and not plain OpenCL C.
    pub is_portable: bool,
    /// `#define` lines that come before it.
    pub defines: &'a str,
    /// The compiler's options.
    pub options: &'a Options,
    /// How floating-point arithmetic is compiled.
    pub math: MathMode,
    /// The one kernel to keep, if not all.
    pub only: Option<&'a str>,
    /// The launches for which to make the kernels' safe forms, in place of the kernels.
    pub safe: Option<Launches<'a>>,
}

/// A source in the target's language.
#[derive(Debug)]
#[non_exhaustive]
pub struct Translation {
    /// Text that needs no header.
    pub text: String,
    /// The options for the target's compiler.
    pub options: Vec<String>,
    /// The kernels, as they are in that text.
    pub interface: Interface,
    /// The warnings.
    pub log: String,
    /// If safe forms were asked for: each kernel's name, and its form or why the text has none.
    pub forms: Vec<(String, Result<SafeForm>)>,
    /// In place of the text, for a target that [has no compiler](Target::has_compiler).
    pub code: Option<Code>,
}

/// What came of a source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// An error in the source has the kind `Compile`, and its diagnostics.
    pub translation: Result<Translation>,
    /// Whether it tests `PK_CUDA` or its kin, under which it may use a compiler's whole language.
    pub asks_for_backend: bool,
    /// Whether it tests a macro that a driver's compiler may define otherwise than the front end.
    pub asks_for_compiler: bool,
    /// Whether it enables a vendor's extension or sub-groups, or is for OpenCL C 2.0 or later.
    pub asks_for_extensions: bool,
    /// Whether it calls the built-in `assert`, which no driver has.
    pub uses_assert: bool,
}

/// What the stages share.
struct Session {
    names: Interner,
    sources: SourceMap,
    messages: Messages,
    /// To guess from, for a name that is unknown.
    macro_names: Vec<Symbol>,
}

/// Where the dialects and the versions of OpenCL C differ.
#[derive(Clone, Copy)]
struct Rules {
    is_portable: bool,
    has_generic: bool,
    has_globals: bool,
    has_single_constants: bool,
    is_safe: bool,
}

/// Reads the built-in functions now. Otherwise the first compile does, which takes some milliseconds.
pub fn read_built_ins() {
    Library::get();
}

/// Checks a source, and writes it in the language of `target`.
pub fn compile(request: &Request<'_>, files: &mut dyn Files, target: &Target) -> Outcome {
    let builder = thread::Builder::new().name("polykern-lang".into()).stack_size(limits::STACK);
    thread::scope(|scope| {
        match builder.spawn_scoped(scope, || compile_here(request, files, target)) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(cause) => {
                let translation =
                    Err(error!(OutOfMemory, "cannot start a thread").caused_by(cause));
                Outcome {
                    translation,
                    asks_for_backend: false,
                    asks_for_compiler: false,
                    asks_for_extensions: false,
                    uses_assert: false,
                }
            }
        }
    })
}

fn compile_here(request: &Request<'_>, files: &mut dyn Files, target: &Target) -> Outcome {
    let library = Library::get();
    let mut session = Session::new(Interner::over(&library.names), library.sources.clone());
    let (mut preprocessor, mut tokens) =
        (Preprocessor::new(&mut session, files, library.macros.clone()), Vec::new());
    let read = (preprocessor.read_text("<built-in>", &target.macros(request), true, &mut tokens))
        .and_then(|()| {
            preprocessor.read_text(
                "<defines>",
                &[request.defines, &request.options.defines].concat(),
                false,
                &mut tokens,
            )
        })
        .and_then(|()| preprocessor.read_file(&request.file, &mut tokens));
    let (macros, Findings { tested, forbids_contraction, enables_extensions, failure }) =
        preprocessor.finish();
    session.macro_names = macros.iter().map(|(name, _)| name).collect();

    let (rules, mut uses_assert) = (request.options.rules(request), false);
    let program = read.and_then(|()| session.messages.check()).and_then(|()| {
        check::check(&mut session, Items::new(tokens, library.roles.clone()), target, rules)
    });
    if let (Ok(program), Some(lanes)) = (&program, target.driver_lanes)
        && analyse::exchanges_lanes(program, &session)
        && !analyse::fits_rows(program, &session, lanes)
    {
        return compile_here(request, files, &Target { driver_lanes: None, ..target.clone() });
    }
    let translation = program.and_then(|program| {
        let is_assert =
            |it: &ir::Function| it.is_built_in && session.names.text(it.name) == "assert";
        uses_assert = program.functions.ids().any(|id| is_assert(&program.functions[id]));
        session.translate(program, request, target, forbids_contraction)
    });
    let tested = || tested.iter().map(|&name| session.names.text(name));
    Outcome {
        asks_for_backend: tested().any(target::names_backend),
        asks_for_compiler: tested().any(target::belongs_to_compiler),
        uses_assert,
        asks_for_extensions: enables_extensions || rules.has_globals,
        translation: translation
            .map_err(|_| failure.unwrap_or_else(|| session.refusal(&request.file.name))),
    }
}

impl Session {
    fn new(names: Interner, sources: SourceMap) -> Self {
        Self { names, sources, messages: Messages::default(), macro_names: Vec::new() }
    }

    fn translate(
        &mut self,
        mut program: ir::Program,
        request: &Request<'_>,
        target: &Target,
        forbids_contraction: bool,
    ) -> Checked<Translation> {
        let mut reach =
            Reach::of(&program, self, target, Reach::kernels(&program, self, request.only))?;
        if request.options.has("-Werror") && !self.render().is_empty() {
            return Err(Reported);
        }
        let (mut forms, mut secured) = (Vec::new(), Vec::new());
        if let Some(launches) = request.safe {
            for &kernel in &reach.kernels {
                let name = self.names.text(program.functions[kernel].name).to_owned();
                let form = secure::secure(&mut program, self, target, kernel, launches).map(|it| {
                    secured.push((it.function, it.written));
                    it.form
                });
                forms.push((
                    name.clone(),
                    form.map_err(|reason| self.unsafe_because(&name, *reason)),
                ));
            }
            reach = Reach::of(&program, self, target, secured.iter().map(|it| it.0).collect())?;
        }
        let (emitted, code) = if target.is_machine {
            let may_fuse = !forbids_contraction && request.math != MathMode::Deterministic;
            let code = machine::assemble(&mut program, self, target, &reach.kernels, may_fuse);
            let name = |&it| self.names.text(program.functions[it].name).to_owned();
            let emitted =
                Emitted { symbols: reach.kernels.iter().map(name).collect(), ..Emitted::default() };
            (emitted, Some(code.map_err(|refusal| self.messages.add(*refusal))?))
        } else {
            (emit::emit(&program, self, &reach, target, forbids_contraction), None)
        };
        let mut interface = analyse::interface(&program, self, &reach, target, &emitted.symbols);
        for ((kernel, (_, written)), own) in interface
            .kernels
            .iter_mut()
            .zip(&secured)
            .zip(forms.iter().filter_map(|it| it.1.as_ref().ok()))
        {
            let count = kernel.args.len() - usize::from(!own.checks.is_empty());
            for (index, arg) in kernel.args[..count].iter_mut().enumerate() {
                arg.is_written = arg.is_written.map(|_| written.contains(&index));
            }
        }
        let mut options = request.options.for_compiler(request, target, forbids_contraction);
        options.extend(emitted.option.map(String::from));
        Ok(Translation {
            text: emitted.text,
            options,
            interface,
            forms,
            code,
            log: if request.options.has("-w") { String::new() } else { self.render() },
        })
    }

    fn render(&self) -> String {
        self.messages.render(&self.sources, &self.names)
    }

    fn unsafe_because(&self, kernel: &str, reason: Message) -> Error {
        let mut messages = Messages::default();
        messages.add(reason);
        let text = messages.render(&self.sources, &self.names);
        error!(
            Unsupported,
            "kernel `{kernel}` has no safe form, so only `launch` can run it:\n{text}"
        )
        .with_kernel(kernel)
        .with_diagnostics(messages.diagnostics(&self.sources))
    }

    fn refusal(&self, name: &str) -> Error {
        error!(Compile, "{name} does not compile:\n{}", self.render())
            .with_diagnostics(self.messages.diagnostics(&self.sources))
    }
}

/// `1 argument`, `2 arguments`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
