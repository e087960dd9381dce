//! Bounds of a form under the facts of its path, in terms of what a launch knows.

use super::form::{Form, NodeId, gcd};
use super::nodes::{Node, range_of};
use super::{Condition, Prover, Purpose};
use crate::ir::Scalar;

/// How many facts that relate two values may be chained.
const DEPTH: u8 = 2;
/// The most bounds that are kept of one form.
const ALTERNATIVES: usize = 3;

/// Where a bound comes from, in the order in which a reader expects it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Guard,
    Operands,
    Terms,
    /// Several facts, or the range of a type.
    Other,
}

impl Prover<'_> {
    /// Whether `margin >= 0`, if need be on a new condition.
    pub(super) fn holds(&mut self, margin: &Form, purpose: Purpose) -> bool {
        self.nodes.range(margin)[0] >= 0
            || self.attempt(|this| {
                let least = this.lower(margin);
                this.admit(&least, purpose)
            })
    }

    /// Whether `margin >= 0` for every launch that meets the conditions so far.
    pub(super) fn surely_holds(&mut self, margin: &Form) -> bool {
        let viable = std::mem::take(&mut self.ledger.viable);
        let holds = self.holds(margin, Purpose::Arithmetic);
        self.ledger.viable = viable;
        holds
    }

    pub(super) fn lies_in(
        &mut self,
        form: &Form,
        [low, high]: [&Form; 2],
        purpose: Purpose,
    ) -> bool {
        self.attempt(|this| {
            this.holds(&(form - low), purpose) && this.holds(&(high - form), purpose)
        })
    }

    pub(super) fn fits(&mut self, form: &Form, scalar: Scalar) -> bool {
        let ([low, high], [least, most]) = (range_of(scalar), self.nodes.range(form));
        let far = i128::from(Form::LIMIT / 2);
        self.attempt(|this| {
            (least >= low || this.holds(&(form - &Form::of(low.max(-far))), Purpose::Arithmetic))
                && (most <= high
                    || this.holds(&(Form::of(high.min(far)) - form), Purpose::Arithmetic))
        })
    }

    /// Takes back the conditions of a proof that fails.
    pub(super) fn attempt(&mut self, prove: impl FnOnce(&mut Self) -> bool) -> bool {
        let (conditions, viable) = (self.ledger.conditions.len(), self.ledger.viable);
        let is_proved = prove(self);
        if !is_proved {
            self.ledger.conditions.truncate(conditions);
            self.ledger.viable = viable;
        }
        is_proved
    }

    /// `margin` has only what a launch knows.
    fn admit(&mut self, margin: &Form, purpose: Purpose) -> bool {
        let margin = margin.reduced(margin.stride().max(1));
        if self.is_implied(&margin) {
            return true;
        }
        let viable = self
            .viable()
            .filter(|&it| self.nodes.value_in(it, &margin) >= Some(0))
            .fold(0, |all, it| all | 1 << it);
        if viable == 0 || self.ledger.conditions.len() >= self.most_conditions {
            return false;
        }
        self.ledger.viable = viable;
        self.ledger.conditions.push(Condition { margin, purpose });
        true
    }

    /// Whether the conditions so far plainly keep it from being negative.
    fn is_implied(&self, margin: &Form) -> bool {
        let implies = |it: &Condition| {
            it.margin.terms == margin.terms && it.margin.constant <= margin.constant
        };
        let is_natural = |&(id, factor): &(NodeId, i64)| match self.nodes.node(id) {
            Node::Product(pair) if factor > 0 => pair.iter().all(|it| self.is_implied(it)),
            _ => margin.as_node().is_none() && factor > 0 && self.is_implied(&id.into()),
        };
        !margin.is_wild()
            && (self.nodes.range(margin)[0] >= 0
                || self.ledger.conditions.iter().any(implies)
                || margin.constant >= 0 && margin.terms.iter().all(is_natural))
    }

    fn viable(&self) -> impl Iterator<Item = usize> + use<> {
        let viable = self.ledger.viable;
        (0..u32::BITS as usize).filter(move |it| viable >> it & 1 != 0)
    }

    pub(super) fn upper(&mut self, form: &Form) -> Form {
        self.known_bounds.clear();
        self.at_most(form, DEPTH)
    }

    pub(super) fn lower(&mut self, form: &Form) -> Form {
        -self.upper(&-form)
    }

    fn at_least(&mut self, form: &Form, depth: u8) -> Form {
        -self.at_most(&-form, depth)
    }

    fn at_most(&mut self, form: &Form, depth: u8) -> Form {
        let (varying, known) = form.split(|node, _| !self.nodes.is_known(node));
        let stride = varying.stride();
        if stride == 0 {
            return known;
        }
        let key = (varying.reduced(stride), depth);
        let bound = self.known_bounds.get(&key).cloned().unwrap_or_else(|| {
            // A bound that rests on itself is none.
            self.known_bounds.insert(key.clone(), Form::WILD);
            let bound = self.search(&key.0, depth);
            self.known_bounds.insert(key, bound.clone());
            bound
        });
        bound * stride + &known
    }

    /// Every term of `form` varies.
    fn search(&mut self, form: &Form, depth: u8) -> Form {
        let Some(fuel) =
            self.fuel.checked_sub(self.state.facts.len() + 40).filter(|_| self.nesting < 200)
        else {
            return Form::WILD;
        };
        (self.fuel, self.nesting) = (fuel, self.nesting + 1);
        let mut bounds = vec![match form.terms[..] {
            [(node, sign)] => (Ground::Operands, self.by_operands(node, sign, depth)),
            _ => {
                let each = |sum: Form, &(node, factor): &(NodeId, i64)| {
                    sum + &self.at_most(&(Form::from(node) * factor), depth)
                };
                (Ground::Terms, form.terms.iter().fold(Form::default(), each))
            }
        }];
        for index in (0..self.state.facts.len()).rev() {
            let mut tried = (0, 0);
            for &(node, own) in &form.terms {
                let (fact, other) =
                    (&self.state.facts[index], self.state.facts[index].factor_of(node));
                let (scale, share) = (other.abs() / gcd(own, other), own.abs() / gcd(own, other));
                if own.signum() * other.signum() >= 0
                    || std::mem::replace(&mut tried, (scale, share)) == (scale, share)
                {
                    continue;
                }
                let rest = form * scale + &(&**fact * share);
                let left = self.nodes.varying_terms(&rest);
                let is_guard = fact
                    .terms
                    .iter()
                    .all(|it| self.nodes.is_known(it.0) || rest.factor_of(it.0) == 0);
                if left == 0 || depth > 0 && left <= form.terms.len() + 1 {
                    let bound = self.at_most(&rest, depth.saturating_sub(1));
                    bounds.push((
                        if is_guard { Ground::Guard } else { Ground::Other },
                        self.nodes.quotient(&bound, &Form::of(scale)),
                    ));
                }
            }
        }
        self.nesting -= 1;
        self.tightest(bounds, self.nodes.range(form)[1])
    }

    /// The best in the samples, and those that another launch is likely to need.
    fn tightest(&mut self, mut bounds: Vec<(Ground, Form)>, limit: i128) -> Form {
        const HUGE: i128 = 1 << 30;

        bounds.push((Ground::Other, Form::of(limit)));
        bounds.retain(|it| !it.1.is_wild());
        let sample = self.viable().next();
        let size = |form: &Form| {
            sample
                .and_then(|it| self.nodes.value_in(it, form))
                .map_or(self.nodes.range(form)[1], i128::from)
        };
        bounds.sort_by_cached_key(|it| (size(&it.1), it.0));
        let has_guard = bounds.iter().any(|it| it.0 == Ground::Guard);
        let most = if has_guard { Ground::Operands } else { Ground::Terms };
        let mut places = 0..;
        bounds.retain(|it| places.next() == Some(0) || it.0 <= most && size(&it.1) < HUGE);
        bounds.truncate(ALTERNATIVES);
        bounds.sort_by_key(|it| it.0 != Ground::Guard);
        bounds
            .into_iter()
            .map(|it| it.1)
            .reduce(|a, b| self.nodes.either(&a, &b))
            .unwrap_or(Form::WILD)
    }

    /// The most that a node is, or with a `sign` of -1 its negation.
    fn by_operands(&mut self, id: NodeId, sign: i64, depth: u8) -> Form {
        let is_upper = sign > 0;
        let outer = |this: &mut Self, form: &Form| this.at_most(&(form * sign), depth) * sign;
        let bound = match self.nodes.node(id).clone() {
            Node::Id(_, [low, high]) => {
                if is_upper {
                    high
                } else {
                    low
                }
            }
            Node::Least([a, b]) => match [outer(self, &a), outer(self, &b)] {
                [wild, bound] | [bound, wild] if is_upper && wild.is_wild() => bound,
                [a, b] if is_upper => self.nodes.either(&a, &b),
                [a, b] => self.nodes.least(&a, &b),
            },
            Node::Power(exponent) => {
                let exponent = outer(self, &exponent);
                self.nodes.power(&exponent)
            }
            Node::Quotient([a, b]) if b.as_constant().is_some() => {
                let a = outer(self, &a);
                self.nodes.quotient(&a, &b)
            }
            Node::Quotient([a, b]) => {
                let least = self.at_least(&a, depth);
                match (self.admit(&least, Purpose::Arithmetic), is_upper) {
                    (false, _) => Form::WILD,
                    (true, false) => Form::default(),
                    (true, true) => {
                        let (a, b) = (self.at_most(&a, depth), self.at_least(&b, depth));
                        self.nodes.quotient(&a, &if b.is_wild() { Form::of(1) } else { b })
                    }
                }
            }
            Node::Product(pair) => self.product_bound(&pair, is_upper, depth),
            Node::Input(_)
            | Node::Unknown(_)
            | Node::Result(..)
            | Node::Wrapped(..)
            | Node::Either(_) => Form::WILD,
        };
        bound * sign
    }

    fn product_bound(&mut self, pair: &[Form; 2], is_upper: bool, depth: u8) -> Form {
        let lows = pair.each_ref().map(|it| self.at_least(it, depth));
        let are_natural =
            self.attempt(|this| lows.iter().all(|low| this.admit(low, Purpose::Arithmetic)));
        if are_natural && !is_upper {
            return self.nodes.product(&lows[0], &lows[1]);
        }
        let highs = pair.each_ref().map(|it| self.at_most(it, depth));
        if are_natural {
            return self.nodes.product(&highs[0], &highs[1]);
        }
        let corners = [(&lows, &lows), (&lows, &highs), (&highs, &lows), (&highs, &highs)];
        let corners = corners.map(|(a, b)| self.nodes.product(&a[0], &b[1]));
        let outer =
            |a, b| if is_upper { self.nodes.most(&a, &b) } else { self.nodes.least(&a, &b) };
        corners.into_iter().reduce(outer).unwrap_or(Form::WILD)
    }
}
