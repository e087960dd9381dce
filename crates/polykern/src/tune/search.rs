//! Which candidates to try: a random sample, and then those that a model of the times upper_bounds most of.

use std::collections::HashSet;

use super::model::{Belief, Scales};

/// The default budget is a quarter of the candidates, within these bounds.
const DEFAULT_BUDGET: (usize, usize) = (16, 200);
/// The model is fitted about this many times. Between two fits, candidates compile in parallel.
const ROUNDS: usize = 8;
const LARGEST_BATCH: usize = 64;
/// The most trials that the model learns from, and the most candidates that it rates in a round.
const MODELLED: usize = 200;
const RATED: usize = 2000;
/// How many standard deviations of doubt count in a candidate's favour, at first and at last.
const EXPLORATION: (f64, f64) = (2.0, 0.5);

/// A search among candidates that are numbered from 0. The same times give the same choices.
pub(super) struct Search<P> {
    count: usize,
    budget: usize,
    /// Where a candidate lies in the unit cube.
    point: P,
    chosen: HashSet<usize>,
    /// The candidates that were tried, with their speeds; zero for one that failed.
    speeds: Vec<(usize, f64)>,
    scales: Scales,
    random: u64,
}

impl<P: Fn(usize) -> Vec<f64>> Search<P> {
    pub(super) fn new(count: usize, budget: Option<usize>, point: P) -> Self {
        let budget = budget.unwrap_or((count / 4).clamp(DEFAULT_BUDGET.0, DEFAULT_BUDGET.1));
        let (budget, scales) = (budget.min(count), Scales::usual(point(0).len()));
        Self { count, budget, point, chosen: HashSet::new(), speeds: Vec::new(), scales, random: 0 }
    }

    pub(super) fn budget(&self) -> usize {
        self.budget
    }

    /// The candidates to try next, until the budget is spent. The very first is candidate 0.
    pub(super) fn next_batch(&mut self) -> Option<Vec<usize>> {
        let (done, left) = (self.chosen.len(), self.budget - self.chosen.len());
        let size = self.budget.div_ceil(ROUNDS).min(LARGEST_BATCH).min(left);
        let batch = if left == 0 {
            return None;
        } else if self.budget == self.count {
            (done..done + left.min(LARGEST_BATCH)).collect()
        } else if done == 0 {
            self.chosen.insert(0);
            [vec![0], self.sample((2 * size).min(left) - 1)].concat()
        } else if self.speeds.iter().all(|&(_, speed)| speed == 0.0) {
            self.sample(size)
        } else {
            self.most_upper_boundful(size)
        };
        self.chosen.extend(&batch);
        Some(batch)
    }

    /// Takes in a candidate's time in seconds, or that it failed.
    pub(super) fn record(&mut self, candidate: usize, seconds: Option<f64>) {
        self.speeds.push((candidate, seconds.map_or(0.0, |seconds| 1.0 / seconds.max(1e-9))));
    }

    fn untried(&self) -> Vec<usize> {
        (0..self.count).filter(|candidate| !self.chosen.contains(candidate)).collect()
    }

    /// So many untried candidates, or all that are left, at random.
    fn sample(&mut self, size: usize) -> Vec<usize> {
        let mut untried = self.untried();
        let draw = |_| {
            // Knuth's linear congruential generator, whose upper bits are good enough for this.
            self.random =
                self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let index = ((self.random >> 32) * untried.len() as u64) >> 32;
            (!untried.is_empty()).then(|| untried.swap_remove(index as usize))
        };
        (0..size).map_while(draw).collect()
    }

    fn most_upper_boundful(&mut self, size: usize) -> Vec<usize> {
        self.speeds.sort_by(|a, b| b.1.total_cmp(&a.1));
        let untried = self.worth_rating();
        let tried = &self.speeds[..self.speeds.len().min(MODELLED)];
        let candidates: Vec<_> = tried.iter().map(|(it, _)| *it).chain(untried).collect();
        let points: Vec<_> = candidates.iter().copied().map(&self.point).collect();
        let scores = scores(tried);
        self.scales.fit(&points[..tried.len()], &scores);

        let mut belief = Belief::new(&points, &self.scales);
        for (at, &score) in scores.iter().enumerate() {
            belief.observe(at, score);
        }
        let spent = (self.chosen.len() + size) as f64 / self.budget as f64;
        let exploration = EXPLORATION.0 + (EXPLORATION.1 - EXPLORATION.0) * spent;
        let mut open: Vec<_> = (tried.len()..points.len()).collect();
        let pick = |_| {
            let upper_bound = |place: &usize| belief.upper_bound(open[*place], exploration);
            let place = (0..open.len()).max_by(|a, b| upper_bound(a).total_cmp(&upper_bound(b)))?;
            let at = open.swap_remove(place);
            // Taking the guess for the truth lowers the doubt around it, which spreads the batch.
            belief.observe(at, belief.upper_bound(at, 0.0));
            Some(candidates[at])
        };
        (0..size).map_while(pick).collect()
    }

