//! From one type to another: unasked, by a cast, or bit for bit.

use super::{Checker, ExprId};
use crate::ir::{ExprKind, Object, Scalar, Space, Type};
use crate::messages::{Checked, Message, Reported};
use crate::span::Span;

impl Checker<'_> {
    /// As an assignment does.
    pub(super) fn convert(&mut self, value: ExprId, to: Type) -> Checked<ExprId> {
        let (from, span) = (self.ty(value), self.span(value));
        let (source, target) = (self.program.types.pointee(from), self.program.types.pointee(to));
        let doubt = match (source, target) {
            _ if from == to => return Ok(value),
            _ if to == Type::Void || from.lanes() > 1 => return Err(self.mismatch(value, to)),
            _ if self.is_null(value) => None,
            (Some(source), Some(target)) => {
                let (old, new) = (source.qualifiers, target.qualifiers);
                let loses = old.exceed(new);
                let differs =
                    source.ty != target.ty && source.ty != Type::Void && target.ty != Type::Void;
                self.change_space(value, to, false)?;
                if differs {
                    Some("points to another type")
                } else {
                    loses.then_some("loses a qualifier")
                }
            }
            (Some(_), None) if to.is_integer() && to != Type::BOOL => Some("is no pointer"),
            (None, Some(_)) if from.is_integer() => Some("is a pointer"),
            _ => None,
        };
        if let Some(doubt) = doubt {
            self.warn(
                span,
                format!("{} becomes {}, which {doubt}", self.show(from), self.show(to)),
            );
        }
        self.cast(value, to, span)
    }

    pub(super) fn is_null(&self, value: ExprId) -> bool {
        let pointee = self.program.types.pointee(self.ty(value));
        matches!(self.program[value].kind, ExprKind::Integer(0))
            && pointee.is_none_or(|it| it == Object::private(Type::Void))
    }

    /// Whether a pointer into one space can become a pointer into another.
    pub(super) fn reaches(&self, from: Space, to: Space) -> bool {
        from == to || (self.rules.has_generic && to == Space::Private && from != Space::Constant)
    }

    fn change_space(&mut self, pointer: ExprId, to: Type, is_cast: bool) -> Checked {
        let space = |ty| self.program.types.pointee(ty).map(|it| it.qualifiers.space);
        let Some((old, new)) =
            space(self.ty(pointer)).zip(space(to)).filter(|(old, new)| old != new)
        else {
            return Ok(());
        };
        if self.is_null(pointer) {
            return Ok(());
        } else if self.reaches(old, new) || (is_cast && self.reaches(new, old)) {
            self.program.is_generic = true;
            return Ok(());
        }
        let text = format!(
            "{} cannot become {}: they are in different address spaces",
            self.show(self.ty(pointer)),
            self.show(to)
        );
        let word = match (old, self.rules.is_portable) {
            (Space::Local, true) => "LOCAL_PTR".to_owned(),
            (_, true) => old.name().to_uppercase(),
            _ => format!("__{}", old.name()),
        };
        let message = Message::error(self.span(pointer), text);
        Err(self.report(if new == Space::Private {
            message.help(format_args!("declare the pointer with `{word}`"))
        } else {
            message
        }))
    }

    pub(super) fn cast(&mut self, value: ExprId, to: Type, span: Span) -> Checked<ExprId> {
        let from = self.ty(value);
        let kind = match (from, to) {
            _ if from == to => return Ok(value),
            (_, Type::Void) => ExprKind::Convert(value),
            (Type::Number(from, 1), Type::Number(scalar, 1)) => {
                match self.fold_conversion(value, scalar) {
                    Some(folded) => folded,
                    None if from.is_float()
                        && to.is_integer()
                        && to != Type::BOOL
                        && !self.is_in_library =>
                    {
                        return self.convert_lanes(value, to);
                    }
                    None => ExprKind::Convert(value),
                }
            }
            (Type::Number(_, 1), Type::Number(..)) => {
                // A true lane has all its bits set.
                let lane = if from == Type::BOOL {
                    self.unary(crate::symbol::sym::MINUS, value, span)?
                } else {
                    value
                };
                ExprKind::Splat(self.cast(lane, to.with_lanes(1), span)?)
            }
            (Type::Number(..), Type::Number(..)) if self.is_in_library => {
                return self.convert_lanes(value, to);
            }
            (_, Type::Sampler) => ExprKind::Integer(self.sampler(value)?),
            _ if !(from.is_integer() || from.is_pointer())
                || !(to.is_integer() || to.is_pointer()) =>
            {
                return Err(self.mismatch(value, to));
            }
            // C++ cuts no pointer short.
            (Type::Pointer(_), Type::Number(scalar, 1))
                if scalar != Scalar::Bool && scalar.size() < 8 =>
            {
                return self.cast(value, Type::SIZE, span).and_then(|it| self.cast(it, to, span));
            }
            _ => {
                self.change_space(value, to, true)?;
                match self.program[value].kind {
                    ExprKind::Integer(bits) => {
                        ExprKind::Integer(to.scalar().map_or(bits, |it| it.wrap(bits)))
                    }
                    _ => ExprKind::Convert(value),
                }
            }
        };
        Ok(self.value_of(kind, to, span))
    }

    fn sampler(&mut self, value: ExprId) -> Checked<u64> {
        match self.integer_of(value) {
            Some(bits @ 0..0x30) if bits & 0xe <= 8 => Ok(bits as u64),
            _ => Err(self
                .error(self.span(value), "a sampler is made of `CLK_` constants, at compile time")),
        }
    }

    pub(super) fn mismatch(&mut self, value: ExprId, to: Type) -> Reported {
        let from = self.ty(value);
        let message = Message::error(
            self.span(value),
            format_args!("expected {}, found {}", self.show(to), self.show(from)),
        );
        let is_alike = from.lanes() > 1 && from.lanes() == to.lanes();
        self.report(if is_alike {
            message.help(format_args!("write `convert_{}(...)`", self.program.types.show(to)))
        } else {
            message
        })
    }

    /// `as_T`.
    pub(super) fn bitcast(&mut self, value: ExprId, to: Type, span: Span) -> Checked<ExprId> {
        let (from, types) = (self.ty(value), &self.program.types);
        let is_plain =
            |ty: Type| ty.is_pointer() || ty.scalar().is_some_and(|it| it != Scalar::Bool);
        if !self.is_in_library
            && (types.size(from) != types.size(to) || !is_plain(from) || !is_plain(to))
        {
            return Err(self.error(
                span,
                format!("{} and {} are not numbers of one size", self.show(from), self.show(to)),
            ));
        } else if from == to || (from.is_integer() && to.is_integer()) {
            return self.cast(value, to, span);
        }
        Ok(self.value_of(
            self.fold_bitcast(value, to).unwrap_or(ExprKind::Bitcast(value)),
            to,
            span,
        ))
    }

    /// From one scalar, or from scalars and shorter vectors in a row.
    pub(super) fn vector(&mut self, ty: Type, parts: &[ExprId], span: Span) -> Checked<ExprId> {
        if let [only] = *parts {
            return self.cast(only, ty, span);
        }
        let given: usize = parts.iter().map(|&part| usize::from(self.ty(part).lanes())).sum();
        if given != ty.lanes().into() {
            return Err(self
                .error(span, format!("{} has {} lanes, not {given}", self.show(ty), ty.lanes())));
        }
        let (mut steps, mut lanes) = (Vec::new(), Vec::new());
        for &part in parts {
            let count = self.ty(part).lanes();
            let part = self.convert(part, ty.with_lanes(count))?;
            if count == 1 {
                lanes.push(part);
            } else {
                let part = self.reusable(part, &mut steps)?;
                lanes.extend((0..count).map(|lane| self.select_lanes(part, vec![lane], span)));
            }
        }
        let vector = self.value_of(ExprKind::Compose(lanes), ty, span);
        Ok(self.after(steps, vector))
    }
}
