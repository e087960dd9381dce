//! What is known on a path: from the conditions that led there, and where paths meet.

use std::rc::Rc;

use super::form::Form;
use super::nodes::range_of;
use super::values::Value;
use super::{Prover, State};
use crate::ir::{BinaryOp, Expr, ExprKind, Id, Scalar};

/// A form that is not negative.
pub(super) type Fact = Rc<Form>;

/// The most facts of one path.
const MOST_FACTS: usize = 160;

/// What follows if a condition is false, and if it is true. `None` cannot happen.
#[derive(Clone)]
pub(super) struct Test([Option<Vec<Fact>>; 2]);

impl Test {
    const OPEN: Self = Self([Some(Vec::new()), Some(Vec::new())]);

    pub(super) fn facts(&self, truth: bool) -> Option<&[Fact]> {
        self.0[usize::from(truth)].as_deref()
    }

    fn negated(self, does: bool) -> Self {
        let Self([no, yes]) = self;
        Self(if does { [yes, no] } else { [no, yes] })
    }

    /// By `&&`, or else by `||`.
    pub(super) fn joined(self, is_and: bool, other: Self) -> Self {
        let (Self([a_no, a_yes]), Self([b_no, b_yes])) =
            (self.negated(!is_and), other.negated(!is_and));
        let both = |a: Option<Vec<Fact>>, b: Option<Vec<Fact>>| Some([a?, b?].concat());
        let no = match (a_no, both(a_yes.clone(), b_no)) {
            (only, None) | (None, only) => only,
            _ => Some(Vec::new()),
        };
        Self([no, both(a_yes, b_yes)]).negated(!is_and)
    }
}

