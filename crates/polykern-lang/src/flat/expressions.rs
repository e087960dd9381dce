//! Expressions. Their effects become steps, and the rest stays a tree, so that a compiler fuses
//! the same products and sums as in the source.

use super::lowering::{Lowered, Lowering, Operand};
use super::places::Place;
use super::{ExprId, Part, Pointer, StepKind};
use crate::ir::{BinaryOp, Expr, ExprKind, Node, Object, Program, Scalar, Type};
use crate::symbol::sym;

impl Lowering<'_> {
    /// A pointer is packed.
    pub(super) fn value(&mut self, id: ExprId) -> Lowered<ExprId> {
        self.operand(id).map(|operand| self.packed(operand, self.program[id].ty))
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Lowered<Pointer> {
        match self.operand(id)? {
            Operand::Pointer(pointer) => Ok(pointer),
            Operand::Value(_) => unreachable!("its type is a pointer"),
        }
    }

    pub(super) fn condition(&mut self, id: ExprId) -> Lowered<ExprId> {
        Ok(match self.operand(id)? {
            Operand::Value(value) => value,
            Operand::Pointer(pointer) => self.number(pointer, true),
        })
    }

    pub(super) fn nothing(&mut self) -> Operand {
        Operand::Value(self.program.zero(Type::Void))
    }

    pub(super) fn operand(&mut self, id: ExprId) -> Lowered<Operand> {
        self.at(self.program[id].span, |this| this.lower(id))
    }

    fn lower(&mut self, id: ExprId) -> Lowered<Operand> {
        let Expr { ref kind, ty, place, .. } = self.program[id];
        Ok(match kind.clone() {
            _ if place.is_some() => self.load(id)?,
            ExprKind::Integer(bits) if ty.is_pointer() => self.pointing_nowhere(bits),
            ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Grid => Operand::Value(id),
            ExprKind::Load(place) => self.load(place)?,
            ExprKind::Address(place) | ExprKind::Decay(place) => {
                let place = self.place(place)?;
                Operand::Pointer(self.address(place))
            }
            ExprKind::Assign(place, value) => self.assign(place, value)?,
            ExprKind::Step { place, is_up, gives_old } => self.step(place, is_up, gives_old)?,
            ExprKind::Convert(value) | ExprKind::Bitcast(value)
                if ty == Type::Void || ty.is_pointer() || self.program[value].ty.is_pointer() =>
            {
                self.cast(value, ty)?
            }
            ExprKind::Compose(_) | ExprKind::Variant(..)
                if self.program.types.contents(ty).has_gaps =>
            {
                let holder = self.program.new_variable(sym::EMPTY, Object::private(ty));
                let memory = self.memory_of(holder);
                self.initialise(memory, Some(id))?;
                let whole = self.whole(memory, ty);
                self.read(Place::Through(whole))
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                self.logical(op, left, right)?
            }
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, ty)?,
            ExprKind::Conditional(parts) => self.conditional(parts, ty)?,
            ExprKind::Sequence(steps) => {
                let nothing = self.nothing();
                steps.into_iter().try_fold(nothing, |_, step| self.operand(step))?
            }
            ExprKind::Block(block, value) => {
                let labels = std::mem::take(&mut self.frame.labels);
                self.with_gotos(|this| this.statements(&block))?;
                self.frame.labels = labels;
                value.map(|it| self.operand(it)).transpose()?.unwrap_or_else(|| self.nothing())
            }
            ExprKind::Call(..) | ExprKind::Native(..) => self.call(id)?,
            ExprKind::Fail(arguments) => self.fail(&arguments)?,
            kind => {
                let value = self.rebuilt(kind, ty)?;
                self.unpacked(value)
            }
        })
    }

    /// The same operation, on its operands' values.
    pub(super) fn rebuilt(&mut self, kind: ExprKind, ty: Type) -> Lowered<ExprId> {
        // Initialisers are evaluated in turn, so one may set a variable that an earlier one has read.
        let is_in_turn =
            matches!(&kind, ExprKind::Compose(parts) if parts.iter().any(|&it| self.assigns(it)));
        let mut outcome = Ok(());
        let kind = Program::map_operands(kind, |operand| match outcome {
            Ok(()) => self
                .value(operand)
                .map(|value| if is_in_turn { self.saved(value) } else { value })
                .map_err(|refusal| outcome = Err(refusal))
                .unwrap_or(operand),
            Err(_) => operand,
        });
        outcome.map(|()| self.program.value(kind, ty))
    }

    fn assigns(&self, id: ExprId) -> bool {
        let mut assigns = false;
        self.program.walk(Node::Expr(id), &mut |node| {
            let Node::Expr(id) = node else { return };
            assigns |=
                matches!(self.program[id].kind, ExprKind::Assign(..) | ExprKind::Step { .. });
        });
        assigns
    }

    pub(super) fn pointing_nowhere(&mut self, address: u64) -> Operand {
        let origin = self.program.zero(Type::UINT);
        Operand::Pointer(Pointer { origin, offset: self.program.integer(address, Type::SIZE) })
    }

    fn load(&mut self, id: ExprId) -> Lowered<Operand> {
        let place = self.place(id)?;
        if let Some((_, known)) = self.frame.assigned.as_mut().filter(|it| it.0 == id) {
            *known = Some(place.clone());
        }
        self.at(self.program[id].span, |this| Ok(this.read(place)))
    }

    fn assign(&mut self, id: ExprId, value: ExprId) -> Lowered<Operand> {
        let outer = self.frame.assigned.replace((id, None));
        let value = self.operand(value)?;
        let place = match std::mem::replace(&mut self.frame.assigned, outer) {
            Some((_, Some(known))) => known,
            _ => self.place(id)?,
        };
        self.at(self.program[id].span, |this| Ok(this.store(place, value)))
    }

    /// Gives the value again.
    fn store(&mut self, place: Place, value: Operand) -> Operand {
        let is_whole = |place| matches!(self.program[place].kind, ExprKind::Variable(_));
        if matches!(place, Place::Pointer(_)) || matches!(place, Place::Direct(it) if is_whole(it))
        {
            self.write(place.clone(), value);
            return self.read(place);
        }
        let value = self.each(value, Self::saved);
        self.write(place, value);
        value
    }

    pub(super) fn each(
        &mut self,
        value: Operand,
        change: fn(&mut Self, ExprId) -> ExprId,
    ) -> Operand {
        match value {
            Operand::Value(value) => Operand::Value(change(self, value)),
            Operand::Pointer(Pointer { origin, offset }) => {
                let copy = change(self, origin);
                if let Some(variable) = self.program.variable_read(copy).filter(|_| copy != origin)
                {
                    self.flows.copy(self.program, origin, Some(variable));
                }
                Operand::Pointer(Pointer { origin: copy, offset: change(self, offset) })
            }
        }
    }

    fn step(&mut self, id: ExprId, is_up: bool, gives_old: bool) -> Lowered<Operand> {
        let (ty, place) = (self.program[id].ty, self.place(id)?);
        let (op, old) =
            (if is_up { BinaryOp::Add } else { BinaryOp::Subtract }, self.read(place.clone()));
        let old = if gives_old { self.each(old, Self::saved) } else { old };
        let new = match old {
            Operand::Pointer(old) => {
                let one = self.program.integer(1, Type::INT);
                Operand::Pointer(self.moved(old, op, one, self.stride(ty)))
            }
            Operand::Value(old) => {
                let (program, wide) = (&mut *self.program, ty.map(Scalar::promoted));
                let one = if ty.is_integer() { ExprKind::Integer(1) } else { ExprKind::Float(1.0) };
                let (old, one) = (program.convert(old, wide), program.value(one, wide));
                let new = program.binary(op, old, one);
                Operand::Value(program.convert(new, ty))
            }
        };
        let new = self.store(place, new);
        Ok(if gives_old { old } else { new })
    }

    fn stride(&self, pointer: Type) -> u64 {
        let types = &self.program.types;
        types.pointee(pointer).and_then(|it| types.size(it.ty)).unwrap_or(1)
    }

    fn cast(&mut self, id: ExprId, to: Type) -> Lowered<Operand> {
        Ok(match self.operand(id)? {
            _ if to == Type::Void => self.nothing(),
            pointer @ Operand::Pointer(_) if to.is_pointer() => {
                let types = &self.program.types;
                let [old, new] = [self.program[id].ty, to]
                    .map(|ty| types.pointee(ty).map(|it| types.align(it.ty)));
                self.flat.may_misalign |= new > old;
                pointer
            }
            Operand::Pointer(pointer) => {
                let number = self.number(pointer, to == Type::BOOL);
                let kind = if to.is_integer() { ExprKind::Convert } else { ExprKind::Bitcast };
                Operand::Value(self.program.value(kind(number), to))
            }
            Operand::Value(address) if self.is_for_instructions() => {
                let kind = if self.program[id].ty.is_integer() {
                    ExprKind::Convert
                } else {
                    ExprKind::Bitcast
                };
                let address = self.program.value(kind(address), to);
                self.unpacked(address)
            }
            Operand::Value(_) => {
                return self.refuse(
                    "this pointer is made from an integer, so nothing tells which memory it belongs to",
                    "add an offset to a pointer instead",
                );
            }
        })
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type) -> Lowered<Operand> {
        let mut old = left;
        while let ExprKind::Convert(inner) | ExprKind::Load(inner) = self.program[old].kind {
            old = inner;
        }
        // In `y[i] += x[i]`, `x` is read first.
        let is_update = self.frame.assigned.as_ref().is_some_and(|it| it.0 == old);
        let early = is_update.then(|| self.operand(right)).transpose()?;
        let (stride, a) = (self.stride(self.program[left].ty), self.operand(left)?);
        let kind = match (a, early.map_or_else(|| self.operand(right), Ok)?) {
            (Operand::Pointer(pointer), Operand::Value(by)) => {
                return Ok(Operand::Pointer(self.moved(pointer, op, by, stride)));
            }
            (Operand::Pointer(a), Operand::Pointer(b)) => {
                let [a, b] = self.comparable([a, b])?;
                let result = self.program.binary(op, a, b);
                let stride = self.program.integer(stride.max(1), Type::LONG);
                if op.is_test() {
                    return Ok(Operand::Value(result));
                }
                ExprKind::Binary(BinaryOp::Divide, result, stride)
            }
            (Operand::Value(a), Operand::Value(b))
                if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
                    && ty.with_lanes(1).is_integer() =>
            {
                return Ok(Operand::Value(self.divide(op, a, b)));
            }
            (Operand::Value(a), Operand::Value(b)) => ExprKind::Binary(op, a, b),
            (Operand::Value(_), Operand::Pointer(_)) => unreachable!("the pointer comes first"),
        };
        Ok(Operand::Value(self.program.value(kind, ty)))
    }

    fn divide(&mut self, op: BinaryOp, a: ExprId, b: ExprId) -> ExprId {
        let ty = self.program[a].ty;
        let lane = if let ExprKind::Splat(lane) = self.program[b].kind { lane } else { b };
        if self.program.bits_of(lane).is_some_and(|it| it != 0 && it != u64::MAX) {
            return self.program.value(ExprKind::Binary(op, a, b), ty);
        }
        let (a, b) = (self.simple(a), self.simple(b));
        if ty.lanes() == 1 {
            let operation = self.program.value(ExprKind::Binary(op, a, b), ty);
            let result = self.temporary(ty);
            self.push(StepKind::Divide(result, operation));
            return self.program.read(result);
        }
        let by_lane = |lane| {
            let one = ty.with_lanes(1);
            let [a, b] = [a, b].map(|vector| {
                let lane = self.program.value(ExprKind::Lanes(vector, vec![lane]), one);
                self.program.convert(lane, one.map(Scalar::promoted))
            });
            let result = self.divide(op, a, b);
            self.program.convert(result, one)
        };
        let lanes = (0..ty.lanes()).map(by_lane).collect();
        self.program.value(ExprKind::Compose(lanes), ty)
    }

    fn logical(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Lowered<Operand> {
        let left = self.condition(left)?;
        let (steps, right) = self.apart(|this| this.condition(right))?;
        if steps.is_empty() {
            return Ok(Operand::Value(
                self.program.value(ExprKind::Binary(op, left, right), Type::INT),
            ));
        }
        let (result, truth) =
            (self.variable(sym::EMPTY, Type::BOOL), self.program.convert(right, Type::BOOL));
        let settled = self.program.integer((op == BinaryOp::Or).into(), Type::BOOL);
        let [further, settled] = [(steps, truth), (Vec::new(), settled)].map(|(steps, value)| {
            self.apart(|this| {
                this.flat.steps = steps;
                this.set(result, value);
                Ok(())
            })
        });
        let (yes, no) =
            if op == BinaryOp::And { (further?, settled?) } else { (settled?, further?) };
        self.push(StepKind::If(left, yes.0, no.0));
        let result = self.program.read(result);
        Ok(Operand::Value(self.program.convert(result, Type::INT)))
    }

    fn conditional(&mut self, [test, yes, no]: [ExprId; 3], ty: Type) -> Lowered<Operand> {
        let test = self.condition(test)?;
        let arms = [self.apart(|this| this.operand(yes))?, self.apart(|this| this.operand(no))?];
        if let [(before_yes, Operand::Value(yes)), (before_no, Operand::Value(no))] = &arms
            && before_yes.is_empty()
            && before_no.is_empty()
            && ty != Type::Void
        {
            return Ok(Operand::Value(self.program.choose(test, *yes, *no)));
        }
        let slot = (ty != Type::Void).then(|| self.slot(sym::EMPTY, ty));
        let [yes, no] = arms.map(|(steps, value)| {
            self.apart(|this| {
                this.flat.steps = steps;
                slot.into_iter().for_each(|slot| this.fill(slot, value));
                Ok(())
            })
        });
        self.push(StepKind::If(test, yes?.0, no?.0));
        Ok(slot.map(|slot| self.content(slot)).unwrap_or_else(|| self.nothing()))
    }

    /// Gives a variable in memory its first value, with zeros wherever that has none.
    pub(super) fn initialise(&mut self, memory: usize, value: Option<ExprId>) -> Lowered {
        let variable = self.flat.memories[memory].variable;
        let ty = self.program.variables[variable].object.ty;
        let mut whole = self.whole(memory, ty);
        whole.initialises = true;
        if value.is_none_or(|it| self.is_filled_by_parts(it)) {
            self.push(StepKind::Clear(variable));
        }
        value.map_or(Ok(()), |value| self.fill_parts(Place::Through(whole), value))
    }

    fn is_filled_by_parts(&self, value: ExprId) -> bool {
        let Expr { ref kind, ty, .. } = self.program[value];
        matches!(kind, ExprKind::Compose(_) | ExprKind::Variant(..))
            && (matches!(ty, Type::Array(_)) || self.program.types.contents(ty).has_gaps)
    }

    fn fill_parts(&mut self, place: Place, value: ExprId) -> Lowered {
        let parts = match self.program[value].kind {
            ExprKind::Compose(ref parts) if self.is_filled_by_parts(value) => {
                parts.iter().copied().enumerate().collect()
            }
            ExprKind::Variant(index, part) => vec![(index, part)],
            _ => return self.operand(value).map(|value| self.write(place, value)),
        };
        for (index, part) in parts {
            let step = match self.program[value].ty {
                Type::Array(_) => Part::Element(self.program.integer(index as u64, Type::INT)),
                _ => Part::Field(index),
            };
            if self.program.types.size(self.program[part].ty) > Some(0) {
                let place = self.part(place.clone(), step, self.program[part].ty);
                self.fill_parts(place, part)?;
            }
        }
        Ok(())
    }
}
