//! The configurations that a tuner chooses among.

use std::collections::HashSet;
use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use polykern_core::bail;
use polykern_formats::tuning;

use crate::Result;
use crate::compiling::{Kernel, show_sides};
use crate::launching::Extent;

/// The most combinations of values, before the constraints.
const MAX_COMBINATIONS: usize = 1 << 22;

pub(super) type Constraint<'a> = Box<dyn Fn(&Config) -> bool + Send + 'a>;

/// One thing that varies. A plain number is the first of three sides.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Axis {
    name: String,
    role: Role,
    values: Vec<[usize; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Define,
    Setting,
    GroupSize,
}

/// One value for each thing that a [`Tuner`](super::Tuner) varies.
///
/// `config["TILE"]` gives a value, and panics on a name that is not being tuned. It displays as
/// `TILE=16 group=32 x 8`.
#[derive(Clone, PartialEq, Eq)]
pub struct Config {
    axes: Arc<[Axis]>,
    /// Its place among all combinations, where the last axis varies fastest.
    combination: usize,
}

/// The combinations that meet the constraints: at least one.
pub(super) struct Space {
    axes: Arc<[Axis]>,
    combinations: Vec<usize>,
    /// For each axis and each of its values, where that lies among the others.
    coordinates: Vec<Vec<Vec<f64>>>,
}

impl Axis {
    pub(super) fn numbers(name: &str, role: Role, values: impl IntoIterator<Item = usize>) -> Self {
        // An endless range is cut off here, and refused later.
        let values = values.into_iter().take(MAX_COMBINATIONS + 1).map(|value| [value, 1, 1]);
        Self { name: name.to_owned(), role, values: values.collect() }
    }

    pub(super) fn group_sizes(sizes: impl IntoIterator<Item = impl Extent>) -> Self {
        let values = sizes.into_iter().take(MAX_COMBINATIONS + 1).map(|size| size.sides());
        Self { name: "group".to_owned(), role: Role::GroupSize, values: values.collect() }
    }

    /// Each value's rank from 0 to 1, along each side that varies.
    #[inline]
    fn coordinates(&self) -> Vec<Vec<f64>> {
        let mut coordinates = vec![Vec::new(); self.values.len()];
        for side in 0..3 {
            let mut levels: Vec<_> = self.values.iter().map(|value| value[side]).collect();
            levels.sort_unstable();
            levels.dedup();
            for (value, point) in self.values.iter().zip(&mut coordinates) {
                let rank = levels.partition_point(|&level| level < value[side]);
                point.extend((levels.len() > 1).then(|| rank as f64 / (levels.len() - 1) as f64));
            }
        }
        coordinates
    }
}

impl Space {
    #[inline]
    pub(super) fn new(axes: &[Axis], constraints: &[Constraint<'_>]) -> Result<Self> {
        let count = axes.iter().fold(1, |count, axis| axis.values.len().saturating_mul(count));
        if count > MAX_COMBINATIONS {
            bail!(
                Invalid,
                "the values make more than the limit of {MAX_COMBINATIONS} combinations"
            );
        }
        let mut names = HashSet::new();
        for Axis { name, values, .. } in axes {
            if !names.insert(name) {
                bail!(Invalid, "`{name}` is varied twice");
            } else if values.is_empty() {
                bail!(Invalid, "`{name}` has no values");
            } else if HashSet::<_>::from_iter(values).len() < values.len() {
                bail!(Invalid, "`{name}` has the same value twice");
            }
        }

        let coordinates = axes.iter().map(Axis::coordinates).collect();
        let mut config = Config { axes: axes.into(), combination: 0 };
        let is_allowed = |&combination: &usize| {
            config.combination = combination;
            constraints.iter().all(|holds| holds(&config))
        };
        let combinations: Vec<_> = (0..count).filter(is_allowed).collect();
        if combinations.is_empty() {
            bail!(Invalid, "none of the {count} combinations meets the constraints");
        }
        Ok(Self { axes: config.axes, combinations, coordinates })
    }

    pub(super) fn len(&self) -> usize {
        self.combinations.len()
    }

    pub(super) fn config(&self, index: usize) -> Config {
        Config { axes: self.axes.clone(), combination: self.combinations[index] }
    }

    /// Where a configuration lies in the unit cube.
    pub(super) fn point(&self, index: usize) -> Vec<f64> {
        let choices = choices(&self.axes, self.combinations[index]).zip(&self.coordinates);
        choices.flat_map(|(choice, coordinates)| &coordinates[choice]).copied().collect()
    }

    /// Whether several configurations can have the same defines, and so the same code.
    pub(super) fn shares_code(&self) -> bool {
        self.axes.iter().any(|axis| axis.role != Role::Define)
    }

    /// All that tells it from another space, as tuning files hash it.
    pub(super) fn stored(&self) -> tuning::Space<'_> {
        let axes = self.axes.iter().map(|Axis { name, role, values }| {
            let role = match role {
                Role::Define => tuning::Role::Define,
                Role::Setting => tuning::Role::Setting,
                Role::GroupSize => tuning::Role::GroupSize,
            };
            tuning::Axis { name, role, values }
        });
        tuning::Space { axes: axes.collect(), combinations: &self.combinations }
    }
}

