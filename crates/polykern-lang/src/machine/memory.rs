//! Where variables lie, and the instructions that reach through pointers.

use polykern_core::machine::{
    self, COLUMN_STRIDE, Input, Memory, Number, Operation, Operator, Register,
};

use super::assembler::{Assembled, Assembler};
use super::values::{Leaf, Value, format_of, in_lanes, number_of, vector};
use crate::flat::{Access, Part, StepKind, any_step};
use crate::ir::{Expr, Id, Scalar, Space};

/// `base + index * scale + offset`.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub(super) operands: [Register; 2],
    /// That of the index.
    pub(super) number: Number,
    access: machine::Access,
    /// What offsets in the variable are multiplied by.
    spread: u64,
}

impl Address {
    pub(super) fn of(self, leaf: Leaf) -> machine::Access {
        let offset = self.access.offset.wrapping_add(leaf.offset * self.spread);
        machine::Access { format: format_of(leaf.scalar), offset, ..self.access }
    }
}

/// Each leaf at the lane that the end of a path selects for it.
fn selected(value: Value, path: &[Part]) -> Value {
    path.iter().rev().fold(value, |value, part| match part {
        Part::Lanes(lanes) => in_lanes(value, lanes),
        _ => value,
    })
}

impl Assembler<'_> {
    pub(super) fn place_memories(&mut self) -> Assembled {
        let (types, mut private_align) = (&self.program.types, 1);
        self.columns = self.find_columns();
        for (index, memory) in self.flat.memories.iter().enumerate() {
            let variable = &self.program.variables[memory.variable];
            let size = types.size(variable.object.ty).unwrap_or(0) as usize;
            let align = variable.align.unwrap_or(types.align(variable.object.ty)) as usize;
            let append = |end: &mut usize| {
                *end = end.next_multiple_of(align) + size;
                *end - size
            };
            let start = match (memory.argument, self.columns[index]) {
                (Some(argument), _) if memory.is_passed => self.object(argument),
                (Some(argument), _) if self.is_only_read(index) => Input::Bytes(argument),
                (_, Some(size)) => Input::Column {
                    offset: append(&mut self.routine.column_bytes),
                    size: size as usize,
                },
                _ if variable.is_static => Input::Static(self.static_of(memory.variable)?),
                _ if memory.space == Space::Local => {
                    Input::Local(append(&mut self.routine.local_bytes))
                }
                _ => {
                    private_align = private_align.max(align);
                    Input::Private(append(&mut self.routine.private_bytes))
                }
            };
            if !matches!(start, Input::Private(_) | Input::Column { .. }) {
                let name = self.session.names.text(variable.name).to_owned();
                let (place, element_size) =
                    (self.place_of(variable.span), memory.element_size(types) as usize);
                self.routine.memories.push(Memory { name, place, start, element_size });
            }
            let register = self.input(start);
            self.memories.push(register);
        }
        self.routine.private_bytes = self.routine.private_bytes.next_multiple_of(private_align);
        Ok(())
    }

    /// Whether nothing writes a memory or keeps its address, so that the work items can share it.
    pub(super) fn is_only_read(&self, memory: usize) -> bool {
        let is_in = |access: &Access| {
            self.program.bits_of(access.pointer.origin) == Some(memory as u64 + 1)
        };
        !any_step(&self.flat.steps, |step| {
            !matches!(step.kind, StepKind::Load(..)) && step.access().is_some_and(is_in)
        })
    }

    fn at(&mut self, base: Register) -> Address {
        let (format, is_local, is_volatile) = (machine::Format::U8, false, false);
        let access = machine::Access { format, scale: 0, offset: 0, is_local, is_volatile };
        Address { operands: [base, self.constant(0)], number: Number::U32, access, spread: 1 }
    }

    /// The base with the index added.
    fn indexed(
        &mut self,
        Address { operands: [base, index], number, access, .. }: Address,
    ) -> Register {
        if access.scale == 0 {
            return base;
        }
        let scale = self.constant(access.scale.into());
        self.compute_as(Number::U64, Operation::Index, number, &[base, index, scale])
    }

    pub(super) fn locate(&mut self, access: &Access) -> Assembled<Address> {
        let (origin, offset) = (self.program.bits_of(access.pointer.origin), access.pointer.offset);
        let (base, offset) = match origin.expect("only a pointer that is not moved has an origin") {
            0 => (self.scalar(offset)?, None),
            origin => (self.memories[origin as usize - 1], Some((offset, 1))),
        };
        let (mut address, extents) = (self.at(base), access.extents(&self.program.types));
        if origin.is_some_and(|it| it > 0 && self.columns[it as usize - 1].is_some()) {
            address.spread = COLUMN_STRIDE as u64;
        }
        address.access.offset = extents.iter().map(|it| it.start * address.spread).sum();
        address.access.is_local = access.space == Space::Local;
        address.access.is_volatile = access.is_volatile;
        for (index, stride) in
            offset.into_iter().chain(extents.into_iter().flat_map(|it| it.indices))
        {
            let stride = stride * address.spread;
            if let Some(bits) = self.program.bits_of(index) {
                address.access.offset =
                    address.access.offset.wrapping_add(bits.wrapping_mul(stride));
                continue;
            }
            let Leaf { scalar, register, .. } = self.value(index)?[0];
            let (index, number, scale) = match i32::try_from(stride) {
                Ok(_) => (register, number_of(scalar), stride as u32),
                Err(_) => {
                    let wide = self.convert(register, scalar, Scalar::ULong);
                    (
                        self.with_constant(Operator::Multiply, Number::U64, wide, stride),
                        Number::U64,
                        1,
                    )
                }
            };
            address.operands = [self.indexed(address), index];
            (address.number, address.access.scale) = (number, scale);
        }
        Ok(address)
    }

    pub(super) fn address(&mut self, access: &Access) -> Assembled<Register> {
        let address = self.locate(access)?;
        Ok(match (self.indexed(address), address.access.offset) {
            (base, 0) => base,
            (base, offset) => self.with_constant(Operator::Add, Number::U64, base, offset),
        })
    }

    pub(super) fn load(&mut self, access: &Access) -> Assembled<Value> {
        let (address, wanted) = (self.locate(access)?, self.extract(&[], 0, access.ty)?);
        let read = |(leaf, source): (&Leaf, Leaf)| {
            let (load, result) = (Operation::Load(address.of(source)), number_of(leaf.scalar));
            leaf.with(self.compute_as(result, load, address.number, &address.operands))
        };
        Ok(wanted.iter().zip(selected(wanted.clone(), &access.path)).map(read).collect())
    }

    pub(super) fn store(&mut self, access: &Access, value: Id<Expr>) -> Assembled {
        let (value, address) = (self.value(value)?, self.locate(access)?);
        self.store_at(address, &selected(value, &access.path));
        Ok(())
    }

    pub(super) fn zero(&mut self, memory: usize, bytes: u64) {
        let (base, zero) = (self.memories[memory], self.constant(0));
        let Some(size) = self.columns[memory] else {
            return self.perform(Operation::Zero(bytes as usize), Number::U64, &[base]);
        };
        let address = Address { spread: COLUMN_STRIDE as u64, ..self.at(base) };
        self.store_at(
            address,
            &vector(Scalar::integer(size, false), vec![zero; (bytes / size) as usize]),
        );
    }

    pub(super) fn store_whole(&mut self, base: Register, value: &[Leaf]) {
        let address = self.at(base);
        self.store_at(address, value);
    }

    fn store_at(&mut self, address: Address, value: &[Leaf]) {
        let [base, index] = address.operands;
        for &leaf in value {
            let store = Operation::Store(address.of(leaf));
            self.perform(store, address.number, &[base, index, leaf.register]);
        }
    }
}
