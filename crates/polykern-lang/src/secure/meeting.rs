//! That the whole group gets to each barrier.
//!
//! A work item that returns early only notes that it has left. It goes on to each barrier, and
//! works out the uniform values that lead there, and does nothing else. Where the way depends on
//! memory the group votes on it, and whoever disagrees has a fault and leaves.

use polykern_core::Problem;
use polykern_core::machine::HAS_RETURNED;
use rustc_hash::FxHashSet;

use super::Securing;
use super::outline::{Outline, any_in};
use super::uniformity::{Spread, Spreads, spreads};
use crate::flat::{Call, Identity, Label, Role, Step, StepKind, Steps, walk_mut};
use crate::ir::{BinaryOp, Expr, ExprKind, Helper, Id, Node, Program, Scalar, Type, Variable};
use crate::messages::Message;
use crate::span::Span;

/// For each step, in the order of a walk.
pub(super) struct Plan {
    /// Whether the work items that have left take it too.
    pub(super) is_shared: Vec<bool>,
    /// Whether it is a return that has something shared ahead.
    is_departure: Vec<bool>,
    pub(super) spreads: Vec<Spreads>,
    /// The positions and the spans of the steps in which the group meets.
    barriers: Vec<(usize, Span)>,
    /// Whether the kernel can stay as it is.
    pub(super) is_simple: bool,
}

struct Rewrite<'a, 'b> {
    securing: &'a mut Securing<'b>,
    plan: &'a Plan,
    at: usize,
    is_present: Id<Variable>,
    end: Label,
    shared_labels: FxHashSet<Label>,
    /// Whether all may have left since the group last found that some had not.
    may_be_empty: bool,
}

