//! The user's names, changed only where a target would take them for something else.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::ir::{Function, Id, Record, Variable};
use crate::library::Library;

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
    taken: FxHashSet<String>,
    locals: Vec<Vec<String>>,
    /// The last number that each name has needed after it.
    numbers: FxHashMap<String, usize>,
    variables: FxHashMap<Id<Variable>, String>,
    /// A kernel has a second name for when it is called.
    functions: FxHashMap<(Id<Function>, bool), String>,
    pub(super) records: FxHashMap<Id<Record>, String>,
}

fn is_reserved(name: &str) -> bool {
    static SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| RESERVED.split_whitespace().collect());
    SET.contains(name)
}

/// A name that no target has a use for. No two names give the same.
pub(super) fn harmless(name: &str) -> String {
    let is_odd = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    if name.contains(is_odd) || ["__", "pk_", "cuda"].iter().any(|start| name.starts_with(start)) {
        let spell =
            |it: char| if is_odd(it) { format!("_{:x}_", u32::from(it)) } else { it.to_string() };
        format!("pk_own_{}", name.chars().map(spell).collect::<String>())
    } else if name.ends_with('_') || is_reserved(name) || Library::get().claims(name) {
        format!("{name}_")
    } else {
        name.to_owned()
    }
}

impl Names {
    pub(super) fn enter(&mut self) {
        self.locals.push(Vec::new());
    }

    pub(super) fn leave(&mut self) {
        self.locals.pop().iter().flatten().for_each(|name| _ = self.taken.remove(name));
    }

    /// `wanted`, with a number after it if it is in use.
    pub(super) fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }

    pub(super) fn of_variable(&self, id: Id<Variable>) -> &str {
        &self.variables[&id]
    }

    pub(super) fn of_function(&self, id: Id<Function>, as_kernel: bool) -> &str {
        &self.functions[&(id, as_kernel)]
    }
}

impl Emitter<'_> {
    /// Names the functions and the statics. Gives the kernels' symbols.
    pub(super) fn name_everything(&mut self) -> Vec<String> {
        let (program, reach, text) = (self.program, self.reach, |it| self.session.names.text(it));
        let mut symbols = Vec::new();
        for &id in &reach.kernels {
            let name = text(program.functions[id].name);
            let is_c = |name: &str| {
                C_FUNCTIONS.split_whitespace().any(|it| it == name) || Library::get().claims(name)
            };
            let clashes = self.is_cuda && (is_c(name) || name.strip_suffix('f').is_some_and(is_c));
            symbols.push(self.names.claim(if clashes {
                format!("{name}_")
            } else {
                harmless(name)
            }));
            self.names.functions.extend(symbols.last().map(|symbol| ((id, true), symbol.clone())));
        }
        for &id in reach.functions.iter().filter(|id| reach.callers.contains_key(id)) {
            let function = &program.functions[id];
            let name = text(function.name);
            let name = self.names.claim(if function.is_built_in {
                format!("pk_{}", name.trim_start_matches("pk_"))
            } else {
                harmless(name)
            });
            self.names.functions.insert((id, false), name);
        }
        for &id in &reach.statics {
            let name = self.names.claim(self.wanted_for(id));
            self.names.variables.insert(id, name);
        }
        symbols
    }

    fn wanted_for(&self, id: Id<Variable>) -> String {
        match self.session.names.text(self.program.variables[id].name) {
            "" => format!("pk_{}", id.index()),
            name => harmless(name),
        }
    }

    /// Gives a variable a name until the end of its block.
    pub(super) fn name_local(&mut self, id: Id<Variable>) -> String {
        if self.program.variables[id].is_static {
            return self.names.of_variable(id).to_owned();
        }
        let name = self.names.claim(self.wanted_for(id));
        self.names.locals.last_mut().into_iter().for_each(|locals| locals.push(name.clone()));
        self.names.variables.insert(id, name.clone());
        name
    }
}
