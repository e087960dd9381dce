//! Memory that starts as zero.

use super::Securing;
use crate::ir::{
    BinaryOp, Block, Expr, ExprKind, Helper, Id, Loop, Object, Qualifiers, Scalar, Space,
    Statement, StatementKind, Type, Variable,
};
use crate::prove::Zeroing;

type ExprId = Id<Expr>;

/// Memory as a row of equal parts.
struct Row {
    /// A pointer to the first.
    start: ExprId,
    part: Type,
}

impl Securing<'_> {
    pub(super) fn clear(&mut self, variable: Id<Variable>) -> Block {
        let (ty, program) = (self.program.variables[variable].object.ty, &mut *self.program);
        let (part, is_array) = (part_of(program, ty), matches!(ty, Type::Array(_)));
        if part == ty && !is_array {
            let zero = program.zero(ty);
            return vec![self.set(variable, zero)];
        }
        let [whole, first] = [ty, part].map(|ty| program.types.pointer_to(Object::private(ty)));
        let (place, count) = (
            program.place_of(variable),
            program.types.size(ty).unwrap_or(0) / program.types.size(part).unwrap_or(1).max(1),
        );
        let address = program.value(ExprKind::Address(place), whole);
        let row = Row { start: program.convert(address, first), part };
        let [from, to, by] = [0, count, 1].map(|it| program.integer(it, Type::UINT));
        vec![self.zero_parts(&row, [from, to, by])]
    }

    fn zero_part(&mut self, row: &Row, index: ExprId) -> Statement {
        let qualifiers = self
            .program
            .types
            .pointee(self.program[row.start].ty)
            .map(|it| it.qualifiers)
            .unwrap_or_default();
        let (place, zero) = (
            self.program.place(ExprKind::Element(row.start, Some(index)), row.part, qualifiers),
            self.program.zero(row.part),
        );
        self.assign(place, zero)
    }

    fn zero_parts(&mut self, row: &Row, [from, to, by]: [ExprId; 3]) -> Statement {
        let counter = self.variable("part", Type::UINT);
        let (place, index) = (self.program.place_of(counter), self.program.read(counter));
        let (condition, next) = (
            self.program.binary(BinaryOp::Less, index, to),
            self.program.binary(BinaryOp::Add, index, by),
        );
        let step = Some(self.program.value(ExprKind::Assign(place, next), Type::UINT));
        let (start, body) = (vec![self.set(counter, from)], vec![self.zero_part(row, index)]);
        self.statement(StatementKind::Loop(Box::new(Loop {
            start,
            condition: Some(condition),
            step,
            body,
            tests_last: false,
            unroll: None,
        })))
    }

    /// What comes first in the kernel, for local memory.
    pub(super) fn zero_local_memory(&mut self) -> Block {
        let (mut out, mut must_meet) = (Vec::new(), self.ballots.is_some());
        if let Some([ballots, round]) = self.ballots {
            let (row, [zero, two, one]) = (
                self.ballot_row(ballots),
                [0, 2, 1].map(|it| self.program.integer(it, Type::UINT)),
            );
            let (id, zeros) = (self.local_id(3), vec![self.zero_parts(&row, [zero, two, one])]);
            let is_first = self.program.binary_with(BinaryOp::Equal, id, 0);
            out.extend([
                self.set(round, zero),
                self.statement(StatementKind::If(is_first, zeros, Vec::new())),
            ]);
        }
        for (memory, zeroing) in self.proofs.zeroing.clone().into_iter().enumerate() {
            if matches!(
                zeroing,
                Zeroing::Unused | Zeroing::Scratch | Zeroing::Own { is_written: true, .. }
            ) {
                continue;
            }
            let own = &self.flat.memories[memory];
            let (part, element) =
                (part_of(self.program, own.element), own.element_size(&self.program.types));
            let (row, len) =
                (Row { start: self.base(memory, part, false), part }, self.len(memory));
            let (parts, len) = (
                element / self.program.types.size(part).unwrap_or(1).max(1),
                self.program.convert(len, Type::UINT),
            );
            out.push(if let Zeroing::Own { first, strides, .. } = zeroing {
                let start = self.program.integer(first as u64, Type::SIZE);
                let index = strides.into_iter().fold(start, |sum, (stride, side)| {
                    let id = self.local_id(side);
                    let id = self.program.convert(id, Type::SIZE);
                    let term = self.program.binary_with(BinaryOp::Multiply, id, stride as u64);
                    self.program.binary(BinaryOp::Add, sum, term)
                });
                let (program, one) = (&mut *self.program, 1);
                let (len, narrow) =
                    (program.convert(len, Type::SIZE), program.convert(index, Type::UINT));
                let (is_inside, from) = (
                    program.binary(BinaryOp::Less, index, len),
                    program.binary_with(BinaryOp::Multiply, narrow, parts),
                );
                let range = [
                    from,
                    program.binary_with(BinaryOp::Add, from, parts),
                    program.integer(one, Type::UINT),
                ];
                let zeros = vec![if parts == 1 {
                    self.zero_part(&row, index)
                } else {
                    self.zero_parts(&row, range)
                }];
                self.statement(StatementKind::If(is_inside, zeros, Vec::new()))
            } else {
                must_meet = true;
                let range = [
                    self.local_id(3),
                    self.program.binary_with(BinaryOp::Multiply, len, parts),
                    self.program.call(Helper::GroupItems, &[]),
                ];
                self.zero_parts(&row, range)
            });
        }
        if must_meet {
            let flags = self.program.zero(Type::UINT);
            let barrier = self.program.call(Helper::Barrier, &[flags]);
            out.push(self.statement(StatementKind::Expr(barrier)));
        }
        out
    }

    fn local_id(&mut self, side: u8) -> ExprId {
        let side = self.program.integer(side.into(), Type::UINT);
        self.program.call(Helper::LocalId, &[side])
    }

    fn ballot_row(&mut self, ballots: Id<Variable>) -> Row {
        let (place, qualifiers) =
            (self.program.place_of(ballots), self.program.variables[ballots].object.qualifiers);
        let pointer = self.program.types.pointer_to(Object { ty: Type::UINT, qualifiers });
        Row { start: self.program.value(ExprKind::Decay(place), pointer), part: Type::UINT }
    }

    /// CUDA has an instruction for it, and needs no ballots.
    pub(super) fn vote(&mut self, result: Id<Variable>, vote: ExprId) -> Block {
        let (mut out, zero) = (Vec::new(), self.program.zero(Type::UINT));
        let mut arguments = [vote, zero, zero];
        if self.target.output == crate::Output::OpenCl {
            let [ballots, round] = self.ballots.unwrap_or_else(|| {
                let pair = self.program.types.array_of(Type::UINT, Some(2));
                let variables =
                    [self.variable("ballots", pair), self.variable("round", Type::UINT)];
                self.program.variables[variables[0]].object.qualifiers =
                    Qualifiers { space: Space::Local, ..Qualifiers::default() };
                *self.ballots.insert(variables)
            });
            arguments = [vote, self.ballot_row(ballots).start, self.program.read(round)];
            let next = self.program.binary_with(BinaryOp::Add, arguments[2], 1);
            out.push(self.set(round, next));
        }
        let anyone = self.program.call(Helper::Anyone, &arguments);
        out.push(self.set(result, anyone));
        out
    }
}

/// The largest type whose zeros leave no byte of `ty` out.
fn part_of(program: &crate::ir::Program, ty: Type) -> Type {
    match program.types.innermost(ty) {
        Type::Number(scalar, 3) if matches!(ty, Type::Array(_)) => Type::Number(scalar, 4),
        inner if inner == Type::Void || program.types.contents(inner).has_gaps => {
            Type::Number(Scalar::UChar, 1)
        }
        inner => inner,
    }
}