impl Securing<'_> {
    pub(super) fn plan_meetings(&self) -> Result<Plan, Box<Message>> {
        let (program, outline) = (&*self.program, Outline::of(&self.flat));
        let mut is_shared = outline.marking(|_, step| step.meets());
        outline.close(&mut is_shared);
        let spreads = spreads(program, self.session, &self.flat, self.fault.check, &is_shared);
        let refuse = |at: usize, reason: &str, way_out: &str| {
            Message::error(outline.steps[at].span, reason).help(way_out)
        };

        let meets = |at: &usize| outline.steps[*at].role().is_some_and(Role::meets);
        let decides =
            |at: usize| is_shared[at] && matches!(outline.steps[at].kind, StepKind::If(..));
        let mut all = 0..is_shared.len();
        if let Some(branch) =
            all.clone().find(|&at| decides(at) && spreads[at].value == Spread::Varying)
        {
            let barrier =
                (branch..is_shared.len()).find(meets).or(all.rfind(meets)).unwrap_or(branch);
            let way_out =
                "move it out of the branch or the loop. Work items may `return` ahead of it";
            let message =
                refuse(barrier, "only some work items of a group reach this barrier", way_out);
            return Err(Box::new(
                message.related(outline.steps[branch].span, "this depends on the work item"),
            ));
        } else if let Some(at) =
            all.clone().filter(meets).find(|&at| spreads[at].address > Spread::Uniform)
        {
            return Err(Box::new(refuse(
                at,
                "the work items may not agree on this scratch",
                "pass the local array itself",
            )));
        }
        let has_votes = all.any(|at| decides(at) && spreads[at].value > Spread::Uniform);

        let is_whole_shuffle = |at: usize, step: &Step| {
            step.role() == Some(Role::Shuffle) && spreads[at].control == Spread::Uniform
        };
        outline
            .marking(is_whole_shuffle)
            .iter()
            .zip(&mut is_shared)
            .for_each(|(shuffle, shared)| *shared |= shuffle);
        let has_shared = any_in(&is_shared);
        // On a CPU, a return of the whole group would be a join with no barrier ahead of it.
        let mut returns = outline.jumps.iter().filter(|it| {
            it.ends_kernel
                && (spreads[it.at].control > Spread::Uniform || self.target.is_cpu && !it.is_break)
        });
        let is_simple = !has_votes && !returns.any(|it| has_shared(&it.skipped));
        if !is_simple {
            share_what_leads(program, &outline, &spreads, &mut is_shared);
        }
        let (has_shared, mut is_departure) = (any_in(&is_shared), vec![false; is_shared.len()]);
        outline
            .jumps
            .iter()
            .for_each(|it| is_departure[it.at] = it.ends_kernel && has_shared(&it.skipped));
        let barriers =
            (0..is_shared.len()).filter(meets).map(|at| (at, outline.steps[at].span)).collect();
        Ok(Plan { is_shared, is_departure, spreads, barriers, is_simple })
    }

    /// The group copies in shares, and one that has left would not do its own.
    pub(super) fn expect_whole_copies(&self, plan: &Plan) -> Result<(), Box<Message>> {
        let outline = Outline::of(&self.flat);
        let returns = outline
            .jumps
            .iter()
            .filter(|it| it.ends_kernel && plan.spreads[it.at].control == Spread::Varying);
        let mut skipped = returns.flat_map(|it| &outline.steps[it.skipped.clone()]);
        let Some(copy) = skipped.find(|it| it.role() == Some(Role::SharedCopy)) else {
            return Ok(());
        };
        let message = Message::error(
            copy.span,
            "some work items may have returned ahead of this copy, which needs them all",
        );
        Err(Box::new(message.help("return after it")))
    }

    pub(super) fn make_all_meet(&mut self, plan: &Plan) {
        let (mut steps, mut at, mut shared_labels) =
            (std::mem::take(&mut self.flat.steps), 0, FxHashSet::default());
        walk_mut(&mut steps, &mut |step| {
            match &mut step.kind {
                StepKind::Jump(to) if plan.is_shared[at] => _ = shared_labels.insert(*to),
                StepKind::Call(call) if call.role == Role::Shuffle && !plan.is_shared[at] => {
                    let lanes = self.program.call(Helper::ActiveLanes, &[]);
                    change_arguments(
                        self.program,
                        call,
                        |_, index, old| if index == 2 { lanes } else { old },
                    );
                }
                _ => {}
            }
            at += 1;
        });
        if plan.is_simple {
            self.flat.steps = steps;
            return;
        }
        let (is_present, end) = (self.variable("is_present", Type::BOOL), self.end);
        // PoCL 3 would keep it across barriers as a bit, in arrays that it vectorises wrongly.
        self.program.variables[is_present].object.qualifiers.is_volatile = self.target.is_cpu;
        shared_labels.extend(
            steps
                .iter()
                .rev()
                .map_while(|it| if let StepKind::Label(it) = it.kind { Some(it) } else { None }),
        );
        let mut rewrite = Rewrite {
            securing: self,
            plan,
            at: 0,
            is_present,
            end,
            shared_labels,
            may_be_empty: false,
        };
        let start = rewrite.presence(true, Span::default());
        self.flat.steps = [start].into_iter().chain(rewrite.block(steps)).collect();
    }
}

/// Adds the uniform steps that the shared ones need.
fn share_what_leads(
    program: &Program,
    outline: &Outline<'_>,
    spreads: &[Spreads],
    is_shared: &mut [bool],
) {
    let is_uniform = |at: usize| spreads[at].value.max(spreads[at].control) == Spread::Uniform;
    let (mut needed, mut is_done) = (FxHashSet::default(), vec![false; is_shared.len()]);
    loop {
        outline.close(is_shared);
        if is_done == is_shared {
            return;
        }
        for (at, step) in outline.steps.iter().enumerate().rev() {
            let computes =
                matches!(step.kind, StepKind::Set(..) | StepKind::Clear(_) | StepKind::Divide(..));
            is_shared[at] |= computes
                && is_uniform(at)
                && step.target(program).is_some_and(|it| needed.contains(&it));
            if is_shared[at] {
                let operands = match &step.kind {
                    StepKind::Call(call) => {
                        arguments(program, call).iter().skip(1).copied().collect()
                    }
                    _ => Vec::from_iter(step.operands()),
                };
                let all = operands
                    .into_iter()
                    .filter(|_| is_uniform(at))
                    .chain(step.access().into_iter().flat_map(|it| it.operands()));
                let count = needed.len();
                all.for_each(|it| {
                    program.walk(Node::Expr(it), &mut |node| needed.extend(variable(program, node)))
                });
                // A later step may set it, for the next turn of a loop.
                is_done[at] = needed.len() == count;
            }
        }
    }
}

