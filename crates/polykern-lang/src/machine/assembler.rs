//! From a flat kernel's steps to instructions.

use polykern_core::Place;
use polykern_core::machine::{Input, Instruction, Label, Number, Operation, Register, Routine};
use rustc_hash::{FxHashMap, FxHashSet};

use super::statics::Statics;
use super::values::{Leaf, Value, format_of, in_lanes, number_of};
use crate::Session;
use crate::flat::{self, Flat, Step, StepKind};
use crate::ir::{Expr, ExprKind, Id, Program, Scalar, Space, Type, Variable};
use crate::messages::Message;
use crate::span::Span;

pub(super) type Assembled<T = ()> = Result<T, Box<Message>>;

pub(super) struct Assembler<'a> {
    pub(super) program: &'a Program,
    pub(super) session: &'a Session,
    pub(super) flat: &'a Flat,
    pub(super) statics: &'a mut Statics,
    pub(super) may_fuse: bool,
    pub(super) routine: Routine,
    /// The address of each of the flat kernel's memories.
    pub(super) memories: Vec<Register>,
    /// For each that is a column, the size of its numbers.
    pub(super) columns: Vec<Option<u64>>,
    pub(super) span: Span,
    variables: FxHashMap<Id<Variable>, Value>,
    inputs: FxHashMap<Input, Register>,
    /// By the start of their spans.
    places: FxHashMap<u32, u32>,
    labels: FxHashMap<flat::Label, Label>,
    label_count: Label,
}

impl<'a> Assembler<'a> {
    pub(super) fn new(
        program: &'a Program,
        session: &'a Session,
        flat: &'a Flat,
        statics: &'a mut Statics,
        may_fuse: bool,
    ) -> Self {
        Self {
            program,
            session,
            flat,
            statics,
            may_fuse,
            routine: Routine::default(),
            memories: Vec::new(),
            columns: Vec::new(),
            span: program.functions[flat.kernel].span,
            variables: FxHashMap::default(),
            inputs: FxHashMap::default(),
            places: FxHashMap::default(),
            labels: FxHashMap::default(),
            label_count: 0,
        }
    }

    pub(super) fn routine(mut self) -> Assembled<Routine> {
        self.place_of(self.span);
        self.place_memories()?;
        self.take_arguments()?;
        self.steps(&self.flat.steps)?;
        Ok(self.routine)
    }

    pub(super) fn refuse<T>(&self, what: &str) -> Assembled<T> {
        let text = format!("the host device does not take {what}");
        Err(Box::new(Message::error(self.span, text)))
    }

    pub(super) fn place_of(&mut self, span: Span) -> u32 {
        let (sources, places) = (&self.session.sources, &mut self.routine.places);
        *self.places.entry(sources.outermost(span).start).or_insert_with(|| {
            let (file, line, column) = sources.position(span);
            places.push(Place { file, line, column });
            places.len() as u32 - 1
        })
    }

    fn register(&mut self, is_wide: bool) -> Register {
        self.routine.is_wide.push(is_wide);
        self.routine.is_wide.len() as Register - 1
    }

    pub(super) fn input(&mut self, input: Input) -> Register {
        self.inputs.get(&input).copied().unwrap_or_else(|| {
            let register = self.register(true);
            self.routine.inputs.push((register, input));
            *self.inputs.entry(input).or_insert(register)
        })
    }

    pub(super) fn constant(&mut self, bits: u64) -> Register {
        self.input(Input::Constant(bits))
    }

    fn push(
        &mut self,
        operation: Operation,
        number: Number,
        result: Option<Register>,
        operands: &[Register],
    ) {
        use Operation::{Atomic, Barrier, Branch, Load, Store};

        let may_be_blamed =
            matches!(operation, Load(_) | Store(_) | Atomic(..) | Barrier | Branch { .. });
        let place = if may_be_blamed { self.place_of(self.span) } else { 0 };
        let operands = operands.to_vec();
        self.routine.instructions.push(Instruction { operation, number, result, operands, place });
    }

    /// An instruction with no result.
    pub(super) fn perform(&mut self, operation: Operation, number: Number, operands: &[Register]) {
        self.push(operation, number, None, operands);
    }

    /// An instruction whose result has a type of its own.
    pub(super) fn compute_as(
        &mut self,
        result: Number,
        operation: Operation,
        number: Number,
        operands: &[Register],
    ) -> Register {
        let result = self.register(result.is_wide());
        self.push(operation, number, Some(result), operands);
        result
    }

    pub(super) fn compute(
        &mut self,
        operation: Operation,
        number: Number,
        operands: &[Register],
    ) -> Register {
        self.compute_as(number, operation, number, operands)
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.label_count += 1;
        self.label_count - 1
    }

    pub(super) fn label(&mut self, label: flat::Label) -> Label {
        let fresh = self.new_label();
        *self.labels.entry(label).or_insert(fresh)
    }

    pub(super) fn control(&mut self, operation: Operation) {
        self.perform(operation, Number::U32, &[]);
    }

