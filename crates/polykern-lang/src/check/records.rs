//! Structs, unions and enums.

use rustc_hash::FxHashSet;

use super::Checker;
use super::attributes::Attributes;
use super::scope::{Binding, Tag};
use super::types::Declared;
use crate::ir::{Field, Layout, Record, Scalar, Space, Type};
use crate::limits;
use crate::messages::{Checked, Message};
use crate::parse::ast::{self, Base, Declaration, Expr, Name};
use crate::span::Span;

type Member = (Option<Name>, Declared, Attributes, Span);

impl Checker<'_> {
    pub(super) fn record(&mut self, record: &ast::Record) -> Checked<Type> {
        let &ast::Record { span, is_union, tag, .. } = record;
        let tags = &self.scope.tags;
        let known = tag.and_then(|tag| {
            if record.fields.is_some() { tags.get_here(tag.symbol) } else { tags.get(tag.symbol) }
        });
        let id = match known {
            Some(Tag::Record(id)) if self.program.types.records[id].is_union == is_union => id,
            Some(_) => return Err(self.error(span, "this tag is that of another kind of type")),
            None => {
                let name = tag.map(|tag| self.text(tag.symbol).to_owned());
                let id = self.program.types.records.add(Record {
                    name,
                    alias: None,
                    has_tag: tag.is_some(),
                    is_union,
                    layout: None,
                    span,
                });
                tag.iter().for_each(|tag| self.scope.tags.bind(tag.symbol, Tag::Record(id)));
                id
            }
        };
        if let Some(fields) = &record.fields {
            let layout = self.lay_out(record, fields)?;
            let known = &mut self.program.types.records[id];
            if known.layout.is_some() {
                let earlier = known.span;
                let message = Message::error(
                    span,
                    format_args!("{} is defined twice", self.show(Type::Record(id))),
                );
                return Err(self.report(message.related(earlier, "the first time")));
            }
            known.layout = Some(layout);
        }
        Ok(Type::Record(id))
    }

    fn lay_out(&mut self, record: &ast::Record, declarations: &[Declaration]) -> Checked<Layout> {
        let whole = self.attributes([&record.attributes, &[]])?;
        let (mut fields, mut end, mut widest) = (Vec::new(), 0u64, whole.align.unwrap_or(1));
        let mut names = FxHashSet::default();
        for declaration in declarations {
            for (name, declared, own, span) in self.fields(declaration)? {
                let (ty, types) = (declared.object.ty, &self.program.types);
                let natural = if whole.is_packed || own.is_packed {
                    1
                } else {
                    declared.align.unwrap_or(types.align(ty))
                };
                let align =
                    natural.max(own.align.unwrap_or(1)).min(record.packing.unwrap_or(u64::MAX));
                let is_flexible = types.array(ty).is_some_and(|array| array.len.is_none());
                let depth = types.depth(ty) + 1;
                let size = if is_flexible { 0 } else { self.size_of(ty, span)? };
                if name.is_some_and(|name| !names.insert(name.symbol)) {
                    return Err(self.error(span, "two fields have this name"));
                } else if declared.object.qualifiers.space != Space::Private {
                    return Err(self.error(span, "a field has no address space of its own"));
                } else if depth > limits::NESTING {
                    return Err(self.error(
                        span,
                        format_args!(
                            "this is over the limit of {} types inside each other",
                            limits::NESTING
                        ),
                    ));
                }
                let offset = if record.is_union { 0 } else { end.next_multiple_of(align) };
                (end, widest) = (end.max(offset + size), widest.max(align));
                self.within_limit(end, span)?;
                let name = name.map(|name| self.text(name.symbol).to_owned());
                fields.push(Field {
                    name,
                    object: declared.object,
                    offset,
                    align,
                    is_enum: declared.is_enum,
                });
            }
        }
        Ok(self.program.types.layout(fields, end.next_multiple_of(widest), widest))
    }

    fn fields(&mut self, declaration: &Declaration) -> Checked<Vec<Member>> {
        let Declaration::Names(specifiers, declarators) = declaration else {
            return self.declaration(declaration, &mut Vec::new()).map(|()| Vec::new());
        };
        let base = self.specified(specifiers)?;
        if declarators.is_empty()
            && matches!(&specifiers.base, Base::Record(record) if record.tag.is_none())
        {
            return Ok(vec![(
                None,
                base,
                self.attributes([&specifiers.attributes, &[]])?,
                specifiers.span,
            )]);
        }
        let field = |(declarator, initializer): &(ast::Declarator, Option<_>)| {
            if initializer.is_some() {
                return Err(self.error(declarator.span, "a field has no initialiser"));
            }
            let attributes = self.attributes([&specifiers.attributes, &declarator.attributes])?;
            let declared = self.derive(base, &declarator.derived, &attributes, declarator.span)?;
            Ok((declarator.name, declared, attributes, declarator.span))
        };
        declarators.iter().map(field).collect()
    }

    /// As with Clang, an enum is unsigned unless one of its constants is negative.
    pub(super) fn enumeration(
        &mut self,
        tag: Option<Name>,
        constants: Option<&[(Name, Option<Expr>)]>,
    ) -> Checked<Scalar> {
        let Some(constants) = constants else {
            return match tag.map(|tag| (tag, self.scope.tags.get(tag.symbol))) {
                Some((_, Some(Tag::Enum(scalar)))) => Ok(scalar),
                _ => Err(self
                    .error(tag.map(|tag| tag.span).unwrap_or_default(), "no enum has this name")),
            };
        };
        let (mut next, mut lowest, mut highest) = (0, 0, 0);
        let holding = |lowest: i128, highest: i128| match (i32::try_from(lowest), lowest < 0) {
            (Ok(_), true) if highest <= i32::MAX.into() => Scalar::Int,
            (_, false) if highest <= u32::MAX.into() => Scalar::UInt,
            (_, is_signed) => Scalar::integer(8, is_signed),
        };
        for (name, value) in constants {
            let value = value.as_ref().map_or(Ok(next), |value| self.integer_constant(value))?;
            let scalar =
                if i32::try_from(value).is_ok() { Scalar::Int } else { holding(value, value) };
            self.bind(*name, Binding::Constant(value as u64, scalar))?;
            (next, lowest, highest) = (value + 1, lowest.min(value), highest.max(value));
        }
        tag.iter()
            .for_each(|tag| self.scope.tags.bind(tag.symbol, Tag::Enum(holding(lowest, highest))));
        Ok(holding(lowest, highest))
    }
}
