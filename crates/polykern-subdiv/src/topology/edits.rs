//! The edits of one level: those of sharpness change the level, and the others become a table.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};

use super::{Adjacency, FaceList, INFINITE, Level};
use crate::edit::Change;
use crate::{EditPath, Mesh, Operation, Scheme};

/// The `Nudge` of `levels.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Nudge {
    pub(super) point: u32,
    pub(crate) component: u32,
    replaces: u32,
    amount: f32,
}

/// Applies the edits of `level`, which follows the levels with the faces `earlier`.
pub(super) fn apply(
    mesh: &Mesh,
    earlier: &[FaceList],
    level: &mut Level,
    adjacency: &Adjacency,
    pinned: &[bool],
) -> Vec<Nudge> {
    // Edits of one float fold into one nudge, so that they need no order on the device.
    let mut nudges = BTreeMap::new();
    for edit in mesh.edits.iter().filter(|edit| edit.level() == earlier.len()) {
        let corner = find_corner(&edit.path, mesh.scheme, earlier);
        let (point, end) = (level.faces.vertices[corner], level.sides[corner]);
        let sharpen = |sharpness: &mut f32, amount| {
            *sharpness = edit.operation.apply(*sharpness, amount).clamp(0.0, INFINITE);
        };
        match edit.change {
            Change::Value { first_component, ref amounts } => {
                for (&amount, component) in amounts.iter().zip(first_component..) {
                    let unchanged = Nudge { point, component, replaces: 0, amount: 0.0 };
                    let nudge = nudges.entry((point, component)).or_insert(unchanged);
                    let replaces = edit.operation == Operation::Set;
                    let origin = mesh.origin.get(component as usize).filter(|_| replaces);
                    let amount = (amount - origin.unwrap_or(&0.0)) as f32;
                    nudge.amount = edit.operation.apply(nudge.amount, amount);
                    nudge.replaces |= u32::from(replaces);
                }
            }
            Change::VertexSharpness(amount) if pinned.get(point as usize) != Some(&true) => {
                sharpen(&mut level.vertex_sharpness[point as usize], amount);
            }
            Change::EdgeSharpness(amount) if adjacency.wings(end).is_some() => {
                sharpen(&mut level.edge_sharpness[end as usize / 2], amount);
            }
            Change::VertexSharpness(_) | Change::EdgeSharpness(_) => {}
        }
    }
    nudges.into_values().collect()
}

fn find_corner(path: &EditPath, scheme: Scheme, earlier: &[FaceList]) -> usize {
    let steps = path.children.iter().zip(earlier);
    let face = steps.fold(path.face as usize, |face, (&child, faces)| {
        faces.children(scheme, face).start + child as usize
    });
    face * scheme.sides() + path.corner as usize
}
