//! A Gaussian process: from the scores of some points, a guess at every other's, with its doubt.

/// The variance of a score that the model leaves unexplained: noise, and a compiler's whims.
const NOISE: f64 = 0.02;
/// The distance along an axis over which scores are related, before any are known.
const USUAL_SCALE: f64 = 1.5;

/// How far along each axis scores stay alike. An axis that matters little gets a long scale.
#[derive(Clone)]
pub(super) struct Scales(Vec<f64>);

/// What is believed about the scores of some points, which have a mean of 0 and a variance of 1.
pub(super) struct Belief<'a> {
    points: &'a [Vec<f64>],
    scales: &'a Scales,
    mean: Vec<f64>,
    variance: Vec<f64>,
    /// The covariance of each point with each observation, less what earlier observations explain:
    /// the columns of a Cholesky factor.
    columns: Vec<Vec<f64>>,
}

impl Scales {
    pub(super) fn usual(dimensions: usize) -> Self {
        Self(vec![USUAL_SCALE; dimensions])
    }

    /// Moves each scale a step at a time, while that makes the scores more probable.
    pub(super) fn fit(&mut self, points: &[Vec<f64>], scores: &[f64]) {
        const STEP: f64 = 1.5;

        let mut best = self.log_probability(points, scores);
        for axis in 0..self.0.len() {
            for step in [STEP, 1.0 / STEP] {
                loop {
                    let mut moved = self.clone();
                    moved.0[axis] *= step;
                    let probability = moved.log_probability(points, scores);
                    if probability.is_nan() || probability <= best {
                        break;
                    }
                    (*self, best) = (moved, probability);
                }
            }
        }
    }

    /// Up to a constant. A log-normal prior keeps a few scores from giving wild scales.
    fn log_probability(&self, points: &[Vec<f64>], scores: &[f64]) -> f64 {
        let prior: f64 = self.0.iter().map(|scale| -(scale / USUAL_SCALE).ln().powi(2)).sum();
        let mut belief = Belief::new(points, self);
        prior + scores.iter().enumerate().map(|(at, &score)| belief.observe(at, score)).sum::<f64>()
    }

    /// Matérn's, with a smoothness of 5/2.
    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        let steps = a.iter().zip(b).zip(&self.0).map(|((a, b), scale)| ((a - b) / scale).powi(2));
        let distance = (5.0 * steps.sum::<f64>()).sqrt();
        (1.0 + distance + distance * distance / 3.0) * (-distance).exp()
    }
}

impl<'a> Belief<'a> {
    pub(super) fn new(points: &'a [Vec<f64>], scales: &'a Scales) -> Self {
        let (mean, variance) = (vec![0.0; points.len()], vec![1.0; points.len()]);
        Self { points, scales, mean, variance, columns: Vec::new() }
    }

    /// The guess at a point's score, plus `exploration` standard deviations.
    pub(super) fn upper_bound(&self, at: usize, exploration: f64) -> f64 {
        self.mean[at] + exploration * self.variance[at].max(0.0).sqrt()
    }

    /// Takes in a point's score, and gives the log of how probable it was, up to a constant.
    pub(super) fn observe(&mut self, at: usize, score: f64) -> f64 {
        let deviation = (self.variance[at].max(0.0) + NOISE).sqrt();
        let surprise = (score - self.mean[at]) / deviation;
        let covariance = |point: &Vec<f64>| self.scales.covariance(point, &self.points[at]);
        let mut column: Vec<_> = self.points.iter().map(covariance).collect();
        for earlier in &self.columns {
            column.iter_mut().zip(earlier).for_each(|(own, other)| *own -= other * earlier[at]);
        }
        for (index, weight) in column.iter_mut().enumerate() {
            *weight /= deviation;
            self.mean[index] += *weight * surprise;
            self.variance[index] -= *weight * *weight;
        }
        self.columns.push(column);
        -deviation.ln() - surprise * surprise / 2.0
    }
}
