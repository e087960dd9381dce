//! What a random kernel does in one launch, worked out with plain integers.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::program::{
    Expr, FIRST_VARIABLE, Line, Memory, NAMES, OWN_LEN, Program, SCALARS, Statement, Type,
};

#[derive(Clone, Debug)]
pub(super) struct Launch {
    pub(super) scalars: [i128; SCALARS],
    pub(super) groups: [usize; 2],
    pub(super) group_size: [usize; 2],
    pub(super) offset: usize,
    /// Of `out` and of `in`.
    pub(super) lens: [usize; 2],
}

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) counts: BTreeMap<usize, i32>,
    /// The lines that have a fault.
    pub(super) faults: BTreeSet<u32>,
    /// The lengths that would just do.
    needed: [usize; 2],
}

struct Item<'a> {
    launch: &'a Launch,
    outcome: &'a mut Outcome,
    values: [i128; NAMES.len()],
    own: [i128; OWN_LEN as usize],
    /// In bytes.
    moved: i128,
    line: u32,
    fuel: usize,
}

pub(super) fn input(index: usize) -> i32 {
    [3, 0, 1, 9, -2, 5, 1 << 30][index % 7]
}

impl Launch {
    /// Its buffers are most often just long enough, or one short. `None` would take too long.
    pub(super) fn new(program: &Program, rng: &mut Rng) -> Option<(Self, Outcome)> {
        const LONGEST: usize = 1 << 14;

        let mut scalar = |index: usize| {
            let extremes = [-1, -3, 0, i32::MAX.into(), i32::MIN.into(), 1 << 16, 1 << 32, 1 << 62];
            NAMES[index].1.wrap(if rng.u8(..6) == 0 {
                extremes[rng.usize(..8)]
            } else {
                rng.i128(1..12)
            })
        };
        let mut launch = Self {
            scalars: [0, 1, 2, 3].map(&mut scalar),
            groups: [rng.usize(1..4), rng.usize(1..3)],
            group_size: [[1, 4][rng.usize(..2)], 1],
            offset: [0, 0, 0, 0, 0, 3, (1 << 31) - 2][rng.usize(..7)],
            lens: [LONGEST; 2],
        };
        launch.lens = launch
            .run(program)?
            .needed
            .map(|len| len.saturating_sub(usize::from(rng.u8(..4) == 0)));
        launch.run(program).map(|outcome| (launch, outcome))
    }

    fn run(&self, program: &Program) -> Option<Outcome> {
        let (mut outcome, size) = (Outcome::default(), self.group_size[0] as i128);
        let items = self.groups[0] as i128 * size;
        for (x, y) in (0..items).flat_map(|x| (0..self.groups[1] as i128).map(move |y| (x, y))) {
            let (id, mut values) = (x + self.offset as i128, [0; NAMES.len()]);
            values[..SCALARS].copy_from_slice(&self.scalars);
            values[SCALARS..FIRST_VARIABLE + 3].copy_from_slice(&[
                id,
                y,
                x % size,
                x / size,
                size,
                items,
                Type::Int.wrap(id),
                y,
                x % size,
            ]);
            let mut item = Item {
                launch: self,
                outcome: &mut outcome,
                values,
                own: [0; OWN_LEN as usize],
                moved: 0,
                line: 0,
                fuel: 300,
            };
            item.block(&program.lines);
            item.fuel.checked_sub(1)?;
        }
        Some(outcome)
    }
}

impl Item<'_> {
    /// Gives the keyword that has left it, if one has.
    fn block(&mut self, lines: &[Line]) -> Option<&'static str> {
        lines.iter().find_map(|Line(line, statement)| {
            self.line = *line;
            self.statement(statement)
        })
    }

    fn statement(&mut self, statement: &Statement) -> Option<&'static str> {
        match statement {
            Statement::Assign(variable, value) => self.values[*variable] = self.value(value),
            Statement::Read(variable, memory, index) => {
                let value = self
                    .element(*memory, index)
                    .map(|at| if *memory == Memory::In { input(at).into() } else { self.own[at] });
                self.values[*variable] = NAMES[*variable].1.wrap(value.unwrap_or(0));
            }
            Statement::Count(memory, index) => match self.element(*memory, index) {
                Some(at) if *memory == Memory::Own => self.own[at] += 1,
                Some(at) => *self.outcome.counts.entry(at).or_default() += 1,
                None => {}
            },
            Statement::Move(by) => self.moved = Type::Long.wrap(self.moved + 4 * self.value(by)),
            Statement::If(test, yes, no) => {
                let branch = if self.value(test) != 0 { yes } else { no };
                return self.block(branch);
            }
            Statement::For(variable, parts, body) => {
                let line = self.line;
                self.values[*variable] = self.value(&parts[0]);
                while self.fuel > 0 && self.value(&parts[1]) != 0 {
                    self.fuel -= 1;
                    match self.block(body) {
                        Some("break") => break,
                        Some("return") => return Some("return"),
                        _ => self.line = line,
                    }
                    self.values[*variable] = self.value(&parts[2]);
                }
            }
            Statement::Leave(word) => return Some(word),
        }
        None
    }

    fn element(&mut self, memory: Memory, index: &Expr) -> Option<usize> {
        let (mut index, buffer) = (self.value(index), usize::from(memory == Memory::In));
        // An address that is taken wraps, as the device's does.
        if matches!(memory, Memory::Out | Memory::Moved) {
            index = Type::Long
                .wrap(4 * index + if memory == Memory::Moved { self.moved } else { 0 })
                / 4;
        }
        let len = if memory == Memory::Own { OWN_LEN } else { self.launch.lens[buffer] as i128 };
        if !(0..len).contains(&index) {
            self.outcome.faults.insert(self.line);
            return None;
        } else if memory != Memory::Own {
            self.outcome.needed[buffer] = self.outcome.needed[buffer].max(index as usize + 1);
        }
        Some(index as usize)
    }

    fn value(&mut self, expr: &Expr) -> i128 {
        expr.ty().wrap(match expr {
            Expr::Number(value, _) => *value,
            Expr::Name(index) => self.values[*index],
            Expr::Cast(_, value) => self.value(value),
            Expr::Choice(parts) => {
                let chosen = if self.value(&parts[0]) != 0 { 1 } else { 2 };
                self.value(&parts[chosen])
            }
            Expr::Binary("&&", pair) => {
                (self.value(&pair[0]) != 0 && self.value(&pair[1]) != 0).into()
            }
            Expr::Binary("||", pair) => {
                (self.value(&pair[0]) != 0 || self.value(&pair[1]) != 0).into()
            }
            Expr::Binary(op, pair) => {
                let (a, b) = (self.value(&pair[0]), self.value(&pair[1]));
                self.binary(op, a, b, b.rem_euclid(pair[0].ty().bits().into()))
            }
        })
    }

    fn binary(&mut self, op: &str, a: i128, b: i128, count: i128) -> i128 {
        match op {
            "/" | "%" if b == 0 => {
                self.outcome.faults.insert(self.line);
                0
            }
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a / b,
            "%" => a % b,
            "<<" => a << count,
            ">>" => a >> count,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "min" => a.min(b),
            "max" => a.max(b),
            _ => i128::from(
                op.contains(['<', '!']) && a < b
                    || op.contains(['>', '!']) && a > b
                    || op.ends_with('=') && op != "!=" && a == b,
            ),
        }
    }
}