    fn take_arguments(&mut self) -> Assembled {
        for (argument, &parameter) in self.flat.parameters.iter().enumerate() {
            let is_own = |it: &flat::Memory| it.argument == Some(argument) && !it.is_passed;
            let own = self.flat.memories.iter().position(is_own);
            if own.is_some_and(|memory| self.is_only_read(memory)) {
                continue;
            }
            let ty = self.program.variables[parameter].object.ty;
            let take = |(offset, scalar): (u64, Scalar)| {
                let input = match ty {
                    Type::Pointer(_) | Type::Image(..) | Type::Sampler => self.object(argument),
                    _ => {
                        let (offset, format) = (offset as usize, format_of(scalar));
                        Input::Value { argument, offset, format }
                    }
                };
                (offset, scalar, input)
            };
            let inputs = Vec::from_iter(self.layout(ty)?.into_iter().map(take));
            let leaf =
                |(offset, scalar, input)| Leaf { offset, scalar, register: self.input(input) };
            let value = Vec::from_iter(inputs.into_iter().map(leaf));
            if let Some(memory) = own {
                self.store_whole(self.memories[memory], &value);
            }
            self.variables.insert(parameter, value);
        }
        Ok(())
    }

    pub(super) fn object(&self, argument: usize) -> Input {
        let ty = self.program.variables[self.flat.parameters[argument]].object.ty;
        match self.program.types.pointee(ty).map(|it| it.qualifiers.space) {
            Some(Space::Local) => Input::LocalArgument(argument),
            _ => Input::Object(argument),
        }
    }

    pub(super) fn variable(&mut self, variable: Id<Variable>) -> Assembled<Value> {
        if !self.variables.contains_key(&variable) {
            let layout = self.layout(self.program.variables[variable].object.ty)?;
            let leaf = |(offset, scalar): (u64, Scalar)| Leaf {
                offset,
                scalar,
                register: self.register(scalar.size() == 8),
            };
            let value = layout.into_iter().map(leaf).collect();
            self.variables.insert(variable, value);
        }
        Ok(self.variables[&variable].clone())
    }

    pub(super) fn steps(&mut self, steps: &[Step]) -> Assembled {
        steps.iter().try_for_each(|step| {
            self.span = step.span;
            self.step(&step.kind)
        })
    }

    fn step(&mut self, step: &StepKind) -> Assembled {
        let (result, value) = match step {
            &StepKind::Set(place, value) => {
                let value = self.value(value)?;
                self.scatter(place, value)
            }
            &StepKind::Clear(variable) => {
                let ty = self.program.variables[variable].object.ty;
                if let Some(at) = self.flat.memories.iter().position(|it| it.variable == variable) {
                    self.zero(at, self.program.types.size(ty).unwrap_or(0));
                    return Ok(());
                }
                (variable, self.extract(&[], 0, ty)?)
            }
            StepKind::Load(result, access) => (*result, self.load(access)?),
            StepKind::Store(access, value) => return self.store(access, *value),
            StepKind::Address { result, of, .. } => {
                (*result, vec![Leaf::only(Scalar::ULong, self.address(of)?)])
            }
            &StepKind::Divide(result, operation) => (result, self.value(operation)?),
            StepKind::Call(call) => match (self.call(call)?, call.result) {
                (value, Some(result)) => (result, value),
                (_, None) => return Ok(()),
            },
            StepKind::If(test, yes, no) => return self.branch(*test, yes, no),
            StepKind::Loop { body, .. } => return self.repeat(body),
            &StepKind::Jump(label) | &StepKind::Label(label) => {
                let (label, is_jump) = (self.label(label), matches!(step, StepKind::Jump(_)));
                self.control(if is_jump {
                    Operation::Jump(label)
                } else {
                    Operation::Label(label)
                });
                return Ok(());
            }
            StepKind::Fail { .. } | StepKind::Vote(..) => unreachable!("securing leaves none"),
        };
        self.assign(result, &value)
    }

    /// The variable that a place lies in, and the value's leaves at their places in that.
    fn scatter(&self, place: Id<Expr>, value: Value) -> (Id<Variable>, Value) {
        match self.program[place].kind {
            ExprKind::Variable(variable) => (variable, value),
            ExprKind::Lanes(whole, ref lanes) => self.scatter(whole, in_lanes(value, lanes)),
            ExprKind::Field(whole, index) => {
                let start = self.program.types.fields(self.program[whole].ty)[index].offset;
                self.scatter(whole, value.into_iter().map(|it| it.moved(start)).collect())
            }
            _ => unreachable!("it is a variable, or a part of one"),
        }
    }

    fn assign(&mut self, variable: Id<Variable>, parts: &[Leaf]) -> Assembled {
        let own = self.variable(variable)?;
        let is_alike = |(a, b): (&Leaf, &Leaf)| (a.offset, a.scalar) == (b.offset, b.scalar);
        let is_whole = own.len() == parts.len() && own.iter().zip(parts).all(is_alike);
        // Later leaves cover earlier ones.
        let (layers, mut written, mut moves) =
            ([&own[..], parts].concat(), FxHashSet::default(), Vec::new());
        for (at, leaf) in own
            .iter()
            .enumerate()
            .filter(|it| is_whole || parts.iter().any(|part| part.overlaps(it.1)))
        {
            let number = number_of(leaf.scalar);
            let mut from = if is_whole { parts[at].register } else { self.piece(&layers, *leaf) };
            // As in `v = v.yx`.
            if written.contains(&from) {
                from = self.compute(Operation::Move, number, &[from]);
            }
            written.insert(leaf.register);
            moves.push((leaf.register, number, from));
        }
        for (to, number, from) in moves.into_iter().filter(|it| it.0 != it.2) {
            self.push(Operation::Move, number, Some(to), &[from]);
        }
        Ok(())
    }
}
