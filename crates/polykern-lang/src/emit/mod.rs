//! Prints the IR as CUDA C++, HIP or OpenCL C.

mod cuda;
mod expressions;
mod names;
mod statements;
mod types;

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::cuda::Helper;
use self::names::Names;
use crate::analyse::{Reach, exchanges_lanes};
use crate::ir::{
    Function, Id, Object, Program, Record, Space, StatementKind, Type, Variable, string_literal,
};
use crate::span::{Location, Span};
use crate::{GRID_MARK, Output, Session, Target};

#[derive(Default)]
pub(crate) struct Emitted {
    pub(crate) text: String,
    /// The kernels' names in it.
    pub(crate) symbols: Vec<String>,
    /// An option that its compiler needs.
    pub(crate) option: Option<&'static str>,
}

struct Emitter<'a> {
    program: &'a Program,
    session: &'a Session,
    reach: &'a Reach,
    target: &'a Target,
    /// Whether the language is C++, which has no vectors, address spaces or `half`.
    is_cuda: bool,
    names: Names,
    /// In the order in which they were met.
    named_records: Vec<Id<Record>>,
    out: String,
    indent: usize,
    /// Where the compiler takes the present line to be.
    position: Option<Location<'a>>,
    function: Option<&'a Function>,
    /// What the code needs ahead of it, each piece once and after those that it needs itself.
    support: String,
    supported: FxHashSet<String>,
    helpers: FxHashMap<(Helper<'a>, Type), Rc<str>>,
    /// What goes before and after a name to declare it.
    affixes: FxHashMap<Object, Rc<[String; 2]>>,
    option: Option<&'static str>,
}

macro_rules! put {
    ($emitter:ident, $($format:tt)+) => { { _ = write!($emitter.out, $($format)+); } };
}
use put;

pub(crate) fn emit(
    program: &Program,
    session: &Session,
    reach: &Reach,
    target: &Target,
    forbids_contraction: bool,
) -> Emitted {
    let mut emitter = Emitter {
        program,
        session,
        reach,
        target,
        is_cuda: target.output != Output::OpenCl,
        names: Names::default(),
        named_records: Vec::new(),
        out: String::new(),
        indent: 0,
        position: None,
        function: None,
        support: String::new(),
        supported: FxHashSet::default(),
        helpers: FxHashMap::default(),
        affixes: FxHashMap::default(),
        option: (program.is_generic && target.output == Output::OpenCl).then_some("-cl-std=CL2.0"),
    };
    let symbols = emitter.name_everything();
    emitter.program_text();
    let records = emitter.records();

    let Emitter { support, out, option, .. } = emitter;
    let text = if target.output == Output::OpenCl {
        let extensions: String = target
            .extensions()
            .map(|it| format!("#pragma OPENCL EXTENSION {it} : enable\n"))
            .collect();
        [
            &*extensions,
            if forbids_contraction { polykern_kernels_cl::DETERMINISTIC_PRAGMA } else { "" },
            &support,
            &records,
            &out,
        ]
        .concat()
    } else {
        // In a namespace, the user's names hide CUDA's own.
        let mark =
            if target.has_grid { format!("__device__ char {GRID_MARK};\n") } else { String::new() };
        format!("{mark}namespace pk {{\n\n{support}{records}{out}\n}}\n")
    };
    Emitted { text, symbols, option }
}

impl<'a> Emitter<'a> {
    fn program_text(&mut self) {
        let (program, reach) = (self.program, self.reach);
        for &id in &reach.statics {
            self.newline();
            self.out += if self.is_cuda { "static __device__ " } else { "" };
            self.declaration(id, program.variables[id].value);
            self.out += ";";
        }
        for &id in reach.functions.iter().filter(|id| reach.callers.contains_key(id)) {
            self.newline();
            self.names.enter();
            self.head(id, false);
            self.names.leave();
            self.out += ";";
        }
        // The built-ins come first, as no `#line` applies to them.
        for is_built_in in [true, false] {
            for &id in reach
                .functions
                .iter()
                .filter(|&&id| program.functions[id].is_built_in == is_built_in)
            {
                let function = &program.functions[id];
                if function.kernel.is_none() || reach.callers.contains_key(&id) {
                    self.definition(id, false);
                }
                if reach.kernels.binary_search_by_key(&id.index(), |it| it.index()).is_ok() {
                    self.definition(id, true);
                }
            }
        }
        self.out += "\n";
    }