fn variable(program: &Program, node: Node<'_>) -> Option<Id<Variable>> {
    let Node::Expr(id) = node else { return None };
    if let ExprKind::Variable(variable) = program[id].kind { Some(variable) } else { None }
}

fn arguments<'a>(program: &'a Program, call: &Call) -> &'a [Id<Expr>] {
    match &program[call.expr].kind {
        ExprKind::Call(_, arguments) | ExprKind::Native(_, arguments) => arguments,
        _ => &[],
    }
}

pub(super) fn change_arguments(
    program: &mut Program,
    call: &mut Call,
    mut change: impl FnMut(&mut Program, usize, Id<Expr>) -> Id<Expr>,
) {
    let (kind, mut indices) = (program[call.expr].kind.clone(), 0..);
    let kind =
        Program::map_operands(kind, |old| change(program, indices.next().unwrap_or_default(), old));
    call.expr = program.value(kind, program[call.expr].ty);
}

impl Rewrite<'_, '_> {
    fn block(&mut self, steps: Steps) -> Steps {
        let (mut out, mut own, mut own_end) = (Vec::new(), Vec::new(), None);
        for mut step in steps {
            let is_label =
                matches!(step.kind, StepKind::Label(it) if self.shared_labels.contains(&it));
            if !is_label && !self.plan.is_shared[self.at] {
                self.depart(&mut step, &mut own_end);
                own.push(step);
                continue;
            }
            self.guard(std::mem::take(&mut own), own_end.take(), &mut out);
            self.share(step, &mut out);
        }
        self.guard(own, own_end, &mut out);
        out
    }

    fn guard(&mut self, mut steps: Steps, end: Option<Label>, out: &mut Steps) {
        let Some(span) = steps.first().map(|it| it.span) else { return };
        steps.extend(end.map(|end| Step { kind: StepKind::Label(end), span }));
        out.push(Step {
            kind: StepKind::If(self.securing.program.read(self.is_present), steps, Vec::new()),
            // It is no branch of the source's, to blame for a divergence.
            span: if self.securing.target.is_machine { Span::default() } else { span },
        });
    }

    /// Has each early return in a step go on at `end` instead.
    fn depart(&mut self, step: &mut Step, end: &mut Option<Label>) {
        let (at, span) = (self.at, step.span);
        self.at += 1;
        step.blocks_mut().flatten().for_each(|inner| self.depart(inner, end));
        if self.plan.is_departure[at] {
            let jump = StepKind::Jump(*end.get_or_insert_with(|| self.securing.flat.new_label()));
            let (always, steps) = (
                self.securing.program.integer(1, Type::INT),
                vec![self.presence(false, span), Step { kind: jump, span }],
            );
            (step.kind, self.may_be_empty) = (StepKind::If(always, steps, Vec::new()), true);
        }
    }

    fn presence(&mut self, is_present: bool, span: Span) -> Step {
        let program = &mut *self.securing.program;
        Step {
            kind: StepKind::Set(
                program.place_of(self.is_present),
                program.integer(is_present.into(), Type::BOOL),
            ),
            span,
        }
    }

    fn share(&mut self, mut step: Step, out: &mut Steps) {
        let (at, span) = (self.at, step.span);
        self.at += 1;
        let is_constant = |it| self.securing.program.bits_of(it).is_some();
        let needs_someone = match &step.kind {
            StepKind::Label(_) => false,
            StepKind::Call(call) => {
                !call.access.iter().flat_map(|it| it.operands()).all(is_constant)
            }
            _ => true,
        };
        // What is proved of a uniform value is proved for a work item that is there.
        if needs_someone {
            self.end_if_empty(span, out);
        }
        let is_uniform = self.plan.spreads[at].value == Spread::Uniform;
        match &mut step.kind {
            StepKind::If(test, yes, no) => {
                if !is_uniform {
                    *test = self.agree(*test, span, out);
                }
                *yes = self.block(std::mem::take(yes));
                let after_yes = std::mem::take(&mut self.may_be_empty);
                *no = self.block(std::mem::take(no));
                self.may_be_empty |= after_yes;
            }
            StepKind::Loop { body, .. } => {
                *body = self.block(std::mem::take(body));
                self.end_if_empty(span, body);
            }
            StepKind::Call(call) => self.stand_in(call, is_uniform),
            _ => {}
        }
        out.push(step);
    }

