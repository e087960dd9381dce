//! What is timed.

use std::fmt;

use polykern_qrng::{Formula, Layout};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Uniform,
    Normal(Formula),
    Paths { factors: usize },
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) kind: Kind,
    pub(crate) dimensions: usize,
    pub(crate) layout: Layout,
    /// Whether the count and the first index are odd.
    pub(crate) is_odd: bool,
    pub(crate) is_double: bool,
    pub(crate) is_owen: bool,
}

impl Case {
    /// Whether cuRAND does the same work.
    pub(crate) fn is_curands(&self) -> bool {
        let is_plain = !self.is_odd && self.layout == Layout::DimensionMajor;
        is_plain && !matches!(self.kind, Kind::Paths { .. })
    }
}

pub(crate) fn cases() -> Vec<Case> {
    let (is_odd, is_double, is_owen) = (false, false, false);
    let layout = Layout::DimensionMajor;
    let rows = Case { kind: Kind::Uniform, dimensions: 3, layout, is_odd, is_double, is_owen };
    let points = Case { layout: Layout::PointMajor, ..rows };
    let uniform = [
        rows,
        Case { dimensions: 256, ..rows },
        Case { is_odd: true, ..rows },
        points,
        Case { dimensions: 256, ..points },
        Case { dimensions: 255, is_odd: true, ..points },
        Case { is_owen: true, ..rows },
        Case { dimensions: 256, is_owen: true, ..rows },
        Case { dimensions: 256, is_owen: true, ..points },
        Case { is_double: true, ..rows },
        Case { dimensions: 256, is_double: true, ..rows },
        Case { is_double: true, ..points },
    ];
    let normal = uniform.map(|case| Case { kind: Kind::Normal(Formula::Minimax), ..case });
    let paths = Case { kind: Kind::Paths { factors: 1 }, dimensions: 64, ..rows };
    let others = [
        Case { kind: Kind::Normal(Formula::Moro), ..rows },
        paths,
        Case { is_owen: true, ..paths },
        Case { is_odd: true, ..paths },
        Case { dimensions: 256, ..paths },
        Case { kind: Kind::Paths { factors: 3 }, dimensions: 192, ..paths },
        Case { layout: Layout::PointMajor, ..paths },
        Case { is_double: true, ..paths },
    ];
    [&uniform[..], &normal, &others].concat()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dimensions = self.dimensions;
        match self.kind {
            Kind::Uniform => write!(f, "uniform, {dimensions} dimensions"),
            Kind::Normal(Formula::Moro) => write!(f, "normal by Moro, {dimensions} dimensions"),
            Kind::Normal(_) => write!(f, "normal, {dimensions} dimensions"),
            Kind::Paths { factors: 1 } => write!(f, "paths, {dimensions} steps"),
            Kind::Paths { factors } => {
                write!(f, "paths, {} steps, {factors} factors", dimensions / factors)
            }
        }?;
        let traits = [
            (self.layout == Layout::PointMajor, "point-major"),
            (self.is_odd, "odd"),
            (self.is_owen, "Owen"),
            (self.is_double, "f64"),
        ];
        traits.into_iter().filter(|it| it.0).try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}
