//! Expressions, with no more parentheses than they need.

use std::fmt::Write;

use super::types::field_name;
use super::{Emitter, put};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar, Type, half_bits};

/// How tightly an expression binds. The binary operators lie between `ITEM` and `PREFIX`.
pub(super) const ANY: u8 = 0;
pub(super) const ITEM: u8 = 1;
const PREFIX: u8 = 12;
pub(super) const POSTFIX: u8 = 13;

type ExprId = Id<Expr>;

impl Emitter<'_> {
    /// In parentheses if it binds less tightly than `least`.
    pub(super) fn expr(&mut self, id: ExprId, least: u8) {
        let start = self.out.len();
        if self.bare(id) < least {
            self.out.insert(start, '(');
            self.out.push(')');
        }
    }

    pub(super) fn call(&mut self, name: &str, arguments: &[ExprId]) -> u8 {
        self.list([name, "("], arguments, ")", |emitter, argument| emitter.expr(argument, ITEM))
    }

    pub(super) fn list(
        &mut self,
        start: [&str; 2],
        items: &[ExprId],
        end: &str,
        print: fn(&mut Self, ExprId),
    ) -> u8 {
        self.out.extend(start);
        for (index, &item) in items.iter().enumerate() {
            self.out += if index > 0 { ", " } else { "" };
            print(self, item);
        }
        self.out += end;
        POSTFIX
    }

    fn prefix(&mut self, operator: &str, operand: ExprId) -> u8 {
        self.out += operator;
        // Or `- -x` would become `--x`.
        self.expr(operand, if operator == "-" { POSTFIX } else { PREFIX });
        PREFIX
    }

    pub(super) fn postfix(&mut self, operand: ExprId, operator: &str) -> u8 {
        self.expr(operand, POSTFIX);
        self.out += operator;
        POSTFIX
    }

    pub(super) fn member(&mut self, whole: ExprId, operator: &str, name: &str) -> u8 {
        self.postfix(whole, operator);
        self.out += name;
        POSTFIX
    }

    fn cast(&mut self, ty: Type, operand: ExprId) -> u8 {
        let name = self.type_name(ty);
        if ty.lanes() > 1 {
            // Or `(int2)(a + b).x` would be a lane of a vector literal.
            self.call(&format!("({name})"), &[operand]);
            return PREFIX;
        }
        self.out.extend(["(", &name]);
        self.prefix(")", operand)
    }

    /// Gives how tightly it binds.
    fn bare(&mut self, id: ExprId) -> u8 {
        let (program, &Expr { ref kind, ty, .. }) = (self.program, &self.program[id]);
        if let Some(binding) = self.is_cuda.then(|| self.for_cuda(id)).flatten() {
            return binding;
        }
        match *kind {
            ExprKind::Integer(bits) => return self.integer(bits, ty),
            ExprKind::Float(value) => return self.float(value, ty),
            ExprKind::Variable(variable) => self.out += self.names.of_variable(variable),
            ExprKind::Fail(_) => unreachable!("only safe forms fail, and they are flattened"),
            ExprKind::Grid => self.out += "pk_launch",
            ExprKind::Element(pointer, None) => return self.prefix("*", pointer),
            ExprKind::Element(pointer, Some(index)) => {
                self.postfix(pointer, "[");
                self.expr(index, ANY);
                self.out += "]";
            }
            ExprKind::Field(whole, index) => return self.field(whole, index, id),
            ExprKind::Lanes(vector, ref lanes) => {
                _ = self.postfix(vector, &swizzle(program[vector].ty, lanes))
            }
            ExprKind::Load(place) | ExprKind::Decay(place) => return self.bare(place),
            ExprKind::Address(place) => return self.prefix("&", place),
            ExprKind::Assign(place, value) => return self.assignment(place, value),
            ExprKind::Step { place, is_up, gives_old } => {
                let operator = if is_up { "++" } else { "--" };
                return if gives_old {
                    self.postfix(place, operator)
                } else {
                    self.prefix(operator, place)
                };
            }
            ExprKind::Convert(value) | ExprKind::Splat(value) => return self.cast(ty, value),
            ExprKind::Bitcast(value) => return self.bitcast(value, ty),
            ExprKind::Compose(_) | ExprKind::Variant(..) => return self.composition(id),
            ExprKind::Negate(value) => return self.prefix("-", value),
            ExprKind::Complement(value) => return self.prefix("~", value),
            ExprKind::Binary(op, left, right) => return self.binary(op, left, right),
            ExprKind::Conditional([condition, yes, no]) => {
                self.expr(condition, ITEM + 1);
                for (separator, part) in [(" ? ", yes), (" : ", no)] {
                    self.out += separator;
                    self.expr(part, ITEM);
                }
                return ITEM;
            }
            ExprKind::Sequence(ref steps) => _ = self.call("", steps),
            ExprKind::Block(ref block, value) => self.statement_expression(block, value),
            ExprKind::Call(function, ref arguments) => {
                self.out += self.names.of_function(function, false);
                self.call("", arguments);
                if self.reach.needs_grid.contains(&function) {
                    self.out.pop();
                    self.out += if arguments.is_empty() { "pk_launch)" } else { ", pk_launch)" };
                }
            }
            ExprKind::Native(text, ref arguments) => {
                self.native(self.session.names.text(text), arguments)
            }
        }
        POSTFIX
    }

    fn integer(&mut self, bits: u64, ty: Type) -> u8 {
        let long = if self.is_cuda { "LL" } else { "L" };
        match ty {
            Type::Sampler => self.sampler(bits),
            Type::Number(Scalar::Int, _) if bits as i32 == i32::MIN => {
                self.out += "(-2147483647 - 1)"
            }
            Type::Number(Scalar::Long, _) if bits as i64 == i64::MIN => {
                put!(self, "(-{}{long} - 1)", i64::MAX)
            }
            Type::Number(Scalar::Int, _) => put!(self, "{}", bits as i64),
            Type::Number(Scalar::Long, _) => put!(self, "{}{long}", bits as i64),
            Type::Number(Scalar::UInt, _) => put!(self, "{bits}U"),
            Type::Number(Scalar::ULong, _) => put!(self, "{bits}U{long}"),
            _ => {
                let name = self.type_name(ty);
                put!(self, "({name}){}", bits as i64);
                return PREFIX;
            }
        }
        if (bits as i64) < 0 { PREFIX } else { POSTFIX }
    }

    fn sampler(&mut self, bits: u64) {
        let [is_normalized, addressing, is_linear] =
            [bits & 1, bits >> 1 & 7, bits >> 5].map(|it| it as usize);
        if self.is_cuda {
            return put!(
                self,
                "{}U",
                4 * addressing.saturating_sub(1) + 2 * is_normalized + is_linear
            );
        }
        let coordinates = ["FALSE", "TRUE"][is_normalized];
        // With no addressing, a driver could read outside the image.
        let addressing =
            ["CLAMP_TO_EDGE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"][addressing];
        let value = format!(
            "CLK_NORMALIZED_COORDS_{coordinates} | CLK_ADDRESS_{addressing} | CLK_FILTER_{}",
            ["NEAREST", "LINEAR"][is_linear]
        );
        let name = self.support(format!("pk_sampler_{bits}"), |_| {
            format!("__constant sampler_t pk_sampler_{bits} = {value};")
        });
        self.out += &name;
    }

    fn float(&mut self, value: f64, ty: Type) -> u8 {
        let suffix = if ty.scalar() == Some(Scalar::Double) { "" } else { "f" };
        match ty.scalar() {
            Some(Scalar::Half) if self.is_cuda => {
                let name = self.type_name(ty);
                put!(self, "{name}{{{:#x}}}", half_bits(value));
            }
            Some(Scalar::Half) => {
                self.out += "(half)";
                self.float(value, Type::Number(Scalar::Float, 1));
                return PREFIX;
            }
            _ if value.is_sign_negative() => {
                self.out += "-";
                self.float(-value, ty);
                return PREFIX;
            }
            _ if !value.is_finite() && self.is_cuda => {
                put!(self, "({}.0{suffix} / 0.0{suffix})", u8::from(!value.is_nan()))
            }
            _ if !value.is_finite() => put!(
                self,
                "({}{})",
                if suffix.is_empty() { "(double)" } else { "" },
                if value.is_nan() { "NAN" } else { "INFINITY" }
            ),
            Some(Scalar::Double) => put!(self, "{value:?}"),
            _ => put!(self, "{:?}f", value as f32),
        }
        POSTFIX
    }

    fn field(&mut self, whole: ExprId, index: usize, id: ExprId) -> u8 {
        let (program, field) =
            (self.program, &self.program.types.fields(self.program[whole].ty)[index]);
        if let (None | Some(0), Some(qualifiers)) =
            (program.types.size(field.object.ty), program[id].place)
        {
            // The struct is written without it, since not every compiler takes a field of no bytes.
            let pointer_to = |emitter: &mut Self, ty| {
                emitter.spell(crate::ir::Object { ty, qualifiers }, "*".to_owned())
            };
            let (to_field, to_bytes) = (
                pointer_to(self, field.object.ty),
                pointer_to(self, Type::Number(Scalar::Char, 1)),
            );
            self.prefix(&format!("*({to_field})({} + ({to_bytes})&", field.offset), whole);
            self.out += ")";
            return PREFIX;
        }
        match program[whole].kind {
            ExprKind::Element(pointer, None) => {
                self.member(pointer, "->", &field_name(field, index))
            }
            _ => self.member(whole, ".", &field_name(field, index)),
        }
    }

    fn assignment(&mut self, place: ExprId, value: ExprId) -> u8 {
        let program = self.program;
        let is_old =
            |expr: ExprId| matches!(program[expr].kind, ExprKind::Load(read) if read == place);
        let (operator, value) = match program[value].kind {
            ExprKind::Binary(op, old, operand)
                if is_old(old) && !self.is_struct(program[place].ty) =>
            {
                (op.text(), operand)
            }
            _ => ("", value),
        };
        self.expr(place, PREFIX);
        self.out.extend([" ", operator, "= "]);
        self.expr(value, ITEM);
        ITEM
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> u8 {
        let binding = ITEM + op.precedence();
        self.expr(left, binding);
        self.out.extend([" ", op.text(), " "]);
        self.expr(right, binding + 1);
        binding
    }

    fn bitcast(&mut self, value: ExprId, ty: Type) -> u8 {
        match (self.program[value].ty.is_pointer(), ty.is_pointer()) {
            (true, true) => self.cast(ty, value),
            (false, true) => {
                let name = self.type_name(ty);
                self.call(&format!("({name})as_ulong"), &[value]);
                PREFIX
            }
            (is_pointer, false) => {
                let name = self.type_name(ty);
                self.prefix(
                    &format!("as_{name}({}", if is_pointer { "(ulong)" } else { "" }),
                    value,
                );
                self.out += ")";
                POSTFIX
            }
        }
    }

    /// A vector, a struct or a union, as a value.
    fn composition(&mut self, id: ExprId) -> u8 {
        let (ty, name) = (self.program[id].ty, self.type_name(self.program[id].ty));
        match &self.program[id].kind {
            ExprKind::Compose(lanes) if ty.lanes() > 1 && !self.is_cuda => {
                self.call(&format!("({name})"), lanes);
                return PREFIX;
            }
            _ if self.is_cuda => self.out += &name,
            _ => put!(self, "({name})"),
        }
        self.initializer(id);
        POSTFIX
    }

    pub(super) fn initializer(&mut self, id: ExprId) {
        let (types, &Expr { ref kind, ty, .. }) = (&self.program.types, &self.program[id]);
        match kind {
            ExprKind::Compose(_) if ty.lanes() > 1 && !self.is_cuda => self.expr(id, ITEM),
            ExprKind::Compose(parts) => {
                let parts = Vec::from_iter(
                    parts
                        .iter()
                        .copied()
                        .filter(|&part| types.size(self.program[part].ty) > Some(0)),
                );
                self.list(
                    ["{", if parts.is_empty() && !self.is_cuda { "0" } else { "" }],
                    &parts,
                    "}",
                    Self::initializer,
                );
            }
            ExprKind::Variant(0, value) => {
                _ = self.list(["{", ""], &[*value], "}", Self::initializer)
            }
            ExprKind::Variant(index, value) => {
                self.option = if self.is_cuda { Some("--std=c++20") } else { self.option };
                let designator = format!(".{} = ", field_name(&types.fields(ty)[*index], *index));
                self.list(["{", &designator], &[*value], "}", Self::initializer);
            }
            _ => self.expr(id, ITEM),
        }
    }

    fn native(&mut self, text: &str, arguments: &[ExprId]) {
        if arguments.is_empty() {
            self.out += text;
        } else if text.contains('$') {
            let mut parts = text.split('$');
            self.out.extend(parts.next());
            for part in parts {
                self.expr(arguments[usize::from(part.as_bytes()[0] - b'0')], PREFIX);
                self.out += &part[1..];
            }
        } else {
            self.call(text, arguments);
        }
    }
}

fn swizzle(vector: Type, lanes: &[u8]) -> String {
    match (vector.lanes(), lanes) {
        (3, [2, 3]) => ".hi".to_owned(),
        (3, [1, 3]) => ".odd".to_owned(),
        (count @ ..=4, [_] | [_, _] | [_, _, _] | [_, _, _, _]) => "."
            .chars()
            .chain(lanes.iter().map(|&it| ['x', 'y', 'z', 'w'][usize::from(it.min(count - 1))]))
            .collect(),
        (count, _) => lanes
            .iter()
            .fold(".s".to_owned(), |text, &lane| format!("{text}{:x}", lane.min(count - 1))),
    }
}
