//! Accesses and divisions, behind the checks that they still need.

use polykern_core::Problem;
use polykern_core::safety::{Check, Input};

use super::Securing;
use crate::flat::{Access, Extent, Part, Role, Step, StepKind};
use crate::ir::{
    BinaryOp, Block, Expr, ExprKind, Helper, Id, Object, Qualifiers, Scalar, Space, StatementKind,
    Type, Variable,
};
use crate::prove::Proof;

type ExprId = Id<Expr>;

/// A condition, and what is reported if it does not hold.
struct Demand {
    holds: ExprId,
    fault: Fault,
}

pub(super) struct Fault {
    pub(super) problem: Problem,
    pub(super) index: ExprId,
    pub(super) len: ExprId,
    /// Its name and its parameter.
    pub(super) memory: Option<(String, Option<usize>)>,
    pub(super) scale: u64,
}

impl Securing<'_> {
    pub(super) fn keeps_check(&self, step: &Step) -> bool {
        let has = |proof| self.proofs.has(proof);
        match (&step.kind, step.access()) {
            (StepKind::Fail { .. }, _) => true,
            (StepKind::Divide(_, operation), _) => !has(Proof::NoOverflow(*operation)),
            (StepKind::Address { .. }, _) | (_, None) => false,
            (kind, Some(access)) => {
                let is_allowed = |it: usize| {
                    matches!(kind, StepKind::Load(..))
                        || access.initialises
                        || !self.flat.memories[it].is_const
                };
                let is_proved = |it| {
                    has(Proof::Inside(access.id, it))
                        && has(Proof::Aligned(access.id, it))
                        && is_allowed(it)
                };
                let mut fields = 1..access.extents(&self.program.types).len();
                has(Proof::Reached(access.id))
                    && !(self.only_origin(access).is_some_and(is_proved)
                        && fields.all(|at| has(Proof::InsideField(access.id, at))))
            }
        }
    }

    pub(super) fn only_origin(&self, access: &Access) -> Option<usize> {
        access.origins.iter().copied().find(|&it| self.proofs.has(Proof::Origin(access.id, it + 1)))
    }

    /// What `inside` gives for the memory that the pointer has, or else `nowhere`.
    pub(super) fn by_origin(
        &mut self,
        access: &Access,
        mut inside: impl FnMut(&mut Self, usize) -> Block,
        nowhere: impl FnOnce(&mut Self) -> Block,
    ) -> Block {
        if let Some(only) = self.only_origin(access) {
            return inside(self, only);
        }
        let last = nowhere(self);
        access.origins.iter().rev().fold(last, |others, &memory| {
            let (is_it, own) = (
                self.program.binary_with(BinaryOp::Equal, access.pointer.origin, memory as u64 + 1),
                inside(self, memory),
            );
            vec![self.statement(StatementKind::If(is_it, own, others))]
        })
    }

    /// `act` gets the place. If a check fails it is left out, and `result` becomes zero.
    pub(super) fn checked(
        &mut self,
        step: &Step,
        access: &Access,
        result: Option<Id<Variable>>,
        mut act: impl FnMut(&mut Self, ExprId) -> Block,
    ) -> Block {
        if !self.proofs.has(Proof::Reached(access.id)) {
            return Vec::new();
        }
        let problem =
            if matches!(step.kind, StepKind::Load(..)) { Problem::Read } else { Problem::Write };
        let is_per_item = matches!(step.role(), Some(Role::Combine(_)));
        let fail = |this: &mut Self, fault| {
            let cleared = result.map(|it| this.clear(it)).unwrap_or_default();
            cleared.into_iter().chain(this.note(fault)).collect()
        };
        let inside = |this: &mut Self, memory: usize| {
            if problem == Problem::Write
                && this.flat.memories[memory].is_const
                && !access.initialises
            {
                let first = access.extents(&this.program.types).swap_remove(0);
                let fault = this.inside(access, memory, &first, Problem::WriteToConst, false).fault;
                return fail(this, fault);
            }
            let place = this.place(access, memory);
            let (demands, action) =
                (this.demands(access, memory, problem, is_per_item), act(this, place));
            demands.into_iter().rev().fold(action, |action, Demand { holds, fault }| {
                let otherwise = fail(this, fault);
                vec![this.statement(StatementKind::If(holds, action, otherwise))]
            })
        };
        self.by_origin(access, inside, |this| {
            let fault = this.plain_fault(Problem::NullPointer);
            fail(this, fault)
        })
    }

    fn plain_fault(&mut self, problem: Problem) -> Fault {
        let zero = self.program.zero(Type::INT);
        Fault { problem, index: zero, len: zero, memory: None, scale: 1 }
    }

    fn demands(
        &mut self,
        access: &Access,
        memory: usize,
        problem: Problem,
        is_per_item: bool,
    ) -> Vec<Demand> {
        let (extents, mut demands) = (access.extents(&self.program.types), Vec::new());
        for (at, extent) in extents.iter().enumerate() {
            let is_known = match at {
                0 if self.copy.checked.contains(&access.id) => true,
                0 => self.proofs.has(Proof::Inside(access.id, memory)),
                _ => self.proofs.has(Proof::InsideField(access.id, at)),
            };
            if !is_known {
                demands.push(self.inside(access, memory, extent, problem, is_per_item));
            }
        }
        let (align, own) = (
            self.target.alignment_for(self.program.types.align(access.root)),
            &self.flat.memories[memory],
        );
        let variable = &self.program.variables[own.variable];
        if own.argument.is_none()
            && align > variable.align.unwrap_or(self.program.types.align(variable.object.ty))
        {
            self.program.variables[own.variable].align = Some(align);
        }
        if !self.proofs.has(Proof::Aligned(access.id, memory)) {
            let address = if own.argument.is_some() {
                self.address(access, memory)
            } else {
                access.pointer.offset
            };
            let excess = self.program.binary_with(BinaryOp::BitAnd, address, align - 1);
            let fault =
                self.inside(access, memory, &extents[0], Problem::Misalignment, false).fault;
            demands.push(Demand {
                holds: self.program.binary_with(BinaryOp::Equal, excess, 0),
                fault,
            });
        }
        demands
    }

    /// The test that an access stays in its memory.
    pub(super) fn is_inside(&mut self, access: &Access, memory: usize) -> ExprId {
        let extent = access.extents(&self.program.types).swap_remove(0);
        self.inside(access, memory, &extent, Problem::Read, false).holds
    }

    fn inside(
        &mut self,
        access: &Access,
        memory: usize,
        extent: &Extent,
        problem: Problem,
        is_per_item: bool,
    ) -> Demand {
        let (own, types) = (&self.flat.memories[memory], &self.program.types);
        let (name, argument) =
            (self.session.names.text(self.program.variables[own.variable].name), own.argument);
        let name = if name.is_empty() { "(literal)" } else { name };
        let (name, element, len, start) = match &extent.field {
            None => {
                (name.to_owned(), own.element_size(types), self.len(memory), access.pointer.offset)
            }
            Some((field, ty)) => {
                let element = types.size(types.innermost(*ty)).unwrap_or(1).max(1);
                let len = types.size(*ty).unwrap_or(0) / element;
                (
                    format!("{name}.{field}"),
                    element,
                    self.program.integer(len, Type::SIZE),
                    self.program.zero(Type::SIZE),
                )
            }
        };
        let (program, memory) = (&mut *self.program, Some((name, argument)));
        if let [(index, stride)] = extent.indices[..]
            && (stride, program.bits_of(start)) == (element, Some(0))
            && extent.start + extent.size <= stride
        {
            let index = program.convert(index, Type::SIZE);
            return Demand {
                holds: program.binary(BinaryOp::Less, index, len),
                fault: Fault { problem, index, len, memory, scale: 1 },
            };
        }

        let (mut offset, mut tests) =
            (program.binary_with(BinaryOp::Add, start, extent.start), Vec::new());
        for &(index, stride) in &extent.indices {
            let wide = program.convert(index, Type::SIZE);
            let bytes = program.binary_with(BinaryOp::Multiply, wide, stride);
            offset = program.binary(BinaryOp::Add, offset, bytes);
            // So far out, the offset could wrap back inside.
            if program[index].ty.scalar().is_some_and(|it| it.size() == 8) {
                let far = (1 << 56) / stride.max(1);
                let shifted = program.binary_with(BinaryOp::Add, wide, far);
                tests.push(program.binary_with(BinaryOp::Less, shifted, 2 * far));
            }
        }
        let count = if is_per_item {
            program.call(Helper::GroupItems, &[])
        } else {
            program.integer(1, Type::UINT)
        };
        let (bytes, count) = (
            program.binary_with(BinaryOp::Multiply, len, element),
            program.convert(count, Type::SIZE),
        );
        let (size, room) = (
            program.binary_with(BinaryOp::Multiply, count, extent.size),
            program.binary(BinaryOp::Subtract, bytes, offset),
        );
        tests.push(program.binary(BinaryOp::LessOrEqual, size, room));
        let starts_inside = program.binary(BinaryOp::LessOrEqual, offset, bytes);
        let holds = tests
            .into_iter()
            .fold(starts_inside, |all, test| program.binary(BinaryOp::And, all, test));
        Demand { holds, fault: Fault { problem, index: offset, len, memory, scale: element } }
    }

    /// A `ulong` of elements.
    pub(super) fn len(&mut self, memory: usize) -> ExprId {
        let memory = &self.flat.memories[memory];
        match memory.len(self.program) {
            Some(len) => self.program.integer(len, Type::SIZE),
            None => self.hidden(Input::Len(memory.argument.unwrap_or_default() as u16)),
        }
    }

    /// Keeps a work item's first fault.
    pub(super) fn note(&mut self, Fault { problem, index, len, memory, scale }: Fault) -> Block {
        let (memory, argument) =
            memory.map_or((None, None), |(name, argument)| (Some(name), argument));
        let check = Check {
            problem,
            place: self.session.sources.position(self.span),
            memory,
            argument,
            scale,
        };
        let next = self.checks.len() + 1;
        let number = *self.checks.entry(check).or_insert(next);
        let (number, super::FaultVariables { check, index: at, len: of }) =
            (self.program.integer(number as u64, Type::UINT), self.fault);
        let notes = [(check, number), (at, index), (of, len)].map(|(variable, value)| {
            let value = self.defined(value);
            let value = self.program.convert(value, self.program.variables[variable].object.ty);
            self.set(variable, value)
        });
        let earlier = self.program.read(check);
        let is_first = self.program.binary_with(BinaryOp::Equal, earlier, 0);
        vec![self.statement(StatementKind::If(is_first, notes.into(), Vec::new()))]
    }

    /// A pointer to the start of a memory, to `ty`.
    pub(super) fn base(&mut self, memory: usize, ty: Type, is_volatile: bool) -> ExprId {
        let (own, program) = (&self.flat.memories[memory], &mut *self.program);
        let (place, object) =
            (program.place_of(own.variable), program.variables[own.variable].object);
        let pointer = match program.types.array(object.ty) {
            _ if own.is_passed => program.load(place),
            array => {
                let pointer = program
                    .types
                    .pointer_to(Object { ty: array.map_or(object.ty, |it| it.element), ..object });
                program.value(
                    if array.is_some() { ExprKind::Decay(place) } else { ExprKind::Address(place) },
                    pointer,
                )
            }
        };
        let qualifiers =
            program.types.pointee(program[pointer].ty).map(|it| it.qualifiers).unwrap_or_default();
        let to = program
            .types
            .pointer_to(Object { ty, qualifiers: Qualifiers { is_volatile, ..qualifiers } });
        program.convert(pointer, to)
    }

    pub(super) fn address(&mut self, access: &Access, memory: usize) -> ExprId {
        let base = self.base(memory, Type::Void, false);
        let base = self.program.convert(base, Type::SIZE);
        self.program.binary(BinaryOp::Add, base, access.pointer.offset)
    }

    /// As the source has it, so that the compiler sees the same types and indices.
    fn place(&mut self, access: &Access, memory: usize) -> ExprId {
        let (&Access { pointer, root, is_volatile, .. }, variable) =
            (access, self.flat.memories[memory].variable);
        let (mut base, object) =
            (self.base(memory, root, is_volatile), self.program.variables[variable].object);
        let qualifiers = self
            .program
            .types
            .pointee(self.program[base].ty)
            .map(|it| it.qualifiers)
            .unwrap_or_default();
        let is_at_start = self.program.bits_of(pointer.offset) == Some(0);
        if !is_at_start {
            let bytes = self.base(memory, Type::Number(Scalar::Char, 1), is_volatile);
            let offset = self.program.convert(pointer.offset, Type::LONG);
            let moved = self.program.binary(BinaryOp::Add, bytes, offset);
            base = self.program.convert(moved, self.program[base].ty);
        }
        let program = &mut *self.program;
        let is_variable = is_at_start
            && !self.flat.memories[memory].is_passed
            && (root, is_volatile) == (object.ty, object.qualifiers.is_volatile);
        let first =
            if is_variable { ExprKind::Variable(variable) } else { ExprKind::Element(base, None) };
        access.path.iter().fold(program.place(first, root, qualifiers), |whole, part| {
            let ty = program[whole].ty;
            let (kind, ty) = match *part {
                Part::Offset(index) => (ExprKind::Element(base, Some(index)), ty),
                Part::Element(index) => {
                    let ty = program.types.array(ty).map_or(ty, |it| it.element);
                    let pointer = program.types.pointer_to(Object { ty, qualifiers });
                    (
                        ExprKind::Element(
                            program.value(ExprKind::Decay(whole), pointer),
                            Some(index),
                        ),
                        ty,
                    )
                }
                Part::Field(index) => {
                    (ExprKind::Field(whole, index), program.types.fields(ty)[index].object.ty)
                }
                Part::Lanes(ref lanes) => {
                    (ExprKind::Lanes(whole, lanes.clone()), ty.with_lanes(lanes.len() as u8))
                }
            };
            program.place(kind, ty, qualifiers)
        })
    }

    pub(super) fn divide(&mut self, result: Id<Variable>, operation: ExprId) -> Block {
        let (ExprKind::Binary(op, a, b), ty) =
            (&self.program[operation].kind, self.program[operation].ty)
        else {
            unreachable!("it divides")
        };
        let (op, a, b) = (*op, *a, *b);
        if self.proofs.has(Proof::NoOverflow(operation)) {
            return vec![self.set(result, operation)];
        }
        let mut value = operation;
        // The lowest number has no negation.
        if ty.scalar().is_some_and(Scalar::is_signed) {
            let by_minus_one = if op == BinaryOp::Divide {
                self.program.value(ExprKind::Negate(a), ty)
            } else {
                self.program.zero(ty)
            };
            let (is_minus_one, by_minus_one) = (
                self.program.binary_with(BinaryOp::Equal, b, u64::MAX),
                self.defined(by_minus_one),
            );
            value = self.program.choose(is_minus_one, by_minus_one, value);
        }
        let (divided, fault) =
            (vec![self.set(result, value)], self.plain_fault(Problem::DivisionByZero));
        let otherwise = self.clear(result).into_iter().chain(self.note(fault)).collect();
        vec![self.statement(StatementKind::If(b, divided, otherwise))]
    }

    pub(super) fn is_buffer(&self, memory: usize) -> bool {
        let memory = &self.flat.memories[memory];
        memory.is_passed && memory.space != Space::Local
    }
}
