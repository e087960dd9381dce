//! Which of several functions a call means, by Clang's rules.

use super::Checker;
use crate::ir::{Scalar, Type};

/// How well an argument suits a parameter, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    /// A pointer gains a qualifier.
    Qualified,
    Promoted,
    Converted,
    Splatted,
    /// It converts only with a warning.
    Doubtful,
}

pub(super) enum Choice {
    One(usize),
    None,
    /// None of these is better than the others.
    Several(Vec<usize>),
}

impl Checker<'_> {
    pub(super) fn fit(&self, from: Type, to: Type) -> Option<Fit> {
        let types = &self.program.types;
        Some(match (from, to) {
            _ if from == to => Fit::Exact,
            (Type::Number(from, 1), Type::Number(Scalar::Int, 1)) if from < Scalar::Int => {
                Fit::Promoted
            }
            (Type::Number(from, 1), Type::Number(to, 1)) if from.is_float() && from < to => {
                Fit::Promoted
            }
            (Type::Number(_, 1), Type::Number(_, 1)) | (Type::Pointer(_), Type::BOOL) => {
                Fit::Converted
            }
            (Type::Number(_, 1), Type::Number(..)) => Fit::Splatted,
            (_, Type::Sampler) if from.is_integer() => Fit::Converted,
            (_, Type::Pointer(_)) if from.is_integer() => Fit::Doubtful,
            _ => {
                let (from, to) = types.pointee(from).zip(types.pointee(to))?;
                let (old, new) = (from.qualifiers, to.qualifiers);
                match (from.ty == to.ty, from.ty == Type::Void || to.ty == Type::Void) {
                    _ if !self.reaches(old.space, new.space)
                        && from != crate::ir::Object::private(Type::Void) =>
                    {
                        return None;
                    }
                    (true, _) if old.exceed(new) => Fit::Converted,
                    (true, _) if old.space == new.space => Fit::Qualified,
                    (true, _) => Fit::Promoted,
                    (false, true) => Fit::Converted,
                    (false, false) => Fit::Doubtful,
                }
            }
        })
    }

    pub(super) fn choose<'t>(
        &self,
        arguments: &[Type],
        candidates: impl Iterator<Item = &'t [Type]>,
    ) -> Choice {
        let fits = |(index, parameters): (usize, &[Type])| {
            let pairs =
                (parameters.len() == arguments.len()).then(|| arguments.iter().zip(parameters))?;
            Some((index, pairs.map(|(&from, &to)| self.fit(from, to)).collect::<Option<Vec<_>>>()?))
        };
        let mut viable = Vec::from_iter(candidates.enumerate().filter_map(fits));
        if viable.iter().any(|(_, fits)| !fits.contains(&Fit::Doubtful)) {
            viable.retain(|(_, fits)| !fits.contains(&Fit::Doubtful));
        }
        // Of two that are the same, the first wins: the user's, over a built-in.
        let beats = |(first, a): &(usize, Vec<Fit>), (second, b): &(usize, Vec<Fit>)| {
            a.iter().zip(b).all(|(a, b)| a <= b)
                && (a != b || (first < second && a.iter().all(|&it| it <= Fit::Qualified)))
        };
        let best = viable.iter().filter(|one| !viable.iter().any(|other| beats(other, one)));
        match Vec::from_iter(best.map(|it| it.0)) {
            best if best.is_empty() => Choice::None,
            best if best.len() == 1 => Choice::One(best[0]),
            best => Choice::Several(best),
        }
    }
}
