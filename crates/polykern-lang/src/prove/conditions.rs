//! The conditions of a launch: as a formula for the run time, and in words.

use polykern_core::safety::{Formula, Input, Operation};
use rustc_hash::FxHashMap;

use super::form::{Form, NodeId};
use super::nodes::{Node, Nodes};
use super::{Condition, Prover, Purpose};
use crate::ir::Type;

#[derive(Default)]
struct Writer {
    formula: Formula,
    places: FxHashMap<Operation, u32>,
    nodes: FxHashMap<NodeId, u32>,
}

impl Writer {
    fn operation(&mut self, operation: Operation) -> u32 {
        *self.places.entry(operation).or_insert_with(|| {
            self.formula.operations.push(operation);
            self.formula.operations.len() as u32 - 1
        })
    }

    fn form(&mut self, nodes: &Nodes<'_>, form: &Form) -> u32 {
        let first = form.terms.iter().position(|it| it.1 == 1).filter(|_| form.constant == 0);
        let start = match first {
            Some(at) => self.node(nodes, form.terms[at].0),
            None => self.operation(Operation::Constant(form.constant)),
        };
        let rest = form.terms.iter().enumerate().filter(|it| Some(it.0) != first);
        rest.fold(start, |sum, (_, &(node, factor))| {
            let term = self.node(nodes, node);
            self.operation(Operation::Sum(sum, factor, term))
        })
    }

    fn node(&mut self, nodes: &Nodes<'_>, id: NodeId) -> u32 {
        self.nodes.get(&id).copied().unwrap_or_else(|| {
            let operands = Nodes::operands(nodes.node(id));
            let places = [0, 1].map(|at| operands.get(at).map_or(0, |it| self.form(nodes, it)));
            let place = self
                .operation(Nodes::operation(nodes.node(id), places).expect("a launch knows it"));
            *self.nodes.entry(id).or_insert(place)
        })
    }
}

/// Without those that another implies, which it does if the difference `is_spare`.
fn strictest(
    all: &[Condition],
    is_spare: impl Fn(&Form) -> bool,
) -> impl Iterator<Item = &Condition> {
    all.iter().enumerate().filter_map(move |(at, own)| {
        let implies = |(other_at, other): (usize, &Condition)| {
            if other.margin == own.margin {
                other_at < at
            } else {
                is_spare(&(&own.margin - &other.margin))
            }
        };
        (!all.iter().enumerate().any(implies)).then_some(own)
    })
}

