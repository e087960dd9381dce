//! Which checks a kernel can do without, and on what conditions.
//!
//! The steps are gone through with each integer as a sum of nodes, and each path's guards as facts.
//! From those come bounds that have only what a launch knows: its scalars, lengths and grid. A
//! bound that does not hold for every launch becomes a condition.

mod accesses;
mod bounds;
mod conditions;
mod form;
mod loops;
mod nodes;
mod paths;
mod samples;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use polykern_core::safety::{Formula, Input};
use rustc_hash::{FxHashMap, FxHashSet};

use self::accesses::Touch;
use self::form::{Form, NodeId};
use self::loops::Guess;
use self::nodes::Nodes;
use self::paths::{Fact, Test};
pub use self::samples::Launches;
use self::samples::Sample;
use self::values::Value;
use crate::flat::{Access, Flat, Label, Role, Step, StepKind};
use crate::ir::{Expr, ExprKind, Id, Program, Scalar, Space, Variable};
use crate::{Session, Target};

/// What is known of a kernel, in each launch that meets the conditions.
pub(crate) struct Proofs {
    proofs: FxHashSet<Proof>,
    /// For each memory.
    pub(crate) zeroing: Vec<Zeroing>,
    pub(crate) conditions: Formula,
    pub(crate) requirements: Vec<String>,
}

/// Most are about an access, by its id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Proof {
    /// That is no proof, but the lack of it is: nothing gets there.
    Reached(usize),
    /// The value of the pointer's origin.
    Origin(usize, usize),
    /// In this memory.
    Inside(usize, usize),
    Aligned(usize, usize),
    /// In the field of its extent with this index.
    InsideField(usize, usize),
    /// Of a signed operation, or of a division, whose divisor is then positive.
    NoOverflow(Id<Expr>),
    /// This loop has a last turn, whatever memory holds.
    Ends(Label),
    /// The view of this memory starts where its allocation does.
    AtStart(usize),
}

/// What it takes for local memory never to be read unwritten.
#[derive(Clone, Default)]
pub(crate) enum Zeroing {
    #[default]
    Unused,
    /// Nothing, as only group functions use it.
    Scratch,
    /// Each work item zeroes one element, at a sum of its local ids, unless it `is_written` anyway.
    Own { first: i64, strides: Vec<(i64, u8)>, is_written: bool },
    /// The group zeroes all of it, and meets.
    Whole,
}

struct Prover<'a> {
    program: &'a Program,
    session: &'a Session,
    target: &'a Target,
    flat: &'a Flat,
    nodes: Nodes<'a>,
    state: State,
    /// The variables that are set once need no copy for each path.
    settled: Values,
    /// The paths that are on their way to a label.
    arrivals: Vec<(Label, State)>,
    ledger: Ledger,
    tests: FxHashMap<NodeId, Test>,
    guesses: FxHashMap<(Label, Key), Guess>,
    /// Whether this pass through a loop is only for its steps, and is taken back.
    is_guessing: bool,
    /// The branches and loops around the step.
    depth: usize,
    has_looped: bool,
    /// Those of one search.
    known_bounds: FxHashMap<(Form, u8), Form>,
    nesting: usize,
    /// When it runs out, nothing more is proved.
    fuel: usize,
    most_conditions: usize,
}

/// A variable's index, and an integer's first byte in it.
type Key = (usize, u64);
type Values = BTreeMap<Key, (Value, Scalar)>;

/// One path.
#[derive(Clone, Default)]
struct State {
    is_reached: bool,
    /// Whether it has passed a barrier.
    has_met: bool,
    /// Any other variable has any value.
    values: Values,
    facts: Vec<Fact>,
}

/// What a wrong guess takes back.
#[derive(Clone)]
struct Ledger {
    proofs: Vec<Proof>,
    conditions: Vec<Condition>,
    /// The samples that meet them, as bits.
    viable: u32,
    zeroing: Vec<Zeroing>,
}

#[derive(Clone)]
struct Condition {
    /// It must not be negative.
    margin: Form,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Arithmetic,
    Access,
    Group,
    /// Of an argument, to so many bytes.
    Alignment(usize, u64),
}

impl Proofs {
    pub(crate) fn has(&self, proof: Proof) -> bool {
        self.proofs.contains(&proof)
    }
}

