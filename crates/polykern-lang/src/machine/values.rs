//! Values as registers: each number in a vector or a struct is a leaf, at its byte.

use polykern_core::machine::{Format, Number, Operation, Operator, Register};

use super::assembler::{Assembled, Assembler};
use crate::ir::{Expr, ExprKind, Id, Scalar, Type, half_bits};

/// A larger struct is not copied as a whole.
const MOST_LEAVES: usize = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) offset: u64,
    pub(super) scalar: Scalar,
    pub(super) register: Register,
}

pub(super) type Value = Vec<Leaf>;

impl Leaf {
    pub(super) fn only(scalar: Scalar, register: Register) -> Self {
        Self { offset: 0, scalar, register }
    }

    pub(super) fn with(self, register: Register) -> Self {
        Self { register, ..self }
    }

    pub(super) fn moved(self, by: u64) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.offset < other.offset + other.scalar.size()
            && other.offset < self.offset + self.scalar.size()
    }
}

pub(super) fn number_of(scalar: Scalar) -> Number {
    match scalar {
        Scalar::Float => Number::F32,
        Scalar::Double => Number::F64,
        Scalar::Long => Number::I64,
        Scalar::ULong => Number::U64,
        _ if scalar.is_signed() => Number::I32,
        _ => Number::U32,
    }
}

pub(super) fn format_of(scalar: Scalar) -> Format {
    match (scalar.size(), scalar.is_signed()) {
        (1, true) => Format::I8,
        (1, false) => Format::U8,
        (2, true) => Format::I16,
        (2, false) => Format::U16,
        (4, _) => Format::U32,
        _ => Format::U64,
    }
}

pub(super) fn vector(scalar: Scalar, lanes: impl IntoIterator<Item = Register>) -> Value {
    (0..)
        .zip(lanes)
        .map(|(lane, register)| Leaf { offset: lane * scalar.size(), scalar, register })
        .collect()
}

/// Moves each leaf of a selection to the lane that it stands for.
pub(super) fn in_lanes(value: Value, lanes: &[u8]) -> Value {
    let place = |leaf: Leaf| {
        let lane = *lanes.get((leaf.offset / leaf.scalar.size()) as usize)?;
        Some(Leaf { offset: u64::from(lane) * leaf.scalar.size(), ..leaf })
    };
    value.into_iter().filter_map(place).collect()
}

