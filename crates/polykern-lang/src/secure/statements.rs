//! Steps as statements again, with nothing in them that a compiler may take never to happen.

use super::Securing;
use super::checks::Fault;
use super::meeting::change_arguments;
use crate::flat::{Call, Label, Role, Step, StepKind};
use crate::ir::{
    BinaryOp, Block, Expr, ExprKind, Id, Loop, Object, Program, Scalar, Statement, StatementKind,
    Type, Variable,
};
use crate::prove::Proof;
use crate::symbol::Symbol;

type ExprId = Id<Expr>;

impl Securing<'_> {
    pub(super) fn statement(&self, kind: StatementKind) -> Statement {
        Statement { kind, span: self.span }
    }

    pub(super) fn assign(&mut self, place: ExprId, value: ExprId) -> Statement {
        let assignment = self.program.value(ExprKind::Assign(place, value), self.program[place].ty);
        self.statement(StatementKind::Expr(assignment))
    }

    pub(super) fn set(&mut self, variable: Id<Variable>, value: ExprId) -> Statement {
        let place = self.program.place_of(variable);
        self.assign(place, value)
    }

    fn name(&mut self, label: Label) -> Symbol {
        let name = if self.copy.labels.contains(&label) { "first_step" } else { "step" };
        self.session.names.intern(&format!("{name}{}", label.0))
    }

    /// A jump to `exit` leaves the innermost loop.
    pub(super) fn block(&mut self, steps: &[Step], exit: Option<Label>) -> Block {
        let mut out = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            self.span = step.span;
            let kind = match &step.kind {
                StepKind::If(test, yes, no) => StatementKind::If(
                    self.defined(*test),
                    self.block(yes, exit),
                    self.block(no, exit),
                ),
                StepKind::Loop { body, unroll, .. } => {
                    let next = steps.get(at + 1).and_then(|it| {
                        if let StepKind::Label(it) = it.kind { Some(it) } else { None }
                    });
                    let first_turns = self.first_turns(body, *unroll, next);
                    let rest = self.repetition(body, *unroll, next, first_turns.is_some());
                    out.extend(first_turns);
                    rest
                }
                StepKind::Jump(to) if exit == Some(*to) => StatementKind::Break,
                StepKind::Jump(to) => StatementKind::Goto(self.name(*to)),
                StepKind::Label(label) => StatementKind::Label(self.name(*label)),
                _ => {
                    out.extend(self.action(step));
                    if self.marks_barriers && step.role() == Some(Role::Barrier) {
                        out.push(self.mark());
                    }
                    continue;
                }
            };
            out.push(Statement { kind, span: step.span });
        }
        out
    }

    fn repetition(
        &mut self,
        steps: &[Step],
        unroll: Option<Option<u64>>,
        exit: Option<Label>,
        is_cold: bool,
    ) -> StatementKind {
        let test = steps.first().and_then(|first| first.loop_test(exit));
        let condition = test.map(|test| self.defined(test));
        let mut body = self.block(&steps[usize::from(test.is_some())..], exit);
        // A wild bound would keep it going for billions of turns.
        if is_cold && self.is_alone {
            let (has_fault, end) = (self.program.read(self.fault.check), self.name(self.end));
            let leave = vec![self.statement(StatementKind::Goto(end))];
            body.push(self.statement(StatementKind::If(has_fault, leave, Vec::new())));
        }
        repeat(condition, body, unroll)
    }

    fn action(&mut self, step: &Step) -> Block {
        match &step.kind {
            &StepKind::Set(place, value) => {
                let value = self.defined(value);
                vec![self.assign(place, value)]
            }
            StepKind::Clear(variable) => self.clear(*variable),
            StepKind::Load(result, access) => {
                self.checked(step, access, Some(*result), |this, place| {
                    let value = this.content(place);
                    vec![this.set(*result, value)]
                })
            }
            StepKind::Store(access, value) => {
                let value = self.defined(*value);
                self.checked(step, access, None, |this, place| vec![this.assign(place, value)])
            }
            &StepKind::Address { result, ref of, is_test } => {
                let inside = |this: &mut Self, memory| {
                    let is_real = !is_test || this.is_buffer(memory);
                    let address = if is_real {
                        this.address(of, memory)
                    } else {
                        this.program.integer(1, Type::SIZE)
                    };
                    vec![this.set(result, address)]
                };
                self.by_origin(of, inside, |this| vec![this.set(result, of.pointer.offset)])
            }
            &StepKind::Divide(result, operation) => self.divide(result, operation),
            StepKind::Call(call) if call.role == Role::SharedCopy => Vec::new(),
            StepKind::Call(call) => match &call.access {
                None => self.call(call, None),
                Some(access) => self
                    .checked(step, access, call.result, |this, place| this.call(call, Some(place))),
            },
            &StepKind::Fail { problem, index, len, image } => {
                let argument = self.flat.parameters.iter().position(|&it| Some(it) == image);
                let memory = image.map(|it| {
                    (self.session.names.text(self.program.variables[it].name).to_owned(), argument)
                });
                self.note(Fault { problem, index, len, memory, scale: 1 })
            }
            &StepKind::Vote(result, vote) => self.vote(result, vote),
            StepKind::If(..) | StepKind::Loop { .. } | StepKind::Jump(_) | StepKind::Label(_) => {
                unreachable!("it is no action")
            }
        }
    }

    fn call(&mut self, call: &Call, place: Option<ExprId>) -> Block {
        let mut own = Call { expr: self.defined(call.expr), access: None, ..*call };
        change_arguments(self.program, &mut own, |program, _, old| {
            match place.filter(|_| program[old].ty.is_pointer()) {
                Some(place) => {
                    let address = address_of(program, place);
                    program.convert(address, program[old].ty)
                }
                None => old,
            }
        });
        vec![match call.result {
            Some(result) => self.set(result, own.expr),
            None => self.statement(StatementKind::Expr(own.expr)),
        }]
    }

    /// A `bool` in memory can hold any byte.
    fn content(&mut self, place: ExprId) -> ExprId {
        let program = &mut *self.program;
        if program[place].ty != Type::BOOL {
            return program.load(place);
        }
        let byte = Object {
            ty: Type::Number(Scalar::UChar, 1),
            qualifiers: program[place].place.unwrap_or_default(),
        };
        let (address, pointer) = (address_of(program, place), program.types.pointer_to(byte));
        let element = ExprKind::Element(program.convert(address, pointer), None);
        let place = program.place(element, byte.ty, byte.qualifiers);
        let byte = program.load(place);
        program.convert(byte, Type::BOOL)
    }

    /// The place that a field of a variable is read from.
    fn place_behind(&mut self, id: ExprId) -> Option<ExprId> {
        let Expr { ref kind, ty, place, .. } = self.program[id];
        match *kind {
            _ if place.is_some() => Some(id),
            ExprKind::Load(place) => Some(place),
            ExprKind::Field(whole, index) => {
                let whole = self.place_behind(whole)?;
                Some(self.program.place(ExprKind::Field(whole, index), ty, Default::default()))
            }
            _ => None,
        }
    }

    /// The same value, with each signed operation that may overflow made to wrap.
    pub(super) fn defined(&mut self, id: ExprId) -> ExprId {
        use BinaryOp::{Add, Multiply, ShiftLeft, Subtract};

        let Expr { ref kind, ty, place, .. } = self.program[id];
        let kind = kind.clone();
        if place.is_some() || self.program.variable_read(id).is_some() {
            return id;
        } else if let Some(place) = (ty == Type::BOOL).then(|| self.place_behind(id)).flatten() {
            return self.content(place);
        }
        let kind = Program::map_operands(kind, |operand| self.defined(operand));
        let may_overflow = matches!(
            kind,
            ExprKind::Binary(Add | Subtract | Multiply | ShiftLeft, ..) | ExprKind::Negate(_)
        ) && matches!(ty.scalar(), Some(Scalar::Int | Scalar::Long))
            && !self.proofs.has(Proof::NoOverflow(id));
        let (program, unsigned) = (&mut *self.program, ty.map(Scalar::unsigned));
        if !may_overflow {
            return program.value(kind, ty);
        }
        let cast = |program: &mut Program, value, to: Type| {
            if to.lanes() == 1 {
                program.convert(value, to)
            } else {
                program.value(ExprKind::Bitcast(value), to)
            }
        };
        let kind = Program::map_operands(kind, |operand| cast(program, operand, unsigned));
        let wrapped = program.value(kind, unsigned);
        cast(program, wrapped, ty)
    }
}

pub(super) fn repeat(
    condition: Option<ExprId>,
    body: Block,
    unroll: Option<Option<u64>>,
) -> StatementKind {
    let (start, step, tests_last) = (Vec::new(), None, false);
    StatementKind::Loop(Box::new(Loop { start, condition, step, body, tests_last, unroll }))
}

fn address_of(program: &mut Program, place: ExprId) -> ExprId {
    if let ExprKind::Element(pointer, None) = program[place].kind {
        return pointer;
    }
    let pointer = program.types.pointer_to(Object {
        ty: program[place].ty,
        qualifiers: program[place].place.unwrap_or_default(),
    });
    program.value(ExprKind::Address(place), pointer)
}
