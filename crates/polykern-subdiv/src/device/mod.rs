//! Everything that runs on a device.
//!
//! A kernel is launched in its safe form wherever that costs under 3% of a frame.

mod evaluator;
mod field;
mod indices;
mod levels;
mod patches;
mod quantities;
mod refiner;
mod stencils;
mod surface;

mod generated {
    polykern::include_kernels!();
}

use polykern::{Capability, Device, Grid, Result};

pub use self::evaluator::{Channel, Evaluator};
pub use self::field::Field;
pub(crate) use self::field::Layout;
use self::generated::Kernels;
pub use self::indices::Primitive;
pub use self::quantities::Quantity;
pub use self::refiner::Refiner;
pub use self::stencils::{StencilTable, Stencils};
pub use self::surface::Surface;
use crate::topology::LANES;
use crate::{Mesh, Topology};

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
        let kernels = Kernels::with_params(device, |params| {
            // The host device runs a group in lockstep, as a GPU does.
            if device.info().has(Capability::MachineCode) {
                params.in_turn = 0;
            }
        })?;
        Ok(Self { kernels, device: device.clone() })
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

    /// Prepares to evaluate a mesh's limit surface anywhere. Its features are refined to the level
    /// `isolation`, from 1 to 10, and the rest of it not at all.
    ///
    /// # Errors
    ///
    /// `Invalid` if the isolation level is outside that range, or the mesh has no faces or too many
    /// vertices.
    pub fn surface(&self, mesh: &Mesh, isolation: usize) -> Result<Surface> {
        Surface::new(self, mesh, isolation)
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

    /// The other tests reach only the form of the patch kernels that is meant for their devices.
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
        for ((scheme, text), level) in
            meshes.into_iter().flat_map(|m| [(m, 1), (m, 2), (m, 4), (m, 6)])
        {
            let model = obj::read(text.as_bytes(), scheme)?;
            let topology = Topology::new(&model.mesh, level)?;
            let control = Field::packed(&queue.upload(model.positions.as_flattened())?, 3)?;
            let refine = |subdivider: &Subdivider| {
                let count = topology.vertex_count(level)?;
                let refined = queue.filled(13 * count, -1.0)?;
                let channel = |offset, length, stride| -> Result<_> {
                    Ok(Channel::vertex(
                        control.clone(),
                        Field::new(&refined, offset * count, length, stride)?,
                    ))
                };
                let limit = channel(7, 6, 6)?.limit(&[Quantity::Value, Quantity::Normal]);
                let channels = [channel(0, 3, 3)?, channel(3, 3, 4)?, limit];
                subdivider.refiner(&topology)?.evaluator(&channels)?.start(&queue)?;
                queue.download(&refined)
            };
            for (a, b) in refine(&subdividers[0])?.into_iter().zip(refine(&subdividers[1])?) {
                assert!((a - b).abs() <= 1e-5, "{scheme:?} level {level}: {a} and {b}");
            }
        }
        Ok(())
    }
}