impl Prover<'_> {
    pub(super) fn learn(&mut self, fact: Form) {
        if self.is_news(&fact) && self.state.facts.len() < MOST_FACTS {
            self.state.facts.push(Rc::new(fact));
        }
    }

    fn is_news(&self, fact: &Form) -> bool {
        self.nodes.varying_terms(fact) > 0 && self.nodes.range(fact)[0] < 0
    }

    /// Makes room for more, by forgetting those between the first guards and the latest.
    pub(super) fn thin_out_facts(&mut self) {
        if self.state.facts.len() > MOST_FACTS * 3 / 4 {
            self.state.facts.drain(MOST_FACTS / 4..MOST_FACTS / 2);
        }
    }

    /// What `work` gives under further facts, with those and the ones that it has learnt.
    pub(super) fn under<T>(
        &mut self,
        facts: &[Fact],
        work: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Fact>, T) {
        let before = self.state.facts.len();
        self.state.facts.extend_from_slice(facts);
        let result = work(self);
        (self.state.facts.split_off(before), result)
    }

    pub(super) fn test(&mut self, id: Id<Expr>) -> Test {
        match self.program[id].kind {
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                let (is_and, first) = (op == BinaryOp::And, self.test(left));
                let Some(facts) = first.facts(is_and) else { return first };
                let second = self.under(facts, |this| this.test(right)).1;
                first.joined(is_and, second)
            }
            ExprKind::Binary(op, left, right) if op.is_test() => match self.scalar_of(left) {
                Some(_) => {
                    let difference = self.integer(left, 0) - &self.integer(right, 0);
                    self.compare(op, difference)
                }
                None => Test::OPEN,
            },
            _ if self.scalar_of(id).is_some() => {
                let value = self.integer(id, 0);
                self.compare(BinaryOp::NotEqual, value)
            }
            _ => Test::OPEN,
        }
    }

    fn compare(&mut self, op: BinaryOp, difference: Form) -> Test {
        let (below, above) = (-&difference - 1, &difference - 1);
        let [no, yes] = match op {
            BinaryOp::Less | BinaryOp::GreaterOrEqual => [vec![difference], vec![below]],
            BinaryOp::Greater | BinaryOp::LessOrEqual => [vec![-difference], vec![above]],
            _ => match self.test_behind(&difference) {
                Some(test) => return test.negated(op == BinaryOp::Equal),
                None if self.surely_holds(&difference) => [vec![-difference], vec![above]],
                None if self.surely_holds(&-&difference) => [vec![difference], vec![below]],
                None => [vec![-&difference, difference], Vec::new()],
            },
        };
        let sift = |facts: Vec<Form>| {
            let is_possible = facts.iter().all(|it| self.nodes.range(it)[1] >= 0);
            is_possible
                .then(|| facts.into_iter().filter(|it| self.is_news(it)).map(Rc::new).collect())
        };
        Test([no, yes].map(sift)).negated(matches!(
            op,
            BinaryOp::GreaterOrEqual | BinaryOp::LessOrEqual | BinaryOp::Equal
        ))
    }

    /// A 0 or a 1 that remembers what follows from it.
    pub(super) fn truth(&mut self, test: Test) -> Value {
        if let Some(truth) = [false, true].into_iter().find(|&it| test.facts(!it).is_none()) {
            return Value::exact(Form::of(truth));
        }
        self.tests.insert(self.nodes.next_id(), test);
        self.unknown(Scalar::Bool)
    }

    pub(super) fn test_behind(&self, form: &Form) -> Option<Test> {
        match form.as_constant() {
            Some(truth @ (0 | 1)) => Some(Test([Some(Vec::new()), None]).negated(truth == 1)),
            _ => self.tests.get(&form.as_node()?).cloned(),
        }
    }

    /// The value that is one of these, each on a path with its further facts.
    pub(super) fn merge(&mut self, arms: Vec<(Vec<Fact>, Value)>, scalar: Scalar) -> Value {
        const MOST_ARMS: usize = 8;

        match &arms[..] {
            [(_, first), rest @ ..]
                if rest.iter().all(|it| it.1.form == first.form) && !first.form.is_wild() =>
            {
                return Value { is_exact: arms.iter().all(|it| it.1.is_exact), ..first.clone() };
            }
            _ if arms.is_empty() || arms.len() > MOST_ARMS => return self.unknown(scalar),
            _ => {}
        }
        let exact = |(facts, value): (Vec<Fact>, Value)| {
            self.under(&facts, |this| this.exact(value, scalar))
        };
        let arms = Vec::from_iter(arms.into_iter().map(exact));
        if let Some(tests) =
            arms.iter().map(|it| self.test_behind(&it.1)).collect::<Option<Vec<_>>>()
        {
            return self.truth(Test([false, true].map(|truth| {
                let mut ways = arms
                    .iter()
                    .zip(&tests)
                    .filter_map(|(arm, test)| Some([&arm.0, test.facts(truth)?].concat()));
                ways.next().map(|only| if ways.next().is_none() { only } else { Vec::new() })
            })));
        }

        let (ranges, [low, high]) =
            (Vec::from_iter(arms.iter().map(|it| self.nodes.range(&it.1))), range_of(scalar));
        let low = ranges.iter().fold(high, |least, it| least.min(it[0])).max(low);
        let merged = self
            .nodes
            .unknown([low, ranges.iter().fold(low, |most, it| most.max(it[1])).min(high)]);
        for sign in [1, -1] {
            let bounds = Vec::from_iter(
                arms.iter()
                    .map(|(facts, form)| self.under(facts, |this| this.upper(&(form * sign))).1),
            );
            let bound = bounds.into_iter().reduce(|a, b| self.nodes.most(&a, &b));
            self.learn(bound.unwrap_or(Form::WILD) - &(&merged * sign));
            // As for `a < b ? a : b`.
            for [(_, own), (facts, other)] in <[_; 2]>::try_from(arms.clone())
                .into_iter()
                .flat_map(|[a, b]| [[a.clone(), b.clone()], [b, a]])
            {
                if self.under(&facts, |this| this.surely_holds(&((&own - &other) * sign))).1 {
                    self.learn((own - &merged) * sign);
                }
            }
        }
        Value::exact(merged)
    }

    /// Goes on from where these paths meet.
    pub(super) fn join(&mut self, mut paths: Vec<State>) {
        paths.retain(|it| it.is_reached);
        if paths.len() <= 1 {
            self.state = paths.pop().unwrap_or_default();
            return;
        }
        let is_shared = |&(at, fact): &(usize, &Fact)| {
            paths.iter().all(|it| it.facts.get(at).is_some_and(|own| Rc::ptr_eq(own, fact)))
        };
        let facts = Vec::from_iter(
            paths[0].facts.iter().enumerate().take_while(is_shared).map(|it| it.1.clone()),
        );
        let (shared, has_met) = (facts.len(), paths.iter().all(|it| it.has_met));
        self.state = State { facts, has_met, is_reached: true, values: Default::default() };
        for (key, &(ref first, scalar)) in &paths[0].values {
            let value =
                if paths.iter().all(|it| it.values.get(key).is_some_and(|own| own.0 == *first)) {
                    first.clone()
                } else {
                    let arm = |path: &State| {
                        Some((path.facts[shared..].to_vec(), path.values.get(key)?.0.clone()))
                    };
                    let Some(arms) = paths.iter().map(arm).collect() else { continue };
                    self.merge(arms, scalar)
                };
            self.state.values.insert(*key, (value, scalar));
        }
    }
}