pub(crate) fn prove(
    program: &Program,
    session: &Session,
    target: &Target,
    flat: &Flat,
    launches: Launches<'_>,
) -> Proofs {
    const FUEL: usize = 10_000_000;

    let samples = Sample::all(launches, program, session, flat);
    let mut most_conditions = Formula::MOST_OPERATIONS / 2;
    loop {
        let ledger = Ledger {
            proofs: Vec::new(),
            conditions: Vec::new(),
            viable: (1 << samples.len()) - 1,
            zeroing: vec![Zeroing::Unused; flat.memories.len()],
        };
        let mut prover = Prover {
            program,
            session,
            target,
            flat,
            nodes: Nodes::new(&samples),
            state: State { is_reached: true, ..State::default() },
            settled: Values::new(),
            arrivals: Vec::new(),
            ledger,
            tests: FxHashMap::default(),
            guesses: FxHashMap::default(),
            is_guessing: false,
            depth: 0,
            has_looped: false,
            known_bounds: FxHashMap::default(),
            nesting: 0,
            fuel: FUEL,
            most_conditions,
        };
        prover.place_constants();
        prover.block(&flat.steps);
        let conditions = prover.formula();
        if conditions.operations.len() <= Formula::MOST_OPERATIONS {
            let (requirements, Ledger { proofs, zeroing, .. }) =
                (prover.requirements(), prover.ledger);
            return Proofs {
                proofs: proofs.into_iter().collect(),
                zeroing,
                conditions,
                requirements,
            };
        }
        most_conditions = prover.ledger.conditions.len() / 3;
    }
}

