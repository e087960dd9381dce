//! Which values are the same in all the work items of a group, and which steps they all reach.

use rustc_hash::FxHashMap;

use crate::Session;
use crate::flat::{Flat, Label, Role, Step, StepKind};
use crate::ir::{Expr, ExprKind, Id, Node, Program, Variable};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    /// It follows from the arguments and the group's ids.
    #[default]
    Uniform,
    /// It comes from memory, at one address for all. A race could make it differ.
    Loaded,
    /// It depends on which work item it is.
    Varying,
}

/// Of one step.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Spreads {
    /// Of whether it is reached, among the work items that have not returned.
    pub(super) control: Spread,
    /// Of its result or its condition. For a group function, of all but its first argument.
    pub(super) value: Spread,
    pub(super) address: Spread,
}

#[derive(Clone, Default, PartialEq)]
struct Path {
    /// Any other is uniform.
    variables: FxHashMap<Id<Variable>, Spread>,
}

struct Analysis<'a> {
    program: &'a Program,
    session: &'a Session,
    flat: &'a Flat,
    /// The steps whose branches the whole group is taken to agree on.
    agreed: &'a [bool],
    ends: Vec<Label>,
    spreads: Vec<Spreads>,
    at: usize,
    path: Path,
    set_once: FxHashMap<Id<Variable>, Spread>,
    /// What has come to each label, and to the end of each loop's body.
    arrivals: FxHashMap<Label, Path>,
    /// The jumps that only some have taken, until their labels.
    open: Vec<(Label, Spread)>,
    open_in_loops: FxHashMap<Label, Vec<(Label, Spread)>>,
    has_changed: bool,
}

/// `fault` is a variable that checks set.
pub(super) fn spreads(
    program: &Program,
    session: &Session,
    flat: &Flat,
    fault: Id<Variable>,
    agreed: &[bool],
) -> Vec<Spreads> {
    let mut analysis = Analysis {
        program,
        session,
        flat,
        agreed,
        ends: flat.ends(),
        spreads: vec![Spreads::default(); agreed.len()],
        at: 0,
        path: Path::default(),
        set_once: FxHashMap::from_iter([(fault, Spread::Varying)]),
        arrivals: FxHashMap::default(),
        open: Vec::new(),
        open_in_loops: FxHashMap::default(),
        has_changed: true,
    };
    while std::mem::take(&mut analysis.has_changed) {
        (analysis.at, analysis.path) = (0, Path::default());
        analysis.block(&flat.steps, Spread::Uniform);
    }
    analysis.spreads
}

impl Path {
    /// Tells whether that has changed it.
    fn absorb(&mut self, other: &Self) -> bool {
        other.variables.iter().fold(false, |has_changed, (&variable, &spread)| {
            let own = self.variables.entry(variable).or_default();
            has_changed | (std::mem::replace(own, spread.max(*own)) < spread)
        })
    }
}

