//! Random kernels whose work items return, and whose groups branch and loop, among barriers.

use std::array;
use std::fmt::{self, Display};

use fastrand::Rng;
use polykern::{Grid, Source, args};

use crate::Fixture;
use crate::check::{Check, ensure};

const SIZE: usize = 8;
const X: [i32; 2 * SIZE] = [3, 1, 4, 1, 5, 2, 2, 6, 5, 3, 5, 0, 2, 7, 1, 3];
const N: i32 = 13;

const HEAD: &str = "#define MEET barrier(CLK_LOCAL_MEM_FENCE)
KERNEL void meet(GLOBAL int* y, GLOBAL const int* x, int n) {
LOCAL int shared[8], scratch[8];
int i = get_global_id(0), own = get_local_id(0), group = get_group_id(0), v = i + 1, turn = 0;
shared[own] = 0; MEET;
";

/// The kernel's variables, for one work item.
#[derive(Clone, Copy)]
struct Item {
    group: i32,
    own: i32,
    turn: i32,
    v: i32,
}

/// An expression's text, and its value.
type Operand = (&'static str, fn(Item) -> i32);

const UNIFORM: [Operand; 6] = [
    ("n", |_| N),
    ("group", |it| it.group),
    ("turn", |it| it.turn),
    ("x[n]", |_| x(N)),
    ("x[group]", |it| x(it.group)),
    ("x[turn]", |it| x(it.turn)),
];

const VARYING: [Operand; 6] = [
    ("i", |it| SIZE as i32 * it.group + it.own),
    ("own", |it| it.own),
    ("(own + turn)", |it| it.own + it.turn),
    ("(v & 7)", |it| it.v & 7),
    ("x[own]", |it| x(it.own)),
    ("x[v & 15]", |it| x(it.v & 15)),
];

fn x(index: i32) -> i32 {
    X[index as usize]
}

enum Statement {
    Exchange {
        added: Operand,
        shift: usize,
    },
    Sum,
    Scan,
    /// A loop of each work item's own, whose reads keep their checks.
    Gather(Operand),
    Return(Operand, i32),
    Leave(Operand, Flow),
    If(Operand, Block, Block),
    Loop(Operand, Block),
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    On,
    Break,
    Continue,
}

struct Block(Vec<Statement>);

impl Block {
    fn new(rng: &mut Rng, depth: usize, is_in_loop: bool) -> Self {
        let count = if depth == 0 { rng.usize(3..6) } else { rng.usize(1..4) };
        Self((0..count).map(|_| Statement::new(rng, depth, is_in_loop)).collect())
    }
}

impl Statement {
    fn new(rng: &mut Rng, depth: usize, is_in_loop: bool) -> Self {
        let [uniform, varying] = [UNIFORM, VARYING].map(|all| all[rng.usize(..all.len())]);
        let inner = |rng: &mut Rng, is_in_loop| Block::new(rng, depth + 1, is_in_loop);
        match rng.u8(..if depth < 2 { 15 } else { 9 }) {
            0 => Self::Sum,
            1 => Self::Scan,
            2 => Self::Gather(varying),
            3 | 4 => Self::Return(varying, rng.i32(0..8)),
            5 => Self::Return(uniform, rng.i32(0..8)),
            6 if is_in_loop => {
                Self::Leave(uniform, if rng.bool() { Flow::Break } else { Flow::Continue })
            }
            6..9 => Self::Exchange { added: varying, shift: rng.usize(1..SIZE) },
            9..12 => Self::If(uniform, inner(rng, is_in_loop), inner(rng, is_in_loop)),
            _ => Self::Loop(uniform, inner(rng, true)),
        }
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|statement| match statement {
            Statement::Exchange { added: (added, _), shift } => writeln!(f, "shared[own] = v + {added}; MEET;\nv = (3 * v + shared[(own + {shift}) & 7]) & 1023; MEET;"),
            Statement::Sum => writeln!(f, "v = (v + work_group_reduce_add(v, scratch)) & 1023;"),
            Statement::Scan => writeln!(f, "v = work_group_scan_inclusive_add(v, scratch) & 1023;"),
            Statement::Gather((count, _)) => writeln!(f, "for (int j = {count} & 3; j > 0; j--) v += x[x[j] + own];"),
            Statement::Return((test, _), value) => writeln!(f, "if ({test} == {value}) {{ y[i] = -v; return; }}"),
            Statement::Leave((test, _), Flow::Break) => writeln!(f, "if ({test} & 1) break;"),
            Statement::Leave((test, _), _) => writeln!(f, "if ({test} & 1) continue;"),
            Statement::If((test, _), yes, no) => writeln!(f, "if ({test} & 1) {{\n{yes}}} else {{\n{no}}}"),
            Statement::Loop((last, _), body) => writeln!(f, "for (int last = {last} & 3, turn = 0; turn <= last; turn++) {{\n{body}}}"),
        })
    }
}

/// The model of a group, which takes each statement for all its work items at once.
struct Group {
    index: i32,
    /// Each one's `v`, which is negated once it has returned.
    values: [i32; SIZE],
    has_returned: [bool; SIZE],
    shared: [i32; SIZE],
}

impl Group {
    fn outputs(index: i32, block: &Block) -> [i32; SIZE] {
        let values = array::from_fn(|own| SIZE as i32 * index + own as i32 + 1);
        let mut group = Self { index, values, has_returned: [false; SIZE], shared: [0; SIZE] };
        group.run(block, 0);
        group.values
    }

    fn run(&mut self, block: &Block, turn: i32) -> Flow {
        let mut flows = block.0.iter().map(|statement| self.step(statement, turn));
        flows.find(|&flow| flow != Flow::On).unwrap_or(Flow::On)
    }

    fn step(&mut self, statement: &Statement, turn: i32) -> Flow {
        let (group, before, has_returned) = (self.index, self.values, self.has_returned);
        let of = |(_, value): &Operand, own: usize| {
            value(Item { group, own: own as i32, turn, v: before[own] })
        };
        let present = || (0..SIZE).filter(|&own| !has_returned[own]);
        let sum_below =
            |end: usize| present().filter(|&it| it < end).map(|it| before[it]).sum::<i32>();
        let mut set =
            |value: &dyn Fn(usize) -> i32| present().for_each(|own| self.values[own] = value(own));
        match statement {
            Statement::Exchange { added, shift } => {
                present().for_each(|own| self.shared[own] = before[own] + of(added, own));
                set(&|own| (3 * before[own] + self.shared[(own + shift) % SIZE]) & 1023);
            }
            Statement::Sum => set(&|own| (before[own] + sum_below(SIZE)) & 1023),
            Statement::Scan => set(&|own| sum_below(own + 1) & 1023),
            Statement::Gather(count) => set(&|own| {
                before[own] + (1..=of(count, own) & 3).map(|j| x(x(j) + own as i32)).sum::<i32>()
            }),
            Statement::Return(test, value) => {
                for own in present().filter(|&own| of(test, own) == *value) {
                    (self.values[own], self.has_returned[own]) = (-before[own], true);
                }
            }
            Statement::Leave(test, flow) => {
                return if of(test, 0) & 1 == 1 { *flow } else { Flow::On };
            }
            Statement::If(test, yes, no) => {
                return self.run(if of(test, 0) & 1 == 1 { yes } else { no }, turn);
            }
            Statement::Loop(last, body) => {
                _ = (0..=of(last, 0) & 3).find(|&turn| self.run(body, turn) == Flow::Break)
            }
        }
        Flow::On
    }
}

pub(super) fn check(t: &Fixture, seed: u64) -> Check {
    let block = Block::new(&mut Rng::with_seed(seed), 0, false);
    let text = format!("{HEAD}{block}y[i] = v;\n}}\n");
    let kernel = t.device.compile(&Source::portable("meet.pk", &*text))?.kernel("meet")?;
    let (y, x) = (t.queue.zeros::<i32>(2 * SIZE)?, t.queue.upload(&X)?);
    t.queue.run(&kernel, Grid::groups(2, SIZE), args![&y, &x, N])?;
    let (actual, expected) =
        (t.queue.download(&y)?, [0, 1].map(|it| Group::outputs(it, &block)).concat());
    ensure(actual == expected, format_args!("{actual:?}, not {expected:?}, from\n{text}"))
}
