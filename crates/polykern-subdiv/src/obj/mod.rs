//! Wavefront OBJ files, with the tags that OpenSubdiv's own shapes use.
//!
//! ```
//! use polykern_subdiv::{Scheme, obj};
//!
//! let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvp 1\nf 1/1 2/1 3/1\nt corner 1/1/0 2 10\n";
//! let model = obj::read(text.as_bytes(), Scheme::Loop)?;
//! assert_eq!(model.positions[1], [1.0, 0.0, 0.0]);
//! assert_eq!(model.texture.unwrap().coordinates, [0.0, 0.0]);
//! assert_eq!(model.dropped, ["`vp` statements"]);
//! # Ok::<(), polykern::Error>(())
//! ```

mod attributes;
mod centred;
mod faces;
mod hard_edges;
mod polypaint;
mod read;
mod sets;
mod tags;
mod write;

pub use self::attributes::{Attributes, Corners, Texture};
pub use self::centred::{Centred, VertexWriter};
pub use self::hard_edges::{hard_edges, hardened};
pub use self::polypaint::write_polypaint;
pub use self::read::{read, read_f64};
pub use self::write::{
    write_face, write_normal, write_tags, write_texture_coordinate, write_vertex,
};
use crate::Mesh;

/// The most bytes that [`read`] takes.
pub const MAX_BYTES: usize = 1 << 30;

/// What an OBJ file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model<T = f32> {
    /// The faces and the tags.
    pub mesh: Mesh,
    /// Where each vertex is.
    pub positions: Vec<[T; 3]>,
    /// The colour of each vertex, if any has a colour. The others are white.
    pub colours: Option<Vec<[f32; 3]>>,
    /// ZBrush's mask, red, green and blue for each vertex, from 0 to 1, if every one has them.
    pub polypaint: Option<Vec<[f32; 4]>>,
    /// The texture coordinates, if any face has some. They are not yet part of `mesh`.
    pub texture: Option<Texture>,
    /// The groups and the materials, and which faces have normals.
    pub attributes: Attributes,
    /// The kinds of things in the file that are not in the model, such as `vertex weights`, in words.
    pub dropped: Vec<String>,
}
