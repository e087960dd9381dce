//! A kernel's safe form: code in which no access leaves its memory, and all meet at each barrier.
//!
//! A failed access is skipped, and a read gives zero. The work item notes its first fault in
//! variables and reports it when it ends, so that loops still unroll and barriers still meet.

mod checks;
mod endless;
mod joins;
mod meeting;
mod outline;
mod splitting;
mod statements;
mod uniformity;
mod zeroing;

use std::hash::BuildHasher;

use polykern_core::safety::{Check, Input, SafeForm};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::flat::{Flat, Label, Purpose, Role, Step, StepKind, any_step, flatten};
use crate::ir::{
    BinaryOp, Block, Expr, Function, Helper, Id, Object, Program, Qualifiers, Scalar, Space,
    StatementKind, Type, Variable,
};
use crate::messages::Message;
use crate::prove::{Launches, Proof, Proofs, prove};
use crate::span::Span;
use crate::{Session, Target, limits};

pub(crate) struct Secured {
    /// A new kernel, of the same name.
    pub(crate) function: Id<Function>,
    pub(crate) form: SafeForm,
    /// The parameters that it writes through.
    pub(crate) written: Vec<usize>,
}

struct Securing<'a> {
    program: &'a mut Program,
    session: &'a mut Session,
    target: &'a Target,
    flat: Flat,
    proofs: Proofs,
    /// The last label.
    end: Label,
    fault: FaultVariables,
    /// Each with its number.
    checks: FxHashMap<Check, usize>,
    hidden: Vec<(Input, Id<Variable>)>,
    /// Where votes are cast, and the count of them.
    ballots: Option<[Id<Variable>; 2]>,
    copy: splitting::FirstTurns,
    /// Whether a work item may end at any time, as no other waits for it.
    is_alone: bool,
    /// Whether no two barriers may look alike, as in [`joins`].
    marks_barriers: bool,
    /// That of the step in hand.
    span: Span,
}

#[derive(Clone, Copy)]
struct FaultVariables {
    /// Zero is none.
    check: Id<Variable>,
    index: Id<Variable>,
    len: Id<Variable>,
}

/// The error says why there is none.
pub(crate) fn secure(
    program: &mut Program,
    session: &mut Session,
    target: &Target,
    kernel: Id<Function>,
    launches: Launches<'_>,
) -> Result<Secured, Box<Message>> {
    let mut flat = flatten(program, session, target, kernel, Purpose::SafeForm)?;
    let (span, private_bytes) = (program.functions[kernel].span, private_bytes(program, &flat)?);
    let end = flat.new_label();
    flat.steps.push(Step { kind: StepKind::Label(end), span });
    let is_typical = matches!(launches, Launches::Typical);
    let proofs = prove(program, session, target, &flat, launches);

    let [check, index, len] =
        [("fault", Type::UINT), ("fault_index", Type::LONG), ("fault_len", Type::SIZE)].map(
            |(name, ty)| program.new_variable(session.names.intern(name), Object::private(ty)),
        );
    let (fault, checks) = (FaultVariables { check, index, len }, FxHashMap::default());
    let is_alone = !any_step(&flat.steps, |it| it.meets() || it.role() == Some(Role::Shuffle));
    let mut securing = Securing {
        program,
        session,
        target,
        flat,
        proofs,
        end,
        fault,
        checks,
        hidden: Vec::new(),
        ballots: None,
        copy: Default::default(),
        is_alone,
        marks_barriers: false,
        span,
    };
    let plan = securing.plan_meetings()?;
    securing.expect_whole_copies(&plan)?;
    securing.bound_loops(&plan, is_typical);
    if target.is_cpu {
        securing.separate_joins(&securing.plan_meetings()?);
    }
    securing.make_all_meet(&securing.plan_meetings()?);
    Ok(securing.finish(private_bytes))
}

fn private_bytes(program: &Program, flat: &Flat) -> Result<u64, Box<Message>> {
    let size = |id: &Id<Variable>| {
        let Object { ty, qualifiers } = program.variables[*id].object;
        // Anything smaller lives in registers.
        let least = match ty {
            Type::Array(_) => 64,
            Type::Record(_) => 256,
            _ => return 0,
        };
        program
            .types
            .size(ty)
            .filter(|&it| qualifiers.space == Space::Private && it >= least)
            .unwrap_or(0)
    };
    let bytes = flat.variables.iter().map(size).sum();
    if bytes > limits::PRIVATE {
        let largest =
            flat.variables.iter().max_by_key(|it| size(it)).map(|&it| program.variables[it].span);
        let span = largest
            .filter(|&it| it != Span::default())
            .unwrap_or(program.functions[flat.kernel].span);
        let reason = format!(
            "a work item has {bytes} bytes of its own, which is over the limit of {} KiB",
            limits::PRIVATE >> 10
        );
        return Err(Box::new(Message::error(span, reason).help("keep them in a buffer")));
    }
    Ok(bytes)
}

