//! Whole programs. Each assignment adds its result to the trace, under the number of its line.

use fastrand::Rng;

use crate::expressions::Generator;
use crate::types::{LANES, Type};

/// How many numbers each work item reads.
pub(crate) const INPUTS: usize = 16 * VARIABLES;
const VARIABLES: usize = 6;
const FIELDS: usize = 3;
const EXPRESSION_DEPTH: u32 = 3;

const NOTE: &str = "#define NOTE(T, x) trace[__LINE__] = trace[__LINE__] * 31 + hash_##T(x)";

/// The kernel `random(in, out, stride)`, whose work items each write `stride` numbers.
pub(crate) fn program(seed: u64) -> String {
    let mut it = Generator { rng: Rng::with_seed(seed), places: Vec::new(), functions: Vec::new() };
    let hashes = Vec::from_iter(Type::all().map(hash)).join(" ");
    let functions = String::from_iter((0..2).map(|number| it.function(number)));
    let (variables, record) = (it.variables(), it.record());
    let statements = String::from_iter((0..10).map(|_| it.statement(2, false)));
    let notes = String::from_iter(it.places.iter().map(|(it, ty)| format!("NOTE({ty}, {it});\n")));
    format!(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{NOTE}\n{hashes}\n{functions}\
         kernel void random(global const ulong* in, global ulong* out, uint stride) {{\n\
         global ulong* trace = out + get_global_id(0) * stride;\n\
         in += get_global_id(0) * {INPUTS};\n\
         uint turn = 0;\n{variables}{record}{statements}{notes}}}\n"
    )
}

fn hash(ty: Type) -> String {
    let lanes = (0..ty.lanes).map(|lane| format!("(ulong)x.s{lane:x} * {}", 2 * lane + 3));
    let sum = if ty.lanes == 1 { "x".into() } else { Vec::from_iter(lanes).join(" + ") };
    format!("static ulong hash_{ty}({ty} x) {{ return {sum}; }}")
}

impl Generator {
    fn function(&mut self, number: usize) -> String {
        let [parameter, result] = [(); 2].map(|()| Type::random(&mut self.rng));
        self.places = vec![("a".into(), parameter), ("b".into(), parameter)];
        let (test, changed) = (self.condition(), self.expression(parameter, 2));
        let [early, late] = [(); 2].map(|()| self.value(result));
        self.places.clear();
        self.functions.push((format!("f{number}"), [parameter, result]));
        format!(
            "static {result} f{number}({parameter} a, {parameter} b) {{\n\
             if ({test}) return {early};\na = {changed};\nreturn {late};\n}}\n"
        )
    }

    fn variables(&mut self) -> String {
        String::from_iter((0..VARIABLES).map(|number| {
            let ty = Type::random(&mut self.rng);
            self.places.push((format!("v{number}"), ty));
            let lanes = (0..ty.lanes).map(|lane| format!("in[{}]", 16 * number + lane));
            format!("{ty} v{number} = ({ty})({});\n", Vec::from_iter(lanes).join(", "))
        }))
    }

    /// A struct with an array, and a pointer to it.
    fn record(&mut self) -> String {
        let types = [(); FIELDS].map(|()| Type::random(&mut self.rng));
        let [a, b, c] = types.map(|ty| self.value(ty));
        let names = ["p->a", "s.b", "p->c[turn % 3]"].map(String::from);
        self.places.extend(names.into_iter().zip(types));
        let [first, second, third] = types;
        format!(
            "struct {{ {first} a; {second} b; {third} c[3]; }} s = {{ {a}, {b}, {{ {c} }} }}, *p = &s;\n\
             NOTE(ulong, sizeof s);\n"
        )
    }

    /// Of any type that can be assigned to `ty`.
    fn value(&mut self, ty: Type) -> String {
        self.operand(ty, EXPRESSION_DEPTH).0
    }

    fn condition(&mut self) -> String {
        let (value, ty) = (self.scalar(2), Type::random(&mut self.rng).with_sign(true));
        match self.rng.u8(..4) {
            0 => value,
            1 => format!("{}({})", self.pick(&["any", "all"]), self.expression(ty, 2)),
            _ => format!("{value} & {}", 1 << self.rng.u8(..4)),
        }
    }

