//! What forms are made of. Equal nodes are one node.

use polykern_core::safety::{Input, Operation};
use rustc_hash::FxHashMap;

use super::form::{Form, NodeId, gcd};
use super::samples::Sample;
use crate::ir::{BinaryOp, Scalar};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Input(Input),
    /// One of a work item's ids, between two bounds that the launch gives.
    Id(WorkId, [Form; 2]),
    /// Only its range and the facts tell anything. It has its own number.
    Unknown(NodeId),
    /// The same, but that equal operands give an equal result.
    Result(BinaryOp, [Form; 2]),
    /// The number of this type with the form's low bits.
    Wrapped(Scalar, Form),
    Product([Form; 2]),
    Quotient([Form; 2]),
    Least([Form; 2]),
    /// The lesser of two upper bounds, of which either would do. A reader expects the first.
    Either([Form; 2]),
    Power(Form),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum WorkId {
    /// Along a side, or with 3, through the whole group.
    Local(u8),
    Group(u8),
    Global(u8),
}

/// The least and the greatest value, whatever the launch.
pub(super) type Range = [i128; 2];

/// Beyond every type, and small enough that no sum of ranges overflows.
pub(super) const FAR: i128 = 1 << 100;

pub(super) struct Nodes<'a> {
    list: Vec<Info>,
    ids: FxHashMap<Node, NodeId>,
    pub(super) samples: &'a [Sample<'a>],
}

struct Info {
    node: Node,
    range: Range,
    /// Its value in each sample, if the launch alone decides it.
    values: Option<Vec<Option<i64>>>,
    /// The latest unknown in it.
    latest: Option<NodeId>,
}

pub(super) fn range_of(scalar: Scalar) -> Range {
    let bits = if scalar == Scalar::Bool { 1 } else { 8 * scalar.size() };
    if scalar.is_signed() {
        [-(1 << (bits - 1)), (1 << (bits - 1)) - 1]
    } else {
        [0, (1 << bits) - 1]
    }
}

fn times(a: i128, b: i128) -> i128 {
    a.saturating_mul(b).clamp(-FAR, FAR)
}

/// An end at `FAR` stands for none, so that it stays there.
fn widened([low, high]: Range) -> Range {
    const FINITE: i128 = 1 << 66;
    [
        if low < -FINITE { -FAR } else { low.min(FINITE) },
        if high > FINITE { FAR } else { high.max(-FINITE) },
    ]
}

