//! Lists in braces, with their designators and the braces that they leave out.

use super::{Checker, ExprId};
use crate::ir::{ExprKind, Scalar, Type};
use crate::limits;
use crate::messages::Checked;
use crate::parse::ast::{self, Designator, Initializer};
use crate::span::Span;

/// What has been said of an object so far.
#[derive(Default)]
enum Filling {
    #[default]
    Nothing,
    Whole(ExprId),
    Parts(Vec<Filling>),
}

/// The way to one part: each object on it, and the index in that.
type Path = Vec<(Type, usize)>;

impl Checker<'_> {
    /// The value's type has a length where `ty` is an array with none.
    pub(super) fn initializer(&mut self, ty: Type, initializer: &Initializer) -> Checked<ExprId> {
        let span = match initializer {
            Initializer::Value(ast::Expr { span, .. }) | Initializer::List(_, span) => *span,
        };
        let filling = self.fill(ty, initializer)?;
        let ty = match (self.program.types.array(ty), &filling) {
            (Some(array), Filling::Parts(parts)) if array.len.is_none() => {
                self.array_of(array.element, Some(parts.len() as u64), span)?
            }
            _ => ty,
        };
        Ok(self.finish(ty, filling, span))
    }

    fn fill(&mut self, ty: Type, initializer: &Initializer) -> Checked<Filling> {
        let (items, span) = match initializer {
            Initializer::Value(value) if self.is_text(ty, value) => {
                return self.fill_with_text(ty, value);
            }
            Initializer::Value(value) => {
                let value = self.value(value)?;
                return self.convert(value, ty).map(Filling::Whole);
            }
            Initializer::List(items, span) => (items, *span),
        };
        match &items[..] {
            [(designators, only)]
                if designators.is_empty()
                    && (ty.is_testable()
                        || matches!(only, Initializer::Value(it) if self.is_text(ty, it))) =>
            {
                self.fill(ty, only)
            }
            _ if matches!(ty, Type::Array(_) | Type::Record(_)) => self.fill_parts(ty, items, span),
            [] if self.program.types.size(ty).is_some() => Ok(Filling::Nothing),
            _ if ty.lanes() > 1 => {
                let lane = |(_, item): &(_, Initializer)| match item {
                    Initializer::Value(value) => self.value(value),
                    Initializer::List(_, span) => {
                        Err(self.error(*span, "a vector's lane takes no braces"))
                    }
                };
                let lanes = items.iter().map(lane).collect::<Checked<Vec<_>>>()?;
                self.vector(ty, &lanes, span).map(Filling::Whole)
            }
            _ => Err(self.error(span, format!("{} takes one value", self.show(ty)))),
        }
    }

    fn is_text(&self, ty: Type, value: &ast::Expr) -> bool {
        let is_bytes = |element| matches!(element, Type::Number(Scalar::Char | Scalar::UChar, 1));
        matches!(value.kind, ast::ExprKind::String(_))
            && self.program.types.array(ty).is_some_and(|it| is_bytes(it.element))
    }

    fn fill_with_text(&mut self, ty: Type, text: &ast::Expr) -> Checked<Filling> {
        let (mut bytes, scalar) = (self.string(text)?, self.program.types.innermost(ty));
        match self.program.types.array(ty).and_then(|array| array.len) {
            Some(len) if bytes.len() as u64 > len => {
                return Err(self.error(text.span, "this text is longer than its array"));
            }
            Some(_) => {}
            None => bytes.push(0),
        }
        self.spend_elements(bytes.len(), text.span)?;
        Ok(Filling::Parts(
            bytes
                .iter()
                .map(|&byte| Filling::Whole(self.number(byte.into(), scalar, text.span)))
                .collect(),
        ))
    }

    fn fill_parts(
        &mut self,
        ty: Type,
        items: &[(Vec<Designator>, Initializer)],
        span: Span,
    ) -> Checked<Filling> {
        if matches!(ty, Type::Record(_)) {
            self.size_of(ty, span)?;
        }
        let (mut whole, mut path) = (Filling::Parts(Vec::new()), vec![(ty, 0)]);
        for (designators, item) in items {
            let (Initializer::Value(ast::Expr { span, .. }) | Initializer::List(_, span)) = item;
            if !designators.is_empty() {
                path = self.designate(ty, designators)?;
            }
            let part = self.fill_at(&mut path, item, *span)?;
            let mut slot = &mut whole;
            for &(ty, index) in &path {
                slot = self.part_of(slot, ty, index, *span)?;
            }
            *slot = part;
            while let Some((ty, index)) = path.pop() {
                let next = if self.program.types.is_union(ty) { usize::MAX } else { index + 1 };
                if path.is_empty() || self.part_type(ty, next).is_some() {
                    path.push((ty, next));
                    break;
                }
            }
        }
        Ok(whole)
    }

    /// Follows the path further down until the item fits.
    fn fill_at(&mut self, path: &mut Path, item: &Initializer, span: Span) -> Checked<Filling> {
        let mut value = None;
        loop {
            let (whole, index) = path[path.len() - 1];
            let Some(ty) = self.part_type(whole, index) else {
                return Err(
                    self.error(span, format!("{} has no room for this value", self.show(whole)))
                );
            };
            let Initializer::Value(expr) = item else { return self.fill(ty, item) };
            if self.is_text(ty, expr) {
                return self.fill(ty, item);
            }
            let checked = value.map_or_else(|| self.value(expr), Ok)?;
            if self.ty(checked) == ty || !matches!(ty, Type::Array(_) | Type::Record(_)) {
                return self.convert(checked, ty).map(Filling::Whole);
            }
            value = Some(checked);
            path.push((ty, 0));
        }
    }

    fn part_type(&self, ty: Type, index: usize) -> Option<Type> {
        let types = &self.program.types;
        match types.array(ty) {
            Some(array) => {
                array.len.is_none_or(|len| (index as u64) < len).then_some(array.element)
            }
            None => types
                .fields(ty)
                .get(index)
                .map(|field| field.object.ty)
                .filter(|&ty| types.size(ty).is_some()),
        }
    }

    fn part_of<'f>(
        &mut self,
        filling: &'f mut Filling,
        ty: Type,
        index: usize,
        span: Span,
    ) -> Checked<&'f mut Filling> {
        // The last part of a union is the one that counts.
        if !matches!(filling, Filling::Parts(parts) if !self.program.types.is_union(ty) || parts.len() == index + 1)
        {
            *filling = Filling::Parts(Vec::new());
        }
        let Filling::Parts(parts) = filling else { unreachable!("it has just been made so") };
        self.spend_elements((index + 1).saturating_sub(parts.len()), span)?;
        parts.resize_with(parts.len().max(index + 1), Filling::default);
        Ok(&mut parts[index])
    }

    pub(super) fn spend_elements(&mut self, count: usize, span: Span) -> Checked {
        self.elements = self.elements.saturating_add(count);
        if self.elements > limits::ELEMENTS {
            return Err(self.error(
                span,
                format_args!(
                    "the source is over the limit of {} elements in initialisers",
                    limits::ELEMENTS
                ),
            ));
        }
        Ok(())
    }

    fn designate(&mut self, mut ty: Type, designators: &[Designator]) -> Checked<Path> {
        let mut path = Path::new();
        for designator in designators {
            let (indices, span) = match designator {
                Designator::Field(name) => (self.find_field(ty, *name)?, name.span),
                Designator::Index(index) if matches!(ty, Type::Array(_)) => {
                    (vec![self.count(index)?.min(limits::OBJECT) as usize], index.span)
                }
                Designator::Index(index) => {
                    return Err(self.error(index.span, format!("{} is no array", self.show(ty))));
                }
            };
            for index in indices {
                path.push((ty, index));
                ty = self.part_type(ty, index).ok_or_else(|| {
                    self.error(span, format!("this lies outside {}", self.show(ty)))
                })?;
            }
        }
        Ok(path)
    }

    fn finish(&mut self, ty: Type, filling: Filling, span: Span) -> ExprId {
        let parts = match filling {
            Filling::Nothing => return self.zero(ty, span),
            Filling::Whole(value) => return value,
            Filling::Parts(parts) => parts,
        };
        let types = &self.program.types;
        let part_types = Vec::from_iter(types.fields(ty).iter().map(|field| field.object.ty));
        let (element, is_union) = (types.array(ty).map(|array| array.element), types.is_union(ty));
        let finish = |(index, part): (usize, Filling)| {
            self.finish(element.unwrap_or_else(|| part_types[index]), part, span)
        };
        let parts = Vec::from_iter(parts.into_iter().enumerate().map(finish));
        let kind = match parts.split_last() {
            Some((&last, before)) if is_union => ExprKind::Variant(before.len(), last),
            _ => ExprKind::Compose(parts),
        };
        self.value_of(kind, ty, span)
    }
}