impl Prover<'_> {
    pub(super) fn formula(&self) -> Formula {
        let mut writer = Writer::default();
        let needed = strictest(&self.ledger.conditions, |spare| self.nodes.range(spare)[0] >= 0);
        let margins = needed.map(|it| writer.form(&self.nodes, &it.margin)).collect();
        Formula { margins, ..writer.formula }
    }

    pub(super) fn requirements(&mut self) -> Vec<String> {
        let (all, mut plain) = (self.ledger.conditions.clone(), Vec::new());
        let mut known = FxHashMap::default();
        for Condition { margin, purpose } in
            all.iter().filter(|it| it.purpose != Purpose::Arithmetic)
        {
            let margin = self.plain(margin, &mut known);
            plain.push(Condition {
                margin: margin.reduced(margin.stride().max(1)),
                purpose: *purpose,
            });
        }
        let describe = |it: &Condition| match it.purpose {
            Purpose::Alignment(argument, align) => {
                format!("{} is aligned to {align} bytes", self.name(argument, None))
            }
            _ => self.inequality(&it.margin),
        };
        // True of all sizes from 1 on.
        let is_spare = |it: &Form| {
            let is_size = |id| !matches!(self.nodes.node(id), Node::Input(Input::Len(_)));
            let least = it
                .terms
                .iter()
                .filter(|it| is_size(it.0))
                .fold(it.constant, |sum, it| sum.saturating_add(it.1));
            least >= 0 && it.terms.iter().all(|it| it.1 > 0)
        };
        let mut lines = Vec::from_iter(
            strictest(&plain, is_spare).filter(|it| !is_spare(&it.margin)).map(describe),
        );
        let has_arithmetic = all.iter().any(|it| it.purpose == Purpose::Arithmetic);
        lines.extend(
            has_arithmetic
                .then(|| "its sizes are positive, and no index overflows its type".to_owned()),
        );
        lines
    }

    /// With one of each two bounds that would do, and with products multiplied out.
    fn plain(&mut self, form: &Form, known: &mut FxHashMap<NodeId, Form>) -> Form {
        form.terms.iter().fold(Form::of(form.constant), |sum, &(id, factor)| {
            let plain = known.get(&id).cloned().unwrap_or_else(|| {
                let node = self.nodes.node(id).clone();
                let parts =
                    Vec::from_iter(Nodes::operands(&node).iter().map(|it| self.plain(it, known)));
                let plain = match (node, &parts[..]) {
                    (Node::Either(_), [expected, _]) => expected.clone(),
                    (Node::Product(_), [a, b]) => self.multiplied_out(a, b),
                    (Node::Quotient(_), [a, b]) => self.nodes.quotient(a, b),
                    (Node::Least(_), [a, b]) => self.nodes.least(a, b),
                    (Node::Power(_), [a]) => self.nodes.power(a),
                    _ => id.into(),
                };
                known.entry(id).or_insert(plain).clone()
            });
            sum + &(plain * factor)
        })
    }

    fn multiplied_out(&mut self, a: &Form, b: &Form) -> Form {
        let terms = |form: &Form| {
            Vec::from_iter(
                form.terms
                    .iter()
                    .map(|it| (Form::from(it.0), it.1))
                    .chain([(Form::of(1), form.constant)]),
            )
        };
        let pairs =
            terms(a).into_iter().flat_map(|a| terms(b).into_iter().map(move |b| (a.clone(), b)));
        let sum = pairs.fold(Form::default(), |sum, (a, b)| {
            sum + &(self.nodes.product(&a.0, &b.0) * a.1 * b.1)
        });
        if sum.is_wild() { self.nodes.product(a, b) } else { sum }
    }

    fn inequality(&self, margin: &Form) -> String {
        let (right, left) = margin.split(|_, factor| factor > 0);
        let moved = if left.constant > 0 && (left.terms.is_empty() || right.terms.is_empty()) {
            left.constant
        } else {
            0
        };
        let (left, right) = (-left + moved, right + moved);
        format!("{} <= {}", self.show(&left, 0), self.show(&right, 0))
    }

    fn show(&self, form: &Form, depth: usize) -> String {
        const DEEPEST: usize = 6;

        let mut terms = form.terms.clone();
        terms.sort_by_key(|it| it.1 < 0);
        let term = |&(id, factor): &(NodeId, i64)| {
            let text = if depth < DEEPEST {
                self.show_node(id, factor.abs() != 1, depth + 1)
            } else {
                "...".to_owned()
            };
            (factor, if factor.abs() == 1 { text } else { format!("{} * {text}", factor.abs()) })
        };
        let constant = (form.constant != 0 || terms.is_empty())
            .then(|| (form.constant, form.constant.unsigned_abs().to_string()));
        terms.iter().map(term).chain(constant).fold(String::new(), |text, (sign, term)| {
            let operator =
                [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(sign < 0)];
            text + operator + &term
        })
    }

    fn show_node(&self, id: NodeId, is_factor: bool, depth: usize) -> String {
        let tight = |form: &Form| match self.show(form, depth) {
            text if text.contains(['+', '-', '/']) => format!("({text})"),
            text => text,
        };
        match self.nodes.node(id) {
            &Node::Input(Input::Value { argument, offset, .. }) => {
                self.name(argument.into(), Some(offset.into()))
            }
            &Node::Input(Input::Len(argument)) => {
                format!("len({})", self.name(argument.into(), None))
            }
            &Node::Input(Input::Start(argument)) => {
                format!("start({})", self.name(argument.into(), None))
            }
            Node::Input(Input::GroupSize(side)) => format!("local_size({side})"),
            Node::Input(Input::Groups(side)) => format!("num_groups({side})"),
            Node::Input(Input::Items(side)) => format!("global_size({side})"),
            Node::Input(Input::Offset(side)) => format!("global_offset({side})"),
            Node::Product([a, b]) => format!("{} * {}", tight(a), tight(b)),
            Node::Quotient(_) if is_factor => format!("({})", self.show_node(id, false, depth)),
            Node::Quotient([a, b]) if b.as_constant().is_none() => {
                format!("{} / ({})", tight(a), self.show(b, depth))
            }
            Node::Quotient([a, b]) => format!("{} / {}", tight(a), tight(b)),
            Node::Least([a, b]) | Node::Either([a, b]) => {
                format!("min({}, {})", self.show(a, depth), self.show(b, depth))
            }
            Node::Power(exponent) => format!("(1 << {})", tight(exponent)),
            _ => unreachable!("a launch knows it"),
        }
    }

    /// A parameter, or the integer at a byte of it.
    fn name(&self, argument: usize, at: Option<u64>) -> String {
        let (types, variable) =
            (&self.program.types, &self.program.variables[self.flat.parameters[argument]]);
        let (mut name, mut ty) =
            (self.session.names.text(variable.name).to_owned(), variable.object.ty);
        let Some(mut at) = at else { return name };
        loop {
            if let Some(field) = types.fields(ty).iter().rfind(|it| it.offset <= at) {
                name += &field.name.as_ref().map_or(String::new(), |it| format!(".{it}"));
                (ty, at) = (field.object.ty, at - field.offset);
            } else if let Some(array) = types.array(ty) {
                let size = types.size(array.element).unwrap_or(1).max(1);
                name += &format!("[{}]", at / size);
                (ty, at) = (array.element, at % size);
            } else if let Type::Number(scalar, 2..) = ty {
                return format!("{name}.s{:x}", at / scalar.size());
            } else {
                return name;
            }
        }
    }
}
