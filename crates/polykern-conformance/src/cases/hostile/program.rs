//! Random kernels whose indices, guards and loops are of the kinds that proofs are about.

use std::fmt::{self, Write};

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Int,
    UInt,
    Long,
    ULong,
    Short,
    UChar,
}

/// Each has its operands' type, but a test gives an `int`.
pub(super) enum Expr {
    Number(i128, Type),
    /// A parameter, an id or a variable, by its place in [`NAMES`].
    Name(usize),
    Cast(Type, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
}

pub(super) enum Statement {
    Assign(usize, Expr),
    /// To a variable.
    Read(usize, Memory, Expr),
    /// Adds 1.
    Count(Memory, Expr),
    Move(Expr),
    If(Expr, Vec<Line>, Vec<Line>),
    /// A variable, its start, the condition and its next value.
    For(usize, Box<[Expr; 3]>, Vec<Line>),
    Leave(&'static str),
}

/// A statement, and its line.
pub(super) struct Line(pub(super) u32, pub(super) Statement);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    In,
    Out,
    /// Through a pointer into `out`.
    Moved,
    Own,
}

pub(super) const OWN_LEN: i128 = 12;
pub(super) const SCALARS: usize = 4;
pub(super) const FIRST_VARIABLE: usize = 10;
pub(super) const NAMES: [(&str, Type); 15] = [
    ("n", Type::Int),
    ("m", Type::UInt),
    ("w", Type::Int),
    ("far", Type::Long),
    ("get_global_id(0)", Type::ULong),
    ("get_global_id(1)", Type::ULong),
    ("get_local_id(0)", Type::ULong),
    ("get_group_id(0)", Type::ULong),
    ("get_local_size(0)", Type::ULong),
    ("get_global_size(0)", Type::ULong),
    ("a", Type::Int),
    ("b", Type::Int),
    ("c", Type::UInt),
    ("d", Type::Long),
    ("e", Type::Short),
];

impl Type {
    fn name(self) -> &'static str {
        ["int", "uint", "long", "ulong", "short", "uchar"][self as usize]
    }

    pub(super) fn bits(self) -> u32 {
        [32, 32, 64, 64, 16, 8][self as usize]
    }

    pub(super) fn wrap(self, value: i128) -> i128 {
        let (spare, is_signed) =
            (128 - self.bits(), matches!(self, Self::Int | Self::Long | Self::Short));
        if is_signed {
            value << spare >> spare
        } else {
            ((value as u128) << spare >> spare) as i128
        }
    }
}

impl Expr {
    pub(super) fn ty(&self) -> Type {
        match self {
            Self::Number(_, ty) | Self::Cast(ty, _) => *ty,
            Self::Name(index) => NAMES[*index].1,
            Self::Binary("<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||", _) => Type::Int,
            Self::Binary(_, pair) => pair[0].ty(),
            Self::Choice(parts) => parts[1].ty(),
        }
    }

    fn to(self, ty: Type) -> Self {
        if self.ty() == ty { self } else { Self::Cast(ty, Box::new(self)) }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value, ty) => write!(f, "({}){value}L", ty.name()),
            Self::Name(index) => f.write_str(NAMES[*index].0),
            Self::Cast(ty, value) => write!(f, "({}){value}", ty.name()),
            Self::Binary(name @ ("min" | "max"), pair) => {
                write!(f, "{name}({}, {})", pair[0], pair[1])
            }
            Self::Binary(op, pair) => write!(f, "({} {op} {})", pair[0], pair[1]),
            Self::Choice(parts) => write!(f, "({} ? {} : {})", parts[0], parts[1], parts[2]),
        }
    }
}

pub(super) struct Program {
    pub(super) text: String,
    pub(super) lines: Vec<Line>,
}

struct Writer {
    rng: Rng,
    text: String,
    /// The type of most arithmetic.
    usual: Type,
    /// The names that were last set or tested, which are the likeliest to be used.
    recent: [usize; 2],
}

impl Program {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let usual = [Type::Int, Type::Int, Type::UInt, Type::Long, Type::ULong][rng.usize(..5)];
        let text = format!(
            "kernel void hostile(global int* out, global const int* in, int n, uint m, int w, long far) {{\n\
             int a = get_global_id(0), b = get_global_id(1), own[{OWN_LEN}]; uint c = get_local_id(0); long d; short e; global int* moved = out;\n"
        );
        let mut writer = Writer { rng, text, usual, recent: [10, 12] };
        let lines = writer.block(3, false);
        Self { text: writer.text + "}\n", lines }
    }
}

fn binary(op: &'static str, left: Expr, right: Expr) -> Expr {
    Expr::Binary(op, Box::new([left, right]))
}

impl Writer {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    fn ty(&mut self) -> Type {
        if self.rng.u8(..8) > 0 {
            self.usual
        } else {
            self.pick(&[Type::Int, Type::UInt, Type::Long, Type::ULong])
        }
    }

