//! What is written for each point of the limit surface.

use polykern::Result;

use super::Field;
use super::generated::Quantities;

/// The most components that the kernels take of a point of the limit surface.
pub(super) const MAX_LENGTH: usize = 3;

/// `UNWANTED` in `quantities.pk`.
const UNWANTED: u32 = u32::MAX;

/// Something that a point of the limit surface has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantity {
    /// The data itself, such as the position.
    Value,
    /// The cross product of `Du` and `Dv`, at length 1, or 0 where the surface has no area. It needs
    /// data of three components.
    Normal,
    /// The derivative by u. At a refined vertex, it is a tangent.
    Du,
    /// The derivative by v. At a refined vertex, it is another tangent.
    Dv,
    /// The second derivative by u. Only a [`Surface`](crate::Surface) gives those.
    Duu,
    /// The derivative by u and v.
    Duv,
    /// The second derivative by v.
    Dvv,
}

impl Quantity {
    /// That of the highest derivative that it needs.
    pub(super) fn order(self) -> usize {
        match self {
            Self::Value => 0,
            Self::Normal | Self::Du | Self::Dv => 1,
            Self::Duu | Self::Duv | Self::Dvv => 2,
        }
    }
}

/// What one launch writes.
pub(super) struct Output {
    /// The first of the data's components that it takes.
    pub(super) first_component: usize,
    pub(super) target: Field,
    pub(super) quantities: Quantities,
}

impl Output {
    /// Checks the quantities of data with `length` components, and shares them out. A launch writes
    /// floats that lie together, so wider data takes one for each slice of each quantity.
    pub(super) fn all(quantities: &[Quantity], length: usize, target: &Field) -> Result<Vec<Self>> {
        let (count, found) = (quantities.len(), target.length);
        ensure!(count > 0, "no quantity is asked for");
        for (index, quantity) in quantities.iter().enumerate() {
            ensure!(!quantities[..index].contains(quantity), "{quantity:?} is asked for twice");
        }
        ensure!(
            length == 3 || !quantities.contains(&Quantity::Normal),
            "a normal needs 3 floats for each control point, not {length}"
        );
        ensure!(
            Some(found) == count.checked_mul(length),
            "the target has {found} floats for each point, not {length} for each of {count} quantities"
        );

        if length <= MAX_LENGTH {
            let quantities = offsets(quantities, length);
            return Ok(vec![Self { first_component: 0, target: target.clone(), quantities }]);
        }
        let slices = (0..length).step_by(MAX_LENGTH);
        let pairs = slices.flat_map(|first| (0..count).map(move |index| (first, index)));
        let output = |(first_component, index): (usize, usize)| {
            let own = MAX_LENGTH.min(length - first_component);
            let target = target.components(index * length + first_component, own);
            Self { first_component, target, quantities: offsets(&quantities[index..=index], own) }
        };
        Ok(pairs.map(output).collect())
    }
}

fn offsets(quantities: &[Quantity], length: usize) -> Quantities {
    let offset = |wanted| {
        let index = quantities.iter().position(|&quantity| quantity == wanted);
        index.map_or(UNWANTED, |index| (index * length) as u32)
    };
    Quantities {
        value: offset(Quantity::Value),
        normal: offset(Quantity::Normal),
        du: offset(Quantity::Du),
        dv: offset(Quantity::Dv),
        duu: offset(Quantity::Duu),
        duv: offset(Quantity::Duv),
        dvv: offset(Quantity::Dvv),
        length: length as u32,
        size: (quantities.len() * length) as u32,
    }
}
