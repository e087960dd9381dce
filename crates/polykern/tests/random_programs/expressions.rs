//! Expressions that have one value on every device: no overflow, and no effects.

use fastrand::Rng;

use crate::types::{LANES, Type, telling_bits};

const TESTS: [&str; 8] = ["<", "<=", ">", ">=", "==", "!=", "&&", "||"];
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

pub(crate) struct Generator {
    pub(crate) rng: Rng,
    /// What is in scope, and can be read and assigned.
    pub(crate) places: Vec<(String, Type)>,
    /// Each takes its first type twice, and gives the second.
    pub(crate) functions: Vec<(String, [Type; 2])>,
}

impl Generator {
    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    pub(crate) fn any_type(&mut self, lanes: usize) -> Type {
        Type::random(&mut self.rng).with_lanes(lanes)
    }

    /// Of any type that an operator takes beside `ty`.
    pub(crate) fn operand(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let other = match ty.lanes {
            1 => self.any_type(1),
            lanes => ty.with_lanes(self.pick(&[1, lanes, lanes])),
        };
        (self.expression(other, depth), other)
    }

    pub(crate) fn scalar(&mut self, depth: u32) -> String {
        self.operand(Type::INT, depth).0
    }

    /// Of just this type, and fit to stand before any operator.
    pub(crate) fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (text, found) = match self.rng.u8(..16) {
            0 => (self.leaf(ty), ty),
            1 => self.unary(ty, depth),
            2..6 => self.arithmetic(ty, depth),
            6 => self.test(ty, depth),
            7 => self.choice(ty, depth),
            8 => self.chain(ty, depth),
            9 | 10 => self.built_in(ty, depth),
            11 => (self.through_floats(ty, depth), ty),
            12 => self.reinterpretation(ty, depth),
            13 => (self.composition(ty, depth), ty),
            14 if !self.functions.is_empty() => {
                let (name, [parameter, result]) = self.pick(&self.functions.clone());
                let [a, b] = [(); 2].map(|()| self.expression(parameter, depth));
                (format!("{name}({a}, {b})"), result)
            }
            _ => {
                let other = Type::random(&mut self.rng);
                (self.expression(other, depth), other)
            }
        };
        self.convert(format!("({text})"), found, ty)
    }

    fn leaf(&mut self, ty: Type) -> String {
        if self.rng.u8(..4) > 0 {
            let (place, found) = self.pick(&self.places.clone());
            return self.convert(place, found, ty);
        }
        let count = self.pick(&[1, ty.lanes]);
        format!("(({ty})({}))", Vec::from_iter((0..count).map(|_| self.literal(ty))).join(", "))
    }

    pub(crate) fn literal(&mut self, ty: Type) -> String {
        let bits = telling_bits(&mut self.rng) & u64::MAX >> (64 - ty.bits);
        match self.rng.u8(..3) {
            0 => format!("{bits:#x}"),
            1 => format!("0{bits:o}"),
            _ => format!("{bits}{}", self.pick(&["u", "UL"])),
        }
    }

    fn convert(&mut self, text: String, from: Type, to: Type) -> String {
        let text = match (from.lanes, to.lanes) {
            _ if from == to => return text,
            (1, _) if self.rng.bool() => return format!("(({to}){text})"),
            (old, new) if old == new => text,
            (1, _) => format!("({}){text}", from.with_lanes(to.lanes)),
            (old, new) => {
                let lanes = Vec::from_iter((0..new).map(|_| self.rng.usize(..old)));
                text + &self.swizzle(old, &lanes)
            }
        };
        format!("convert_{to}{}({text})", self.pick(&["", "", "_sat"]))
    }

    pub(crate) fn swizzle(&mut self, count: usize, lanes: &[usize]) -> String {
        if count >= 2 && count == 2 * lanes.len() && self.rng.bool() {
            return self.pick(&[".lo", ".hi", ".even", ".odd"]).into();
        }
        let is_short = count.max(lanes.len()) <= 4 && self.rng.bool();
        let (start, names) = if is_short { (".", "xyzw") } else { (".s", "0123456789aBcDeF") };
        lanes.iter().fold(start.into(), |text, &lane| text + &names[lane..=lane])
    }

    fn unary(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let (value, promoted) = (self.expression(ty, depth), ty.common(ty));
        match self.pick(&["~", "+", "-", "!"]) {
            "!" => (format!("!{value}"), truth(ty)),
            "-" if ty.is_signed => (format!("-({value} >> 1)"), promoted),
            operator => (format!("{operator}{value}"), promoted),
        }
    }

    fn arithmetic(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let (a, (b, other)) = (self.expression(ty, depth), self.operand(ty, depth));
        let (common, lane) = (ty.common(other), other.with_lanes(1));
        let text = match self.pick(&["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]) {
            shift @ ("<<" | ">>") => return (format!("{a} {shift} {b}"), ty.common(ty)),
            // Neither zero nor minus one.
            division @ ("/" | "%") => {
                format!("{a} {division} ({other})(({b} | ({lane})4) & ({lane})~1)")
            }
            operator @ ("+" | "-" | "*") if common.is_signed => {
                let shorten = |text, own: Type| match (own.bits + 1).checked_sub(common.bits / 2) {
                    Some(excess) => format!("({own})({text} >> {excess})"),
                    None => text,
                };
                format!("{} {operator} {}", shorten(a, ty), shorten(b, other))
            }
            operator => format!("{a} {operator} {b}"),
        };
        (text, common)
    }

    fn test(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let mut operands = [self.expression(ty, depth), self.operand(ty, depth).0];
        self.rng.shuffle(&mut operands);
        (operands.join(&format!(" {} ", self.pick(&TESTS))), truth(ty))
    }

    fn choice(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let (yes, (no, other)) = (self.expression(ty, depth), self.operand(ty, depth));
        let mask = ty.with_sign(self.rng.bool());
        let test = if self.rng.bool() { self.scalar(depth) } else { self.expression(mask, depth) };
        (format!("{test} ? {yes} : {no}"), ty.common(other))
    }

    /// With no brackets, so that precedence decides.
    fn chain(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let wide = Type { bits: ty.bits.max(32), is_signed: false, lanes: 1 };
        let mut text = self.expression(wide, depth);
        for _ in 0..self.rng.u8(2..6) {
            let operators = [&TESTS[..], &["+", "-", "*", "&", "|", "^", "<<", ">>"].repeat(3)];
            text += &format!(" {} {}", self.pick(&operators.concat()), self.leaf(wide));
        }
        (format!("({wide})({text})"), wide)
    }

    fn built_in(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let names = [
            "clz popcount abs",
            "min max add_sat sub_sat hadd rhadd rotate mul_hi abs_diff",
            "bitselect select mad_sat",
        ];
        let count = self.pick(&[1, 2, 2, 2, 3]);
        let name = self.pick(&Vec::from_iter(names[count - 1].split(' ')));
        let arguments = Vec::from_iter((0..count).map(|_| self.expression(ty, depth))).join(", ");
        (format!("{name}({arguments})"), ty.with_sign(ty.is_signed && !name.starts_with("abs")))
    }

    /// Each step has one right result. There is no sum, which a compiler may fuse with a product.
    fn through_floats(&mut self, ty: Type, depth: u32) -> String {
        let (from, suffix) = (self.any_type(ty.lanes), ty.suffix());
        let (value, float) = (self.expression(from, depth), self.pick(&["float", "double"]));
        let value = format!("convert_{float}{suffix}{}({value})", self.pick(&ROUNDINGS));
        let factor = self.pick(&["0.5f", "-0.37f", "0x1.8p-20f", "3e3f", "1"]);
        let function = self.pick(&["", "", "-", "fabs", "floor", "ceil", "rint", "trunc"]);
        format!("convert_{ty}_sat{}({function}({value} * {factor}))", self.pick(&ROUNDINGS))
    }

    fn reinterpretation(&mut self, ty: Type, depth: u32) -> (String, Type) {
        let size = |it: Type| it.bits as usize * it.lanes;
        let alike = Type::all().filter(|&it| size(it) == size(ty));
        let from = self.pick(&Vec::from_iter(alike));
        (format!("as_{ty}({})", self.expression(from, depth)), ty)
    }

    fn composition(&mut self, ty: Type, depth: u32) -> String {
        let (mut parts, mut rest) = (Vec::new(), ty.lanes);
        while rest > 0 {
            let lanes = self.pick(&Vec::from_iter(LANES.into_iter().filter(|&it| it <= rest)));
            parts.push(self.expression(ty.with_lanes(lanes), depth.min(1)));
            rest -= lanes;
        }
        format!("({ty})({})", parts.join(", "))
    }
}

/// The type of a comparison.
fn truth(ty: Type) -> Type {
    if ty.lanes == 1 { Type::INT } else { ty.with_sign(true) }
}
