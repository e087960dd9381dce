//! Moves the checks of `x[j]` into the test of a loop over `j` whose bounds come from memory.
//!
//! A copy of the loop goes first, and ends as soon as such a check would fail. Compilers fold the checks
//! into its count of turns. The loop itself then takes the turns that are left, which only a fault has.

use rustc_hash::FxHashSet;

use super::Securing;
use super::statements::repeat;
use crate::flat::{Access, Label, Role, Step, StepKind, walk};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Statement, StatementKind, Type};
use crate::prove::Proof;

/// The copy that is being written.
#[derive(Default)]
pub(super) struct FirstTurns {
    /// The accesses that its test has checked.
    pub(super) checked: Vec<usize>,
    /// Those inside it, which need names of their own.
    pub(super) labels: FxHashSet<Label>,
}

impl Securing<'_> {
    /// The copy of a loop that a jump to `exit` leaves, if that gains anything.
    pub(super) fn first_turns(
        &mut self,
        steps: &[Step],
        unroll: Option<Option<u64>>,
        exit: Option<Label>,
    ) -> Option<Statement> {
        let (head, rest) = steps.split_at(steps.iter().position(|it| !self.may_repeat(it))?);
        let (test, body) = (rest[0].loop_test(exit)?, &rest[1..]);
        let (labels, accesses) = (labels_if_plain(body)?, self.known_at_the_start(body));
        if accesses.is_empty() {
            return None;
        }

        let (span, mut goes_on) = (self.span, self.defined(test));
        // With `&&` the loop has several exits, and is not unrolled.
        goes_on = [Type::BOOL, Type::INT]
            .into_iter()
            .fold(goes_on, |it, ty| self.program.convert(it, ty));
        for &(access, memory) in &accesses {
            let is_inside = self.is_surely_inside(access, memory);
            let is_inside = self.program.convert(is_inside, Type::INT);
            goes_on = self.program.binary(BinaryOp::BitAnd, goes_on, is_inside);
        }
        let mut turn = self.block(head, None);
        let leave = vec![self.statement(StatementKind::Break)];
        turn.push(self.statement(StatementKind::If(goes_on, Vec::new(), leave)));
        self.copy = FirstTurns { checked: accesses.iter().map(|it| it.0.id).collect(), labels };
        turn.extend(self.block(body, None));
        self.copy = FirstTurns::default();
        Some(Statement { kind: repeat(None, turn, unroll), span })
    }

    /// A test that fails for any access outside its memory. For a 32-bit index it is as narrow, as
    /// compilers count turns only in the counter's own type.
    fn is_surely_inside(&mut self, access: &Access, memory: usize) -> Id<Expr> {
        let test = self.is_inside(access, memory);
        let program = &mut *self.program;
        let ExprKind::Binary(BinaryOp::Less, wide, len) = program[test].kind else { return test };
        let ExprKind::Convert(index) = program[wide].kind else { return test };
        let most = match program[index].ty {
            Type::INT => i32::MAX as u64,
            Type::UINT => u32::MAX.into(),
            _ => return test,
        };
        let (is_short, most) =
            (program.binary_with(BinaryOp::Less, len, most), program.integer(most, Type::SIZE));
        let len = program.choose(is_short, len, most);
        let [index, len] = [index, len].map(|it| program.convert(it, Type::UINT));
        program.binary(BinaryOp::Less, index, len)
    }

    /// Whether a step does the same when it is taken twice in a row.
    fn may_repeat(&self, step: &Step) -> bool {
        let is_pure = match &step.kind {
            StepKind::Load(_, access) => !access.is_volatile && !self.keeps_check(step),
            kind => matches!(kind, StepKind::Set(..)),
        };
        is_pure && step.target(self.program).is_some_and(|it| self.flat.set_once.contains(&it))
    }

    /// The unproved accesses that each turn makes, at a place that is known when it starts. Each
    /// comes with its memory.
    fn known_at_the_start<'s>(&self, body: &'s [Step]) -> Vec<(&'s Access, usize)> {
        let (mut known, mut changed, mut may_leave) = (Vec::new(), FxHashSet::default(), false);
        for step in body {
            let is_known = |operand| match self.program.variable_read(operand) {
                Some(variable) => !changed.contains(&variable),
                None => self.program.bits_of(operand).is_some(),
            };
            if let Some(access) = step.access().filter(|_| !may_leave && self.keeps_check(step))
                && let Some(memory) = self.only_origin(access)
                && !self.proofs.has(Proof::Inside(access.id, memory))
                && access.operands().all(is_known)
            {
                known.push((access, memory));
            }
            walk(std::slice::from_ref(step), &mut |step| {
                changed.extend(step.target(self.program));
                may_leave |= matches!(step.kind, StepKind::Jump(_));
            });
        }
        known
    }
}

/// The labels of a body that holds no loop, and nothing that work items do together.
fn labels_if_plain(body: &[Step]) -> Option<FxHashSet<Label>> {
    let (mut labels, mut is_plain) = (FxHashSet::default(), true);
    walk(body, &mut |step| match step.kind {
        StepKind::Label(label) => _ = labels.insert(label),
        StepKind::Loop { .. } | StepKind::Vote(..) => is_plain = false,
        _ => is_plain &= matches!(step.role(), None | Some(Role::Effect | Role::Atomic)),
    });
    is_plain.then_some(labels)
}