impl Securing<'_> {
    fn variable(&mut self, name: &str, ty: Type) -> Id<Variable> {
        let variable =
            self.program.new_variable(self.session.names.intern(name), Object::private(ty));
        self.flat.variables.push(variable);
        variable
    }

    /// A number that the launch passes.
    fn hidden(&mut self, input: Input) -> Id<Expr> {
        let known = self.hidden.iter().find(|it| it.0 == input).map(|it| it.1);
        let variable = known.unwrap_or_else(|| {
            let (Input::Len(argument) | Input::Start(argument)) = input else {
                unreachable!("nothing else is passed")
            };
            let of = self
                .session
                .names
                .text(self.program.variables[self.flat.parameters[usize::from(argument)]].name);
            let name =
                format!("{}_of_{of}", if input == Input::Len(argument) { "len" } else { "start" });
            let variable = self
                .program
                .new_variable(self.session.names.intern(&name), Object::private(Type::SIZE));
            self.hidden.push((input, variable));
            variable
        });
        self.program.read(variable)
    }

    /// Moves each pointer from the start of its allocation to that of its view.
    fn find_views(&mut self) -> Block {
        let is_moved = |&it: &usize| {
            self.target.passes_starts()
                && self.is_buffer(it)
                && !self.proofs.has(Proof::AtStart(it))
        };
        let (moved, mut out) =
            (Vec::from_iter((0..self.flat.memories.len()).filter(is_moved)), Vec::new());
        for memory in moved {
            let (own, program) = (&self.flat.memories[memory], &mut *self.program);
            let (variable, argument) = (own.variable, own.argument.unwrap_or_default() as u16);
            if own.space == Space::Constant {
                let qualifiers =
                    Qualifiers { space: Space::Global, is_const: true, is_volatile: false };
                program.variables[variable].object.ty =
                    program.types.pointer_to(Object { ty: own.element, qualifiers });
            }
            let (bytes, start) = (
                self.base(memory, Type::Number(Scalar::Char, 1), false),
                self.hidden(Input::Start(argument)),
            );
            let view = self.program.binary(BinaryOp::Add, bytes, start);
            let view = self.program.convert(view, self.program.variables[variable].object.ty);
            out.push(self.set(variable, view));
        }
        out
    }

    fn finish(mut self, private_bytes: u64) -> Secured {
        let (span, steps) = (self.span, std::mem::take(&mut self.flat.steps));
        let (mut body, work) = (self.find_views(), self.block(&steps, None));
        self.span = span;
        // A machine zeroes it by itself, and so can tell which parts the kernel has written.
        if !self.target.is_machine {
            body.extend(self.zero_local_memory());
        }

        let mut checks = Vec::from_iter(std::mem::take(&mut self.checks));
        checks.sort_by_key(|it| it.1);
        let checks = Vec::from_iter(checks.into_iter().map(|it| it.0));
        let name = self.session.names.text(self.program.functions[self.flat.kernel].name);
        let tag = (FxBuildHasher.hash_one((name, &checks)) >> 16) as u32 | 1;
        let mut parameters = self.flat.parameters.clone();
        parameters.extend(self.hidden.iter().map(|it| it.1));
        if checks.is_empty() {
            body.extend(work);
        } else {
            let (report, first, last) = self.reporting(tag);
            parameters.push(report);
            body.extend(first.into_iter().chain(work).chain(last));
        }

        let Self { program, flat, proofs: Proofs { conditions, requirements, .. }, hidden, .. } =
            self;
        let local = flat
            .variables
            .iter()
            .map(|&it| program.variables[it].object)
            .filter(|it| it.qualifiers.space == Space::Local);
        let local_bytes =
            local.map(|it| program.types.size(it.ty).unwrap_or(0).next_multiple_of(16)).sum();
        let function = Function {
            parameters,
            body: Some(body),
            outermost: flat.variables,
            has_labels: true,
            kernel: program.functions[flat.kernel].kernel.clone(),
            ..program.functions[flat.kernel]
        };
        let hidden = hidden.into_iter().map(|it| it.0).collect();
        Secured {
            function: program.functions.add(function),
            form: SafeForm {
                conditions,
                requirements,
                checks,
                hidden,
                tag,
                private_bytes,
                local_bytes,
            },
            written: flat
                .memories
                .iter()
                .filter(|it| it.is_written)
                .filter_map(|it| it.argument)
                .collect(),
        }
    }

    /// The parameter for the report, and the kernel's first and last statements.
    fn reporting(&mut self, tag: u32) -> (Id<Variable>, Block, Block) {
        let (FaultVariables { check, index, len }, program) = (self.fault, &mut *self.program);
        self.flat.variables.extend([check, index, len]);
        let object = program.variables
            [program.functions[program.helpers[Helper::Report as usize]].parameters[0]]
            .object;
        let report = program.new_variable(self.session.names.intern("report"), object);
        let [to, has_fault, at, of] = [report, check, index, len].map(|it| program.read(it));
        let tag = program.integer(tag.into(), Type::UINT);
        let call = program.call(Helper::Report, &[to, tag, has_fault, at, of]);
        let last = StatementKind::If(
            has_fault,
            vec![self.statement(StatementKind::Expr(call))],
            Vec::new(),
        );
        (
            report,
            [check, index, len].into_iter().flat_map(|it| self.clear(it)).collect(),
            vec![self.statement(last)],
        )
    }
}