impl<'a> Nodes<'a> {
    pub(super) fn new(samples: &'a [Sample<'a>]) -> Self {
        Self { list: Vec::new(), ids: FxHashMap::default(), samples }
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.list[id.0 as usize].node
    }

    pub(super) fn next_id(&self) -> NodeId {
        NodeId(self.list.len() as u32)
    }

    /// Whether the launch alone decides it.
    pub(super) fn is_known(&self, id: NodeId) -> bool {
        self.list[id.0 as usize].values.is_some()
    }

    pub(super) fn varying_terms(&self, form: &Form) -> usize {
        form.terms.iter().filter(|it| !self.is_known(it.0)).count()
    }

    pub(super) fn latest_unknown(&self, form: &Form) -> Option<NodeId> {
        form.terms.iter().filter_map(|it| self.list[it.0.0 as usize].latest).max()
    }

    pub(super) fn range(&self, form: &Form) -> Range {
        if form.is_wild() {
            return [-FAR, FAR];
        }
        widened(form.terms.iter().fold([form.constant.into(); 2], |[low, high], &(id, factor)| {
            let [a, b] = widened(
                self.list[id.0 as usize].range.map(|end| times(end, factor.into())).sorted(),
            );
            [low + a, high + b]
        }))
    }

    pub(super) fn value_in(&self, sample: usize, form: &Form) -> Option<i64> {
        form.terms.iter().try_fold(
            Some(form.constant).filter(|_| !form.is_wild())?,
            |sum, &(id, factor)| {
                sum.checked_add(
                    self.list[id.0 as usize].values.as_ref()?[sample]?.checked_mul(factor)?,
                )
            },
        )
    }

    pub(super) fn operands(node: &Node) -> &[Form] {
        match node {
            Node::Input(_) | Node::Id(..) | Node::Unknown(_) => &[],
            Node::Wrapped(_, form) | Node::Power(form) => std::slice::from_ref(form),
            Node::Result(_, pair)
            | Node::Product(pair)
            | Node::Quotient(pair)
            | Node::Least(pair)
            | Node::Either(pair) => pair,
        }
    }

    /// What works it out at a launch, from its operands at these places.
    pub(super) fn operation(node: &Node, [a, b]: [u32; 2]) -> Option<Operation> {
        Some(match node {
            Node::Input(input) => Operation::Input(*input),
            Node::Product(_) => Operation::Product(a, b),
            Node::Quotient(_) => Operation::Quotient(a, b),
            Node::Least(_) | Node::Either(_) => Operation::Least(a, b),
            Node::Power(_) => Operation::Power(a),
            Node::Id(..) | Node::Unknown(_) | Node::Result(..) | Node::Wrapped(..) => return None,
        })
    }

    /// `range` holds wherever the node is used.
    pub(super) fn add(&mut self, node: Node, range: Range) -> Form {
        let operands = Self::operands(&node);
        if operands.iter().any(Form::is_wild) {
            return Form::WILD;
        } else if range[0] == range[1] {
            return Form::of(range[0]);
        } else if let Some(&id) = self.ids.get(&node) {
            return id.into();
        }
        let operation = Self::operation(&node, [0, 1])
            .filter(|_| operands.iter().all(|it| self.varying_terms(it) == 0));
        let evaluate = |operation: Operation, (index, sample): (usize, &Sample<'_>)| {
            let operands =
                operands.iter().map(|it| self.value_in(index, it)).collect::<Option<Vec<_>>>()?;
            operation.evaluate(&operands, |input| sample.get(input))
        };
        let values = operation
            .map(|it| self.samples.iter().enumerate().map(|sample| evaluate(it, sample)).collect());
        let own = if let Node::Unknown(id) = node { Some(id) } else { None };
        let (id, latest) = (
            self.next_id(),
            operands.iter().filter_map(|it| self.latest_unknown(it)).max().or(own),
        );
        self.ids.insert(node.clone(), id);
        self.list.push(Info { node, range, values, latest });
        id.into()
    }

    pub(super) fn unknown(&mut self, range: Range) -> Form {
        self.add(Node::Unknown(self.next_id()), range)
    }

    pub(super) fn input(&mut self, input: Input) -> Form {
        let limit = Input::LIMIT.into();
        let range = match input {
            Input::Value { size, is_signed, .. } => {
                range_of(Scalar::integer(size.into(), is_signed))
            }
            Input::Len(_) | Input::Offset(_) => [0, limit],
            Input::Start(_) => [0, FAR],
            Input::GroupSize(_) | Input::Groups(_) | Input::Items(_) => [1, limit],
        };
        self.add(Node::Input(input), range)
    }

    pub(super) fn product(&mut self, a: &Form, b: &Form) -> Form {
        match (a.as_constant(), b.as_constant()) {
            (Some(0), _) | (_, Some(0)) => return Form::default(),
            (Some(factor), _) => return b * factor,
            (_, Some(factor)) => return a * factor,
            _ if a.is_wild() || b.is_wild() => return Form::WILD,
            _ => {}
        }
        let factors = [a, b].map(|it| gcd(it.stride(), it.constant));
        let pair = [a.reduced(factors[0]), b.reduced(factors[1])].sorted();
        let [[a, b], [c, d]] = pair.each_ref().map(|it| self.range(it));
        let corners = [times(a, c), times(a, d), times(b, c), times(b, d)].sorted();
        self.add(Node::Product(pair), widened([corners[0], corners[3]])) * factors[0] * factors[1]
    }

    /// Rounded down. A divisor below 1 counts as 1.
    pub(super) fn quotient(&mut self, a: &Form, b: &Form) -> Form {
        let [low, high] = self.range(a);
        let Some(divisor) = b.as_constant().map(|it| it.max(1)) else {
            return self.add(Node::Quotient([a.clone(), b.clone()]), [low.min(0), high.max(0)]);
        };
        if a.stride() % divisor == 0 {
            return a.reduced(divisor);
        }
        let range = [low, high]
            .map(|end| if end.abs() == FAR { end } else { end.div_euclid(divisor.into()) });
        self.add(Node::Quotient([a.clone(), Form::of(divisor)]), range)
    }

    pub(super) fn power(&mut self, exponent: &Form) -> Form {
        let range = self.range(exponent).map(|end| 1 << end.clamp(0, 63));
        self.add(Node::Power(exponent.clone()), range)
    }

    pub(super) fn least(&mut self, a: &Form, b: &Form) -> Form {
        self.lesser(a, b, |pair| Node::Least(pair.sorted()))
    }

    pub(super) fn either(&mut self, a: &Form, b: &Form) -> Form {
        self.lesser(a, b, Node::Either)
    }

    pub(super) fn most(&mut self, a: &Form, b: &Form) -> Form {
        -self.least(&-a, &-b)
    }

    fn lesser(&mut self, a: &Form, b: &Form, node: fn([Form; 2]) -> Node) -> Form {
        let ([low_a, high_a], [low_b, high_b], [low, high]) =
            (self.range(a), self.range(b), self.range(&(a - b)));
        if high <= 0 {
            return a.clone();
        } else if low >= 0 {
            return b.clone();
        }
        self.add(node([a.clone(), b.clone()]), [low_a.min(low_b), high_a.min(high_b)])
    }
}

trait Sorted {
    fn sorted(self) -> Self;
}

impl<T: Ord, const N: usize> Sorted for [T; N] {
    fn sorted(mut self) -> Self {
        self.sort();
        self
    }
}
