//! What `indices.pk` needs to list a level's faces.

use bytemuck::{Pod, Zeroable};

use super::faces::grid_cells;
use super::numbering::Place;
use super::{Numbering, Topology};

/// The `Run` of `indices.pk`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Run {
    first: u32,
    step: i32,
}

/// Where the runs along the sides, and that of the inside, are among a patch's nine.
const SIDES: usize = 4;
const INSIDE: usize = 8;

/// The faces of a level that lies some levels below the patches.
pub(crate) struct IndexTable {
    /// For each corner of each face in a patch, a run and a place in it.
    pub(crate) faces: Vec<Vec<[u32; 2]>>,
    /// Those of each patch that is no hole.
    pub(crate) runs: Vec<[Run; INSIDE + 1]>,
}

impl IndexTable {
    /// Gives nothing for a level that the host holds in full.
    pub(crate) fn new(topology: &Topology, level: usize) -> Option<Self> {
        let (patches, depth) = topology.nearest_faces(level);
        if depth == 0 {
            return None;
        }
        let numbering = Numbering::new(topology.scheme, topology.counts[level - depth], depth);
        let entry = |&point| match numbering.place(point) {
            Place::Corner(corner) => [corner as u32, 0],
            Place::Side(side, along) => [(SIDES + side) as u32, along as u32 - 1],
            Place::Inside(index) => [INSIDE as u32, index as u32],
        };
        let runs_of = |patch: usize| {
            let mut runs = [Run::default(); INSIDE + 1];
            for (i, side) in topology.patches.sides[patches.corners(patch)].iter().enumerate() {
                let step = if side.end % 2 == 0 { 1 } else { -1 };
                runs[i].first = side.vertex;
                runs[SIDES + i] = Run { first: numbering.side_point(side.end, 1) as u32, step };
            }
            runs[INSIDE] = Run { first: numbering.inside_point(patch, 0) as u32, step: 1 };
            runs
        };
        Some(Self {
            faces: grid_cells(numbering)
                .iter()
                .map(|cell| cell.iter().map(entry).collect())
                .collect(),
            runs: (0..patches.len()).filter(|&patch| !patches.holes[patch]).map(runs_of).collect(),
        })
    }
}
