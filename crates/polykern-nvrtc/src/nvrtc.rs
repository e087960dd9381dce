//! The NVRTC library, opened at run time.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr;

use libloading::Library;
use polykern_core::{Diagnostic, Error, ErrorKind, Result, error, function_table};

use crate::locate::children;

type Handle = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "system" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "system" fn(Handle, *mut u8) -> c_int;

const INVALID_OPTION: c_int = 5;
const COMPILATION: c_int = 6;

function_table! {
    Functions {
        nvrtcVersion(*mut c_int, *mut c_int);
        nvrtcGetErrorString(c_int) -> Text;
        nvrtcGetNumSupportedArchs(*mut c_int);
        nvrtcGetSupportedArchs(*mut c_int);
        nvrtcCreateProgram(*mut Handle, Text, Text, c_int, *const Text, *const Text);
        nvrtcDestroyProgram(*mut Handle);
        nvrtcAddNameExpression(Handle, Text);
        nvrtcCompileProgram(Handle, c_int, *const Text);
        nvrtcGetLoweredName(Handle, Text, *mut Text);
        nvrtcGetProgramLogSize(Handle, *mut usize);
        nvrtcGetProgramLog(Handle, *mut u8);
        nvrtcGetPTXSize(Handle, *mut usize);
        nvrtcGetPTX(Handle, *mut u8);
        nvrtcGetCUBINSize(Handle, *mut usize);
        nvrtcGetCUBIN(Handle, *mut u8);
    }
}

/// Calls an NVRTC function and checks its status.
macro_rules! call {
    ($functions:expr, $name:ident($($arg:expr),*)) => {
        $functions.check(stringify!($name), ($functions.$name)($($arg),*))
    };
}

impl Functions {
    fn check(&self, call: &'static str, status: c_int) -> Result<()> {
        let kind = match status {
            0 => return Ok(()),
            INVALID_OPTION | COMPILATION => ErrorKind::Compile,
            _ => ErrorKind::Driver,
        };
        // SAFETY: NVRTC has a static name for every status, unknown ones included.
        let name = unsafe { CStr::from_ptr((self.nvrtcGetErrorString)(status)) };
        Err(Error::from_driver(kind, call, status, name.to_string_lossy()))
    }
}

/// An open NVRTC.
#[derive(Debug)]
pub(crate) struct Nvrtc {
    functions: Functions,
    /// Major and minor.
    pub(crate) version: (u32, u32),
    /// The architectures that it compiles for.
    pub(crate) architectures: Vec<u32>,
}

/// What one build takes.
#[derive(Debug)]
pub(crate) struct Input<'a> {
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
    /// Names and texts.
    pub(crate) headers: &'a [(&'a str, &'a str)],
    pub(crate) instantiations: &'a [String],
    pub(crate) options: Vec<String>,
}

/// What one build gives.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) ptx: String,
    /// Empty if the build was for PTX.
    pub(crate) cubin: Vec<u8>,
    /// The symbol of each instantiation.
    pub(crate) symbols: Vec<String>,
    pub(crate) log: String,
}