/// The index of a combination's value on each axis.
fn choices(axes: &[Axis], combination: usize) -> impl Iterator<Item = usize> {
    let count: usize = axes.iter().map(|axis| axis.values.len()).product();
    axes.iter().scan(count, move |stride, axis| {
        *stride /= axis.values.len();
        Some(combination / *stride % axis.values.len())
    })
}

impl Config {
    /// The value of a name that was given to [`define`](super::Tuner::define) or
    /// [`vary`](super::Tuner::vary).
    pub fn get(&self, name: &str) -> Option<usize> {
        self.find(name).copied()
    }

    /// Those names with their values, in the order in which they were given.
    pub fn values(&self) -> impl Iterator<Item = (&str, usize)> {
        self.numbers().map(|(axis, value)| (axis.name.as_str(), *value))
    }

    /// The one of the [`group_sizes`](super::Tuner::group_sizes), if any were given.
    pub fn group_size(&self) -> Option<[usize; 3]> {
        self.entries().find(|(axis, _)| axis.role == Role::GroupSize).map(|(_, size)| *size)
    }

    pub(super) fn defines(&self) -> impl Iterator<Item = (&str, usize)> {
        let defines = self.numbers().filter(|(axis, _)| axis.role == Role::Define);
        defines.map(|(axis, value)| (axis.name.as_str(), *value))
    }

    pub(super) fn apply_group_size(&self, kernel: &Kernel) -> Result<Kernel> {
        self.group_size().map_or_else(|| Ok(kernel.clone()), |size| kernel.with_group_size(size))
    }

    fn find(&self, name: &str) -> Option<&usize> {
        self.numbers().find(|(axis, _)| axis.name == name).map(|(_, value)| value)
    }

    fn numbers(&self) -> impl Iterator<Item = (&Axis, &usize)> {
        let numbers = self.entries().filter(|(axis, _)| axis.role != Role::GroupSize);
        numbers.map(|(axis, sides)| (axis, &sides[0]))
    }

    fn entries(&self) -> impl Iterator<Item = (&Axis, &[usize; 3])> {
        let choices = choices(&self.axes, self.combination);
        self.axes.iter().zip(choices).map(|(axis, choice)| (axis, &axis.values[choice]))
    }
}

impl Index<&str> for Config {
    type Output = usize;

    #[track_caller]
    fn index(&self, name: &str) -> &usize {
        let Some(value) = self.find(name) else { panic!("`{name}` is not among: {self}") };
        value
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = |(axis, value): (&Axis, &_)| format!("{}={}", axis.name, show_sides(*value));
        f.pad(&self.entries().map(entry).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Config({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_choose_among_all_combinations() {
        let axes =
            [Axis::numbers("A", Role::Define, [8, 1, 2]), Axis::group_sizes([[4, 2], [8, 1]])];
        let fits = |config: &Config| config["A"] <= config.group_size().unwrap()[0];
        let space = Space::new(&axes, &[Box::new(fits)]).unwrap();
        let configs: Vec<_> = (0..space.len()).map(|i| space.config(i).to_string()).collect();
        assert_eq!(
            configs,
            ["A=8 group=8", "A=1 group=4 x 2", "A=1 group=8", "A=2 group=4 x 2", "A=2 group=8"]
        );
        assert_eq!([space.point(0), space.point(3)], [[1.0, 1.0, 0.0], [0.5, 0.0, 1.0]]);
    }

    #[test]
    fn a_space_that_makes_no_sense_is_refused() {
        let axis = |name, values: &[usize]| Axis::numbers(name, Role::Define, values.to_vec());
        for (axes, expected) in [
            (vec![axis("A", &[1]), axis("A", &[2])], "`A` is varied twice"),
            (vec![axis("A", &[1]), axis("B", &[])], "`B` has no values"),
            (vec![axis("A", &[1, 2, 1])], "`A` has the same value twice"),
            (vec![axis("A", &[1, 2]); 70], "the limit of 4194304"),
            (vec![Axis::numbers("A", Role::Setting, 0..)], "the limit of 4194304"),
            (vec![axis("A", &[1, 2])], "none of the 2 combinations"),
        ] {
            let error = Space::new(&axes, &[Box::new(|_| false)]).err().unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