    fn leaf(&mut self, ty: Type) -> Expr {
        match self.rng.u8(..20) {
            0 => Expr::Number(
                ty.wrap(self.pick(&[-1, 255, 1 << 16, 1 << 30, i32::MAX.into()]))
                    .min(i64::MAX.into()),
                ty,
            ),
            1..6 => Expr::Number(self.pick(&[0, 1, 1, 2, 3, 4, 7]), ty),
            6..13 => Expr::Name(self.recent[self.rng.usize(..2)]).to(ty),
            13..17 => Expr::Name(self.rng.usize(..SCALARS)).to(ty),
            _ => Expr::Name(self.rng.usize(..NAMES.len())).to(ty),
        }
    }

    fn expr(&mut self, ty: Type, depth: u8) -> Expr {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..20) {
            _ if depth == 0 => self.leaf(ty),
            0..5 => self.leaf(ty),
            5 => {
                let (other, narrow) =
                    (self.ty(), self.pick(&[Type::Short, Type::UChar, Type::Int, Type::UInt]));
                self.expr(other, inner).to(narrow).to(ty)
            }
            6 => Expr::Choice(Box::new([self.test(0), self.expr(ty, inner), self.expr(ty, inner)])),
            7..14 => {
                binary(self.pick(&["+", "+", "-", "*"]), self.expr(ty, inner), self.expr(ty, inner))
            }
            _ => binary(
                self.pick(&["/", "%", ">>", "<<", "&", "|", "^", "min", "max"]),
                self.expr(ty, inner),
                self.leaf(ty),
            ),
        }
    }

    fn test(&mut self, depth: u8) -> Expr {
        if depth > 0 && self.rng.u8(..3) == 0 {
            return binary(
                self.pick(&["&&", "&&", "||"]),
                self.test(depth - 1),
                self.test(depth - 1),
            );
        }
        let ty = self.ty();
        binary(
            self.pick(&["<", "<", "<", "<=", ">", ">=", "==", "!="]),
            self.expr(ty, 1),
            self.expr(ty, 1),
        )
    }

    fn variable(&mut self) -> usize {
        self.rng.usize(FIRST_VARIABLE..NAMES.len())
    }

    fn write(&mut self, text: fmt::Arguments<'_>) {
        _ = writeln!(self.text, "{text}");
    }

    fn block(&mut self, depth: u8, is_in_loop: bool) -> Vec<Line> {
        let count = self.rng.usize(1..=usize::from(depth) + 2);
        (0..count)
            .map(|_| Line(self.text.lines().count() as u32 + 1, self.statement(depth, is_in_loop)))
            .collect()
    }

    fn statement(&mut self, depth: u8, is_in_loop: bool) -> Statement {
        let (ty, variable) = (self.ty(), self.variable());
        let ((name, own), value) = (NAMES[variable], self.expr(ty, 2));
        match self.rng.u8(if depth == 0 { 6..16 } else { 0..16 }) {
            0..3 => {
                let test = self.test(2);
                self.write(format_args!("if ({test}) {{"));
                let yes = match self.rng.u8(..3) {
                    0 => vec![self.leave(is_in_loop)],
                    _ => self.block(depth - 1, is_in_loop),
                };
                self.write(format_args!("}} else {{"));
                let no = if self.rng.u8(..3) == 0 {
                    self.block(depth - 1, is_in_loop)
                } else {
                    Vec::new()
                };
                self.write(format_args!("}}"));
                Statement::If(test, yes, no)
            }
            3..6 => {
                let (start, counter) = (self.expr(ty, 1).to(own), || Expr::Name(variable).to(ty));
                let (compare, op) = self.pick(&[
                    ("<", "+"),
                    ("<", "+"),
                    ("<=", "+"),
                    ("<", "*"),
                    (">", "-"),
                    (">=", "-"),
                    (">", "/"),
                ]);
                let (test, next) = (
                    binary(compare, counter(), self.expr(ty, 1)),
                    binary(op, counter(), self.leaf(ty)).to(own),
                );
                self.write(format_args!("for ({name} = {start}; {test}; {name} = {next}) {{"));
                self.recent = [variable, self.recent[0]];
                let body = self.block(depth - 1, true);
                self.write(format_args!("}}"));
                Statement::For(variable, Box::new([start, test, next]), body)
            }
            6..9 => {
                self.write(format_args!("{name} = {value};"));
                self.recent = [variable, self.recent[0]];
                Statement::Assign(variable, value.to(own))
            }
            9 => {
                self.write(format_args!("moved += {value};"));
                Statement::Move(value)
            }
            10..12 => {
                let (memory, array) =
                    self.pick(&[(Memory::In, "in"), (Memory::In, "in"), (Memory::Own, "own")]);
                self.write(format_args!("{name} = {array}[{value}];"));
                Statement::Read(variable, memory, value)
            }
            12 => {
                self.write(format_args!("own[{value}]++;"));
                Statement::Count(Memory::Own, value)
            }
            _ => {
                let (memory, array) = self.pick(&[
                    (Memory::Out, "out"),
                    (Memory::Out, "out"),
                    (Memory::Moved, "moved"),
                ]);
                self.write(format_args!("atomic_inc(&{array}[{value}]);"));
                Statement::Count(memory, value)
            }
        }
    }

    fn leave(&mut self, is_in_loop: bool) -> Line {
        let word = if is_in_loop { self.pick(&["return", "break", "continue"]) } else { "return" };
        self.write(format_args!("{word};"));
        Line(0, Statement::Leave(word))
    }
}
