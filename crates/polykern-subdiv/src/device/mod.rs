//! Everything that runs on a device.

mod evaluator;
mod field;
mod levels;
mod patches;
mod refiner;
mod stencils;

mod generated {
    polykern::include_kernels!();
}

use polykern::{Device, Grid, Result};

pub use self::evaluator::{Channel, Evaluator};
pub use self::field::Field;
pub(crate) use self::field::Layout;
use self::generated::Kernels;
pub(crate) use self::patches::PatchArgs;
pub use self::refiner::Refiner;
pub use self::stencils::{StencilTable, Stencils};
use crate::Topology;
use crate::topology::LANES;

/// The kernels, for one device. They are compiled at their first use, once for all meshes and clones.
#[derive(Clone, Debug)]
pub struct Subdivider {
    kernels: Kernels,
    device: Device,
}

impl Subdivider {
    /// Prepares to subdivide on a device.
    ///
    /// # Errors
    ///
    /// Those of [`Registry::new`](polykern::Registry::new). Nothing is compiled yet.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { kernels: Kernels::new(device)?, device: device.clone() })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Uploads the tables of a topology.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::upload`](polykern::Queue::upload).
    pub fn refiner(&self, topology: &Topology) -> Result<Refiner> {
        Refiner::new(self, topology)
    }

    /// Uploads a table of stencils.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::upload`](polykern::Queue::upload).
    pub fn stencil_table(&self, stencils: Stencils<'_>) -> Result<StencilTable> {
        StencilTable::new(self, stencils)
    }
}

/// How the kernels weight points: the constants of `common.pk`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    Linear = 0,
    CatmullClark = 1,
    Loop = 2,
}

/// A grid of `groups` groups, for `width` components.
fn grid(groups: usize, width: usize) -> Grid {
    Grid::groups([groups, 1], [width, LANES])
}

/// A grid with a lane for each of `items` items.
fn grid_over(items: usize, width: usize) -> Grid {
    grid(items.div_ceil(LANES), width)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scheme, obj};

    /// The other tests reach only the form of `insides.pk` that is meant for their devices.
    #[test]
    fn both_ways_of_sharing_out_a_patch_agree() -> Result<()> {
        let device = Device::open("cpu").or_else(|_| Device::best())?;
        let queue = device.queue();
        let subdivider = |in_turn| -> Result<_> {
            let kernels = Kernels::with_params(&device, |params| params.in_turn = in_turn)?;
            Ok(Subdivider { kernels, device: device.clone() })
        };
        let subdividers = [subdivider(0)?, subdivider(1)?];
        let meshes = [
            (Scheme::CatmullClark, include_str!("../../tests/subdiv/meshes/box.obj")),
            (Scheme::Loop, include_str!("../../tests/subdiv/meshes/tent.obj")),
        ];
        for ((scheme, text), level) in meshes.into_iter().flat_map(|m| [(m, 1), (m, 4), (m, 6)]) {
            let model = obj::read(text.as_bytes(), scheme)?;
            let topology = Topology::new(&model.mesh, level)?;
            let control = Field::packed(&queue.upload(model.positions.as_flattened())?, 3)?;
            let refine = |subdivider: &Subdivider| {
                let refined = queue.filled(3 * topology.vertex_count(level)?, f32::NAN)?;
                let channel = Channel::vertex(control.clone(), Field::packed(&refined, 3)?);
                subdivider.refiner(&topology)?.evaluator(&[channel])?.start(&queue)?;
                queue.download(&refined)
            };
            for (a, b) in refine(&subdividers[0])?.into_iter().zip(refine(&subdividers[1])?) {
                assert!((a - b).abs() <= 1e-5, "{scheme:?} level {level}: {a} and {b}");
            }
        }
        Ok(())
    }
}