pub(super) fn float_bits(number: f64, ty: Type) -> u64 {
    match ty.scalar() {
        Some(Scalar::Half) => half_bits(number).into(),
        Some(Scalar::Float) => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}

impl Assembler<'_> {
    pub(super) fn layout(&self, ty: Type) -> Assembled<Vec<(u64, Scalar)>> {
        let mut leaves = Vec::new();
        self.add_leaves(ty, 0, &mut leaves);
        if leaves.len() > MOST_LEAVES {
            self.refuse(&format!("a value of over {MOST_LEAVES} numbers"))
        } else {
            Ok(leaves)
        }
    }

    fn add_leaves(&self, ty: Type, at: u64, leaves: &mut Vec<(u64, Scalar)>) {
        let (types, size) = (&self.program.types, self.program.types.size(ty).unwrap_or(0));
        let (part, count) = match ty {
            _ if leaves.len() > MOST_LEAVES => return,
            Type::Void => return,
            Type::Number(scalar, 1) => return leaves.push((at, scalar)),
            Type::Sampler => return leaves.push((at, Scalar::UInt)),
            Type::Pointer(_) | Type::Image(..) => return leaves.push((at, Scalar::ULong)),
            Type::Number(scalar, lanes) => (Type::Number(scalar, 1), lanes.into()),
            Type::Array(_) => {
                types.array(ty).map_or((ty, 0), |it| (it.element, it.len.unwrap_or(0)))
            }
            Type::Record(_) if types.is_union(ty) => {
                let word = types.align(ty).min(4);
                (Type::Number(Scalar::integer(word, false), 1), size / word)
            }
            Type::Record(_) => {
                return types
                    .fields(ty)
                    .iter()
                    .for_each(|it| self.add_leaves(it.object.ty, at + it.offset, leaves));
            }
        };
        let stride = types.size(part).unwrap_or(0);
        (0..count.min(MOST_LEAVES as u64 + 1))
            .for_each(|index| self.add_leaves(part, at + index * stride, leaves));
    }

    /// The number that some leaves make in the place of `wanted`. Later ones cover earlier ones, and
    /// the rest is zero.
    pub(super) fn piece(&mut self, leaves: &[Leaf], wanted: Leaf) -> Register {
        let Leaf { offset, scalar, .. } = wanted;
        let sources = leaves.iter().filter(|it| it.overlaps(&wanted));
        let mut bits = self.constant(0);
        match sources.clone().next_back() {
            None => return bits,
            Some(last) if (last.offset, last.scalar.size()) == (offset, scalar.size()) => {
                return if last.scalar == scalar {
                    last.register
                } else {
                    self.narrow(last.register, scalar)
                };
            }
            Some(_) => {}
        }
        for source in sources {
            let mask = u64::MAX >> (64 - 8 * source.scalar.size());
            let count = 8 * source.offset.abs_diff(offset);
            let (shift, covered) = match source.offset < offset {
                true => (Operator::ShiftRight, mask >> count),
                false => (Operator::ShiftLeft, mask << count),
            };
            let own = self.convert(source.register, source.scalar.unsigned(), Scalar::ULong);
            let own = self.with_constant(Operator::And, Number::U64, own, mask);
            let own = self.with_constant(shift, Number::U64, own, count);
            let rest = self.with_constant(Operator::And, Number::U64, bits, !covered);
            bits = self.compute(Operation::Binary(Operator::Or), Number::U64, &[rest, own]);
        }
        self.convert(bits, Scalar::ULong, Scalar::integer(scalar.size(), scalar.is_signed()))
    }

    /// The value of a type that starts at a byte of some leaves.
    pub(super) fn extract(&mut self, leaves: &[Leaf], start: u64, ty: Type) -> Assembled<Value> {
        let layout = self.layout(ty)?;
        let leaf = |(offset, scalar)| {
            let leaf = Leaf { offset, scalar, register: 0 };
            leaf.with(self.piece(leaves, leaf.moved(start)))
        };
        Ok(layout.into_iter().map(leaf).collect())
    }

    pub(super) fn scalar(&mut self, id: Id<Expr>) -> Assembled<Register> {
        Ok(self.value(id)?[0].register)
    }

    pub(super) fn value(&mut self, id: Id<Expr>) -> Assembled<Value> {
        let (program, &Expr { ref kind, ty, .. }) = (self.program, &self.program[id]);
        let scalar =
            ty.scalar().unwrap_or(if ty == Type::Sampler { Scalar::UInt } else { Scalar::ULong });
        Ok(match *kind {
            ExprKind::Integer(bits) => vector(scalar, [self.constant(bits)]),
            ExprKind::Float(number) => vector(scalar, [self.constant(float_bits(number, ty))]),
            ExprKind::Variable(variable) => self.variable(variable)?,
            ExprKind::Load(place) => self.value(place)?,
            ExprKind::Field(whole, index) => {
                let leaves = self.value(whole)?;
                self.extract(&leaves, program.types.fields(program[whole].ty)[index].offset, ty)?
            }
            ExprKind::Lanes(whole, ref lanes) => {
                let all = self.value(whole)?;
                vector(
                    scalar,
                    lanes.iter().map(|&lane| all[usize::from(lane).min(all.len() - 1)].register),
                )
            }
            ExprKind::Splat(lane) => vector(scalar, vec![self.scalar(lane)?; ty.lanes().into()]),
            ExprKind::Bitcast(value) | ExprKind::Variant(_, value) => {
                self.value(value).and_then(|it| self.extract(&it, 0, ty))?
            }
            ExprKind::Compose(ref parts) => {
                let mut leaves = Vec::new();
                for (index, &part) in (0..).zip(parts) {
                    let size = program.types.size(program[part].ty).unwrap_or(0);
                    let start = program
                        .types
                        .fields(ty)
                        .get(index as usize)
                        .map_or(index * size, |it| it.offset);
                    leaves.extend(self.value(part)?.into_iter().map(|it| it.moved(start)));
                }
                self.extract(&leaves, 0, ty)?
            }
            ExprKind::Convert(value) => {
                let from = self.value(value)?[0];
                vector(scalar, [self.convert(from.register, from.scalar, scalar)])
            }
            ExprKind::Negate(value) => {
                vector(scalar, self.value(value)?.into_iter().map(|it| self.negated(it)))
            }
            ExprKind::Complement(value) => {
                vector(scalar, self.value(value)?.into_iter().map(|it| self.complement(it)))
            }
            ExprKind::Binary(op, left, right) => self.binary(op, [left, right], ty)?,
            ExprKind::Conditional([test, yes, no]) => {
                let (test, yes, no) = (self.truth(test)?, self.value(yes)?, self.value(no)?);
                let choose = |(yes, no): (Leaf, Leaf)| {
                    let operands = [test, yes.register, no.register];
                    yes.with(self.compute(Operation::Select, number_of(yes.scalar), &operands))
                };
                yes.into_iter().zip(no).map(choose).collect()
            }
            ExprKind::Native(name, ref arguments) => {
                self.native(self.session.names.text(name), arguments, ty)?
            }
            _ => unreachable!("flattening leaves no other expression"),
        })
    }
}