impl Analysis<'_> {
    fn block(&mut self, steps: &[Step], outer: Spread) {
        for step in steps {
            let (at, control) = (self.at, self.open.iter().fold(outer, |most, it| most.max(it.1)));
            let address = self.most(step.access().into_iter().flat_map(|it| it.operands()));
            let (value, result) = self.values(step);
            (self.at, self.spreads[at]) = (at + 1, Spreads { control, value, address });
            match &step.kind {
                StepKind::If(_, yes, no) => {
                    let (inner, before) = (
                        if self.agreed[at] { control } else { control.max(value) },
                        self.path.clone(),
                    );
                    self.block(yes, inner);
                    let after = std::mem::replace(&mut self.path, before);
                    self.block(no, inner);
                    self.path.absorb(&after);
                }
                StepKind::Loop { name, body, .. } => self.repeat(*name, body, control),
                StepKind::Jump(to) => {
                    let jump = (*to, control);
                    self.open.extend(
                        (control > Spread::Uniform
                            && !self.ends.contains(to)
                            && !self.open.contains(&jump))
                        .then_some(jump),
                    );
                    self.arrivals.entry(*to).or_default().absorb(&std::mem::take(&mut self.path));
                }
                StepKind::Label(label) => {
                    self.open.retain(|it| it.0 != *label);
                    self.arrivals.get(label).into_iter().for_each(|it| _ = self.path.absorb(it));
                }
                _ => step
                    .target(self.program)
                    .into_iter()
                    .for_each(|it| self.assign(it, result.max(control))),
            }
        }
    }

    fn repeat(&mut self, name: Label, body: &[Step], control: Spread) {
        self.arrivals.get(&name).into_iter().for_each(|it| _ = self.path.absorb(it));
        self.open.extend(self.open_in_loops.get(&name).into_iter().flatten());
        self.block(body, control);
        self.has_changed |=
            self.arrivals.entry(name).or_default().absorb(&std::mem::take(&mut self.path));
        let known = self.open_in_loops.entry(name).or_default();
        for jump in &self.open {
            if !known.contains(jump) {
                known.push(*jump);
                self.has_changed = true;
            }
        }
    }

    fn assign(&mut self, variable: Id<Variable>, spread: Spread) {
        let is_once = self.flat.set_once.contains(&variable);
        let known = if is_once { &mut self.set_once } else { &mut self.path.variables };
        _ = if spread == Spread::Uniform {
            known.remove(&variable)
        } else {
            known.insert(variable, spread)
        };
    }

    /// That of [`Spreads::value`], and that of the step's result.
    fn values(&self, step: &Step) -> (Spread, Spread) {
        let given = self.most(step.operands());
        let value = match &step.kind {
            StepKind::Set(place, _)
                if !matches!(self.program[*place].kind, ExprKind::Variable(_)) =>
            {
                given.max(self.of(*place))
            }
            StepKind::Load(..) | StepKind::Address { .. } => given.max(Spread::Loaded),
            StepKind::Vote(..) => Spread::Uniform,
            StepKind::Call(call) if call.role == Role::Effect => given.max(Spread::Loaded),
            StepKind::Call(call) => {
                let (name, arguments) = self.callee(call.expr).unwrap_or_default();
                let is_shared = call.role.meets() && !name.contains("scan");
                return (
                    self.most(arguments.iter().skip(1).copied()),
                    if is_shared { Spread::Loaded } else { Spread::Varying },
                );
            }
            _ => given,
        };
        (value, value)
    }

    fn callee(&self, id: Id<Expr>) -> Option<(&str, &[Id<Expr>])> {
        let (name, arguments) = match &self.program[id].kind {
            ExprKind::Call(function, arguments) => {
                (self.program.functions[*function].name, arguments)
            }
            ExprKind::Native(name, arguments) => (*name, arguments),
            _ => return None,
        };
        Some((self.session.names.text(name), arguments))
    }

    fn most(&self, exprs: impl Iterator<Item = Id<Expr>>) -> Spread {
        exprs.map(|it| self.of(it)).max().unwrap_or_default()
    }

    fn of(&self, id: Id<Expr>) -> Spread {
        const OWN_IDS: [&str; 5] = [
            "get_local_id",
            "get_global_id",
            "get_local_linear_id",
            "get_global_linear_id",
            "get_sub_group",
        ];

        let mut most = Spread::Uniform;
        self.program.walk(Node::Expr(id), &mut |node| {
            let Node::Expr(id) = node else { return };
            most = most.max(match (&self.program[id].kind, self.callee(id)) {
                (ExprKind::Variable(it), _) => self
                    .set_once
                    .get(it)
                    .or(self.path.variables.get(it))
                    .copied()
                    .unwrap_or_default(),
                (_, Some((name, _))) if OWN_IDS.iter().any(|it| name.starts_with(it)) => {
                    Spread::Varying
                }
                (_, Some((name, _))) if name.starts_with("read_image") => Spread::Loaded,
                _ => Spread::Uniform,
            });
        });
        most
    }
}