impl Prover<'_> {
    /// A driver binds a constant buffer whole.
    fn place_constants(&mut self) {
        for (index, memory) in self.flat.memories.iter().enumerate() {
            if let Some(argument) = memory
                .argument
                .filter(|_| memory.space == Space::Constant && self.target.passes_starts())
            {
                let start = self.nodes.input(Input::Start(argument as u16));
                let is_at_start = self.holds(&-start, Purpose::Access);
                self.ledger.proofs.extend(is_at_start.then_some(Proof::AtStart(index)));
            }
        }
    }

    fn block(&mut self, steps: &[Step]) {
        for step in steps {
            if let StepKind::Label(label) = step.kind {
                let mut paths =
                    Vec::from_iter(self.arrivals.extract_if(.., |it| it.0 == label).map(|it| it.1));
                paths.push(std::mem::take(&mut self.state));
                self.join(paths);
            } else if self.state.is_reached {
                self.thin_out_facts();
                self.step(step);
            }
        }
    }

    fn step(&mut self, step: &Step) {
        let mut learnt = Vec::new();
        match &step.kind {
            &StepKind::Set(place, value) => return self.set(place, value),
            StepKind::Clear(variable) => {
                self.leaves(self.program.variables[*variable].object.ty, 0, &mut learnt);
                let zeros = learnt
                    .iter()
                    .map(|&(at, scalar)| (at, scalar, Value::exact(Form::default())))
                    .collect();
                return self.assign(*variable, 0..u64::MAX, zeros);
            }
            StepKind::Load(result, access) => {
                let values = self.load(access);
                return self.assign(*result, 0..u64::MAX, values);
            }
            StepKind::Store(access, _) => _ = self.access(access, Touch::Write),
            &StepKind::Divide(result, operation) => {
                let value = self.divide(operation);
                return self.assign(result, 0..u64::MAX, Vec::from_iter(value));
            }
            StepKind::Call(call) => {
                let touch = match call.role {
                    Role::Atomic => Touch::Read,
                    role => Touch::Scratch { is_per_item: role != Role::Broadcast },
                };
                call.access.iter().for_each(|access| _ = self.access(access, touch));
                self.state.has_met |= call.role.meets();
            }
            StepKind::If(test, yes, no) => self.branch(*test, [yes, no]),
            StepKind::Loop { name, body, .. } => {
                self.has_looped = true;
                self.repeat(*name, body);
            }
            StepKind::Jump(label) => self.arrivals.push((*label, std::mem::take(&mut self.state))),
            StepKind::Address { .. }
            | StepKind::Fail { .. }
            | StepKind::Vote(..)
            | StepKind::Label(_) => {}
        }
        step.target(self.program)
            .into_iter()
            .for_each(|result| _ = self.forget(result, 0..u64::MAX));
    }

    fn branch(&mut self, test: Id<Expr>, [yes, no]: [&[Step]; 2]) {
        let test = self.test(test);
        let before = std::mem::take(&mut self.state);
        self.depth += 1;
        let mut follow = |(truth, steps)| {
            let facts = test.facts(truth)?;
            self.state = before.clone();
            self.state.facts.extend_from_slice(facts);
            self.block(steps);
            Some(std::mem::take(&mut self.state))
        };
        let paths = [(true, yes), (false, no)].into_iter().filter_map(&mut follow).collect();
        self.depth -= 1;
        self.join(paths);
    }

    fn is_on_every_path(&self) -> bool {
        self.depth == 0 && self.arrivals.is_empty() && !self.has_looped
    }

    fn values_of(&mut self, variable: Id<Variable>) -> &mut Values {
        if self.flat.set_once.contains(&variable) {
            &mut self.settled
        } else {
            &mut self.state.values
        }
    }

    fn forget(&mut self, variable: Id<Variable>, bytes: Range<u64>) -> Vec<(Key, (Value, Scalar))> {
        let (values, index) = (self.values_of(variable), variable.index());
        let keys =
            Vec::from_iter(values.range((index, bytes.start)..(index, bytes.end)).map(|it| *it.0));
        keys.into_iter().filter_map(|key| values.remove_entry(&key)).collect()
    }

    fn assign(
        &mut self,
        variable: Id<Variable>,
        bytes: Range<u64>,
        values: Vec<(u64, Scalar, Value)>,
    ) {
        self.forget(variable, bytes);
        let known = values.into_iter().filter(|it| !it.2.form.is_wild());
        self.values_of(variable)
            .extend(known.map(|(at, scalar, value)| ((variable.index(), at), (value, scalar))));
    }

    fn set(&mut self, place: Id<Expr>, value: Id<Expr>) {
        let (program, mut leaves) = (self.program, Vec::new());
        let variable = program.root(place).expect("it is a variable");
        let Some(start) = self.offset_of(place) else {
            return self.assign(variable, 0..u64::MAX, Vec::new());
        };
        self.leaves(program[place].ty, 0, &mut leaves);
        let values = leaves
            .into_iter()
            .map(|(at, scalar)| (start + at, scalar, self.part(value, at, scalar)))
            .collect();
        self.assign(
            variable,
            start..start + program.types.size(program[place].ty).unwrap_or(0),
            values,
        );
    }

    /// `None` in a union, and for lanes that are not one.
    fn offset_of(&self, place: Id<Expr>) -> Option<u64> {
        let (program, types) = (self.program, &self.program.types);
        match program[place].kind {
            ExprKind::Field(whole, _) if types.is_union(program[whole].ty) => None,
            ExprKind::Field(whole, index) => {
                Some(self.offset_of(whole)? + types.fields(program[whole].ty)[index].offset)
            }
            ExprKind::Lanes(whole, ref lanes) => match lanes[..] {
                [lane] if lane < program[whole].ty.lanes() => {
                    Some(self.offset_of(whole)? + u64::from(lane) * types.size(program[place].ty)?)
                }
                _ => None,
            },
            _ => Some(0),
        }
    }

    /// All that is known is what lies in an argument that nothing writes.
    fn load(&mut self, access: &Access) -> Vec<(u64, Scalar, Value)> {
        let (flat, mut leaves) = (self.flat, Vec::new());
        let Some((memory, offset)) = self.access(access, Touch::Read) else { return Vec::new() };
        let (memory, size) =
            (&flat.memories[memory], |ty| self.program.types.size(ty).unwrap_or(0) as i64);
        let is_plain = !memory.is_passed && !memory.is_written && !access.has_lanes();
        let room = size(self.program.variables[memory.variable].object.ty) - size(access.ty);
        // A read that fails a check gives zero.
        let start =
            offset.as_constant().filter(|it| (0..=room).contains(it) && self.is_sure(access));
        let Some((argument, start)) = memory.argument.filter(|_| is_plain).zip(start) else {
            return Vec::new();
        };
        self.leaves(access.ty, 0, &mut leaves);
        leaves
            .into_iter()
            .filter_map(|(at, scalar)| {
                Some((at, scalar, self.argument(argument, start as u64 + at, scalar)?))
            })
            .collect()
    }

    /// Whether the access that was last gone through keeps no check.
    fn is_sure(&self, access: &Access) -> bool {
        let own =
            self.ledger.proofs.iter().rev().take_while(|&&it| it != Proof::Reached(access.id));
        let count = own
            .filter(|it| {
                matches!(it, Proof::Inside(..) | Proof::Aligned(..) | Proof::InsideField(..))
            })
            .count();
        self.is_guessing || count == access.extents(&self.program.types).len() + 1
    }

    fn divide(&mut self, operation: Id<Expr>) -> Option<(u64, Scalar, Value)> {
        let ExprKind::Binary(op, a, b) = self.program[operation].kind else {
            unreachable!("it divides")
        };
        let (scalar, a, b) = (self.scalar_of(operation)?, self.integer(a, 0), self.integer(b, 0));
        self.holds(&(&b - 1), Purpose::Access).then(|| {
            self.ledger.proofs.push(Proof::NoOverflow(operation));
            (0, scalar, Value::exact(self.on_integers(op, a, b, scalar)))
        })
    }
}