impl Nvrtc {
    /// Opens a library, for good.
    pub(crate) fn open(path: &Path) -> Result<&'static Self> {
        let _span = tracing::debug_span!("open NVRTC", path = %path.display()).entered();
        let functions = load(path).map_err(|cause| {
            let detail = std::error::Error::source(&cause).unwrap_or(&cause);
            error!(Unavailable, "cannot use {} as NVRTC: {detail}", path.display())
                .with_source(cause)
        })?;

        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the pointers are to live integers, and the list has the length that NVRTC gave.
        let architectures = unsafe {
            call!(functions, nvrtcVersion(&mut major, &mut minor))?;
            call!(functions, nvrtcGetNumSupportedArchs(&mut count))?;
            let mut list = vec![0u32; count as usize];
            call!(functions, nvrtcGetSupportedArchs(list.as_mut_ptr().cast()))?;
            list
        };
        let nvrtc = Self { functions, version: (major as u32, minor as u32), architectures };
        Ok(Box::leak(Box::new(nvrtc)))
    }

    /// Compiles. The message of a `Compile` error is NVRTC's log.
    pub(crate) fn build(&self, input: &Input<'_>) -> Result<Output> {
        let api = &self.functions;
        let (name, text) = (c_string(input.name)?, c_string(input.text)?);
        let header_names = TextList::new(input.headers.iter().map(|header| header.0))?;
        let header_texts = TextList::new(input.headers.iter().map(|header| header.1))?;
        let options = TextList::new(input.options.iter().map(String::as_str))?;
        let expressions = TextList::new(input.instantiations.iter().map(String::as_str))?;

        let mut program = Program { api, handle: ptr::null_mut() };
        // SAFETY: every string ends in NUL and outlives the program, and the counts are the lists'.
        // A lowered name lives as long as the program does.
        unsafe {
            call!(
                api,
                nvrtcCreateProgram(
                    &mut program.handle,
                    text.as_ptr(),
                    name.as_ptr(),
                    header_names.count(),
                    header_texts.pointers.as_ptr(),
                    header_names.pointers.as_ptr()
                )
            )?;
            for &expression in &expressions.pointers {
                call!(api, nvrtcAddNameExpression(program.handle, expression))?;
            }
            let compiled = call!(
                api,
                nvrtcCompileProgram(program.handle, options.count(), options.pointers.as_ptr())
            );
            let log = program.text(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)?;
            if let Err(error) = compiled {
                let diagnostics = Diagnostic::from_log(&log);
                let error = if log.is_empty() { error } else { Error::new(error.kind(), log) };
                return Err(error.with_diagnostics(diagnostics));
            }

            let mut symbols = Vec::new();
            for &expression in &expressions.pointers {
                let mut symbol = ptr::null();
                call!(api, nvrtcGetLoweredName(program.handle, expression, &mut symbol))?;
                symbols.push(CStr::from_ptr(symbol).to_string_lossy().into_owned());
            }
            let ptx = program.text(api.nvrtcGetPTXSize, api.nvrtcGetPTX)?;
            let cubin = program.bytes(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)?;
            Ok(Output { ptx, cubin, symbols, log })
        }
    }
}

fn load(path: &Path) -> Result<Functions, libloading::Error> {
    // SAFETY: the user or the system put this library where NVRTC belongs, and compilers are
    // trusted.
    let open = |path: &Path| unsafe { Library::new(path) }.map(|it| &*Box::leak(Box::new(it)));
    // NVRTC opens its built-ins by bare name, and the wheels do not say where they are. Should this
    // fail, the first build reports it.
    let builtins = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };
    for path in children(path.parent().unwrap_or(path), builtins) {
        let _ = open(&path);
    }
    // SAFETY: the signatures are those of `nvrtc.h`.
    unsafe { Functions::find(open(path)?) }
}

struct Program<'a> {
    api: &'a Functions,
    handle: Handle,
}

impl Program<'_> {
    /// # Safety
    ///
    /// `size` gives the count of bytes that `get` writes.
    unsafe fn bytes(&self, size: GetSize, get: GetBytes) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the handle is live.
        self.api.check("nvrtcGet*Size", unsafe { size(self.handle, &mut length) })?;
        let mut bytes = vec![0; length];
        if length > 0 {
            // SAFETY: the caller vouches for the length.
            self.api.check("nvrtcGet*", unsafe { get(self.handle, bytes.as_mut_ptr()) })?;
        }
        Ok(bytes)
    }

    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes).
    unsafe fn text(&self, size: GetSize, get: GetBytes) -> Result<String> {
        // SAFETY: passed on to the caller.
        let bytes = unsafe { self.bytes(size, get) }?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n', ' ']).to_owned())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live or null, which NVRTC refuses, and is not used again.
        unsafe { (self.api.nvrtcDestroyProgram)(&mut self.handle) };
    }
}

/// A `const char* const*`.
struct TextList {
    pointers: Vec<Text>,
    _strings: Vec<CString>,
}

impl TextList {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let strings: Vec<_> = texts.map(c_string).collect::<Result<_>>()?;
        Ok(Self { pointers: strings.iter().map(|text| text.as_ptr()).collect(), _strings: strings })
    }

    fn count(&self) -> c_int {
        self.pointers.len().try_into().unwrap_or(c_int::MAX)
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|cause| {
        let line = text[..cause.nul_position()].rsplit('\n').next().unwrap_or_default();
        error!(Invalid, "a NUL character follows `{line}`")
    })
}
