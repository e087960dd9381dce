//! Making expressions whose types are already known to agree.

use super::{
    BinaryOp, Expr, ExprKind, Helper, Id, Object, Program, Qualifiers, Scalar, Type, Variable,
};
use crate::span::Span;
use crate::symbol::Symbol;

type ExprId = Id<Expr>;

impl Program {
    pub(crate) fn value(&mut self, kind: ExprKind, ty: Type) -> ExprId {
        self.exprs.add(Expr { kind, ty, place: None, span: Span::default() })
    }

    pub(crate) fn place(&mut self, kind: ExprKind, ty: Type, qualifiers: Qualifiers) -> ExprId {
        self.exprs.add(Expr { kind, ty, place: Some(qualifiers), span: Span::default() })
    }

    pub(crate) fn new_variable(&mut self, name: Symbol, object: Object) -> Id<Variable> {
        self.variables.add(Variable {
            name,
            span: Span::default(),
            object,
            align: None,
            is_restrict: false,
            is_static: false,
            value: None,
            spelling: None,
        })
    }

    pub(crate) fn place_of(&mut self, variable: Id<Variable>) -> ExprId {
        let Object { ty, qualifiers } = self.variables[variable].object;
        self.place(ExprKind::Variable(variable), ty, qualifiers)
    }

    pub(crate) fn load(&mut self, place: ExprId) -> ExprId {
        self.value(ExprKind::Load(place), self[place].ty)
    }

    pub(crate) fn read(&mut self, variable: Id<Variable>) -> ExprId {
        let place = self.place_of(variable);
        self.load(place)
    }

    /// The variable, if this is its value and no more.
    pub(crate) fn variable_read(&self, value: ExprId) -> Option<Id<Variable>> {
        let ExprKind::Load(place) = self[value].kind else { return None };
        if let ExprKind::Variable(variable) = self[place].kind { Some(variable) } else { None }
    }

    /// The variable that a place lies in, unless it is reached through a pointer.
    pub(crate) fn root(&self, place: ExprId) -> Option<Id<Variable>> {
        match self[place].kind {
            ExprKind::Variable(variable) => Some(variable),
            ExprKind::Field(whole, _) | ExprKind::Lanes(whole, _) => self.root(whole),
            _ => None,
        }
    }

    pub(crate) fn integer(&mut self, value: u64, ty: Type) -> ExprId {
        self.value(ExprKind::Integer(ty.scalar().map_or(value, |it| it.wrap(value))), ty)
    }

    pub(crate) fn bits_of(&self, value: ExprId) -> Option<u64> {
        if let ExprKind::Integer(bits) = self[value].kind { Some(bits) } else { None }
    }

    pub(crate) fn zero(&mut self, ty: Type) -> ExprId {
        let kind = match ty {
            Type::Number(_, 2..) => ExprKind::Splat(self.zero(ty.with_lanes(1))),
            Type::Number(scalar, _) if scalar.is_float() => ExprKind::Float(0.0),
            Type::Array(_) | Type::Record(_) => ExprKind::Compose(Vec::new()),
            _ => ExprKind::Integer(0),
        };
        self.value(kind, ty)
    }

    /// Between integers and pointers.
    pub(crate) fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        match self.bits_of(value) {
            _ if self[value].ty == to => value,
            Some(bits) if to.is_integer() => self.integer(bits, to),
            _ => self.value(ExprKind::Convert(value), to),
        }
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let own = self[left].ty;
        let ty = if op.is_test() { own.truth() } else { own };
        let folded = match (op, self.bits_of(left), self.bits_of(right)) {
            (_, Some(a), Some(b)) => op.on_integers(own.scalar().unwrap_or(Scalar::ULong), a, b),
            (BinaryOp::Add, Some(0), _) if !own.is_pointer() => return right,
            (BinaryOp::Add, _, Some(0)) | (BinaryOp::Multiply, _, Some(1)) => return left,
            _ => None,
        };
        self.value(folded.map_or(ExprKind::Binary(op, left, right), ExprKind::Integer), ty)
    }

    /// With a constant of the left side's type.
    pub(crate) fn binary_with(&mut self, op: BinaryOp, left: ExprId, right: u64) -> ExprId {
        let right = self.integer(right, self[left].ty);
        self.binary(op, left, right)
    }

    pub(crate) fn choose(&mut self, test: ExprId, yes: ExprId, no: ExprId) -> ExprId {
        self.value(ExprKind::Conditional([test, yes, no]), self[yes].ty)
    }

    pub(crate) fn call(&mut self, helper: Helper, arguments: &[ExprId]) -> ExprId {
        let function = self.helpers[helper as usize];
        let parameters = self.functions[function].parameters.clone();
        let convert = |(&value, id)| self.convert(value, self.variables[id].object.ty);
        let arguments = arguments.iter().zip(parameters).map(convert).collect();
        self.value(ExprKind::Call(function, arguments), self.functions[function].result)
    }

    /// The same operation on what `change` makes of each operand.
    pub(crate) fn map_operands(
        mut kind: ExprKind,
        mut change: impl FnMut(ExprId) -> ExprId,
    ) -> ExprKind {
        let mut apply = |operand: &mut ExprId| *operand = change(*operand);
        match &mut kind {
            ExprKind::Integer(_) | ExprKind::Float(_) | ExprKind::Variable(_) | ExprKind::Grid => {}
            ExprKind::Block(..) => unreachable!("a block has statements"),
            ExprKind::Element(inner, None)
            | ExprKind::Field(inner, _)
            | ExprKind::Lanes(inner, _)
            | ExprKind::Load(inner)
            | ExprKind::Address(inner)
            | ExprKind::Decay(inner)
            | ExprKind::Step { place: inner, .. }
            | ExprKind::Convert(inner)
            | ExprKind::Bitcast(inner)
            | ExprKind::Splat(inner)
            | ExprKind::Variant(_, inner)
            | ExprKind::Negate(inner)
            | ExprKind::Complement(inner) => apply(inner),
            ExprKind::Element(left, Some(right))
            | ExprKind::Assign(left, right)
            | ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(apply),
            ExprKind::Conditional(parts) => parts.iter_mut().for_each(apply),
            ExprKind::Compose(parts)
            | ExprKind::Sequence(parts)
            | ExprKind::Fail(parts)
            | ExprKind::Call(_, parts)
            | ExprKind::Native(_, parts) => parts.iter_mut().for_each(apply),
        }
        kind
    }
}
