//! The values of integer expressions.

use polykern_core::safety::Input;

use super::form::Form;
use super::nodes::{Node, WorkId, range_of};
use super::{Proof, Prover, Purpose};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar, Type, Variable};

type ExprId = Id<Expr>;

/// A form with the same low bits as an integer. Sums and products keep that, whatever wraps on the
/// way, so a form has to fit its type only where all of the integer counts.
#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub(super) form: Form,
    /// Whether it is known to fit, and so is the integer.
    pub(super) is_exact: bool,
}

impl Value {
    pub(super) fn exact(form: Form) -> Self {
        Self { is_exact: !form.is_wild(), form }
    }

    pub(super) fn modular(form: Form) -> Self {
        Self { form, is_exact: false }
    }
}

impl Prover<'_> {
    pub(super) fn unknown(&mut self, scalar: Scalar) -> Value {
        Value::exact(self.nodes.unknown(range_of(scalar)))
    }

    pub(super) fn is_exact(&mut self, value: &Value, scalar: Scalar) -> bool {
        value.is_exact || self.fits(&value.form, scalar)
    }

    /// A form that is the integer.
    pub(super) fn exact(&mut self, value: Value, scalar: Scalar) -> Form {
        if self.is_exact(&value, scalar) {
            return value.form;
        }
        let wrapped = match value.form.as_constant() {
            Some(bits) if scalar.is_signed() => Form::of(scalar.wrap(bits as u64) as i64),
            Some(bits) if scalar != Scalar::ULong => Form::of(scalar.wrap(bits as u64)),
            _ => self.nodes.add(Node::Wrapped(scalar, value.form), range_of(scalar)),
        };
        if wrapped.is_wild() { self.unknown(scalar).form } else { wrapped }
    }

    pub(super) fn scalar_of(&self, id: ExprId) -> Option<Scalar> {
        self.program[id].ty.scalar().filter(|it| !it.is_float())
    }

    /// An integer, or one lane of a vector of them.
    pub(super) fn integer(&mut self, id: ExprId, lane: u64) -> Form {
        let scalar = self.scalar_of(id).expect("it is an integer");
        let value = self.part(id, lane * scalar.size(), scalar);
        self.exact(value, scalar)
    }

    /// The integer that starts at a byte of a value.
    pub(super) fn part(&mut self, id: ExprId, at: u64, scalar: Scalar) -> Value {
        let (program, lane) = (self.program, at / scalar.size());
        let Expr { ref kind, ty, .. } = program[id];
        match *kind {
            ExprKind::Integer(bits) => {
                let form = Form::of(bits as i64);
                if scalar.is_signed() || bits as i64 >= 0 {
                    Value::exact(form)
                } else {
                    Value::modular(form)
                }
            }
            ExprKind::Variable(variable) => self.variable(variable, at, scalar),
            ExprKind::Load(place) => self.part(place, at, scalar),
            ExprKind::Splat(value) => self.part(value, 0, scalar),
            ExprKind::Field(whole, index) if !program.types.is_union(program[whole].ty) => {
                self.part(whole, at + program.types.fields(program[whole].ty)[index].offset, scalar)
            }
            ExprKind::Lanes(vector, ref lanes)
                if lanes[lane as usize] < program[vector].ty.lanes() =>
            {
                self.part(vector, u64::from(lanes[lane as usize]) * scalar.size(), scalar)
            }
            ExprKind::Compose(ref parts) => {
                let fields = program.types.fields(ty);
                let index = fields.iter().rposition(|it| it.offset <= at).unwrap_or(lane as usize);
                let inside = fields.get(index).map_or(0, |it| at - it.offset);
                parts
                    .get(index)
                    .map_or(Value::exact(Form::default()), |&it| self.part(it, inside, scalar))
            }
            ExprKind::Convert(value) if scalar == Scalar::Bool => {
                let test = self.test(value);
                self.truth(test)
            }
            ExprKind::Convert(value) => self.converted(value, 0, scalar),
            ExprKind::Bitcast(value)
                if self.scalar_of(value).is_some_and(|it| it.size() == scalar.size())
                    && program[value].ty.lanes() == ty.lanes() =>
            {
                self.converted(value, lane, scalar)
            }
            ExprKind::Negate(value) => {
                let operand = self.part(value, at, scalar);
                self.arithmetic(id, -&operand.form, &[operand], scalar)
            }
            ExprKind::Complement(value) => Value::modular(-self.part(value, at, scalar).form - 1),
            ExprKind::Binary(op, ..) if op.is_test() && ty.lanes() == 1 => {
                let test = self.test(id);
                self.truth(test)
            }
            ExprKind::Binary(op, left, right) if !op.is_test() => {
                let operands = [left, right].map(|it| self.part(it, at, scalar));
                self.binary(id, op, operands, scalar)
            }
            ExprKind::Conditional([test, yes, no]) => {
                let test = self.test(test);
                let arms = [(true, yes), (false, no)].map(|(truth, arm)| {
                    Some(self.under(test.facts(truth)?, |this| this.part(arm, at, scalar)))
                });
                let arms = Vec::from_iter(arms.into_iter().flatten());
                self.merge(arms, scalar)
            }
            ExprKind::Call(function, ref arguments) => {
                let name = self.session.names.text(program.functions[function].name);
                self.built_in(name, arguments, lane, scalar).unwrap_or_else(|| self.unknown(scalar))
            }
            _ => self.unknown(scalar),
        }
    }

    fn variable(&mut self, variable: Id<Variable>, at: u64, scalar: Scalar) -> Value {
        if let Some(argument) = self.flat.parameters.iter().position(|&it| it == variable)
            && let Some(value) = self.argument(argument, at, scalar)
        {
            return value;
        }
        let key = (variable.index(), at);
        self.values_of(variable).get(&key).map(|it| it.0.clone()).unwrap_or_else(|| {
            let value = self.unknown(scalar);
            self.values_of(variable).insert(key, (value.clone(), scalar));
            value
        })
    }

    pub(super) fn argument(&mut self, argument: usize, at: u64, scalar: Scalar) -> Option<Value> {
        let (argument, offset) = (argument.try_into().ok()?, at.try_into().ok()?);
        let input = Input::Value {
            argument,
            offset,
            size: scalar.size() as u8,
            is_signed: scalar.is_signed(),
        };
        let is_usable =
            scalar != Scalar::Bool && self.nodes.samples.iter().all(|it| it.get(input).is_some());
        is_usable.then(|| Value::exact(self.nodes.input(input)))
    }

    fn converted(&mut self, value: ExprId, lane: u64, to: Scalar) -> Value {
        let Some(from) = self.scalar_of(value) else { return self.unknown(to) };
        if to.size() <= from.size() && from != Scalar::Bool {
            return Value::modular(self.part(value, lane * from.size(), from).form);
        }
        Value { is_exact: to.is_signed() || !from.is_signed(), form: self.integer(value, lane) }
    }

    /// A signed operation stays one only where it cannot overflow.
    fn arithmetic(&mut self, id: ExprId, form: Form, operands: &[Value], scalar: Scalar) -> Value {
        let is_exact = self.program[id].ty.lanes() == 1
            && scalar.is_signed()
            && self.attempt(|this| {
                this.fits(&form, scalar) && operands.iter().all(|it| this.is_exact(it, scalar))
            });
        self.ledger.proofs.extend(is_exact.then_some(Proof::NoOverflow(id)));
        Value { form, is_exact }
    }

    fn binary(&mut self, id: ExprId, op: BinaryOp, operands: [Value; 2], scalar: Scalar) -> Value {
        let [a, b] = operands.each_ref().map(|it| &it.form);
        let form = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Subtract => a - b,
            BinaryOp::Multiply => self.nodes.product(a, b),
            BinaryOp::ShiftLeft => {
                let count = self.exact(operands[1].clone(), scalar);
                let power = self.nodes.power(&count);
                return Value::modular(self.nodes.product(a, &power));
            }
            BinaryOp::Divide | BinaryOp::Remainder if b.as_constant().is_none() => {
                return self.unknown(scalar);
            }
            _ => {
                let [a, b] = operands.map(|it| self.exact(it, scalar));
                return Value::exact(self.on_integers(op, a, b, scalar));
            }
        };
        self.arithmetic(id, form, &operands, scalar)
    }

    /// A divisor is a constant, or has been found to be positive.
    pub(super) fn on_integers(&mut self, op: BinaryOp, a: Form, b: Form, scalar: Scalar) -> Form {
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant())
            && let Some(bits) = op.on_integers(scalar, a as u64, b as u64)
        {
            return Form::of(bits as i64);
        }
        let result = match op {
            BinaryOp::ShiftRight => {
                let power = self.nodes.power(&b);
                (power.as_constant().is_some() || self.holds(&a, Purpose::Arithmetic))
                    .then(|| self.quotient(&a, &power))
            }
            BinaryOp::Divide | BinaryOp::Remainder if b.as_constant().is_some_and(|it| it < 1) => {
                None
            }
            BinaryOp::Divide => self.holds(&a, Purpose::Arithmetic).then(|| self.quotient(&a, &b)),
            BinaryOp::Remainder => Some(self.remainder(a, b)),
            _ => self.bitwise(op, [a, b], scalar),
        };
        result.filter(|it| !it.is_wild()).unwrap_or_else(|| self.unknown(scalar).form)
    }

    fn quotient(&mut self, a: &Form, b: &Form) -> Form {
        let quotient = self.nodes.quotient(a, b);
        let rest = a - &self.nodes.product(&quotient, b);
        self.learn(b - 1 - &rest);
        self.learn(rest);
        if self.surely_holds(a) {
            self.learn(a - &quotient);
        }
        quotient
    }

    fn remainder(&mut self, a: Form, b: Form) -> Form {
        let most = self.nodes.range(&b)[1].max(1) - 1;
        let low = if self.nodes.range(&a)[0] < 0 { -most } else { 0 };
        let rest =
            self.nodes.add(Node::Result(BinaryOp::Remainder, [a.clone(), b.clone()]), [low, most]);
        self.learn(&b - 1 - &rest);
        if self.holds(&a, Purpose::Arithmetic) {
            self.learn(&a - &rest);
            self.learn(rest.clone());
        }
        rest
    }

    fn bitwise(&mut self, op: BinaryOp, pair: [Form; 2], scalar: Scalar) -> Option<Form> {
        if let [Some(a), Some(b)] = pair.each_ref().map(|it| self.test_behind(it))
            && op != BinaryOp::BitXor
        {
            return Some(self.truth(a.joined(op == BinaryOp::BitAnd, b)).form);
        }
        let ranges = pair.each_ref().map(|it| self.nodes.range(it));
        let [a, b] = &pair;
        if op == BinaryOp::BitAnd
            && b.as_constant().is_some_and(|mask| mask & (mask + 1) == 0 && mask > 0)
            && self.surely_holds(a)
            && self.surely_holds(&(b - a))
        {
            return Some(a.clone());
        }
        let highs = ranges.iter().filter(|it| it[0] >= 0).map(|it| it[1].min(u64::MAX.into()));
        // The result depends on the operands alone, and so must its range.
        let high = match op {
            BinaryOp::BitAnd => highs.min(),
            _ => (highs.clone().count() == 2)
                .then(|| (highs.max().unwrap_or(0) as u128 + 1).next_power_of_two() as i128 - 1),
        };
        let range = high.map_or([i64::MIN.into(), u64::MAX.into()], |high| [0, high]);
        let result = self.nodes.add(Node::Result(op, pair.clone()), range);
        let naturals = pair.each_ref().map(|it| self.holds(it, Purpose::Arithmetic));
        match op {
            BinaryOp::BitAnd => pair
                .iter()
                .zip(naturals)
                .filter(|it| it.1)
                .for_each(|it| self.learn(it.0 - &result)),
            _ if naturals == [true; 2] => self.learn(a + b - &result),
            _ => return None,
        }
        self.learn(Form::of(range_of(scalar)[1]) - &result);
        naturals.contains(&true).then(|| self.learn(result.clone())).map(|()| result)
    }

    fn built_in(
        &mut self,
        name: &str,
        arguments: &[ExprId],
        lane: u64,
        scalar: Scalar,
    ) -> Option<Value> {
        if !arguments.iter().all(|&it| self.scalar_of(it).is_some()) {
            return None;
        }
        let integer = |this: &mut Self, index: usize| this.integer(arguments[index], lane);
        Some(match name {
            "min" | "max" => {
                let (a, b) = (integer(self, 0), integer(self, 1));
                Value::exact(self.extreme(name == "min", &a, &b))
            }
            "clamp" => {
                let (x, low, high) = (integer(self, 0), integer(self, 1), integer(self, 2));
                let raised = self.extreme(false, &x, &low);
                Value::exact(self.extreme(true, &raised, &high))
            }
            "abs" => {
                let x = integer(self, 0);
                let size = self.extreme(false, &x, &-&x);
                self.learn(size.clone());
                Value::exact(size)
            }
            "mul24" | "mad24" => {
                let forms = Vec::from_iter(
                    arguments.iter().map(|&it| self.part(it, lane * scalar.size(), scalar).form),
                );
                Value::modular(
                    self.nodes.product(&forms[0], &forms[1])
                        + forms.get(2).unwrap_or(&Form::default()),
                )
            }
            // Where it fits, it is the same whether it saturates or wraps.
            "pk_convert" => {
                let x = integer(self, 0);
                self.fits(&x, scalar).then_some(Value::exact(x))?
            }
            "get_local_linear_id" => Value::modular(self.local_id(3)),
            "get_local_linear_size" => Value::modular(self.group_size(3)),
            _ if name.starts_with("get_") && arguments.len() == 1 => {
                let side = integer(self, 0).as_constant().filter(|it| (0..3).contains(it))?;
                Value::modular(self.of_grid(name.trim_end_matches("64"), side as u8)?)
            }
            _ => return None,
        })
    }

    fn extreme(&mut self, is_least: bool, a: &Form, b: &Form) -> Form {
        let sign = if is_least { 1 } else { -1 };
        let (a, b) = (a * sign, b * sign);
        let least = self.nodes.least(&a, &b);
        [a, b].into_iter().for_each(|operand| self.learn(operand - &least));
        least * sign
    }

    fn of_grid(&mut self, name: &str, side: u8) -> Option<Form> {
        let [groups, items, offset] =
            [Input::Groups, Input::Items, Input::Offset].map(|it| self.nodes.input(it(side)));
        Some(match name {
            "get_local_id" => self.local_id(side),
            "get_group_id" => self.id(WorkId::Group(side), Form::default(), groups),
            "get_global_id" => self.id(WorkId::Global(side), offset, items),
            "get_local_size" | "get_enqueued_local_size" => self.group_size(side),
            "get_num_groups" => groups,
            "get_global_size" => items,
            "get_global_offset" => offset,
            _ => return None,
        })
    }

    fn id(&mut self, id: WorkId, first: Form, count: Form) -> Form {
        let last = count + &first - 1;
        let range = [0, self.nodes.range(&last)[1].min(Input::LIMIT.into())];
        self.nodes.add(Node::Id(id, [first, last]), range)
    }

    fn local_id(&mut self, side: u8) -> Form {
        let count = self.group_size(side);
        self.id(WorkId::Local(side), Form::default(), count)
    }

    /// Along a side, or with 3, in all.
    pub(super) fn group_size(&mut self, side: u8) -> Form {
        match self.program.functions[self.flat.kernel].kernel.as_ref().and_then(|it| it.group_size)
        {
            _ if side == 3 => (0..3).fold(Form::of(1), |all, side| {
                let size = self.group_size(side);
                self.nodes.product(&all, &size)
            }),
            Some(required) => Form::of(required[usize::from(side)]),
            None => self.nodes.input(Input::GroupSize(side)),
        }
    }

    /// The integers in a type, each with its first byte. Arrays and unions have none that are followed.
    pub(super) fn leaves(&self, ty: Type, at: u64, found: &mut Vec<(u64, Scalar)>) {
        const MOST: usize = 32;

        match ty {
            _ if found.len() >= MOST
                || self.program.types.is_union(ty)
                || self.program.types.depth(ty) > 4 => {}
            Type::Number(scalar, lanes) if !scalar.is_float() => {
                found.extend((0..lanes.into()).map(|lane| (at + lane * scalar.size(), scalar)));
            }
            _ => self
                .program
                .types
                .fields(ty)
                .iter()
                .take(MOST)
                .for_each(|it| self.leaves(it.object.ty, at + it.offset, found)),
        }
    }
}