    fn end_if_empty(&mut self, span: Span, out: &mut Steps) {
        if std::mem::take(&mut self.may_be_empty) {
            let is_present = self.securing.program.read(self.is_present);
            let (anyone, leave) = (
                self.vote(is_present, span, out),
                vec![Step { kind: StepKind::Jump(self.end), span }],
            );
            out.push(Step { kind: StepKind::If(anyone, Vec::new(), leave), span });
        }
    }

    fn vote(&mut self, vote: Id<Expr>, span: Span, out: &mut Steps) -> Id<Expr> {
        let result = self.securing.variable("anyone", Type::BOOL);
        out.push(Step { kind: StepKind::Vote(result, vote), span });
        self.securing.program.read(result)
    }

    /// The line and the column of the barrier that a branch leads to, or zeros if that is in another file.
    fn barrier_after(&self, branch: Span) -> [u32; 2] {
        let (barriers, sources) = (&self.plan.barriers, &self.securing.session.sources);
        let next = barriers.iter().find(|it| it.0 >= self.at).or(barriers.last());
        let place =
            next.map(|it| sources.position(it.1)).filter(|it| it.0 == sources.position(branch).0);
        place.map_or([0; 2], |(_, line, column)| [line, column])
    }

    fn agree(&mut self, test: Id<Expr>, span: Span, out: &mut Steps) -> Id<Expr> {
        let [index, len] =
            self.barrier_after(span).map(|it| self.securing.program.integer(it.into(), Type::UINT));
        let (own, program) =
            (self.securing.variable("vote", Type::BOOL), &mut *self.securing.program);
        let is_present = program.read(self.is_present);
        let vote = program.value(ExprKind::Binary(BinaryOp::And, is_present, test), Type::INT);
        out.push(Step {
            kind: StepKind::Set(program.place_of(own), program.convert(vote, Type::BOOL)),
            span,
        });
        let own = program.read(own);
        let anyone = self.vote(own, span, out);
        let fail = StepKind::Fail { problem: Problem::Divergence, index, len, image: None };
        let (leave, program) = (
            vec![Step { kind: fail, span }, self.presence(false, span)],
            &mut *self.securing.program,
        );
        let differs = program.binary(BinaryOp::NotEqual, own, anyone);
        out.push(Step {
            kind: StepKind::If(
                program.binary(BinaryOp::And, is_present, differs),
                leave,
                Vec::new(),
            ),
            span,
        });
        if self.securing.target.is_cpu {
            out.push(self.securing.barrier(span));
        }
        anyone
    }

    /// For a work item that has left, the arguments that change nothing.
    fn stand_in(&mut self, call: &mut Call, is_uniform: bool) {
        let (role, is_present) = (call.role, self.securing.program.read(self.is_present));
        let is_machine = self.securing.target.is_machine;
        change_arguments(self.securing.program, call, |program, index, old| {
            let ty = program[old].ty;
            let other = match (index, role) {
                (_, Role::Barrier) if is_machine => program.integer(HAS_RETURNED.into(), ty),
                (_, Role::Barrier) => return program.zero(ty),
                (0, Role::Combine(identity)) => identity_of(program, identity, ty),
                (0, _) => program.zero(ty),
                _ if is_uniform || program.bits_of(old).is_some() => return old,
                _ => program.integer(u64::MAX, ty),
            };
            program.choose(is_present, old, other)
        });
    }
}

fn identity_of(program: &mut Program, identity: Identity, ty: Type) -> Id<Expr> {
    let (scalar, far) = (
        ty.scalar().unwrap_or(Scalar::Int),
        match identity {
            Identity::Zero => 0.0,
            Identity::Lowest => f64::NEG_INFINITY,
            Identity::Highest => f64::INFINITY,
        },
    );
    program.value(
        if scalar.is_float() {
            ExprKind::Float(far)
        } else {
            ExprKind::Integer(scalar.saturate(far))
        },
        ty,
    )
}
