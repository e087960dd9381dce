//! The first bytes of constants and of variables at program scope.

use polykern_core::machine::Static;
use rustc_hash::FxHashMap;

use super::assembler::{Assembled, Assembler};
use super::values::float_bits;
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Variable};

#[derive(Default)]
pub(super) struct Statics {
    pub(super) all: Vec<Static>,
    indices: FxHashMap<Id<Variable>, usize>,
}

impl Statics {
    pub(super) fn add(&mut self, bytes: Vec<u8>) -> usize {
        self.all.push(Static { bytes, pointers: Vec::new() });
        self.all.len() - 1
    }
}

impl Assembler<'_> {
    pub(super) fn static_of(&mut self, id: Id<Variable>) -> Assembled<usize> {
        if let Some(&known) = self.statics.indices.get(&id) {
            return Ok(known);
        }
        let variable = &self.program.variables[id];
        let size = self.program.types.size(variable.object.ty).unwrap_or(0);
        let index = self.statics.add(vec![0; size as usize]);
        self.statics.indices.insert(id, index);
        variable.value.into_iter().try_for_each(|value| self.lay_down(value, index, 0))?;
        Ok(index)
    }

    fn size_of(&self, value: Id<Expr>) -> usize {
        self.program.types.size(self.program[value].ty).unwrap_or(0) as usize
    }

    /// Writes a constant at a byte of a static.
    fn lay_down(&mut self, value: Id<Expr>, index: usize, at: usize) -> Assembled {
        let &Expr { ref kind, ty, .. } = &self.program[value];
        let bits = match *kind {
            ExprKind::Integer(bits) => bits,
            ExprKind::Float(number) => float_bits(number, ty),
            ExprKind::Variant(_, part) | ExprKind::Bitcast(part) => {
                return self.lay_down(part, index, at);
            }
            ExprKind::Splat(lane) => {
                let mut starts = (at..).step_by(self.size_of(lane)).take(ty.lanes().into());
                return starts.try_for_each(|start| self.lay_down(lane, index, start));
            }
            ExprKind::Compose(ref parts) => {
                return parts.iter().enumerate().try_for_each(|(number, &part)| {
                    let field = self.program.types.fields(ty).get(number);
                    let start = field.map_or(number * self.size_of(part), |it| it.offset as usize);
                    self.lay_down(part, index, at + start)
                });
            }
            _ => {
                let (target, offset) = self.pointed_at(value)?;
                self.statics.all[index].pointers.push((at, target));
                offset
            }
        };
        let size = self.size_of(value);
        self.statics.all[index].bytes[at..at + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        Ok(())
    }

    /// The static that a constant pointer or place is in, and the byte of it.
    fn pointed_at(&mut self, id: Id<Expr>) -> Assembled<(usize, u64)> {
        let (program, types) = (self.program, &self.program.types);
        let bytes_past = |pointer: Id<Expr>, count| {
            let stride = types.size(types.pointee(program[pointer].ty)?.ty)?;
            Some(program.bits_of(count)?.wrapping_mul(stride))
        };
        let step = match program[id].kind {
            ExprKind::Variable(it) if program.variables[it].is_static => {
                return Ok((self.static_of(it)?, 0));
            }
            ExprKind::Address(inner)
            | ExprKind::Decay(inner)
            | ExprKind::Convert(inner)
            | ExprKind::Element(inner, None) => Some((inner, 0)),
            ExprKind::Element(inner, Some(count))
            | ExprKind::Binary(BinaryOp::Add, inner, count) => {
                bytes_past(inner, count).map(|bytes| (inner, bytes))
            }
            ExprKind::Binary(BinaryOp::Subtract, inner, count) => {
                bytes_past(inner, count).map(|bytes| (inner, bytes.wrapping_neg()))
            }
            ExprKind::Field(whole, at) => Some((whole, types.fields(program[whole].ty)[at].offset)),
            _ => None,
        };
        let Some((inner, bytes)) = step else {
            self.span = program[id].span;
            return self.refuse("this in the initialiser of a constant");
        };
        self.pointed_at(inner).map(|(target, offset)| (target, offset.wrapping_add(bytes)))
    }
}
