//! What names stand for.

use polykern_core::Access;

use super::Checker;
use super::types::Declared;
use crate::ir::{Id, Record, Scalar, Shape, Type, Variable};
use crate::messages::{Checked, Message};
use crate::parse::Role;
use crate::parse::ast::Name;
use crate::symbol::{Interner, Scopes};

#[derive(Clone, Copy)]
pub(super) enum Binding {
    Variable(Id<Variable>),
    /// An index among the checker's overloads.
    Functions(usize),
    Type(Declared),
    Constant(u64, Scalar),
    /// Its declaration had an error.
    Broken,
}

#[derive(Clone, Copy)]
pub(super) enum Tag {
    Record(Id<Record>),
    Enum(Scalar),
}

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(super) names: Scopes<Binding>,
    pub(super) tags: Scopes<Tag>,
}

impl Scope {
    /// The types and constants that OpenCL C has with no declaration.
    pub(crate) fn built_in(names: &mut Interner) -> Self {
        let mut scope = Self::default();
        let mut bind = |name: &str, binding| scope.names.bind(names.intern(name), binding);
        let typedef = |ty| Binding::Type(Declared::of(ty));
        for scalar in Scalar::NUMBERS {
            for lanes in [2, 3, 4, 8, 16] {
                bind(&format!("{}{lanes}", scalar.name()), typedef(Type::Number(scalar, lanes)));
            }
        }
        for (scalar, list) in [
            (Scalar::UChar, "uchar"),
            (Scalar::UShort, "ushort"),
            (Scalar::Int, "atomic_int atomic_flag event_t"),
            (Scalar::UInt, "uint atomic_uint cl_mem_fence_flags memory_order memory_scope"),
            (Scalar::Long, "ptrdiff_t intptr_t atomic_long atomic_ptrdiff_t atomic_intptr_t"),
            (Scalar::ULong, "ulong size_t uintptr_t atomic_ulong atomic_size_t atomic_uintptr_t"),
            (Scalar::Float, "atomic_float"),
            (Scalar::Double, "atomic_double"),
        ] {
            list.split(' ').for_each(|name| bind(name, typedef(Type::Number(scalar, 1))));
        }
        Shape::ALL
            .into_iter()
            .for_each(|shape| bind(shape.name(), typedef(Type::Image(shape, Access::ReadOnly))));
        bind("sampler_t", typedef(Type::Sampler));
        for (start, list) in [
            ("memory_order_", "relaxed consume acquire release acq_rel seq_cst"),
            ("memory_scope_", "work_item work_group device all_svm_devices sub_group"),
        ] {
            for (value, end) in (0..).zip(list.split(' ')) {
                bind(&[start, end].concat(), Binding::Constant(value, Scalar::UInt));
            }
        }
        scope
    }

    /// Its names, for the parser.
    pub(crate) fn roles(&self) -> Scopes<Role> {
        let mut roles = Scopes::default();
        for (name, binding) in self.names.iter() {
            roles.bind(
                name,
                if let Binding::Type(it) = binding { Role::of(it.object.ty) } else { Role::Value },
            );
        }
        roles
    }

    pub(super) fn enter(&mut self) {
        self.names.enter();
        self.tags.enter();
    }

    pub(super) fn leave(&mut self) {
        self.names.leave();
        self.tags.leave();
    }
}

impl Checker<'_> {
    /// Gives a meaning to a name that has none in this block yet.
    pub(super) fn bind(&mut self, name: Name, binding: Binding) -> Checked {
        let earlier = match (self.scope.names.get_here(name.symbol), binding) {
            (Some(Binding::Type(old)), Binding::Type(new)) if old.object == new.object => {
                return Ok(());
            }
            (None | Some(Binding::Broken), _) => {
                self.scope.names.bind(name.symbol, binding);
                return Ok(());
            }
            (Some(Binding::Variable(old)), _) => Some(self.program.variables[old].span),
            _ => None,
        };
        let message = Message::error(
            name.span,
            format_args!("`{}` is declared twice", self.text(name.symbol)),
        );
        Err(self.report(
            earlier.into_iter().fold(message, |it, span| it.related(span, "the first time")),
        ))
    }
}