    /// A kernel that is also called is written twice, once as a plain function.
    fn definition(&mut self, id: Id<Function>, as_kernel: bool) {
        let function = &self.program.functions[id];
        let body = function.body.as_deref().unwrap_or_default();
        self.function = Some(function);
        self.newline();
        self.start_line(function.span);
        self.names.enter();
        self.head(id, as_kernel);
        self.out += " {";
        self.indent += 1;
        if as_kernel && self.is_cuda {
            self.find_local_arguments(function);
        }
        for &variable in &function.outermost {
            self.out += " ";
            self.declaration(variable, None);
            self.out += ";";
        }
        self.statements(body);
        // C++ takes it that no call gets to the end of such a function.
        if self.is_cuda
            && function.result != Type::Void
            && !body.last().is_some_and(|it| matches!(it.kind, StatementKind::Return(_)))
        {
            self.out += " return {};";
        }
        self.indent -= 1;
        self.newline();
        self.out += "}";
        self.names.leave();
    }

    fn head(&mut self, id: Id<Function>, as_kernel: bool) {
        let function = &self.program.functions[id];
        let kernel = function.kernel.as_ref().filter(|_| as_kernel);
        self.out += match (self.is_cuda, function.inlines) {
            (true, _) if as_kernel => "extern \"C\" __global__ ",
            (false, _) if as_kernel => "__kernel ",
            (true, None) => "static __device__ ",
            (true, Some(false)) => "static __device__ __noinline__ ",
            (true, Some(true)) => "static __device__ __forceinline__ ",
            (false, None) => "static ",
            (false, Some(false)) => "static __attribute__((noinline)) ",
            (false, Some(true)) => "static inline __attribute__((always_inline)) ",
        };
        let [before, after] = &*self.affixes(Object::private(function.result));
        self.out += before;
        match kernel.map(|it| (it.bounds(), it.group_size)) {
            Some((bounds, _)) if self.is_cuda && !bounds.is_empty() => {
                put!(
                    self,
                    "__launch_bounds__({}) ",
                    Vec::from_iter(bounds.iter().map(u64::to_string)).join(", ")
                );
            }
            Some((_, Some([x, y, z]))) => {
                put!(self, "__attribute__((reqd_work_group_size({x}, {y}, {z}))) ")
            }
            _ => {}
        }
        if let Some(lanes) = self.target.driver_lanes
            && as_kernel
            && exchanges_lanes(self.program, self.session)
        {
            put!(self, "__attribute__((intel_reqd_sub_group_size({lanes}))) ");
        }
        self.out.extend([self.names.of_function(id, as_kernel), "("]);
        let mut separator = "";
        for &parameter in &function.parameters {
            self.out += std::mem::replace(&mut separator, ", ");
            let name = self.name_local(parameter);
            match self.is_local_pointer(parameter) && as_kernel && self.is_cuda {
                true => put!(self, "unsigned pk_offset_{name}"),
                false => self.variable(parameter, &name),
            }
        }
        if self.reach.needs_grid.contains(&id) {
            self.out += std::mem::replace(&mut separator, ", ");
            self.declare(
                Object::private(self.program.types.library_record("pk_grid")),
                &["pk_launch"],
            );
        }
        self.out.extend([if separator.is_empty() { "void)" } else { ")" }, after]);
    }

    fn is_local_pointer(&self, id: Id<Variable>) -> bool {
        self.program
            .types
            .pointee(self.program.variables[id].object.ty)
            .is_some_and(|it| it.qualifiers.space == Space::Local)
    }

    /// On CUDA, each is an offset into the kernel's one dynamic array.
    fn find_local_arguments(&mut self, kernel: &Function) {
        for &parameter in &kernel.parameters {
            if self.is_local_pointer(parameter) {
                self.support("pk_local_memory", |_| "extern __shared__ __attribute__((aligned(16))) unsigned char pk_local_memory[];".into());
                let name = self.names.of_variable(parameter).to_owned();
                let ty = self.type_name(self.program.variables[parameter].object.ty);
                self.out += " ";
                self.variable(parameter, &name);
                put!(self, " = ({ty})(pk_local_memory + pk_offset_{name});");
            }
        }
    }

    /// Has `text` come ahead of the code, unless something has under this key. Gives the key.
    fn support(
        &mut self,
        key: impl Into<String>,
        text: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let key = key.into();
        if !self.supported.contains(&key) {
            self.supported.insert(key.clone());
            let text = text(self);
            self.support.extend([&text, "\n"]);
        }
        key
    }

    fn newline(&mut self) {
        const INDENT: &str = "                                                ";

        self.out.push('\n');
        self.out += &INDENT[..INDENT.len().min(4 * self.indent)];
        self.position.iter_mut().for_each(|position| position.line += 1);
    }

    /// Starts a line that debuggers and profilers take for the one at `span`.
    fn start_line(&mut self, span: Span) {
        if let Some(wanted) = self.session.sources.locate(span).filter(|it| it.line > 0) {
            let before = Location { line: wanted.line - 1, ..wanted };
            match self.position.replace(before) {
                Some(known) if known == before => {}
                Some(known) if known.file == wanted.file => put!(self, "\n#line {}", wanted.line),
                _ => {
                    put!(self, "\n#line {} {}", wanted.line, string_literal(wanted.file.as_bytes()))
                }
            }
        }
        self.newline();
    }
}