    /// The untried candidates. Of too many, those nearest to the fastest and a sample of the rest.
    fn worth_rating(&mut self) -> Vec<usize> {
        let mut untried = self.untried();
        if untried.len() > RATED {
            let fastest = (self.point)(self.speeds[0].0);
            untried.sort_by_cached_key(|&candidate| {
                let steps = (self.point)(candidate).into_iter().zip(&fastest);
                // The bits of positive floats are in the order of their values.
                steps.map(|(a, b)| (a - b).abs()).sum::<f64>().to_bits()
            });
            untried.truncate(RATED / 2);
            untried.extend(self.sample(RATED / 2));
            untried.sort_unstable();
            untried.dedup();
        }
        untried
    }
}

/// Speeds with a mean of 0 and a variance of 1. Unlike times, speeds keep the good candidates apart
/// and the bad ones together. A failure counts as the slowest, so that it digs no deeper hole.
fn scores(tried: &[(usize, f64)]) -> Vec<f64> {
    let speeds = tried.iter().map(|&(_, speed)| speed);
    let slowest = speeds.clone().filter(|&speed| speed > 0.0).fold(f64::INFINITY, f64::min);
    let speeds = speeds.map(|speed| speed.max(slowest));
    let mean = speeds.clone().sum::<f64>() / tried.len() as f64;
    let variance =
        speeds.clone().map(|speed| (speed - mean).powi(2)).sum::<f64>() / tried.len() as f64;
    speeds.map(|speed| (speed - mean) / variance.sqrt().max(f64::MIN_POSITIVE)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a search, and gives the candidates that it tried.
    fn tried(points: &[Vec<f64>], seed: u64, time: impl Fn(usize) -> Option<f64>) -> Vec<usize> {
        let mut search = Search::new(points.len(), None, |index| points[index].clone());
        search.random = seed;
        let mut tried = Vec::new();
        while let Some(batch) = search.next_batch() {
            batch.iter().for_each(|&candidate| search.record(candidate, time(candidate)));
            tried.extend(batch);
        }
        tried
    }

    /// Only 4 of these 154 are within 5% of the best.
    #[test]
    fn the_model_finds_a_fast_matrix_product_where_chance_misses_it() {
        let lines = include_str!("../../tests/samples/product-times.csv").lines().skip(1);
        let rows: Vec<Vec<f64>> =
            lines.map(|line| line.split(',').map(|it| it.parse().unwrap()).collect()).collect();
        let point = |row: &Vec<f64>| row[..5].iter().map(|value| value.log2() / 2.0).collect();
        let points: Vec<_> = rows.iter().map(point).collect();
        let best = |among: Vec<usize>| among.iter().map(|&it| rows[it][5]).fold(f64::MAX, f64::min);
        let misses = |time: &dyn Fn(usize) -> Option<f64>| {
            let found = (0..10).map(|seed| best(tried(&points, seed, time)));
            found.filter(|&found| found > 1.05 * best((0..rows.len()).collect())).count()
        };
        assert_eq!(misses(&|candidate| Some(rows[candidate][5])), 0);
        // With no times to learn from, it samples at random.
        assert!(misses(&|_| None) > 0);
    }

    #[test]
    fn failures_and_ties_spend_the_budget_on_distinct_candidates() {
        let points: Vec<_> = (0..64).map(|index| vec![f64::from(index) / 63.0]).collect();
        let times: [fn(usize) -> Option<f64>; 3] =
            [|_| None, |_| Some(0.0), |index| (index % 2 == 0).then_some(1.0)];
        for time in times {
            assert_eq!(HashSet::<_>::from_iter(tried(&points, 0, time)).len(), 16);
        }
    }
}
