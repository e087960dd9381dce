//! The user's names, changed only where a target would take them for something else.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::ir::{Function, Id, Record, Variable};
use crate::library::Library;
use crate::symbol::{BySymbol, sym};

/// The words of C++, CUDA and later versions of OpenCL C.
const RESERVED: &str = "alignas alignof and and_eq asm assert bitand bitor catch char8_t char16_t char32_t class compl concept \
    const_cast consteval constexpr constinit co_await co_return co_yield decltype delete dynamic_cast errno explicit export friend \
    generic linux main mutable namespace new noexcept not not_eq nullptr offsetof operator or or_eq pipe pk printf protected public \
    queue_t reinterpret_cast requires static_assert static_cast stderr stdin stdout template this thread_local throw try typeid \
    typename unix using va_arg va_copy va_end va_list va_start virtual wchar_t xor xor_eq";

/// The C functions that CUDA declares beyond OpenCL's. A kernel has C linkage, and would clash.
const C_FUNCTIONS: &str = "abort clock clock64 cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv exit fdivide free j0 j1 jn labs llabs \
    llmax llmin llrint llround lrint lround malloc memcpy memset nearbyint norm norm3d norm4d normcdf normcdfinv rcbrt rhypot rnorm \
    rnorm3d rnorm4d saturate scalbln scalbn sincospi ullmax ullmin umax umin vprintf y0 y1 yn";

#[derive(Default)]
pub(super) struct Names {
    /// Those that are in scope.
    taken: FxHashSet<Rc<str>>,
    locals: Vec<Rc<str>>,
    /// Where each open block's locals start.
    blocks: Vec<usize>,
    /// The last number that each name has needed after it.
    numbers: FxHashMap<Rc<str>, usize>,
    harmless: BySymbol<Rc<str>>,
    variables: Vec<Option<Rc<str>>>,
    /// A kernel has a second name for when it is called.
    functions: FxHashMap<(Id<Function>, bool), Rc<str>>,
    pub(super) records: FxHashMap<Id<Record>, Rc<str>>,
}

type Words = LazyLock<FxHashSet<&'static str>>;

/// A name that no target has a use for. No two names give the same.
pub(super) fn harmless(name: &str) -> Cow<'_, str> {
    static WORDS: Words = LazyLock::new(|| RESERVED.split_whitespace().collect());

    let is_odd = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    if name.contains(is_odd) || ["__", "pk_", "cuda"].iter().any(|start| name.starts_with(start)) {
        let spell =
            |it: char| if is_odd(it) { format!("_{:x}_", u32::from(it)) } else { it.to_string() };
        format!("pk_own_{}", name.chars().map(spell).collect::<String>()).into()
    } else if name.ends_with('_') || WORDS.contains(name) || Library::get().claims(name) {
        format!("{name}_").into()
    } else {
        name.into()
    }
}

fn is_c_function(name: &str) -> bool {
    static WORDS: Words = LazyLock::new(|| C_FUNCTIONS.split_whitespace().collect());

    [name]
        .into_iter()
        .chain(name.strip_suffix('f'))
        .any(|it| WORDS.contains(it) || Library::get().claims(it))
}

impl Names {
    pub(super) fn enter(&mut self) {
        self.blocks.push(self.locals.len());
    }

    pub(super) fn leave(&mut self) {
        self.locals
            .drain(self.blocks.pop().unwrap_or(0)..)
            .for_each(|name| _ = self.taken.remove(&name));
    }

    /// `wanted`, with a number after it if it is in use.
    pub(super) fn claim(&mut self, wanted: Rc<str>) -> Rc<str> {
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}").into();
        }
        name
    }

    pub(super) fn of_variable(&self, id: Id<Variable>) -> &str {
        self.variables[id.index()].as_deref().expect("a variable is declared before its use")
    }

    pub(super) fn of_function(&self, id: Id<Function>, as_kernel: bool) -> &str {
        &self.functions[&(id, as_kernel)]
    }
}

impl Emitter<'_> {
    /// Names the functions and the statics. Gives the kernels' symbols.
    pub(super) fn name_everything(&mut self) -> Vec<String> {
        let (program, reach, texts) = (self.program, self.reach, &self.session.names);
        let mut symbols = Vec::new();
        self.names.variables = program.variables.ids().map(|_| None).collect();
        for &id in &reach.kernels {
            let name = texts.text(program.functions[id].name);
            let symbol = if self.is_cuda && is_c_function(name) {
                format!("{name}_").into()
            } else {
                harmless(name)
            };
            let symbol = self.names.claim(symbol.into());
            symbols.push(symbol.to_string());
            self.names.functions.insert((id, true), symbol);
        }
        for &id in reach.functions.iter().filter(|id| reach.callers.contains_key(id)) {
            let (function, name) = (&program.functions[id], texts.text(program.functions[id].name));
            let name = if function.is_built_in {
                format!("pk_{}", name.trim_start_matches("pk_")).into()
            } else {
                harmless(name)
            };
            let name = self.names.claim(name.into());
            self.names.functions.insert((id, false), name);
        }
        reach.statics.iter().for_each(|&id| _ = self.name_variable(id));
        symbols
    }

    fn name_variable(&mut self, id: Id<Variable>) -> Rc<str> {
        let wanted = match self.program.variables[id].name {
            sym::EMPTY => format!("pk_{}", id.index()).into(),
            name => self
                .names
                .harmless
                .slot(name)
                .get_or_insert_with(|| harmless(self.session.names.text(name)).into())
                .clone(),
        };
        let name = self.names.claim(wanted);
        self.names.variables[id.index()] = Some(name.clone());
        name
    }

    /// Gives a variable a name until the end of its block.
    pub(super) fn name_local(&mut self, id: Id<Variable>) -> Rc<str> {
        if self.program.variables[id].is_static {
            return self.names.of_variable(id).into();
        }
        let name = self.name_variable(id);
        self.names.locals.push(name.clone());
        name
    }
}
