//! Places, and the pointers to them.

use super::lowering::{Binding, Lowered, Lowering, Operand, Slot};
use super::{Access, ExprId, Part, Pointer, StepKind};
use crate::ir::{BinaryOp, Expr, ExprKind, Object, Qualifiers, Space, Type};
use crate::symbol::sym;

/// In memory, a pointer has its origin above these bits, and its offset in them.
const OFFSET_BITS: u64 = 48;

#[derive(Clone)]
pub(super) enum Place {
    /// A variable, or a part of one.
    Direct(ExprId),
    Pointer(Slot),
    Alias(Operand),
    Through(Access),
}

impl Lowering<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Lowered<Place> {
        let Expr { ref kind, ty, place, span } = self.program[id];
        let (kind, qualifiers) = (kind.clone(), place.unwrap_or_default());
        let mut place = self.at(span, |this| match kind {
            ExprKind::Variable(variable) => Ok(match this.binding(variable) {
                Binding::Slot(Slot::Value(own)) => Place::Direct(this.program.place_of(own)),
                Binding::Slot(slot) => Place::Pointer(slot),
                Binding::Alias(value) => Place::Alias(value),
                Binding::Memory(memory) => Place::Through(this.whole(memory, ty)),
            }),
            ExprKind::Element(pointer, index) => {
                this.element(pointer, index, Object { ty, qualifiers })
            }
            ExprKind::Field(whole, index) => {
                this.place(whole).map(|it| this.part(it, Part::Field(index), ty))
            }
            ExprKind::Lanes(whole, lanes) => {
                this.place(whole).map(|it| this.part(it, Part::Lanes(lanes), ty))
            }
            _ => unreachable!("nothing else is a place"),
        })?;
        if let Place::Through(access) = &mut place {
            access.is_volatile = qualifiers.is_volatile && qualifiers.space != Space::Private;
        }
        Ok(place)
    }

    pub(super) fn whole(&mut self, memory: usize, ty: Type) -> Access {
        let (pointer, space) = (self.start_of(memory), self.flat.memories[memory].space);
        self.behind(
            pointer,
            Object { ty, qualifiers: Qualifiers { space, ..Qualifiers::default() } },
        )
    }

    pub(super) fn behind(&mut self, pointer: Pointer, Object { ty, qualifiers }: Object) -> Access {
        Access {
            id: 0,
            pointer: Pointer {
                origin: self.simple(pointer.origin),
                offset: self.simple(pointer.offset),
            },
            root: ty,
            path: Vec::new(),
            ty,
            space: qualifiers.space,
            is_volatile: false,
            initialises: false,
            origins: Vec::new(),
        }
    }

    fn element(
        &mut self,
        pointer: ExprId,
        index: Option<ExprId>,
        object: Object,
    ) -> Lowered<Place> {
        let (whole, part): (_, fn(ExprId) -> Part) = match self.program[pointer].kind {
            ExprKind::Decay(array) => (self.place(array)?, Part::Element),
            _ => {
                let pointer = self.pointer(pointer)?;
                let whole = Place::Through(self.behind(pointer, object));
                if index.is_none() {
                    return Ok(whole);
                }
                (whole, Part::Offset)
            }
        };
        let index = match index {
            Some(index) => self.value(index).map(|it| self.simple(it))?,
            None => self.program.zero(Type::INT),
        };
        Ok(self.part(whole, part(index), object.ty))
    }

    pub(super) fn part(&mut self, whole: Place, part: Part, ty: Type) -> Place {
        let kind = |whole| match &part {
            Part::Field(index) => ExprKind::Field(whole, *index),
            Part::Lanes(lanes) => ExprKind::Lanes(whole, lanes.clone()),
            _ => unreachable!("an array is in memory"),
        };
        match whole {
            Place::Through(mut access) => {
                access.path.push(part);
                Place::Through(Access { ty, ..access })
            }
            Place::Direct(whole) => {
                Place::Direct(self.program.place(kind(whole), ty, Qualifiers::default()))
            }
            Place::Alias(Operand::Value(whole)) => {
                let part = self.program.value(kind(whole), ty);
                Place::Alias(self.unpacked(part))
            }
            Place::Alias(_) | Place::Pointer(_) => unreachable!("a pointer has no parts"),
        }
    }

    pub(super) fn numbered(&mut self, access: Access) -> Access {
        self.accesses += 1;
        Access { id: self.accesses, ..access }
    }

    pub(super) fn read(&mut self, place: Place) -> Operand {
        let value = match place {
            Place::Direct(place) => self.program.load(place),
            Place::Pointer(slot) => return self.content(slot),
            Place::Alias(value) => return value,
            Place::Through(access) => {
                let (result, access) = (self.temporary(access.ty), self.numbered(access));
                self.push(StepKind::Load(result, Box::new(access)));
                self.program.read(result)
            }
        };
        self.unpacked(value)
    }

    pub(super) fn write(&mut self, place: Place, value: Operand) {
        let kind = match place {
            Place::Direct(place) => {
                StepKind::Set(place, self.packed(value, self.program[place].ty))
            }
            Place::Pointer(slot) => return self.fill(slot, value),
            Place::Alias(_) => unreachable!("what is assigned has a slot"),
            Place::Through(access) => {
                let value = self.packed(value, access.ty);
                StepKind::Store(Box::new(self.numbered(access)), value)
            }
        };
        self.push(kind);
    }

    pub(super) fn content(&mut self, slot: Slot) -> Operand {
        match slot {
            Slot::Value(variable) => Operand::Value(self.program.read(variable)),
            Slot::Pointer([_, address]) if self.is_for_instructions() => {
                let (origin, offset) = (self.program.zero(Type::UINT), self.program.read(address));
                Operand::Pointer(Pointer { origin, offset })
            }
            Slot::Pointer(pair) => {
                let [origin, offset] = pair.map(|it| self.program.read(it));
                Operand::Pointer(Pointer { origin, offset })
            }
        }
    }

    pub(super) fn fill(&mut self, slot: Slot, value: Operand) {
        match (slot, value) {
            (Slot::Value(variable), Operand::Value(value)) => self.set(variable, value),
            (Slot::Pointer([_, own]), Operand::Pointer(pointer)) if self.is_for_instructions() => {
                let address = self.number(pointer, false);
                self.set(own, address);
            }
            (Slot::Pointer([origin, offset]), Operand::Pointer(pointer)) => {
                self.flows.copy(self.program, pointer.origin, Some(origin));
                self.set(offset, pointer.offset);
                self.set(origin, pointer.origin);
            }
            _ => unreachable!("the types agree"),
        }
    }

    pub(super) fn address(&mut self, place: Place) -> Pointer {
        let Place::Through(access) = place else {
            unreachable!("what has an address is in memory")
        };
        let (mut pointer, align) = (access.pointer, self.program.types.align(access.ty));
        self.flat.may_misalign |= self.program.types.align(access.root) < align;
        for extent in access.extents(&self.program.types) {
            // As in a packed struct.
            self.flat.may_misalign |= extent
                .indices
                .iter()
                .map(|it| it.1)
                .chain([extent.start])
                .any(|it| it % align != 0);
            for (index, stride) in extent.indices {
                pointer = self.moved(pointer, BinaryOp::Add, index, stride);
            }
            pointer.offset = self.program.binary_with(BinaryOp::Add, pointer.offset, extent.start);
        }
        pointer
    }

    pub(super) fn moved(
        &mut self,
        pointer: Pointer,
        op: BinaryOp,
        by: ExprId,
        stride: u64,
    ) -> Pointer {
        let by = self.program.convert(by, Type::SIZE);
        let bytes = self.program.binary_with(BinaryOp::Multiply, by, stride);
        Pointer { offset: self.program.binary(op, pointer.offset, bytes), ..pointer }
    }

    /// The address as a number.
    pub(super) fn number(&mut self, pointer: Pointer, is_test: bool) -> ExprId {
        if self.program.bits_of(pointer.origin) == Some(0) {
            return pointer.offset;
        }
        let of = self.behind(pointer, Object::private(Type::Void));
        let (result, of) = (self.temporary(Type::SIZE), Box::new(self.numbered(of)));
        self.push(StepKind::Address { result, of, is_test });
        self.program.read(result)
    }

    /// Two `long`s that compare and subtract as the pointers do.
    pub(super) fn comparable(&mut self, pair: [Pointer; 2]) -> Lowered<[ExprId; 2]> {
        let long = |this: &mut Self, value| this.program.convert(value, Type::LONG);
        match pair.map(|it| self.program.bits_of(it.origin)) {
            [Some(0), _] | [_, Some(0)] => {
                return Ok(pair.map(|it| self.number(it, true)).map(|it| long(self, it)));
            }
            [Some(a), Some(b)] if a == b => return Ok(pair.map(|it| long(self, it.offset))),
            _ => {}
        }
        let pair = pair.map(|it| self.behind(it, Object::private(Type::Void)).pointer);
        let results = pair.map(|_| self.variable(sym::EMPTY, Type::LONG));
        let mut each = |number: fn(&mut Self, Pointer) -> ExprId| {
            let (steps, ()) = self.apart(|this| {
                for (pointer, result) in pair.into_iter().zip(results) {
                    let number = number(this, pointer);
                    let number = long(this, number);
                    this.set(result, number);
                }
                Ok(())
            })?;
            Lowered::Ok(steps)
        };
        // Two arguments may be one buffer.
        let (offsets, addresses) =
            (each(|_, it| it.offset)?, each(|this, it| this.number(it, false))?);
        let is_one = self.program.binary(BinaryOp::Equal, pair[0].origin, pair[1].origin);
        self.push(StepKind::If(is_one, offsets, addresses));
        Ok(results.map(|it| self.program.read(it)))
    }

    /// The form in which a value is kept in a struct or in memory.
    pub(super) fn packed(&mut self, value: Operand, ty: Type) -> ExprId {
        let Pointer { origin, offset } = match value {
            Operand::Value(value) => return value,
            Operand::Pointer(pointer) if self.is_for_instructions() => {
                let address = self.number(pointer, false);
                return self.program.convert(address, ty);
            }
            Operand::Pointer(pointer) => pointer,
        };
        self.flows.copy(self.program, origin, None);
        let program = &mut *self.program;
        let origin = program.convert(origin, Type::SIZE);
        let high = program.binary_with(BinaryOp::ShiftLeft, origin, OFFSET_BITS);
        let low = program.binary_with(BinaryOp::BitAnd, offset, (1 << OFFSET_BITS) - 1);
        let bits = program.binary(BinaryOp::BitOr, high, low);
        program.convert(bits, ty)
    }

    /// Any bits will do, as each access checks its origin.
    pub(super) fn unpacked(&mut self, value: ExprId) -> Operand {
        if !self.program[value].ty.is_pointer() {
            return Operand::Value(value);
        }
        let bits = self.program.convert(value, Type::SIZE);
        if self.is_for_instructions() {
            return Operand::Pointer(Pointer {
                origin: self.program.zero(Type::UINT),
                offset: self.saved(bits),
            });
        }
        let (bits, origin) = (self.saved(bits), self.temporary(Type::UINT));
        let program = &mut *self.program;
        let high = program.binary_with(BinaryOp::ShiftRight, bits, OFFSET_BITS);
        let low = program.binary_with(BinaryOp::ShiftLeft, bits, 64 - OFFSET_BITS);
        let (high, low) = (program.convert(high, Type::UINT), program.convert(low, Type::LONG));
        let offset = program.binary_with(BinaryOp::ShiftRight, low, 64 - OFFSET_BITS);
        let offset = program.convert(offset, Type::SIZE);
        self.set(origin, high);
        self.flat.may_misalign = true;
        self.flows.unpack(origin, self.span);
        Operand::Pointer(Pointer { origin: self.program.read(origin), offset: self.saved(offset) })
    }
}