    fn block(&mut self, depth: u32, is_in_loop: bool) -> String {
        let count = self.rng.u8(1..4);
        format!(
            "{{\n{}}}\n",
            String::from_iter((0..count).map(|_| self.statement(depth, is_in_loop)))
        )
    }

    fn statement(&mut self, depth: u32, is_in_loop: bool) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.assignment() };
        let test = self.condition();
        match self.rng.u8(..12) {
            0 => format!("if ({test}) {}", self.block(depth, is_in_loop)),
            1 => {
                let [yes, no] = [(); 2].map(|()| self.block(depth, is_in_loop));
                format!("if ({test}) {yes}else {no}")
            }
            2 | 3 => self.repetition(depth),
            4 => {
                let cases = ["case 0", "default", "case 2", "case -1 & 3"].map(|label| {
                    let end = self.pick(&["", "break;\n"]);
                    format!("{label}:\n{}{end}", self.statement(depth, is_in_loop))
                });
                format!("switch ({} & 3) {{\n{}}}\n", self.scalar(2), cases.concat())
            }
            5 => {
                let label = format!("past{:x}", self.rng.u64(..));
                format!("if ({test}) goto {label};\n{}{label}:;\n", self.block(depth, is_in_loop))
            }
            6 => self.shadowing(depth, is_in_loop),
            7 | 8 if is_in_loop => format!("if ({test}) {};\n", self.pick(&["break", "continue"])),
            _ => self.assignment(),
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (count, body) = (format!("({} & 3)", self.scalar(1)), self.block(depth, true));
        match self.rng.u8(..3) {
            0 => format!("for (int i = 0, n = {count}; i < n; i++, turn++) {body}"),
            1 => format!("{{ char n = {count}; while (n--) {body}}}\n"),
            _ => format!("{{ uint i = 0; do {body}while (++i < {count}); }}\n"),
        }
    }

    /// A block in which one of the variables is another, of a new type.
    fn shadowing(&mut self, depth: u32, is_in_loop: bool) -> String {
        let (number, ty) = (self.rng.usize(..VARIABLES), Type::random(&mut self.rng));
        let value = self.value(ty);
        let outer = std::mem::replace(&mut self.places[number].1, ty);
        let block = self.block(depth, is_in_loop);
        self.places[number].1 = outer;
        format!("{{ {ty} first = {value}, v{number} = first;\n{block}}}\n")
    }

    fn assignment(&mut self) -> String {
        let (whole, whole_type) = self.pick(&self.places.clone());
        let (mut place, mut ty) = (whole.clone(), whole_type);
        if ty.lanes > 1 && self.rng.bool() {
            let mut lanes = Vec::from_iter(0..ty.lanes);
            self.rng.shuffle(&mut lanes);
            ty.lanes = self.pick(&Vec::from_iter(LANES.into_iter().filter(|&it| it <= ty.lanes)));
            place += &self.swizzle(whole_type.lanes, &lanes[..ty.lanes]);
        }
        let (value, other) = self.operand(ty, EXPRESSION_DEPTH);
        let wraps = !ty.common(other).is_signed;
        let change = match self.pick(&["=", "=", "=", "^=", "|=", "<<=", ">>=", "+=", "*=", "++"]) {
            "++" if !ty.is_signed => {
                let steps = [format!("{place}++"), format!("--{place}")];
                format!("NOTE({ty}, {})", self.pick(&steps))
            }
            operator if operator == "++" || matches!(operator, "+=" | "*=") && !wraps => {
                // The place must be worked out once.
                format!("{} ^= {}", place.replace("turn", "turn++"), self.literal_of(ty))
            }
            operator => format!("NOTE({ty}, {place} {operator} {value})"),
        };
        format!("{change}; NOTE({whole_type}, {whole});\n")
    }

    fn literal_of(&mut self, ty: Type) -> String {
        format!("({ty}){}", self.literal(ty))
    }
}
