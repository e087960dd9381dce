//! Operators and conversions, a lane at a time.

use polykern_core::machine::{Number, Operation, Operator, Register};

use super::assembler::{Assembled, Assembler};
use super::values::{Leaf, Value, number_of, vector};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar, Type};

/// Also tells whether the operands change places.
pub(super) fn operator_of(op: BinaryOp) -> (Operator, bool) {
    let operator = match op {
        BinaryOp::Multiply => Operator::Multiply,
        BinaryOp::Divide => Operator::Divide,
        BinaryOp::Remainder => Operator::Remainder,
        BinaryOp::Add => Operator::Add,
        BinaryOp::Subtract => Operator::Subtract,
        BinaryOp::ShiftLeft => Operator::ShiftLeft,
        BinaryOp::ShiftRight => Operator::ShiftRight,
        BinaryOp::Less | BinaryOp::Greater => Operator::Less,
        BinaryOp::LessOrEqual | BinaryOp::GreaterOrEqual => Operator::LessOrEqual,
        BinaryOp::Equal => Operator::Equal,
        BinaryOp::NotEqual => Operator::NotEqual,
        BinaryOp::BitAnd | BinaryOp::And => Operator::And,
        BinaryOp::BitXor => Operator::Xor,
        BinaryOp::BitOr | BinaryOp::Or => Operator::Or,
    };
    (operator, matches!(op, BinaryOp::Greater | BinaryOp::GreaterOrEqual))
}

