//! Catmull-Clark, Loop and bilinear subdivision surfaces on any polykern device, with the same
//! results as OpenSubdiv.
//!
//! A [`Mesh`] is analysed once, on the host, into a [`Topology`]. Each frame then only writes the
//! control points and runs an [`Evaluator`]. Its [`Channel`]s may be [face-varying](FaceVarying), and
//! may ask for the [limit](Channel::limit) with its normals. A [`Surface`] gives that at any place.
//!
//! ```
//! use polykern::Device;
//! use polykern_subdiv::{Channel, Field, Mesh, Scheme, Subdivider, Topology};
//!
//! let mut mesh = Mesh::new(Scheme::CatmullClark, 5);
//! for face in [&[3, 2, 1, 0][..], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]] {
//!     mesh.add_face(face)?;
//! }
//! mesh.set_crease(0, 1, 2.5)?;
//! mesh.set_corner(4, f32::INFINITY)?;
//! let topology = Topology::new(&mesh, 4)?;
//!
//! let device = Device::best()?;
//! let queue = device.queue();
//! let control = queue.zeros::<f32>(3 * 5)?;
//! let refined = queue.zeros::<f32>(3 * topology.vertex_count(4)?)?;
//! let positions = Channel::vertex(Field::packed(&control, 3)?, Field::packed(&refined, 3)?);
//! let evaluator = Subdivider::new(&device)?.refiner(&topology)?.evaluator(&[positions])?;
//!
//! for height in [1.0, 2.0] {
//!     let points = [[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.], [0.5, 0.5, height]];
//!     queue.write(&control, points.as_flattened())?;
//!     evaluator.start(&queue)?;
//!     assert_eq!(queue.download(&refined)?[3 * 4..][..3], [0.5, 0.5, height]);
//! }
//! assert_eq!(topology.faces(4)?.count(), 1024);
//! # Ok::<(), polykern::Error>(())
//! ```

/// Returns an error of the kind `Invalid`, unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid(format!($($message)+)));
        }
    };
}

mod device;
mod edit;
mod face_varying;
mod location;
mod mesh;
pub mod obj;
mod topology;

use polykern::{Error, ErrorKind};

pub use self::device::{
    Channel, Evaluator, Field, Primitive, Quantity, Refiner, StencilTable, Stencils, Subdivider,
    Surface,
};
pub use self::edit::{Edit, EditPath, Operation};
pub use self::face_varying::{FaceVarying, LinearInterpolation};
pub use self::location::Location;
pub use self::mesh::{Boundary, Decay, Mesh, Scheme};
pub use self::topology::{Face, Topology};

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
