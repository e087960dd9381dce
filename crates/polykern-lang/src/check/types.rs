//! The type that specifiers and a declarator make.

use polykern_core::Access;

use super::Checker;
use super::attributes::Attributes;
use super::scope::Binding;
use crate::ir::{Object, Scalar, Space, Type};
use crate::limits;
use crate::messages::{Checked, Message, Reported};
use crate::parse::ast::{Base, Derived, Expr, ExprKind, Name, Specifiers, TypeName};
use crate::span::Span;
use crate::symbol::sym;

/// A type, with what a declaration can add to it.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub(super) object: Object,
    pub(super) has_space: bool,
    pub(super) is_restrict: bool,
    /// What a typedef has put in the place of the type's own.
    pub(super) align: Option<u64>,
    /// Whether it is an enum, behind any pointers and arrays.
    pub(super) is_enum: bool,
    /// How many pointers and arrays it is made of.
    pub(super) depth: u8,
}

impl Declared {
    pub(super) fn of(ty: Type) -> Self {
        Self {
            object: Object::private(ty),
            has_space: false,
            is_restrict: false,
            align: None,
            is_enum: false,
            depth: 0,
        }
    }
}

impl Checker<'_> {
    pub(super) fn specified(&mut self, specifiers: &Specifiers) -> Checked<Declared> {
        let base = match &specifiers.base {
            Base::Void => Declared::of(Type::Void),
            Base::Scalar(scalar) => Declared::of(Type::Number(*scalar, 1)),
            Base::LongLong { .. } if self.rules.is_portable => {
                let message = Message::error(
                    specifiers.span,
                    "`long long` is not portable, as it has 128 bits in OpenCL C",
                );
                return Err(self.report(message.help("write `long` or `ulong`")));
            }
            Base::LongLong { is_signed } => {
                Declared::of(Type::Number(Scalar::integer(8, *is_signed), 1))
            }
            Base::Named(name) => match self.scope.names.get(name.symbol) {
                Some(Binding::Type(declared)) => declared,
                Some(Binding::Broken) => return Err(Reported),
                _ => {
                    return Err(self.unknown("type", name.symbol, name.span, |it| {
                        matches!(it, Binding::Type(_))
                    }));
                }
            },
            Base::Record(record) => Declared::of(self.record(record)?),
            Base::Enum(tag, constants) => {
                let scalar = self.enumeration(*tag, constants.as_deref())?;
                Declared { is_enum: true, ..Declared::of(Type::Number(scalar, 1)) }
            }
            Base::TypeOf(operand) => {
                let ty = self.type_of(operand)?;
                let inner = |ty: &Type| {
                    self.program.types.pointee(*ty).map(|it| it.ty).or(self
                        .program
                        .types
                        .array(*ty)
                        .map(|it| it.element))
                };
                Declared {
                    depth: std::iter::successors(inner(&ty), inner).count().min(limits::NESTING)
                        as u8,
                    ..Declared::of(ty)
                }
            }
        };
        self.qualify(base, &specifiers.words)
    }

    fn qualify(&mut self, mut declared: Declared, words: &[Name]) -> Checked<Declared> {
        for word in words {
            let Object { ty, qualifiers } = &mut declared.object;
            let space = match word.symbol {
                sym::GLOBAL => Space::Global,
                sym::LOCAL => Space::Local,
                sym::CONSTANT => Space::Constant,
                sym::PRIVATE | sym::GENERIC => Space::Private,
                symbol => {
                    qualifiers.is_const |= symbol == sym::CONST;
                    qualifiers.is_volatile |= symbol == sym::VOLATILE;
                    declared.is_restrict |= symbol == sym::RESTRICT;
                    match (symbol, ty) {
                        (sym::READ_ONLY, Type::Image(_, access)) => *access = Access::ReadOnly,
                        (sym::WRITE_ONLY, Type::Image(_, access)) => *access = Access::WriteOnly,
                        (sym::READ_WRITE, Type::Image(..)) => {
                            return Err(
                                self.error(word.span, "`read_write` images are not supported")
                            );
                        }
                        _ => {}
                    }
                    continue;
                }
            };
            if declared.has_space && qualifiers.space != space {
                let text = format!(
                    "this is `{}` already, and cannot be `{}` too",
                    qualifiers.space.name(),
                    space.name()
                );
                return Err(self.error(word.span, text));
            }
            (qualifiers.space, declared.has_space) = (space, true);
        }
        Ok(declared)
    }

    pub(super) fn derive(
        &mut self,
        mut declared: Declared,
        derived: &[Derived],
        attributes: &Attributes,
        span: Span,
    ) -> Checked<Declared> {
        match (attributes.lanes, declared.object.ty) {
            (None, _) => {}
            (Some(lanes @ (2..=4 | 8 | 16)), ty @ Type::Number(_, 1)) if ty != Type::BOOL => {
                declared.object.ty = ty.with_lanes(lanes as u8)
            }
            _ => return Err(self.error(span, "a vector has 2, 3, 4, 8 or 16 numbers")),
        }
        for step in derived {
            let ty = declared.object.ty;
            if usize::from(declared.depth) >= limits::NESTING {
                return Err(self.error(
                    span,
                    format_args!(
                        "this type is over the limit of {} pointers and arrays",
                        limits::NESTING
                    ),
                ));
            } else if matches!(ty, Type::Image(..) | Type::Sampler) {
                return Err(self.error(
                    span,
                    format!("OpenCL C has no pointers to {}, nor arrays of it", self.show(ty)),
                ));
            }
            declared.depth += 1;
            match step {
                Derived::Pointer(words) => {
                    let pointer = Declared::of(self.program.types.pointer_to(declared.object));
                    declared = self.qualify(
                        Declared { is_enum: declared.is_enum, depth: declared.depth, ..pointer },
                        words,
                    )?;
                }
                Derived::Array(len) => {
                    let len = len.as_ref().map(|len| self.count(len)).transpose()?;
                    declared.object.ty = self.array_of(ty, len, span)?;
                }
                Derived::Function(_) => {
                    return Err(self.error(span, "OpenCL C has no pointers to functions"));
                }
            }
        }
        Ok(declared)
    }

    pub(super) fn array_of(
        &mut self,
        element: Type,
        len: Option<u64>,
        span: Span,
    ) -> Checked<Type> {
        let size = self.size_of(element, span)?;
        self.within_limit(size.max(1).saturating_mul(len.unwrap_or(0)), span)?;
        Ok(self.program.types.array_of(element, len))
    }

    pub(super) fn within_limit(&mut self, size: u64, span: Span) -> Checked {
        if size > limits::OBJECT {
            return Err(self.error(
                span,
                format_args!(
                    "this is over the limit of {} GiB for one object",
                    limits::OBJECT >> 30
                ),
            ));
        }
        Ok(())
    }

    pub(super) fn size_of(&mut self, ty: Type, span: Span) -> Checked<u64> {
        self.program.types.size(ty).ok_or_else(|| {
            self.error(span, format!("the size of {} is not known here", self.show(ty)))
        })
    }

    pub(super) fn type_name(
        &mut self,
        TypeName { specifiers, declarator }: &TypeName,
    ) -> Checked<Declared> {
        let base = self.specified(specifiers)?;
        let attributes = self.attributes([&specifiers.attributes, &declarator.attributes])?;
        self.derive(base, &declarator.derived, &attributes, declarator.span)
    }

    /// The type that an operand is or has.
    pub(super) fn type_of(&mut self, operand: &Expr) -> Checked<Type> {
        match &operand.kind {
            ExprKind::Type(name) => self.type_name(name).map(|declared| declared.object.ty),
            _ => self.expr(operand).map(|expr| self.ty(expr)),
        }
    }
}