impl Assembler<'_> {
    fn apply(&mut self, operator: Operator, number: Number, operands: [Register; 2]) -> Register {
        let result = if operator.is_test() { Number::I32 } else { number };
        self.compute_as(result, Operation::Binary(operator), number, &operands)
    }

    pub(super) fn with_constant(
        &mut self,
        operator: Operator,
        number: Number,
        left: Register,
        right: u64,
    ) -> Register {
        let right = self.constant(right);
        self.apply(operator, number, [left, right])
    }

    /// Extends the low bits of a register, if the type has fewer than 32.
    pub(super) fn narrow(&mut self, register: Register, to: Scalar) -> Register {
        let spare = 32u64.saturating_sub(8 * to.size());
        if spare == 0 {
            return register;
        } else if !to.is_signed() {
            return self.with_constant(Operator::And, Number::U32, register, 0xffff_ffff >> spare);
        }
        let raised = self.with_constant(Operator::ShiftLeft, Number::U32, register, spare);
        self.with_constant(Operator::ShiftRight, Number::I32, raised, spare)
    }

    /// A half as a float.
    pub(super) fn widened(&mut self, half: Leaf) -> Leaf {
        let function = Operation::Function("from_half".into());
        Leaf::only(Scalar::Float, self.compute(function, Number::U32, &[half.register]))
    }

    pub(super) fn convert(&mut self, register: Register, from: Scalar, to: Scalar) -> Register {
        let (old, new) = (number_of(from), number_of(to));
        if from == to {
            return register;
        } else if from == Scalar::Half {
            let float = self.widened(Leaf::only(from, register));
            return self.convert(float.register, float.scalar, to);
        } else if to == Scalar::Half {
            let double = self.convert(register, from, Scalar::Double);
            return self.compute_as(
                new,
                Operation::Function("to_half".into()),
                Number::F64,
                &[double],
            );
        } else if to == Scalar::Bool {
            return self.with_constant(Operator::NotEqual, old, register, 0);
        }
        let is_same = !from.is_float() && !to.is_float() && old.is_wide() == new.is_wide();
        let converted = match is_same {
            true => register,
            false => self.compute_as(new, Operation::Convert(new), old, &[register]),
        };
        self.narrow(converted, to)
    }

    /// A 32-bit 0 or 1.
    pub(super) fn truth(&mut self, id: Id<Expr>) -> Assembled<Register> {
        let Leaf { scalar, register, .. } = self.value(id)?[0];
        let is_truth = matches!(self.program[id].kind, ExprKind::Binary(op, ..) if op.is_test() || op.is_logical());
        Ok(if is_truth { register } else { self.convert(register, scalar, Scalar::Bool) })
    }

    pub(super) fn negated(&mut self, Leaf { scalar, register, .. }: Leaf) -> Register {
        let bits = number_of(scalar.unsigned());
        if scalar.is_float() {
            return self.with_constant(Operator::Xor, bits, register, 1 << (8 * scalar.size() - 1));
        }
        let zero = self.constant(0);
        let negated = self.apply(Operator::Subtract, bits, [zero, register]);
        self.narrow(negated, scalar)
    }

    pub(super) fn complement(&mut self, Leaf { scalar, register, .. }: Leaf) -> Register {
        let flipped = self.with_constant(Operator::Xor, number_of(scalar), register, u64::MAX);
        self.narrow(flipped, scalar)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        operands: [Id<Expr>; 2],
        ty: Type,
    ) -> Assembled<Value> {
        let (result, [left, right]) = (ty.scalar().unwrap_or(Scalar::ULong), operands);
        let (operator, is_swapped) = operator_of(op);
        if let Some(fused) = self.fused(op, operands, result)? {
            return Ok(fused);
        } else if op.is_logical() {
            let truths = [self.truth(left)?, self.truth(right)?];
            return Ok(vector(result, [self.apply(operator, Number::U32, truths)]));
        } else if let Some((operator, bits)) = self.by_power_of_two(op, right, result) {
            let (left, number) = (self.scalar(left)?, number_of(result));
            return Ok(vector(result, [self.with_constant(operator, number, left, bits)]));
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        let lane = |(a, b): (Leaf, Leaf)| {
            let mut pair = if is_swapped { [b, a] } else { [a, b] };
            if a.scalar == Scalar::Half {
                pair = pair.map(|it| self.widened(it));
            }
            let lane = self.apply(operator, number_of(pair[0].scalar), pair.map(|it| it.register));
            match op.is_test() {
                true if ty.lanes() == 1 => lane,
                // A true lane has all its bits set.
                true => {
                    let all = self.negated(Leaf::only(Scalar::Int, lane));
                    self.convert(all, Scalar::Int, result.max(Scalar::Int))
                }
                false if result == Scalar::Half => self.convert(lane, Scalar::Float, result),
                false => self.narrow(lane, result),
            }
        };
        Ok(vector(result, Vec::from_iter(left.into_iter().zip(right).map(lane))))
    }

    /// The cheaper operator and operand for a product or a quotient of integers.
    fn by_power_of_two(
        &self,
        op: BinaryOp,
        by: Id<Expr>,
        scalar: Scalar,
    ) -> Option<(Operator, u64)> {
        let by =
            self.program.bits_of(by).filter(|it| it.is_power_of_two() && scalar.size() >= 4)?;
        match op {
            BinaryOp::Multiply => Some((Operator::ShiftLeft, by.ilog2().into())),
            BinaryOp::Divide if !scalar.is_signed() => {
                Some((Operator::ShiftRight, by.ilog2().into()))
            }
            BinaryOp::Remainder if !scalar.is_signed() => Some((Operator::And, by - 1)),
            _ => None,
        }
    }

    /// A sum with a product, as one instruction.
    fn fused(
        &mut self,
        op: BinaryOp,
        [left, right]: [Id<Expr>; 2],
        scalar: Scalar,
    ) -> Assembled<Option<Value>> {
        let factors = |id: Id<Expr>| match self.program[id].kind {
            ExprKind::Binary(BinaryOp::Multiply, a, b) => Some([a, b]),
            _ => None,
        };
        let (name, [a, b], c) = match (op, factors(left), factors(right)) {
            _ if !self.may_fuse || scalar < Scalar::Float => return Ok(None),
            (BinaryOp::Add, Some(factors), _) => ("a * b + c", factors, right),
            (BinaryOp::Add, _, Some(factors)) => ("a * b + c", factors, left),
            (BinaryOp::Subtract, Some(factors), _) => ("a * b - c", factors, right),
            (BinaryOp::Subtract, _, Some(factors)) => ("c - a * b", factors, left),
            _ => return Ok(None),
        };
        let values = [self.value(a)?, self.value(b)?, self.value(c)?];
        let lane = |lane: usize| {
            let operands = values.each_ref().map(|it| it[lane].register);
            self.compute(Operation::Function(name.into()), number_of(scalar), &operands)
        };
        Ok(Some(vector(scalar, Vec::from_iter((0..values[0].len()).map(lane)))))
    }
}
