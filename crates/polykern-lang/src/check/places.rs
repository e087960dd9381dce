//! Expressions that name memory: variables, elements, fields and lanes.

use super::{Checker, ExprId};
use crate::ir::{Expr, ExprKind, Id, Object, Qualifiers, Space, Type, Variable};
use crate::messages::{Checked, Message};
use crate::parse::ast::{self, Name};
use crate::span::Span;
use crate::symbol::sym;

impl Checker<'_> {
    fn place_of(&mut self, kind: ExprKind, object: Object, span: Span) -> ExprId {
        self.program.exprs.add(Expr { kind, ty: object.ty, place: Some(object.qualifiers), span })
    }

    pub(super) fn variable_place(&mut self, variable: Id<Variable>, span: Span) -> ExprId {
        self.place_of(ExprKind::Variable(variable), self.program.variables[variable].object, span)
    }

    /// What a place holds. An array gives the address of its first element.
    pub(super) fn load(&mut self, expr: ExprId) -> Checked<ExprId> {
        let Expr { ty, place: Some(qualifiers), span, ref kind } = self.program[expr] else {
            return Ok(expr);
        };
        if let Some(array) = self.program.types.array(ty) {
            let pointer = self.program.types.pointer_to(Object { ty: array.element, qualifiers });
            return Ok(self.value_of(ExprKind::Decay(expr), pointer, span));
        }
        let is_fixed =
            !qualifiers.is_volatile && (qualifiers.is_const || qualifiers.space == Space::Constant);
        match *kind {
            ExprKind::Variable(variable)
                if is_fixed && !matches!(ty, Type::Record(_) | Type::Pointer(_)) =>
            {
                if let Some(value) = self.program.variables[variable].value {
                    return Ok(self.value_of(self.program[value].kind.clone(), ty, span));
                }
            }
            ExprKind::Lanes(vector, ref lanes)
                if lanes.len() > 1
                    || (is_fixed && matches!(self.program[vector].kind, ExprKind::Variable(_))) =>
            {
                let (lanes, vector) = (lanes.clone(), self.load(vector)?);
                return Ok(self.select_lanes(vector, lanes, span));
            }
            _ if matches!(ty, Type::Void | Type::Record(_)) => _ = self.size_of(ty, span)?,
            _ => {}
        }
        Ok(self.value_of(ExprKind::Load(expr), ty, span))
    }

    pub(super) fn assignable(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        let place = self.expr(expr)?;
        let Expr { ty, place: qualifiers, kind, .. } = &self.program[place];
        let repeats = |lanes: &[u8]| (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at]));
        let problem = match qualifiers {
            None => "it is a value, not a place in memory",
            Some(Qualifiers { is_const: true, .. }) => "it is `const`",
            Some(Qualifiers { space: Space::Constant, .. }) => "it is in constant memory",
            _ if matches!(kind, ExprKind::Lanes(_, lanes) if repeats(lanes)) => {
                "it names a lane twice"
            }
            _ if matches!(ty, Type::Array(_)) => "it is an array",
            _ if self.program.types.size(*ty).is_none() => "its type has no size",
            _ => return Ok(place),
        };
        Err(self.error(expr.span, format_args!("this cannot be assigned: {problem}")))
    }

    pub(super) fn address(&mut self, place: ExprId, span: Span) -> Checked<ExprId> {
        match self.program[place] {
            Expr { kind: ExprKind::Lanes(..), .. } => {
                Err(self.error(span, "a vector's lanes have no address"))
            }
            Expr { kind: ExprKind::Element(pointer, None), .. } => Ok(pointer),
            Expr { ty, place: Some(qualifiers), .. }
                if !matches!(ty, Type::Image(..) | Type::Sampler) =>
            {
                let pointer = self.program.types.pointer_to(Object { ty, qualifiers });
                let kind = self
                    .constant_address(place)
                    .map_or(ExprKind::Address(place), ExprKind::Integer);
                Ok(self.value_of(kind, pointer, span))
            }
            Expr { kind: ExprKind::Compose(_) | ExprKind::Variant(..), .. } => {
                self.in_memory(place).and_then(|it| self.address(it, span))
            }
            _ => Err(self.error(span, "this has no address")),
        }
    }

    /// For the usual definition of `offsetof`.
    fn constant_address(&self, place: ExprId) -> Option<u64> {
        match self.program[place].kind {
            ExprKind::Field(whole, index) => Some(
                self.constant_address(whole)?
                    .wrapping_add(self.program.types.fields(self.ty(whole))[index].offset),
            ),
            ExprKind::Element(pointer, None) => {
                if let ExprKind::Integer(bits) = self.program[pointer].kind {
                    Some(bits)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    pub(super) fn element(
        &mut self,
        pointer: ExprId,
        index: Option<ExprId>,
        span: Span,
    ) -> Checked<ExprId> {
        let Some(object) = self.program.types.pointee(self.ty(pointer)) else {
            return Err(self.error(
                self.span(pointer),
                format!("expected a pointer, found {}", self.show(self.ty(pointer))),
            ));
        };
        if index.is_some() {
            self.size_of(object.ty, span)?;
        }
        Ok(self.place_of(ExprKind::Element(pointer, index), object, span))
    }

    pub(super) fn index(&mut self, [whole, index]: &[ast::Expr; 2], span: Span) -> Checked<ExprId> {
        let base = self.expr(whole)?;
        let ty = self.ty(base);
        if ty.is_integer() {
            let (pointer, index) = (self.value(index)?, self.load(base)?);
            return if self.ty(pointer).is_pointer() {
                self.element(pointer, Some(index), span)
            } else {
                self.element(index, None, span)
            };
        }
        let index = self.integer(index)?;
        let pointer = match self.integer_of(index) {
            _ if ty.lanes() == 1 => self.load(base)?,
            Some(lane) if (0..ty.lanes().into()).contains(&lane) => {
                return Ok(self.select_lanes(base, vec![lane as u8], span));
            }
            Some(lane) => {
                return Err(self.error(span, format!("{} has no lane {lane}", self.show(ty))));
            }
            None => {
                let vector = if matches!(self.program[base].kind, ExprKind::Lanes(..)) {
                    self.load(base)?
                } else {
                    base
                };
                let place = self.in_memory(vector)?;
                let lane = Object {
                    ty: ty.with_lanes(1),
                    qualifiers: self.program[place].place.unwrap_or_default(),
                };
                let (address, pointer) =
                    (self.address(place, span)?, self.program.types.pointer_to(lane));
                self.cast(address, pointer, span)?
            }
        };
        self.element(pointer, Some(index), span)
    }

    pub(super) fn member(&mut self, mut whole: ExprId, name: Name, span: Span) -> Checked<ExprId> {
        if self.ty(whole).lanes() > 1 {
            let lanes = self.swizzle(self.ty(whole), name)?;
            return Ok(self.select_lanes(whole, lanes, span));
        }
        for index in self.find_field(self.ty(whole), name)? {
            whole = self.field(whole, index, span)?;
        }
        Ok(whole)
    }

    pub(super) fn field(&mut self, mut whole: ExprId, index: usize, span: Span) -> Checked<ExprId> {
        let Object { ty, qualifiers: own } =
            self.program.types.fields(self.ty(whole))[index].object;
        if matches!(ty, Type::Array(_)) {
            whole = self.in_memory(whole)?;
        }
        let place = self.program[whole].place.map(|outer| Qualifiers {
            space: outer.space,
            is_const: outer.is_const || own.is_const,
            is_volatile: outer.is_volatile || own.is_volatile,
        });
        Ok(self.program.exprs.add(Expr { kind: ExprKind::Field(whole, index), ty, place, span }))
    }

    /// The field's index, after those of the nameless ones that it lies in.
    pub(super) fn find_field(&mut self, ty: Type, name: Name) -> Checked<Vec<usize>> {
        let (types, wanted) = (&self.program.types, self.text(name.symbol));
        if let Some(path) = types.path_to(ty, wanted) {
            return Ok(path);
        }
        let message =
            Message::error(name.span, format_args!("{} has no field `{wanted}`", self.show(ty)));
        Err(self.report(match ty {
            Type::Pointer(_) => message.help("write `->` after a pointer"),
            _ => {
                message.suggest(wanted, types.fields(ty).iter().filter_map(|it| it.name.as_deref()))
            }
        }))
    }

    fn swizzle(&mut self, ty: Type, name: Name) -> Checked<Vec<u8>> {
        let (text, stored) = (self.text(name.symbol), ty.stored_lanes());
        let by = |letters: &str, text: &str| {
            text.chars()
                .map(|it| letters.find(it).filter(|&at| at < ty.lanes().into()).map(|at| at as u8))
                .collect()
        };
        let lanes: Option<Vec<u8>> = match text {
            "lo" => Some((0..stored / 2).collect()),
            "hi" => Some((stored / 2..stored).collect()),
            "even" => Some((0..stored).step_by(2).collect()),
            "odd" => Some((1..stored).step_by(2).collect()),
            _ if text.starts_with(['s', 'S']) => by("0123456789abcdef", &text[1..].to_lowercase()),
            _ => by("xyzw", text).or_else(|| by("rgba", text)),
        };
        let lanes = lanes.filter(|lanes| matches!(lanes.len(), 1..=4 | 8 | 16));
        lanes.ok_or_else(|| {
            self.error(
                name.span,
                format!("{} has no lanes `{}`", self.show(ty), self.text(name.symbol)),
            )
        })
    }

    pub(super) fn select_lanes(&mut self, vector: ExprId, lanes: Vec<u8>, span: Span) -> ExprId {
        let (ty, place) =
            (self.ty(vector).with_lanes(lanes.len() as u8), self.program[vector].place);
        // The padding of three lanes has any value.
        let pick =
            |all_lanes: usize| lanes.iter().map(move |&lane| usize::from(lane).min(all_lanes - 1));
        let kind = match (&self.program[vector].kind, self.constant_lanes(vector)) {
            (ExprKind::Lanes(whole, outer), _) => {
                ExprKind::Lanes(*whole, pick(outer.len()).map(|at| outer[at]).collect())
            }
            (_, Some(all)) => match Vec::from_iter(pick(all.len()).map(|at| all[at])) {
                picked if picked.len() == 1 => return picked[0],
                picked => ExprKind::Compose(picked),
            },
            _ => ExprKind::Lanes(vector, lanes),
        };
        self.program.exprs.add(Expr { kind, ty, place, span })
    }

    /// A new variable, and its assignment.
    fn temporary(&mut self, value: ExprId) -> Checked<(ExprId, ExprId)> {
        let (ty, span) = (self.ty(value), self.span(value));
        let function = self
            .body
            .function
            .ok_or_else(|| self.error(span, "this must be known at compile time"))?;
        let variable = self.add_variable(sym::EMPTY, Object::private(ty), span);
        self.program.functions[function].outermost.push(variable);
        let place = self.variable_place(variable, span);
        Ok((place, self.value_of(ExprKind::Assign(place, value), ty, span)))
    }

    /// The same value, cheap to use again once `steps` have run.
    pub(super) fn reusable(&mut self, value: ExprId, steps: &mut Vec<ExprId>) -> Checked<ExprId> {
        let is_variable = |place: ExprId| matches!(self.program[place], Expr { kind: ExprKind::Variable(_), place: Some(it), .. } if !it.is_volatile);
        if matches!(self.program[value].kind, ExprKind::Load(place) if is_variable(place))
            || self.constant_lanes(value).is_some()
        {
            return Ok(value);
        }
        self.saved(value, steps)
    }

    /// The value as it is once `steps` have run, whatever happens after them.
    pub(super) fn saved(&mut self, value: ExprId, steps: &mut Vec<ExprId>) -> Checked<ExprId> {
        let (place, assignment) = self.temporary(value)?;
        steps.push(assignment);
        self.load(place)
    }

    /// The same place, with no effect of its own once `steps` have run.
    pub(super) fn settled(&mut self, place: ExprId, steps: &mut Vec<ExprId>) -> Checked<ExprId> {
        let mut settle = |checker: &mut Self, value| {
            if checker.program.is_pure(value) { Ok(value) } else { checker.saved(value, steps) }
        };
        let kind = match self.program[place].kind.clone() {
            _ if self.program.is_pure(place) => return Ok(place),
            ExprKind::Element(pointer, index) => ExprKind::Element(
                settle(self, pointer)?,
                index.map(|it| settle(self, it)).transpose()?,
            ),
            ExprKind::Field(whole, index) => ExprKind::Field(self.settled(whole, steps)?, index),
            ExprKind::Lanes(whole, lanes) => ExprKind::Lanes(self.settled(whole, steps)?, lanes),
            kind => kind,
        };
        Ok(self.program.exprs.add(Expr { kind, ..self.program[place] }))
    }

    /// A place with this value.
    pub(super) fn in_memory(&mut self, expr: ExprId) -> Checked<ExprId> {
        if self.program[expr].place.is_some() {
            return Ok(expr);
        }
        let (span, (place, assignment)) = (self.span(expr), self.temporary(expr)?);
        let address = self.address(place, span)?;
        let pointer = self.after(vec![assignment], address);
        self.element(pointer, None, span)
    }

    pub(super) fn after(&mut self, mut steps: Vec<ExprId>, value: ExprId) -> ExprId {
        if steps.is_empty() {
            return value;
        }
        steps.push(value);
        self.value_of(ExprKind::Sequence(steps), self.ty(value), self.span(value))
    }
}
