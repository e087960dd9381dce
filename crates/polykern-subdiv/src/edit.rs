//! Hierarchical edits: changes to a refined level, which the levels after it follow.

use polykern::Result;

use crate::Scheme;

/// A corner of a refined face, named by the way down to it from a control face.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EditPath {
    pub(crate) face: u32,
    pub(crate) children: Vec<u32>,
    pub(crate) corner: u32,
}

impl EditPath {
    /// Starts at `face`, steps to one child for each level, and ends at a corner of the last.
    ///
    /// Child `j` lies at its parent's corner `j`, and Loop's child 3 in the middle. That corner is
    /// the child's corner `j` too, or its corner 0 if the child is a quad and the parent is not.
    pub fn new(face: u32, children: &[u32], corner: u32) -> Self {
        Self { face, children: children.to_vec(), corner }
    }
}

/// What an [`Edit`] does with its amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Adds it.
    Add,
    /// Subtracts it.
    Subtract,
    /// Replaces the old value with it.
    Set,
}

impl Operation {
    pub(crate) fn apply(self, old: f32, amount: f32) -> f32 {
        match self {
            Self::Add => old + amount,
            Self::Subtract => old - amount,
            Self::Set => amount,
        }
    }
}

/// A change to a level, made once all its points are computed. One below the last level is ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub(crate) path: EditPath,
    pub(crate) operation: Operation,
    pub(crate) change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    Value { first_component: u32, amounts: Vec<f64> },
    VertexSharpness(f32),
    EdgeSharpness(f32),
}

impl Edit {
    /// Changes a vertex's data: one component for each amount, from `first_component` on.
    pub fn value(
        path: EditPath,
        operation: Operation,
        first_component: u32,
        amounts: &[f32],
    ) -> Self {
        let amounts = amounts.iter().copied().map(f64::from).collect();
        Self { path, operation, change: Change::Value { first_component, amounts } }
    }

    /// Changes a vertex's sharpness. One that is sharp for being non-manifold stays so.
    pub fn vertex_sharpness(path: EditPath, operation: Operation, amount: f32) -> Self {
        Self { path, operation, change: Change::VertexSharpness(amount) }
    }

    /// Changes the sharpness of the edge from the path's corner to the next. Boundary edges and
    /// non-manifold edges stay sharp.
    pub fn edge_sharpness(path: EditPath, operation: Operation, amount: f32) -> Self {
        Self { path, operation, change: Change::EdgeSharpness(amount) }
    }

    pub(crate) fn level(&self) -> usize {
        self.path.children.len()
    }

    /// Checks the edit, given the sides of the control face that its path starts at.
    pub(crate) fn check(&self, scheme: Scheme, face_sides: usize) -> Result<()> {
        let EditPath { children, corner, .. } = &self.path;
        ensure!(!children.is_empty(), "an edit's path needs at least one child");
        for (step, &child) in children.iter().enumerate() {
            let count = if step == 0 && scheme != Scheme::Loop { face_sides } else { 4 };
            ensure!(
                (child as usize) < count,
                "an edit's path takes child {child} of a face whose {count} count from 0"
            );
        }
        let sides = scheme.sides();
        ensure!(
            (*corner as usize) < sides,
            "an edit's path ends at corner {corner} of a face whose {sides} count from 0"
        );
        match &self.change {
            Change::Value { first_component, amounts } => {
                let is_finite = |&amount: &f64| (amount as f32).is_finite();
                ensure!(amounts.iter().all(is_finite), "an edit's amount is not finite");
                ensure!(
                    u32::try_from(*first_component as u64 + amounts.len() as u64).is_ok(),
                    "an edit's components go past {}",
                    u32::MAX
                );
            }
            Change::VertexSharpness(amount) | Change::EdgeSharpness(amount) => {
                ensure!(!amount.is_nan(), "an edit's sharpness is not a number");
            }
        }
        Ok(())
    }
}
