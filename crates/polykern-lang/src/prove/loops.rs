//! Loops. What each variable does from turn to turn is guessed, and then shown by induction.

use super::form::Form;
use super::nodes::FAR;
use super::values::Value;
use super::{Key, Proof, Prover, Purpose};
use crate::flat::{Label, Step, walk};
use crate::ir::Scalar;

/// From the strongest to the weakest. One that cannot be shown gives way to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Guess {
    /// It moves by the same amount in each turn, and never wraps.
    #[default]
    Steps,
    Rises,
    Falls,
    Anything,
}

struct Counter {
    key: Key,
    scalar: Scalar,
    guess: Guess,
    /// Its value at the start of a turn.
    head: Form,
    step: Form,
}

impl Prover<'_> {
    pub(super) fn repeat(&mut self, name: Label, body: &[Step]) {
        let (program, mut starts) = (self.program, Vec::new());
        let mut targets = Vec::new();
        walk(body, &mut |step| targets.extend(step.target(program)));
        for variable in targets {
            starts.extend(
                self.forget(variable, 0..u64::MAX)
                    .into_iter()
                    .filter(|_| !self.flat.set_once.contains(&variable)),
            );
        }
        if self.is_guessing {
            // Where it leaves to is all that matters.
            self.block(body);
            self.state.is_reached = false;
            return;
        }
        let steps = self.guess_steps(&starts, body);
        let starts = Vec::from_iter(
            starts
                .into_iter()
                .map(|(key, (value, scalar))| (key, scalar, self.exact(value, scalar))),
        );
        loop {
            let (entry, ledger, arrivals) =
                (self.state.clone(), self.ledger.clone(), self.arrivals.len());
            let turns = self.nodes.unknown([0, FAR]);
            let counters = Vec::from_iter(
                starts
                    .iter()
                    .zip(&steps)
                    .map(|(start, step)| self.enter(name, start, step, &turns)),
            );
            self.block(body);
            let wrong = Vec::from_iter(
                counters.iter().filter(|it| self.state.is_reached && !self.is_right(it)),
            );
            if wrong.is_empty() {
                let ends = !self.state.is_reached
                    || counters.iter().any(|it| it.guess == Guess::Steps && self.moves(&it.step));
                self.ledger.proofs.extend(ends.then_some(Proof::Ends(name)));
                self.state.is_reached = false;
                return;
            }
            for Counter { key, guess, .. } in wrong {
                let weaker = [Guess::Rises, Guess::Falls, Guess::Anything][*guess as usize];
                self.guesses.insert((name, *key), weaker);
            }
            (self.state, self.ledger) = (entry, ledger);
            self.arrivals.truncate(arrivals);
        }
    }

    /// Goes through one turn from any values, for the amounts that do not depend on the turn.
    fn guess_steps(
        &mut self,
        starts: &[(Key, (Value, Scalar))],
        body: &[Step],
    ) -> Vec<Option<Form>> {
        let (entry, ledger, arrivals) =
            (self.state.clone(), self.ledger.clone(), self.arrivals.len());
        let first = self.nodes.next_id();
        let heads = Vec::from_iter(starts.iter().map(|&(key, (_, scalar))| {
            let head = self.unknown(scalar);
            self.state.values.insert(key, (head.clone(), scalar));
            (key, head.form)
        }));
        self.is_guessing = true;
        self.block(body);
        self.is_guessing = false;
        let step = |(key, head): &(Key, Form)| {
            let step = &self.state.values.get(key)?.0.form - head;
            (!step.is_wild() && self.nodes.latest_unknown(&step) < Some(first)).then_some(step)
        };
        let steps = heads.iter().map(step).collect();
        (self.state, self.ledger) = (entry, ledger);
        self.arrivals.truncate(arrivals);
        steps
    }

    fn enter(
        &mut self,
        name: Label,
        &(key, scalar, ref start): &(Key, Scalar, Form),
        step: &Option<Form>,
        turns: &Form,
    ) -> Counter {
        let stepped = step
            .as_ref()
            .map(|step| self.nodes.product(step, turns) + start)
            .filter(|it| !it.is_wild());
        let guess = self.guesses.get(&(name, key)).copied().unwrap_or_default();
        let guess = guess.max(if stepped.is_some() { Guess::Steps } else { Guess::Rises });
        let head =
            stepped.filter(|_| guess == Guess::Steps).unwrap_or_else(|| self.unknown(scalar).form);
        match guess {
            Guess::Rises => self.learn(&head - start),
            Guess::Falls => self.learn(start - &head),
            Guess::Steps | Guess::Anything => {}
        }
        self.state.values.insert(key, (Value::exact(head.clone()), scalar));
        Counter { key, scalar, guess, head, step: step.clone().unwrap_or_default() }
    }

    /// At the end of a turn.
    fn is_right(&mut self, counter: &Counter) -> bool {
        let Counter { key, scalar, guess, head, step } = counter;
        let Some((next, _)) = self.state.values.get(key).cloned() else {
            return *guess == Guess::Anything;
        };
        let change = &next.form - head;
        match guess {
            Guess::Steps => change == *step && self.is_exact(&next, *scalar),
            Guess::Rises | Guess::Falls => self.attempt(|this| {
                let sign = if *guess == Guess::Rises { 1 } else { -1 };
                this.holds(&(change * sign), Purpose::Arithmetic) && this.is_exact(&next, *scalar)
            }),
            Guess::Anything => true,
        }
    }

    fn moves(&mut self, step: &Form) -> bool {
        self.holds(&(step - 1), Purpose::Arithmetic)
            || self.holds(&(-step - 1), Purpose::Arithmetic)
    }
}
